#!/usr/bin/env bash
# Recording this computer with every core busy.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

work=$(native_work)
quietly vicprof record -s local -e cpu-clock:u -f 4000 -o local.vprof -- "$work" 10
quietly perf record -N -e cpu-clock:u -F 4000 --call-graph dwarf -o local.data -- "$work" 10
lost=$(info local.vprof lost)
row 'Samples lost at 4000 Hz on this computer, every core busy' \
    "$lost of $(info local.vprof samples)" "$(info local.data lost) of $(info local.data samples)" \
    '' none "$lost == 0"
rm local.data
