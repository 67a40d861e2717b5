#!/usr/bin/env bash
# What crosses the link from the virtual robot, and how soon the flame graph follows.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

start_robot --overlay "$(arm_overlay)"
symbols=$(robot symbols)

# take FILE SECONDS [OPTION...]
take() {
    quietly vicprof record -s "$address" --symfs "$symbols" -o "$1" -d "$2" "${@:3}"
}

take short.vprof 5
take long.vprof 20
bytes=$(calc "($(info long.vprof link_bytes) - $(info short.vprof link_bytes)) / \
    ($(info long.vprof samples) - $(info short.vprof samples))")
row 'Bytes a sample in steady state, vic-engine' "$bytes" '' '' 24 "$bytes <= 24"

env --default-signal=INT vicprof record -s "$address" --symfs "$symbols" -d 0 -o end.svg 2>end.log &
sleep 10
kill -INT $!
start=$EPOCHREALTIME
wait $!
seconds=$(calc "$EPOCHREALTIME - $start")
row 'From Stop to the flame graph, binaries cached' "$seconds s" '' '' '1 s' "$seconds <= 1"

for name in engine anim robot; do robot run anki-service stop vic-$name; done
robot run '/opt/work 1000 >/dev/null 2>&1 &'
take work.vprof 10 -p work
bytes=$(calc "$(info work.vprof link_bytes) / $(info work.vprof samples)")
row "Bytes a sample over the first 10 s, generated program, $(info work.vprof samples) samples" \
    "$bytes" '' '' 100 "$bytes <= 100"

coproc slow-link "$address" 400000 10
read -r address <&"${COPROC[0]}"
rate=$(robot run cat /proc/sys/kernel/perf_event_max_sample_rate)
take slow.vprof 10 -p work -f "$rate"
lost=$(info slow.vprof lost)
row "Samples lost behind 400 KB/s and 10 ms, at the kernel's highest rate of $rate Hz" \
    "$lost of $(info slow.vprof samples)" '' '' none "$lost == 0"
