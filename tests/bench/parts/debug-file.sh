#!/usr/bin/env bash
# The same samples in a program whose debug file is a hundred times larger.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

work=$(native_work)
objcopy --keep-global-symbol=none --remove-section=.group "$work.o" unused.o
mapfile -t copies < <(for _ in {1..99}; do echo unused.o; done)
clang++ -fuse-ld=lld -pthread -Wl,--build-id -o large-work "$work.o" "${copies[@]}"

times=()
for program in "$work" "$PWD/large-work"; do
    quietly perf record -N -e cpu-clock:u -F 10000 --call-graph fp -o debug.data -- "$program" 2
    measure 3 vicprof export debug.data -o flame.svg
    grep -q 'Mixer' flame.svg # an inlined name, which only the debug information has
    times+=("$seconds")
done
larger=$(calc "$(stat -c %s large-work) / $(stat -c %s "$work")")
slower=$(calc "${times[1]} / ${times[0]}")
row "A debug file of $(du -m large-work | cut -f1) MB, $larger times larger" \
    "${times[1]} s, $mib MiB" "ours on the small one: ${times[0]} s" "$slower times the time" \
    'at most twice' "$slower <= 2"
rm large-work
