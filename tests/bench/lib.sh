# shellcheck shell=bash
# What the benchmark's parts share. They run in a scratch folder that all of them see, with vicprof
# and the programs of this folder on PATH. Rows go to stdout, all else to stderr.
set -euo pipefail
shopt -s inherit_errexit

# calc EXPRESSION [FORMAT]
calc() {
    awk "BEGIN { printf \"${2:-%.3g}\", ($1) }"
}

# row WHAT OURS PEER RESULT [TARGET CONDITION] judges by CONDITION, an expression for awk.
row() {
    local verdict=''
    if (($# > 4)); then
        if [[ $(calc "$6" %d) == 1 ]]; then verdict=met; else verdict=MISSED; fi
    fi
    echo "| $1 | $2 | $3 | $4 | ${5-} | $verdict |"
}

# Runs a command, and shows what it printed only if it fails.
quietly() {
    "$@" >quietly.log 2>&1 || { cat quietly.log >&2; return 1; }
}

# measure RUNS COMMAND... sets `seconds` and `mib` to the wall time and peak memory of the fastest
# run. Our cache is emptied before each.
measure() {
    local run start
    for ((run = 0; run < $1; run++)); do
        rm -rf "$XDG_CACHE_HOME/victor-profiler"
        start=$EPOCHREALTIME
        quietly /usr/bin/time -f %M -o peak.kb "${@:2}"
        echo "$(calc "$EPOCHREALTIME - $start") $(($(<peak.kb) / 1024))"
    done | sort -g | sed -n 1p >fastest
    # shellcheck disable=SC2034 # for the caller
    read -r seconds mib <fastest
}

# work_program NAME COMPILER [OPTION...] prints the path of the generated program. It takes long to
# compile, so it is kept in the build folder.
work_program() {
    local folder=$BENCH_BUILD/work
    mkdir -p "$folder"
    generate-work >work.cpp
    cmp -s work.cpp "$folder/work.cpp" || { rm -f "$folder"/*; cp work.cpp "$folder"; }
    if [[ ! -x $folder/$1 ]]; then
        "${@:2}" -g -c -o "$folder/$1.o" "$folder/work.cpp"
        "${@:2}" -pthread -Wl,--build-id -o "$folder/$1" "$folder/$1.o"
    fi
    echo "$folder/$1"
}

native_work() {
    work_program work clang++ -O2 -fno-omit-frame-pointer
}

# perf_recording FILE SAMPLES fp|dwarf records the native program with perf, unless FILE is there.
perf_recording() {
    local rate=10000 cores
    cores=$(($(nproc) < 4 ? $(nproc) : 4))
    [[ -f $1 ]] || quietly perf record -N -m 4096 -e cpu-clock:u -F $rate --call-graph "$3" -o "$1" -- \
        "$(native_work)" "$(calc "$2 / $rate / $cores")"
}

# info FILE KEY
info() {
    vicprof info --json "$1" | jq -r ".$2"
}

# Makes large.vprof, of 400,000 samples.
large_vprof() {
    perf_recording chains.data 400000 fp
    [[ -f large.vprof ]] || quietly vicprof export chains.data -o large.vprof
}

median() {
    sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

# start_robot [OPTION...] sets `address`. The robot ends with the part.
start_robot() {
    robot_state=$(mktemp -d)
    trap 'robot stop 2>/dev/null' EXIT
    # shellcheck disable=SC2034 # for the caller
    address=$(robot start --owner $$ "$@" 2>/dev/null | tail -n1)
}

robot() {
    "$BENCH_SOURCE/../virtual-robot/robot" ${robot_state:+--state "$robot_state"} "$@"
}

# arm_program OUTPUT SOURCE... builds a stripped C program for the robot.
arm_program() {
    mkdir -p "$(dirname "$1")"
    clang --target=arm-linux-gnueabihf -mcpu=cortex-a7 -mthumb -Os -funwind-tables -D_GNU_SOURCE \
        -pthread -s -o "$@"
}

# arm_glitcher OVERLAY puts the program that tests of a watch use into its /opt.
arm_glitcher() {
    arm_program "$1/opt/glitcher" -I"$BENCH_SOURCE/../../device/zones/include" -DVP_ZONES_DISABLED \
        "$BENCH_SOURCE/../watch/program/glitcher.c"
}

# Prints a folder for the robot's --overlay, with the stripped program and the recorder in /opt.
arm_overlay() {
    mkdir -p overlay/opt
    arm-linux-gnueabihf-strip -o overlay/opt/work "$(work_program work-arm clang++ \
        --target=arm-linux-gnueabihf -mcpu=cortex-a7 -mthumb -Os -funwind-tables)"
    cp "$BENCH_BUILD/cross/vicprof-record-armv7" overlay/opt/vicprof-record
    realpath overlay
}
