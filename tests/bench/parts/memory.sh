#!/usr/bin/env bash
# The recorder's size, and its memory with four cores' rings over ten minutes.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

kb=$(($(stat -c %s "$BENCH_BUILD/cross/vicprof-record-armv7") / 1000))
row "The recorder's file" "$kb KB" '' '' '800 KB' "$kb <= 800"

start_robot --cores 4
vicprof record -s "$address" --symfs "$(robot symbols)" -f 1000 -d 600 -o soak.vprof 2>soak.log &
sleep 60
# shellcheck disable=SC2016 # for the robot's shell
early=$(robot run 'grep -h VmHWM $(grep -l "^Name:.vicprof" /proc/[0-9]*/status)' |
    awk '{ print $2 / 1024 }')
wait $!
late=$(calc "$(info soak.vprof recorder_max_rss_kb) / 1024")
row "The recorder's memory with four cores, $(info soak.vprof samples) samples" \
    "$(calc "$early") MiB after one minute, $late after ten" '' '' '24 MiB, at most 1 more' \
    "$late <= 24 && $late <= $early + 1"
