#!/usr/bin/env bash
# A watch's memory over an hour in which threads and processes come and go, and a watched one is
# started anew every minute.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

arm_glitcher overlay-hour
start_robot --overlay "$PWD/overlay-hour"
watch=(vicprof watch -s "$address" --symfs "$(robot symbols)")

churner=$(robot run 'setsid /opt/glitcher churn </dev/null >/dev/null 2>&1 & echo $!' </dev/null)
quietly "${watch[@]}" -p "vic-engine,vic-anim,vic-robot,$churner" --detach
pid=$("${watch[@]}" --status --json | jq .pid)
tasks() {
    robot run "sed -n 's/^processes //p' /proc/stat" </dev/null
}
tasks_before=$(tasks)
for _ in {1..60}; do
    sleep 60
    robot run "grep VmRSS /proc/$pid/status; anki-service restart vic-anim >/dev/null" </dev/null
done | awk '{ print $2 / 1024; fflush() }' >resident
peak=$(robot run "grep VmHWM /proc/$pid/status" </dev/null | awk '{ print $2 / 1024 }')
early=$(sed -n 6,15p resident | sort -g | tail -n1)
late=$(tail -n10 resident | sort -g | tail -n1)
row "A watch's memory over an hour, with $(($(tasks) - tasks_before)) threads and processes" \
    "$(calc "$early") MiB in minutes 6 to 15, $(calc "$late") in the last ten, $(calc "$peak") at most" \
    '' '' '16 MiB, at most 0.5 more' "$peak <= 16 && $late <= $early + 0.5"

quietly "${watch[@]}" --collect -o earlier
quietly "${watch[@]}" --snapshot -o last
nameless=$(vicprof report last/*.vprof --event wall --sort comm | grep -c unknown || true)
row "The last catch of that hour: threads without a name" \
    "$nameless of $(info "$(echo last/*.vprof | cut -d' ' -f1)" threads)" '' '' none "$nameless == 0"
