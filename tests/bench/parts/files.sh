#!/usr/bin/env bash
# From a file to a flame graph, beside Hotspot's parser, and with the same stacks as perf.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

perfparser=$(dpkg -L hotspot | grep '/hotspot-perfparser$')

# race WHAT FILE RUNS [PEER_FILE] sets the caller's our_s, our_mib, peer_s and samples.
race() {
    measure "$3" "$perfparser" --input "${4:-$2}" --output /dev/null
    local peer="$seconds s, $mib MiB"
    peer_s=$seconds
    measure 3 vicprof export "$2" -o flame.svg
    our_s=$seconds our_mib=$mib samples=$(info "$2" samples)
    row "$1, $samples samples, $(du -m "$2" | cut -f1) MB, to SVG" "$our_s s, $our_mib MiB" "$peer" \
        "$(calc "$peer_s / $our_s") times faster" "${target:-5} times" "$peer_s / $our_s >= ${target:-5}"
}

# Each stack in the generated program's own code, with its count, from either tool's script text.
own_stacks() {
    awk '/\/work\)$/ { stack = stack ";" $2 } /^$/ { count[stack]++; stack = "" }
         END { for (stack in count) print count[stack], "work" stack }' | sed 's/+0x[0-9a-f]*//g' |
        awk '{ count[$2] += $1 } END { for (stack in count) print stack, count[stack] }' | sort
}

same_stacks() {
    perf script -i "$2" --no-inline -F comm,ip,sym,dso | sed 's/(work::Path[^)]*)//' |
        own_stacks >theirs.txt
    vicprof export "$2" --no-inline --format script -o - | sed 's/(work::Path[^)]*)//' |
        awk '/^\t/ { sub(/\(.*\+0x[0-9a-f]+ /, " ") } 1' | own_stacks >ours.txt
    local ours theirs same
    ours=$(info "$2" samples)
    theirs=$(perf report -i "$2" --stats | awk '/SAMPLE events/ { print $3; exit }')
    same=$(join ours.txt theirs.txt | awk '{ sum += $2 < $3 ? $2 : $3 } END { print sum }')
    row "$1: samples and stacks beside perf's" "$ours samples" "$theirs samples" \
        "$(calc "100 * $same / $theirs" %.2f)% same stacks" 'same count, 99.9%' \
        "$ours == $theirs && $same / $theirs >= 0.999"
}

perf_recording raw.data 40000 dwarf
race 'Raw stacks' raw.data 2
same_stacks 'Raw stacks' raw.data
small_s=$our_s small_samples=$samples
rm raw.data

perf_recording raw.data 400000 dwarf
race 'Raw stacks' raw.data 1
row 'The same, peak memory' "$our_mib MiB" '' '' '300 MiB' "$our_mib <= 300"
growth=$(calc "$our_s / $small_s") more=$(calc "$samples / $small_samples")
row "Time for $more times the samples" '' '' "$growth times" 'no faster than samples' "$growth <= $more"
rm raw.data

perf_recording chains.data 400000 fp
race 'Call chains' chains.data 3
same_stacks 'Call chains' chains.data

large_vprof
target=20 race 'Reopening a .vprof' large.vprof 3 chains.data
