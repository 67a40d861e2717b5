#!/usr/bin/env bash
# The recorder's instructions a sample, its system calls included. With --count-instructions the
# guest's clock advances 2 ns for each, so CPU time counts them.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

start_robot --idle --count-instructions --overlay "$(arm_overlay)"

for seconds in 2 8; do
    robot run "/opt/vicprof-record record -e cpu-clock:u -f 4000 -o /tmp/count.vprof -- \
        /opt/work $seconds >/dev/null 2>&1; cat /tmp/count.vprof" >"count-$seconds.vprof"
done
count=$(calc "($(info count-8.vprof recorder_cpu_s) - $(info count-2.vprof recorder_cpu_s)) / 2e-9 / \
    ($(info count-8.vprof samples) - $(info count-2.vprof samples))" %.0f)
row "The recorder's instructions a sample, start-up apart" "$count" '' \
    "about $(calc "100 * $count * 1.5 * 4000 / 533e6" %.0f)% of a 533 MHz core at 4000 samples/s"
