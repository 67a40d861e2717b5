#!/usr/bin/env bash
# What recording costs the virtual robot, beside perf. The program keeps every core busy, so whatever
# the kernel and the recorder use shows as calls that it does not make.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

seconds=5 rate=1000
work="/opt/work $seconds"

# added CALLS_A_SECOND FILE prints microseconds a sample.
added() {
    calc "(1 - $1 / $alone) * $cores * $seconds * 1e6 / $(info "$2" samples)" %.0f
}

# keep_if_best NAME CALLS_A_SECOND [FILE] keeps the run that the host disturbed least.
keep_if_best() {
    [[ -f $1.best && $(calc "$2 <= $(<"$1.best")" %d) == 1 ]] && return
    echo "$2" >"$1.best"
    [[ ! ${3-} ]] || robot run cat "$3" >"$1.recording"
}

# compare HOW RUNS CORES [ROBOT_OPTION]
compare() (
    cores=$3
    start_robot --idle --cores "$cores" "${@:4}" --overlay "$(arm_overlay)" \
        --overlay "$(robot packages armhf linux-perf)"
    rm -f ./*.best
    for ((run = 0; run < $2; run++)); do
        keep_if_best alone "$(robot run "$work")"
        keep_if_best ours "$(robot run "/opt/vicprof-record record -e cpu-clock:u -f $rate \
            -o /tmp/load.vprof -- $work" 2>/dev/null)" /tmp/load.vprof
        keep_if_best perf "$(robot run "/usr/bin/perf record -q -N -B -z --call-graph dwarf \
            -e cpu-clock:u -F $rate -o /tmp/load.data -- $work")" /tmp/load.data
    done
    alone=$(<alone.best) ours=$(<ours.best) perf=$(<perf.best)

    our_us=$(added "$ours" ours.recording) perf_us=$(added "$perf" perf.recording)
    row "CPU added a sample, $1" "$our_us µs" "$perf_us µs" \
        "$(calc "$our_us / $perf_us") of perf's" 0.5 "$our_us <= $perf_us / 2"
    our_percent=$(calc "100 * ($alone / $ours - 1)") perf_percent=$(calc "100 * ($alone / $perf - 1)")
    row "Slowdown of the program at $rate Hz, $1" "$our_percent%" "$perf_percent%" \
        "$(calc "$our_percent / $perf_percent") of perf's" 0.5 "$our_percent <= $perf_percent / 2"
)

compare "by the host's clock" 5 2
compare 'by counted instructions' 1 1 --count-instructions
