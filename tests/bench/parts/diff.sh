#!/usr/bin/env bash
# What `vicprof diff` flags among real recordings, and what its gate lets pass.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

work=$(native_work)
repeats=10 dearer=3

# take FILE EXTRA_PERCENT
take() {
    quietly vicprof record -s local -e cpu-clock:u -f 4000 -o "$1" -- "$work" 10 "$2"
}

for ((i = 0; i < repeats; i++)); do take "same-$i.vprof" 0; done
for ((i = 0; i < dearer; i++)); do take "dearer-$i.vprof" 30; done

pairs=0 false_alarms=0 found=0
for ((i = 0; i < repeats; i++)); do
    for ((j = i + 1; j < repeats; j++)); do
        pairs=$((pairs + 1))
        vicprof diff "same-$i.vprof" "same-$j.vprof" --json >diff.json 2>/dev/null
        if jq -e 'any(.functions[]; .beyond_noise)' diff.json >/dev/null; then
            false_alarms=$((false_alarms + 1))
        fi
    done
    for ((j = 0; j < dearer; j++)); do
        vicprof diff "same-$i.vprof" "dearer-$j.vprof" --fail-above 10 >diff.txt 2>/dev/null || true
        if grep -q 'FAIL.*work::Budgeted' diff.txt; then found=$((found + 1)); fi
    done
done
share=$(vicprof report same-0.vprof --children --sort symbol | awk '/work::Budgeted/ { print $1 }')
row 'diff: repeats of one build that are flagged' "$false_alarms of $pairs" '' \
    "$(calc "100 * $false_alarms / $pairs")%" '5%' "$false_alarms / $pairs <= 0.05"
row "diff: a function of $share made 30% dearer is flagged" "$found of $((repeats * dearer))" '' '' \
    all "$found == $repeats * $dearer"

# gate WHERE ROBOT PROGRAM STEPS holds a job that ends to --fail-above 10: repeats of it, and runs in
# which all of it is 20% dearer.
gate() {
    local i j same=5 passed=0 failed=0
    for ((i = 0; i < same + dearer; i++)); do
        local steps=$((i < same ? $4 : $4 * 6 / 5))
        quietly vicprof record -s "$2" -e cpu-clock:u -f 1000 -o "job-$i.vprof" -- "$3" $steps $steps
    done
    for ((i = 0; i < same; i++)); do
        for ((j = 0; j < same + dearer; j++)); do
            ((i != j)) || continue
            case $(vicprof diff "job-$i.vprof" "job-$j.vprof" --fail-above 10 --json 2>/dev/null |
                jq -r .verdict || true) in
            pass) passed=$((passed + (j < same))) ;;
            fail) failed=$((failed + (j >= same))) ;;
            esac
        done
    done
    row "diff: repeats of a job pass at 10%, $1" "$passed of $((same * (same - 1)))" '' '' \
        all "$passed == $same * ($same - 1)"
    row "diff: a job that is 20% dearer throughout fails at 10%, $1" \
        "$failed of $((same * dearer))" '' '' all "$failed == $same * $dearer"
}

mkdir -p overlay-job/opt
clang++ -O2 -g -o job "$BENCH_SOURCE/../diff/job.cpp"
gate 'on this computer' local "$PWD/job" 300

clang++ --target=arm-linux-gnueabihf -O2 -g -funwind-tables -o overlay-job/opt/job \
    "$BENCH_SOURCE/../diff/job.cpp"
start_robot --idle --count-instructions --overlay "$PWD/overlay-job"
gate 'by counted instructions' "$address" /opt/job 50
