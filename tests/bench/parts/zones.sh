#!/usr/bin/env bash
# What a zone costs on this computer.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

program=$BENCH_BUILD/tests/zones/bench-zones
"$program" >zones.txt
vicprof record -s local -f 100 -o zones.vprof -- "$program" 2>&1 | grep 'recorded' >>zones.txt

reads=$(awk -F '\t' '/^two clock reads/ { print $2 }' zones.txt)
grep -E '^(scope|begin)' zones.txt | while IFS=$'\t' read -r name ns ratio; do
    if [[ $name == *off ]]; then
        row "A zone: $name" "$ns ns" '' ''
    else
        row "A zone: $name" "$ns ns" "two clock reads: $reads ns" "$ratio times" '1.5 times' \
            "$ratio <= 1.5"
    fi
done
