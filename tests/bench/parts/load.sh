#!/usr/bin/env bash
# What recording costs the virtual robot, beside perf. The program keeps every core busy, so whatever
# the kernel and the recorder use shows as calls that it does not make.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

start_robot --idle --overlay "$(arm_overlay)" --overlay "$(robot packages armhf linux-perf)"
seconds=5 cores=2 rate=1000
work="/opt/work $seconds"

for _ in 1 2 3; do
    robot run "$work" >>alone.txt
    robot run "/opt/vicprof-record record -e cpu-clock:u -f $rate -o /tmp/load.vprof -- $work" \
        2>/dev/null >>ours.txt
    robot run "/usr/bin/perf record -q -N -B -z --call-graph dwarf -e cpu-clock:u -F $rate \
        -o /tmp/load.data -- $work" >>perf.txt
done
robot run cat /tmp/load.vprof >load.vprof
robot run cat /tmp/load.data >load.data
alone=$(median <alone.txt) ours=$(median <ours.txt) perf=$(median <perf.txt)

# added CALLS_A_SECOND FILE prints microseconds a sample.
added() {
    calc "(1 - $1 / $alone) * $cores * $seconds * 1e6 / $(info "$2" samples)" %.0f
}

our_us=$(added "$ours" load.vprof) perf_us=$(added "$perf" load.data)
row 'CPU added a sample on the virtual robot' "$our_us µs" "$perf_us µs" \
    "$(calc "$our_us / $perf_us") of perf's" 0.5 "$our_us <= $perf_us / 2"
our_percent=$(calc "100 * ($alone / $ours - 1)") perf_percent=$(calc "100 * ($alone / $perf - 1)")
row "Slowdown of the program there at $rate Hz" "$our_percent%" "$perf_percent%" \
    "$(calc "$our_percent / $perf_percent") of perf's" 0.5 "$our_percent <= $perf_percent / 2"
