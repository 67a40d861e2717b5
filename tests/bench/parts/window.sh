#!/usr/bin/env bash
# The real window under Xvfb, which draws in software, on 400,000 samples.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

large_vprof
for _ in 1 2 3; do
    "$BENCH_SOURCE/../window/on-display" bench-window "$PWD/large.vprof"
done >steps.txt

# step_row NAME TARGET_MS WHAT takes each step's best of the three runs, since a shared computer stalls
# at random.
step_row() {
    local longest ours
    grep "^$1 " steps.txt | sort -k2,2n -k3,3g | awk '!seen[$2]++ { print $3 }' | sort -g >best.txt
    longest=$(tail -n1 best.txt)
    ours="$(median <best.txt) ms"
    (($(wc -l <best.txt) == 1)) || ours+=", at most $longest"
    row "Window: $3" "$ours" '' '' "$2 ms" "$longest <= $2"
}

step_row opening 50 'longest hold of the main loop while opening'
for name in hover zoom pan; do step_row $name 16 "$name redraw"; done
for name in filter search; do step_row $name 100 "new $name, to the picture"; done
step_row hold 50 'longest hold of the main loop in use'
for name in Functions Top_Down Bottom_Up Source Overview Compare; do
    step_row $name 100 "new filter on ${name/_/ }"
done
step_row pages 50 'longest hold through the tables and other pages'
