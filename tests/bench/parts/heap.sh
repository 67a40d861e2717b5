#!/usr/bin/env bash
# What recording the heap costs, here beside heaptrack and on ARM by counted instructions, and how true
# its figures are. The robot has one core, so the program's own clock also counts the recorder's work.
# shellcheck source=tests/bench/lib.sh
. "$BENCH_SOURCE/lib.sh"

source=$BENCH_SOURCE/../recorder/programs/heap/allocator.c

# cpu_seconds COMMAND... is the least of three runs, with all of its descendants.
cpu_seconds() {
    for _ in 1 2 3; do
        quietly perf stat -e task-clock -x, -o task-clock.csv -- "$@"
        awk -F, '/task-clock/ { print $1 / 1000 }' task-clock.csv
    done | sort -g | sed -n 1p
}

# heading FILE EVENT KEY
heading() {
    vicprof report "$1" --event "$2" 2>/dev/null | sed -n "s/^$3: //p"
}

total() {
    heading "$1" "$2" 'Event count'
}

# whole FILE prints the percentage of the heap's bytes that have whole stacks.
whole() {
    vicprof export "$1" --event heap-allocated -o heap.folded 2>/dev/null
    awk '{ all += $NF } !/unfinished stack/ { whole += $NF } END { printf "%.2f", 100 * whole / all }' heap.folded
}

cc -O2 -D_GNU_SOURCE -pthread -s -o allocator "$source"
work=(./allocator loop 30000000)
alone=$(cpu_seconds "${work[@]}")
ours=$(calc "$(cpu_seconds vicprof record -s local --heap -o heap.vprof -- "${work[@]}") - $alone")
peer=$(calc "$(cpu_seconds heaptrack -o heaptrack.out "${work[@]}") - $alone")
row "CPU time added to 30 million allocations of $(calc "$alone") s, on this computer" "$ours s" \
    "heaptrack: $peer s" "$(calc "$ours / $peer") of it" 0.1 "$ours <= $peer / 10"

for seed in $(seq 50); do
    quietly vicprof record -s local --heap=42000 -o heap.vprof -- sh -c "exec ./allocator mixture $seed >truth"
    read -r allocated live < <(awk '{ all += $2; live += $3 } END { print all, live }' truth)
    echo "$(calc "100 * ($(total heap.vprof heap-allocated) / $allocated - 1)") \
$(heading heap.vprof heap-allocated Samples)"
    quietly vicprof record -s local --heap=20000 -o heap.vprof -- ./allocator mixture "$seed"
    echo "$(calc "100 * ($(total heap.vprof heap-live) / $live - 1)") \
$(heading heap.vprof heap-live Samples)" >&3
done >heap-allocated.errors 3>heap-live.errors
for event in heap-allocated heap-live; do
    worst=$(tr -d - <$event.errors | sort -g | tail -n1 | cut -d' ' -f1)
    row "Error of $event in 50 seeded runs, of about $(cut -d' ' -f2 $event.errors | median) samples" \
        "$(tr -d - <$event.errors | cut -d' ' -f1 | median)%, at most $worst" '' '' 5% "$worst <= 5"
done

arm_program overlay-heap/opt/allocator "$source"
cp "$BENCH_BUILD/cross/vicprof-record-armv7" overlay-heap/opt/vicprof-record
start_robot --count-instructions --overlay "$PWD/overlay-heap"

quietly vicprof record -s "$address" --symfs "$(robot symbols)" --heap -p vic-engine,vic-anim,vic-robot \
    -d 20 -o demo.vprof
row 'Whole stacks of the three demo programs, attached' "$(whole demo.vprof)%" '' '' 99% "$(whole demo.vprof) >= 99"
# shellcheck disable=SC2016 # for the robot's shell
robot run 'for name in vic-engine vic-anim vic-robot; do anki-service stop $name; done' </dev/null >/dev/null

# slowdown WHAT SCENE COUNT
slowdown() {
    local alone during percent
    alone=$(robot run "/opt/allocator $2 $3" </dev/null | cut -d' ' -f2)
    during=$(robot run "/opt/vicprof-record record --heap -o /tmp/heap.vprof -- /opt/allocator $2 $3" \
        </dev/null 2>/dev/null | cut -d' ' -f2)
    percent=$(calc "100 * ($during / $alone - 1)")
    row "$1, at $(calc "$alone / 2e-9 / $3" %.0f) instructions a block, on ARM" "$percent% slower" '' '' \
        10% "$percent <= 10"
}
slowdown 'A program that does little but allocate' loop 15000000
robot run cat /tmp/heap.vprof >loop.vprof </dev/null
slowdown 'One that frees each block at once, and does nothing else' tight 40000000
row 'Whole stacks of the first, stripped' "$(whole loop.vprof)%" '' '' 99% "$(whole loop.vprof) >= 99"

# shellcheck disable=SC2016 # for the robot's shell
robot run '/opt/allocator loop 2000000000 >/dev/null & sleep 1
    /opt/vicprof-record record --heap -d 2 -p $! -o /tmp/heap.vprof 2>/dev/null
    kill $!; cat /tmp/heap.vprof' >attach.vprof </dev/null
stop=$(calc "$(info attach.vprof heap_stop_s) / 2e-9 / 533e3")
row 'The longest that attaching keeps a thread, at 533 million instructions a second' "$stop ms" '' '' \
    '5 ms' "$stop <= 5"

# shellcheck disable=SC2016 # for the robot's shell
robot run '/opt/allocator --gated /tmp/truth hoard 3000000 >/tmp/pid
    (sleep 1; kill -USR1 $(cat /tmp/pid); until grep -q done /tmp/truth; do sleep 1; done
     awk "/^[0-9a-f]*-/ { ours = /vicprof/ || below ~ /heap.so/; below = \$0 }
          ours && /^Rss/ { kb += \$2 } END { print kb }" /proc/$(cat /tmp/pid)/smaps >/tmp/kb
     kill $(cat /tmp/pid)) &
    /opt/vicprof-record record --heap=1 -p $(cat /tmp/pid) -o /tmp/heap.vprof 2>/dev/null
    cat /tmp/heap.vprof' >hoard.vprof </dev/null
row 'Memory for 3 million live blocks with --heap=1' \
    "$(calc "$(info hoard.vprof recorder_max_rss_kb) / 1024") MiB in the recorder, \
$(calc "$(robot run cat /tmp/kb </dev/null) / 1024") MiB in the program" '' \
    "$(calc "$(total hoard.vprof heap-live) / 3000000 / 24" %.3f) of the true bytes"
