#!/usr/bin/env bash
# What --off-cpu adds to a recording, by counted instructions. A spinner takes whatever the program,
# the recorder and the kernel leave of the only core, so its count tells what all of them used.
# A switch is a thread of the program leaving the core. The switch back to it is not counted.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

seconds=2 instructions_a_second=5e8

overlay=$PWD/overlay-states
arm_program "$overlay/opt/switcher" "$BENCH_SOURCE/../recorder/programs/switcher.c"
cp "$BENCH_BUILD/cross/vicprof-record-armv7" "$overlay/opt/vicprof-record"
start_robot --idle --count-instructions --overlay "$overlay"

record='/opt/vicprof-record record -e cpu-clock:u -o /tmp/states.vprof'

# run LOAD [BEFORE] sets `spins` and `switches`, each a second. BEFORE goes before its command.
run() {
    local figures
    figures=$(robot run "/opt/switcher spin /tmp/spins & spinner=\$!
        ${2-} /opt/switcher measure $1 /tmp/spins $seconds 2>&1 | grep '^[0-9]'
        kill \$spinner; wait" </dev/null)
    read -r spins switches <<<"$figures"
}

fetch() {
    robot run cat /tmp/states.vprof >"$1" </dev/null
}

run none
idle_spins=$spins
run mix "$record --"
plain_spins=$spins
fetch plain.vprof
run mix "$record --off-cpu --"
fetch states.vprof

each=$(calc "($plain_spins - $spins) / $idle_spins * $instructions_a_second / $switches" %.0f)
percent=$(calc "100 * $each * 2000 / 533e6")
row "States at $(calc "$switches" %.0f) switches a second: instructions a switch" "$each" '' \
    "$percent% of 533 million a second" 5% "$percent <= 5"
waits=$(vicprof info --json states.vprof | jq '.event_details[] | select(.name == "off-cpu").samples')
bytes=$(calc "($(stat -c %s states.vprof) - $(stat -c %s plain.vprof)) / $waits")
row "States: bytes a switch, over the first $waits" "$bytes" '' '' 24 "$bytes <= 24"

# slowdown WHOSE BEFORE
slowdown() {
    run storm "$2"
    local percent
    percent=$(calc "100 * (1 - $switches / $free_switches)")
    row "A storm of $(calc "$free_switches" %.0f) switches a second $1" "$percent% fewer" '' '' \
        25% "$percent <= 25"
}

run storm
free_switches=$switches
slowdown 'in the program' "$record --off-cpu --"
slowdown 'in another program' \
    "$record --off-cpu -- /opt/switcher measure mix /tmp/spins $((seconds + 2)) >/dev/null 2>&1 & sleep 1;"
