#!/usr/bin/env bash
# The live view's snapshots, early and late in a recording.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

# compare thinned|whole WHAT [MOST]
compare() {
    local few early many late
    read -r few early < <(bench-snapshots "$1" 30)
    read -r many late < <(bench-snapshots "$1" 600)
    row "$2 of $many samples, against one of $few" "$late ms, against $early" '' \
        "$(calc "$late / $early") times" ${3:+"$3 times" "$late <= $3 * $early"}
}

compare thinned 'A live snapshot' 2
compare whole 'A whole snapshot'
