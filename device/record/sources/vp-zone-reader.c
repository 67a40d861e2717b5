/* A thread writes its ring and never waits for us. So records are copied first, and believed only
 * if the head, read again afterwards, shows that it had not come round to them; the others are
 * losses. A run that has not ended is only in the thread's lane. The last drain looks at the lane
 * before the ring, and forgets each run that it then meets in the ring, so none is missed or sent
 * twice. */
#include "vp-zone-reader.h"

#include "vp-zone-peer.h"

#include <sys/file.h>

#define SHORTEST_LEASE (4 * VP_SECOND)

enum {
    MOMENTS = VP_ZONE_COUNTER_ | VP_ZONE_TRIGGER_, /* the kinds that are no zones */
    BATCH = 128,
    /* Threads that only the process tells of, in one drain. Each costs a look into /proc. */
    MAX_STRANGERS = 64,
};

struct known_kind {
    char *name; /* NULL until it is met */
    uint32_t options;
    uint32_t number; /* in the stream */
    uint64_t budget_ns;
};

struct vp_zone_reader {
    struct vp_context *context;
    struct vp_zone_peer peer;
    uint32_t tails[VP_ZONE_MAX_THREADS];
    int last_tids[VP_ZONE_MAX_THREADS];
    uint64_t seen_alive_at, seen_dead_at;
    uint32_t unrecorded; /* as last seen */
    struct known_kind kinds[VP_ZONE_MAX_KINDS];
    size_t name_bytes;
    uint64_t drained_at;
    uint64_t unseen_until; /* on the samples' clock: runs may have been lost until then */

    /* Of the present drain. */
    uint64_t lost;
    unsigned strangers;
    struct vp_zone_glimpse *glimpse; /* in the last one, of the ring at hand */
};

static uint32_t ring_count(const struct vp_zone_region *region)
{
    uint32_t count = VP_LOAD(region->ring_count);
    return VP_MIN(count, VP_ZONE_MAX_THREADS);
}

static void renew_lease(struct vp_zone_region *region, uint64_t now)
{
    VP_STORE(region->lease, vp_zone_lease(now));
    if (!(VP_LOAD(*region->switch_page) & VP_ZONES_RECORDED))
        vp_zone_switch_on(region->switch_page, VP_ZONES_RECORDED);
}

int vp_zone_reader_open(struct vp_zone_reader **result, struct vp_context *context, int pid)
{
    struct vp_zone_peer peer;
    int error = vp_zone_peer_open(&peer, pid);
    if (error)
        return error;
    struct vp_zone_reader *reader = *result = VP_NEW(struct vp_zone_reader);
    reader->context = context;
    reader->peer = peer;
    reader->drained_at = context->started_at;
    reader->seen_alive_at = vp_time_now();

    /* All that a process has written belongs to the recording only if it started during it. */
    if (VP_LOAD(peer.region->born) < context->started_at) {
        reader->unrecorded = VP_LOAD(peer.region->unrecorded);
        for (uint32_t i = 0, count = ring_count(peer.region); i < count; i++)
            reader->tails[i] = VP_LOAD(peer.region->rings[i].head);
    }
    /* The lock tells recorders of each other. */
    flock(peer.fd, LOCK_SH | LOCK_NB);
    renew_lease(peer.region, vp_time_now());
    VP_STORE(peer.region->attached, true);
    return 0;
}

void vp_zone_reader_close(struct vp_zone_reader *reader)
{
    if (flock(reader->peer.fd, LOCK_EX | LOCK_NB) == 0)
        vp_zone_switch_off(reader->peer.region->switch_page, VP_ZONES_RECORDED);
    vp_zone_peer_close(&reader->peer);
    for (unsigned i = 0; i < VP_ZONE_MAX_KINDS; i++)
        free(reader->kinds[i].name);
    free(reader);
}

int vp_zone_reader_pid(const struct vp_zone_reader *reader)
{
    return reader->peer.pid;
}

bool vp_zone_reader_is_alive(struct vp_zone_reader *reader)
{
    uint64_t now = vp_time_now();
    if (!reader->seen_dead_at)
        *(vp_zone_peer_is_alive(&reader->peer) ? &reader->seen_alive_at : &reader->seen_dead_at) =
            now;
    return !reader->seen_dead_at;
}

uint64_t vp_zone_reader_died_unawares(const struct vp_zone_reader *reader)
{
    const struct vp_zone_region *region = reader->peer.region;
    for (uint32_t i = 0; reader->peer.has_lanes && i < ring_count(region); i++)
        if (VP_LOAD(region->lanes[i].tid))
            return reader->seen_dead_at;
    return 0;
}

static uint32_t define_kind(struct vp_context *context, const struct vp_zone_kind *kind,
                            const char *name)
{
    uint32_t flags = (kind->options & VP_ZONE_TICK_ ? VP_ZONE_IS_TICK : 0) |
                     (kind->options & VP_ZONE_CPU_TIME ? VP_ZONE_IS_CPU_TIMED : 0);
    return VP_STREAM_PUT(context->stream, VP_CHUNK_ZONE_KINDS,
                         .zone_kind = {name, flags, kind->budget_ns});
}

/* NULL for one that the library cannot have made. */
static const struct known_kind *find_kind(struct vp_zone_reader *reader, uint32_t number)
{
    if (number < VP_ZONE_MAX_KINDS && reader->kinds[number].name)
        return &reader->kinds[number];
    struct vp_zone_kind kind;
    if (!vp_zone_region_kind(reader->peer.region, number, &kind) ||
        reader->name_bytes + kind.name_length > VP_ZONE_NAME_BYTES)
        return NULL;
    reader->name_bytes += kind.name_length;

    struct known_kind *known = &reader->kinds[number];
    known->options = kind.options;
    known->name = vp_alloc(kind.name_length + 1, 1);
    memcpy(known->name, reader->peer.region->names + kind.name_offset, kind.name_length);
    known->budget_ns = kind.budget_ns;
    if (!(kind.options & MOMENTS))
        known->number = define_kind(reader->context, &kind, known->name);
    return known;
}

/* NULL for a thread that is not the process's own. */
static struct vp_thread *find_thread(struct vp_zone_reader *reader, int tid)
{
    struct vp_tasks *tasks = reader->context->tasks;
    struct vp_thread *thread = vp_tasks_find_thread(tasks, tid);
    if (thread)
        return thread->process->entry.id == reader->peer.pid ? thread : NULL;
    if (tid <= 0 || reader->strangers++ >= MAX_STRANGERS)
        return NULL;
    return vp_tasks_thread(tasks, reader->peer.pid, tid);
}

static void write_zone(struct vp_context *context, const struct known_kind *kind,
                       struct vp_thread *thread, const struct vp_zone_record *run)
{
    uint32_t thread_number = vp_tasks_thread_number(context->tasks, thread);
    uint64_t before = vp_growth(run->start, context->started_at), duration = run->duration - before;
    unsigned flags = (run->is_open ? VP_RUN_OPEN : 0) | (before ? VP_RUN_BEGAN_EARLIER : 0);
    VP_STREAM_PUT(context->stream, flags ? VP_CHUNK_CUT_ZONES : VP_CHUNK_ZONES,
                  .zone = {flags, kind->number, thread_number, run->depth,
                           run->start + before + context->clock.offset, duration,
                           VP_MIN(vp_growth(before, (uint64_t)run->value), duration),
                           kind->options & VP_ZONE_CPU_TIME});
}

static struct vp_marked_tick tick_of(const struct vp_context *context,
                                     const struct known_kind *kind, uint64_t start, uint64_t length)
{
    return (struct vp_marked_tick){kind->number + 1, kind->name, start + context->clock.offset,
                                   length, kind->budget_ns};
}

/* A tick in which its thread chose to end is the last. */
static void judge_tick(struct vp_zone_reader *reader, const struct known_kind *kind,
                       struct vp_thread *thread, const struct vp_zone_record *run)
{
    struct vp_context *context = reader->context;
    if (kind->options & VP_ZONE_TICK_ && context->triggers && !run->is_open &&
        vp_triggers_pulse(context->triggers, thread))
        vp_triggers_late(context->triggers, VP_TRIGGER_LATE, thread,
                         vp_pulse_tick(thread->pulse,
                                       tick_of(context, kind, run->start, run->duration),
                                       reader->lost ? UINT64_MAX : reader->unseen_until));
}

static void take_moment(struct vp_zone_reader *reader, const struct known_kind *kind,
                        const struct vp_zone_record *run)
{
    struct vp_context *context = reader->context;
    uint64_t time = run->start + context->clock.offset;
    if (kind->options & VP_ZONE_COUNTER_)
        vp_tracks_put(&context->tracks, VP_TRACK_COUNTER, (uint32_t)reader->peer.pid, kind->name,
                      time, run->value);
    else if (context->triggers)
        vp_triggers_pull(context->triggers,
                         (struct vp_trigger_entry){VP_TRIGGER_CODE, time, time, reader->peer.pid,
                                                   run->tid, .subject = kind->name});
}

/* False if the record makes no sense. */
static bool write_record(struct vp_zone_reader *reader, const struct vp_zone_record *run,
                         uint64_t now)
{
    struct vp_context *context = reader->context;
    if (reader->glimpse)
        vp_zone_glimpse_forget(reader->glimpse, run);
    if (run->start + run->duration < context->started_at ||
        (context->stopped_at && run->start > context->stopped_at))
        return true;
    if (run->start > now || run->duration > now - run->start || run->depth >= VP_ZONE_MAX_DEPTH)
        return false;
    const struct known_kind *kind = find_kind(reader, run->kind);
    if (kind && kind->options & MOMENTS) {
        take_moment(reader, kind, run);
        return true;
    }
    struct vp_thread *thread = kind ? find_thread(reader, run->tid) : NULL;
    if (!thread)
        return false;
    write_zone(context, kind, thread, run);
    judge_tick(reader, kind, thread, run);
    return true;
}

static void drain_batch(struct vp_zone_reader *reader, const struct vp_zone_ring *ring,
                        uint32_t tail, uint32_t count)
{
    struct vp_zone_record runs[BATCH];
    for (uint32_t i = 0; i < count; i++)
        runs[i] = ring->records[(tail + i) % VP_ZONE_RING_SIZE];
    /* The copies are good as far as the writer had not come round to them meanwhile. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    uint32_t head = VP_LOAD(ring->head);
    uint64_t now = vp_time_now();
    for (uint32_t i = 0; i < count; i++)
        reader->lost +=
            head - (tail + i) >= VP_ZONE_RING_SIZE || !write_record(reader, &runs[i], now);
}

/* Returns how many records were waiting, at most a ring's worth. */
static uint32_t drain_ring(struct vp_zone_reader *reader, uint32_t index)
{
    const struct vp_zone_ring *ring = &reader->peer.region->rings[index];
    uint32_t head = VP_ACQUIRE(ring->head), waiting = head - reader->tails[index];
    bool congested = vp_sample_writer_congested(reader->context->samples);
    uint32_t left = congested ? 0 : VP_MIN(waiting, VP_ZONE_RING_SIZE);
    reader->lost += waiting - left;
    reader->tails[index] = head;
    if (waiting)
        reader->last_tids[index] = ring->records[(head - 1) % VP_ZONE_RING_SIZE].tid;
    for (uint32_t count; (count = VP_MIN(left, BATCH)); left -= count)
        drain_batch(reader, ring, head - left, count);
    return VP_MIN(waiting, VP_ZONE_RING_SIZE);
}

/* By vp_time_now(): until when the thread is known to have lived. */
static uint64_t lived_until(const struct vp_zone_reader *reader, const struct vp_thread *thread)
{
    const struct vp_context *context = reader->context;
    uint64_t until = thread->sweeps_since_end && thread->ended_at
                         ? thread->ended_at - context->clock.offset
                     : thread->sweeps_since_end && !reader->seen_dead_at ? 0
                                                                         : reader->seen_alive_at;
    /* A main thread outlives the program that it ran before an exec. */
    until = reader->seen_dead_at ? VP_MIN(until, reader->seen_dead_at) : until;
    return context->stopped_at ? VP_MIN(until, context->stopped_at) : until;
}

/* Of a thread that may be gone; then it is 0. */
static uint64_t cpu_time(int pid, int tid)
{
    struct vp_proc_stat stat;
    return vp_proc_read_thread_stat(pid, tid, &stat) ? stat.user_ns + stat.system_ns : 0;
}

static void write_open_runs(struct vp_zone_reader *reader, int tid, uint64_t until)
{
    for (unsigned depth = 0; depth < reader->glimpse->depth; depth++) {
        const struct vp_zone_open_run *open = &reader->glimpse->runs[depth];
        const struct known_kind *kind = find_kind(reader, open->kind);
        if (!kind)
            continue;
        uint64_t cpu = kind->options & VP_ZONE_CPU_TIME ? cpu_time(reader->peer.pid, tid) : 0;
        struct vp_zone_record run = {
            open->start, vp_growth(open->start, until), (int64_t)vp_growth(open->start_cpu, cpu),
            tid,         (uint16_t)open->kind,          (uint8_t)depth,
            true};
        reader->lost += !write_record(reader, &run, vp_time_now());
    }
}

static void finish_thread(struct vp_zone_reader *reader, uint32_t index)
{
    struct vp_context *context = reader->context;
    bool has_lanes = reader->peer.has_lanes;
    int tid = has_lanes ? reader->glimpse->tid : reader->last_tids[index];
    struct vp_thread *thread = find_thread(reader, tid);
    /* Without a lane, nothing tells whether it chose to end. */
    if (!tid || !thread || (!has_lanes && (thread->sweeps_since_end || reader->seen_dead_at)))
        return;
    uint64_t until = lived_until(reader, thread);
    if (!until)
        return;
    write_open_runs(reader, tid, until);
    uint32_t number = vp_tasks_thread_number(context->tasks, thread);
    VP_STREAM_PUT(context->stream, VP_CHUNK_ZONE_WATCHES,
                  .zone_watch = {until + context->clock.offset, number,
                                 has_lanes ? 0 : VP_WATCH_HIDES_OPEN_RUNS});
}

/* After its ring has been drained. */
static void check_pulse(struct vp_zone_reader *reader, uint32_t index, uint64_t now)
{
    struct vp_context *context = reader->context;
    struct vp_zone_glimpse glimpse;
    vp_zone_peer_glimpse(&reader->peer, index, &glimpse);
    int tid = reader->peer.has_lanes ? glimpse.tid : reader->last_tids[index];
    struct vp_thread *thread = tid ? find_thread(reader, tid) : NULL;
    if (!thread || thread->sweeps_since_end || thread->process->ending.status)
        return;
    for (unsigned depth = 0; depth < glimpse.depth; depth++) {
        const struct vp_zone_open_run *open = &glimpse.runs[depth];
        const struct known_kind *kind = find_kind(reader, open->kind);
        if (kind && kind->options & VP_ZONE_TICK_ && vp_triggers_pulse(context->triggers, thread))
            vp_triggers_late(
                context->triggers, VP_TRIGGER_STALL, thread,
                vp_pulse_check_open(thread->pulse, tick_of(context, kind, open->start,
                                                           vp_growth(open->start, now))));
    }
    if (thread->pulse && thread->pulse->is_marked)
        vp_triggers_late(context->triggers, VP_TRIGGER_STALL, thread,
                         vp_pulse_check(thread->pulse,
                                        (struct vp_rest){.to = now + context->clock.offset},
                                        reader->unseen_until));
}

unsigned vp_zone_reader_drain(struct vp_zone_reader *reader)
{
    struct vp_zone_region *region = reader->peer.region;
    struct vp_context *context = reader->context;
    uint64_t now = vp_time_now();
    renew_lease(region, now);

    uint32_t unrecorded = VP_LOAD(region->unrecorded), fullest = 0;
    reader->lost = unrecorded - reader->unrecorded;
    reader->unrecorded = unrecorded;
    reader->strangers = 0;
    for (uint32_t i = 0, count = ring_count(region); i < count; i++) {
        if (reader->glimpse)
            vp_zone_peer_glimpse(&reader->peer, i, reader->glimpse);
        uint32_t waiting = drain_ring(reader, i);
        if (reader->glimpse)
            finish_thread(reader, i);
        else if (context->triggers && !waiting && !reader->seen_dead_at)
            check_pulse(reader, i, now);
        fullest = VP_MAX(fullest, waiting);
        /* Entries count as the link's backlog only once they are flushed. */
        if (waiting > VP_ZONE_RING_SIZE / 4)
            vp_stream_writer_flush(context->stream);
    }
    if (reader->lost)
        vp_sample_writer_lose(context->samples, VP_LOSS_ZONES,
                              reader->drained_at + context->clock.offset,
                              now + context->clock.offset, reader->lost);
    /* A recorder that was kept from its work for long has let its lease run out. */
    if (reader->lost || now > reader->drained_at + SHORTEST_LEASE)
        reader->unseen_until = now + context->clock.offset;
    reader->drained_at = now;
    return fullest * 100 / VP_ZONE_RING_SIZE;
}

void vp_zone_reader_keep(const struct vp_zone_reader *reader)
{
    for (const struct known_kind *kind = reader->kinds; kind < reader->kinds + VP_ZONE_MAX_KINDS;
         kind++)
        if (kind->name && !(kind->options & MOMENTS))
            vp_history_keep(reader->context->stream->history, VP_CHUNK_ZONE_KINDS, kind->number);
}

void vp_zone_reader_finish(struct vp_zone_reader *reader)
{
    struct vp_zone_glimpse glimpse;
    vp_zone_reader_is_alive(reader);
    reader->glimpse = &glimpse;
    vp_zone_reader_drain(reader);
    reader->glimpse = NULL;
}
