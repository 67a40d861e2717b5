#!/usr/bin/env bash
# The real window under Xvfb, which draws in software, on 400,000 samples.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

large_vprof
for _ in 1 2 3; do
    "$BENCH_SOURCE/../window/on-display" bench-window "$PWD/large.vprof"
done >steps.txt

# Each step's best of the three runs, since a shared computer stalls at random.
for name in opening hover zoom pan filter search hold Functions Top_Down Bottom_Up Source Overview Compare; do
    grep "^$name " steps.txt | sort -k2,2n -k3,3g | awk '!seen[$2]++ { print $3 }' | sort -g >best.txt
    echo "$name $(median <best.txt) $(tail -n1 best.txt)"
done >window.txt

while read -r name typical longest; do
    case $name in
    hover | zoom | pan)
        row "Window: $name redraw" "$typical ms, at most $longest" '' '' '16 ms' "$longest <= 16" ;;
    filter | search)
        row "Window: new $name, to the picture" "$typical ms, at most $longest" '' '' '100 ms' \
            "$longest <= 100" ;;
    opening)
        row 'Window: longest hold of the main loop while opening' "$typical ms" '' '' '50 ms' \
            "$typical <= 50" ;;
    hold)
        row 'Window: longest hold of the main loop in use' "$typical ms" '' '' '50 ms' \
            "$typical <= 50" ;;
    *)
        row "Window: new filter on ${name/_/ }" "$typical ms, at most $longest" '' '' '100 ms' \
            "$longest <= 100" ;;
    esac
done <window.txt

"$BENCH_SOURCE/../window/on-display" "$BENCH_BUILD/tests/window/measure-window" >pages.txt
longest=$(awk '{ print $(NF - 1) }' pages.txt | sort -g | tail -n1)
row 'Window: longest hold through the tables and other pages' "$longest ms" '' '' '50 ms' \
    "$longest <= 50"
