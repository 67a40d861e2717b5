#!/usr/bin/env bash
# What recording one program costs another, by counted instructions. A target that keeps starting
# short processes has the cores sampled throughout; a calm one only in the first second.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

start_robot --idle --count-instructions --overlay "$(arm_overlay)"

# beside TARGET [RECORDER] prints the calls a second of a busy program that runs beside the target.
beside() {
    robot run "${2-} sh -c '$1' >/dev/null 2>&1 & sleep 2; /opt/work 3; kill \$!; wait"
}

# slowdown TARGET prints percent.
slowdown() {
    local recorder='/opt/vicprof-record record -e cpu-clock:u -f 4000 -o /tmp/others.vprof --'
    calc "100 * ($(beside "$1") / $(beside "$1" "$recorder") - 1)" %.1f
}

calm=$(slowdown 'exec sleep 100')
row 'Slowdown of another program at 4000 Hz, while the target is sampled by its threads' "$calm%" '' '' \
    1% "$calm <= 1"
row 'The same while the cores are sampled' "$(slowdown 'while :; do sleep 0.1; done')%" '' ''
