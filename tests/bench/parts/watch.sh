#!/usr/bin/env bash
# What a watch with its defaults takes of the only core, by counted instructions: a spinner has
# whatever the programs, the watch and the kernel leave. And how much its ring holds.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

# The programs' slowest beats, of 1.73, 3 and 3.17 s, each fit this a whole number of times.
seconds=57 instructions_a_second=5e8

arm_program overlay-watch/opt/switcher "$BENCH_SOURCE/../recorder/programs/switcher.c"
arm_glitcher overlay-watch
start_robot --count-instructions --overlay "$PWD/overlay-watch"
watch=(vicprof watch -s "$address" --symfs "$(robot symbols)")

# spins SECONDS prints the spinner's count a second.
spins() {
    robot run "/opt/switcher spin /tmp/spins & /opt/switcher measure none /tmp/spins $1; kill \$!" \
        </dev/null | cut -d' ' -f1
}

# cost WHAT OPTION... is of a watch whose ring is full, with the catches that it saves meanwhile.
cost() {
    quietly "${watch[@]}" -p vic-engine,vic-anim,vic-robot --detach "${@:2}"
    robot run sleep 30 </dev/null
    local before during saved percent
    before=$("${watch[@]}" --status --json | jq .saved)
    during=$(spins $seconds)
    saved=$(($("${watch[@]}" --status --json | jq .saved) - before))
    quietly "${watch[@]}" --stop -o caught
    percent=$(calc "100 * ($alone - $during) / $idle * $instructions_a_second / 533e6")
    row "A watch of three programs, $1, with the catches of $seconds s: $saved" \
        "$percent% of 533 million a second" '' '' 2% "$percent <= 2"
}

robot run killall -STOP vic-engine vic-anim vic-robot </dev/null
idle=$(spins 2)
robot run killall -CONT vic-engine vic-anim vic-robot </dev/null
alone=$(spins $seconds)
cost 'by default'
cost "with the clock, as on the robot's kernel" -e cpu-clock:u

# shellcheck disable=SC2016 # for the robot's shell
robot run 'for name in vic-engine vic-anim vic-robot; do anki-service stop $name; done
    setsid /opt/glitcher busy </dev/null >/dev/null 2>&1 &' </dev/null >/dev/null
quietly "${watch[@]}" -p glitcher -f 1000 --last 300 --on none --detach
robot run sleep 305 </dev/null
bytes=$("${watch[@]}" --snapshot --json | jq '.catches[0].bytes')
quietly "${watch[@]}" --stop -o ring
span=$(info ring/*.vprof duration_s)
samples=$(vicprof info --json ring/*.vprof | jq '.event_details[0].samples')
row "A ring of 4 MiB with a busy thread at 1000 Hz" \
    "$(calc "$span" %.0f) s, $samples samples, in $(calc "$bytes / 2^20") MiB" '' '' '300 s' \
    "$span >= 300 && $samples >= 270000"
