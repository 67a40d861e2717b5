/* Records come in the order of their times, so the tasks are always as they were at the sample in
 * hand: forks, maps and ends change them, and a sample is walked in its process's mappings of that
 * moment. One that is not sent, as it is a stranger's, a replaced event's or on the side of the
 * kernel that was not asked for, is still tallied, so that the accounts balance. Any record of a
 * thread on a core also ends its wait: see vp-wait.h. */
#include "vp-ring-reader.h"

#include "vp-estimates.h"
#include "vp-time.h"

#include <sys/sysmacros.h>
#include <unistd.h>

/* The kernel ends a throttle at its next tick, or when the thread next runs. */
#define LONGEST_THROTTLE (10 * VP_MILLISECOND)

struct core {
    uint64_t throttled_at[VP_MAX_EVENTS];
    struct vp_switch last_switch;
    int told_tid;          /* that was last said to leave, */
    uint64_t first_teller; /* and the id of the event that said so first */
};

struct vp_ring_reader {
    struct vp_ring_reader_parts parts;
    int own_pid;
    uint64_t peeked_at;
    struct vp_sample wait; /* the one at hand; kept, to spare zeroing it */
    struct core cores[];
};

struct vp_ring_reader *vp_ring_reader_new(struct vp_ring_reader_parts parts)
{
    struct vp_ring_reader *reader =
        vp_alloc(1, sizeof *reader + vp_rings_count(parts.rings) * sizeof *reader->cores);
    reader->parts = parts;
    reader->own_pid = getpid();
    return reader;
}

const struct vp_sample *vp_ring_reader_add_sample(struct vp_ring_reader *reader,
                                                  struct vp_thread *thread,
                                                  const struct vp_sample *sample)
{
    struct vp_sample_writer *samples = reader->parts.samples;
    if (!sample ||
        !vp_sample_writer_add(samples, vp_tasks_thread_number(reader->parts.tasks, thread), sample))
        return NULL;
    if (sample->state) {
        struct vp_walk_space space = vp_unwinder_space(reader->parts.unwinder, thread->process);
        vp_sample_writer_leave_walk(samples, sample, &space, thread->process->space_id);
    }
    return sample;
}

static bool in_storm(const struct vp_ring_reader *reader)
{
    return reader->parts.tally->storm_began_at;
}

static bool is_followed(const struct vp_ring_reader *reader, const struct vp_thread *thread)
{
    return !in_storm(reader) || thread->storm.is_followed;
}

static void end_wait(struct vp_ring_reader *reader, struct vp_thread *thread,
                     const struct vp_record *record)
{
    const struct vp_sample *wait = NULL;
    if (thread->wait.pending)
        wait = vp_ring_reader_add_sample(
            reader, thread,
            vp_wait_seen_running(&thread->wait, thread->entry.id,
                                 &reader->cores[record->cpu].last_switch));
    if (thread->pause.pending)
        vp_follower_resume(reader->parts.follower, record, thread, wait);
}

/* In a storm the core's last switch is not known. The thread's next sample will tell when it came
 * back, so this time serves only if that is not waited for. */
static void seen_running(struct vp_ring_reader *reader, struct vp_thread *thread,
                         const struct vp_record *record)
{
    if (!thread)
        return;
    thread->seen_running = true;
    if (!in_storm(reader)) {
        end_wait(reader, thread, record);
    } else if (thread->storm.is_followed && !thread->storm.back_at) {
        thread->storm.back_at = record->time;
        thread->storm.back_cpu = record->cpu;
    }
}

/* Stands in for the record of the switch that gave a thread its core. */
static void come_back(struct vp_ring_reader *reader, struct vp_thread *thread, unsigned cpu,
                      uint64_t time)
{
    thread->storm.back_at = 0;
    time = vp_follower_switch_in(reader->parts.follower, thread, cpu, time);
    reader->cores[cpu].last_switch = (struct vp_switch){0, time};
    end_wait(reader, thread, &(struct vp_record){.cpu = cpu, .time = time});
}

static void settle_return(struct vp_ring_reader *reader, struct vp_thread *thread)
{
    if (thread->storm.back_at)
        come_back(reader, thread, thread->storm.back_cpu, thread->storm.back_at);
}

/* For a moment around each renewal, and when it was started while we attached, a thread is covered
 * twice. Only its latest attachment counts. */
static bool is_latest(struct vp_thread *thread, const struct vp_open_event *origin)
{
    uint32_t *latest = origin->off_cpu ? &thread->wait_attachment : &thread->attachment;
    *latest = VP_MAX(*latest, origin->attachment);
    return *latest == origin->attachment;
}

bool vp_ring_reader_can_wait(const struct vp_ring_reader *reader, const struct vp_thread *thread)
{
    int pid = thread->process->entry.id;
    return pid > 0 && pid != reader->own_pid && !thread->sweeps_since_end;
}

/* The targets and what they have started are the known processes. Whatever has inherited an event
 * belongs to them too. */
static bool is_stranger(struct vp_ring_reader *reader, const struct vp_open_event *origin, int pid)
{
    return !reader->parts.whole_system && (!origin || origin->on_core) &&
           !vp_tasks_find_process(reader->parts.tasks, pid);
}

/* Returns whether the sample is one to send. */
static bool tally_sample(struct vp_ring_reader *reader, const struct vp_record *record,
                         const struct vp_open_event *origin, struct vp_thread *thread,
                         uint64_t period)
{
    struct vp_tally *tally = reader->parts.tally;
    bool counts = thread && !thread->process->before_exec && is_latest(thread, origin);
    if (origin->event == 0 && !thread)
        tally->cores[record->cpu].strangers += period;
    if (!counts) {
        tally->passed_over[origin->event] += period;
        return false;
    }

    bool in_user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    bool left_out = in_user ? origin->leaves_out_user : origin->leaves_out_kernel;
    if (origin->event == 0 && (thread->entry.id || in_user)) {
        tally->samples++;
        tally->cores[record->cpu].samples++;
        tally->cores[record->cpu].periods += period;
    }
    thread->books.sampled = true;
    thread->books.left_out[origin->event] += left_out ? period : 0;
    return !left_out;
}

/* What every sample starts with. */
struct prefix {
    struct vp_open_event *origin; /* NULL if it is not open */
    uint64_t ip;
    int pid, tid;
};

/* One of the few that a core samples in a storm. */
static void on_chance_switch(struct vp_ring_reader *reader, struct vp_record *record,
                             const struct prefix *prefix)
{
    const struct vp_ring_reader_parts *parts = &reader->parts;
    struct vp_thread *thread = is_stranger(reader, prefix->origin, prefix->pid)
                                   ? NULL
                                   : vp_tasks_thread(parts->tasks, prefix->pid, prefix->tid);
    bool is_estimated =
        thread && !is_followed(reader, thread) && vp_ring_reader_can_wait(reader, thread);
    parts->tally->other_load += prefix->origin->period * (is_estimated ? 1 + VP_WAIT_LOAD : 1);
    struct vp_sample sample = {.event = (unsigned)parts->choice->wait_event, .cpu = record->cpu};
    if (is_estimated && vp_estimates_claim(thread, &sample)) {
        vp_unwinder_unwind(parts->unwinder, record, prefix->origin, prefix->ip, thread, &sample);
        vp_ring_reader_add_sample(reader, thread, &sample);
    }
}

static void on_switch(struct vp_ring_reader *reader, struct vp_record *record,
                      const struct prefix *prefix)
{
    const struct vp_ring_reader_parts *parts = &reader->parts;
    if (prefix->origin->off_cpu) {
        on_chance_switch(reader, record, prefix);
    } else if (!in_storm(reader)) {
        struct vp_thread *thread = vp_tasks_find_thread(parts->tasks, prefix->tid);
        parts->tally->followed_load++;
        seen_running(reader, thread, record);
        reader->cores[record->cpu].last_switch =
            (struct vp_switch){prefix->tid, vp_follower_switch(parts->follower, record, prefix->pid,
                                                               prefix->tid, thread)};
    }
}

/* For how long the thread has had its core, as that is the only one on which the event runs. */
static uint64_t take_running_time(struct vp_open_event *origin, struct vp_reader *body)
{
    vp_reader_bytes(body, offsetof(struct vp_perf_reading, running_ns));
    uint64_t before = origin->ran_ns;
    return vp_growth(before, origin->ran_ns = vp_reader_u64(body));
}

/* Returns whether the sample is one to walk. */
static bool takes_sample(struct vp_ring_reader *reader, const struct vp_record *record)
{
    reader->parts.tally->last_time = record->time;
    bool congested = vp_sample_writer_congested(reader->parts.samples);
    if (congested)
        vp_sample_writer_lose(reader->parts.samples, VP_LOSS_LINK, record->time, record->time, 1);
    return !congested;
}

static void count_wait(struct vp_tally *tally, struct vp_thread *thread)
{
    tally->followed_load += VP_WAIT_LOAD;
    tally->waits++;
    thread->storm.waits = thread->storm.window == tally->window ? thread->storm.waits + 1 : 1;
    thread->storm.window = tally->window;
}

static void on_wait(struct vp_ring_reader *reader, struct vp_record *record,
                    const struct prefix *prefix, struct vp_thread *thread)
{
    const struct vp_ring_reader_parts *parts = &reader->parts;
    struct vp_open_event *origin = prefix->origin;
    uint64_t back_at = origin->is_timed ? record->time - take_running_time(origin, &record->body)
                                        : thread->storm.back_at ?: record->time;
    if (!in_storm(reader))
        seen_running(reader, thread, record);
    if (!is_followed(reader, thread) || thread->process->before_exec ||
        !is_latest(thread, origin) || !vp_ring_reader_can_wait(reader, thread))
        return;
    if (in_storm(reader))
        come_back(reader, thread, record->cpu, back_at);
    count_wait(parts->tally, thread);
    if (!takes_sample(reader, record))
        return;

    struct vp_sample *sample = &reader->wait;
    sample->time = vp_follower_switch(parts->follower, record, prefix->pid, prefix->tid, thread);
    sample->period = 1;
    sample->event = (unsigned)origin->event;
    sample->cpu = record->cpu;
    sample->state = NULL;
    if (origin->peeked) {
        vp_wait_begin_blind(&thread->wait, sample);
        return;
    }
    vp_follower_explain(parts->follower, record, origin->has_chain ? NULL : &prefix->ip, thread);
    vp_unwinder_unwind(parts->unwinder, record, origin, prefix->ip, thread, sample);
    vp_wait_begin(&thread->wait, sample);
    if (parts->tasks->stream->history)
        thread->pause.place = vp_unwinder_place(parts->unwinder);
}

static struct prefix take_prefix(struct vp_event_set *event_set, struct vp_reader *body)
{
    enum {
        WORD = sizeof(uint64_t)
    };
    size_t ip_size = vp_reader_left(body) == VP_BRIEF_SAMPLE_SIZE ? 0 : WORD;
    const uint8_t *words = vp_reader_bytes(body, VP_BRIEF_SAMPLE_SIZE + ip_size);
    struct prefix prefix = {0};
    if (!words)
        return prefix;
    uint64_t id;
    memcpy(&id, words, WORD);
    if (ip_size)
        memcpy(&prefix.ip, words + WORD, WORD);
    memcpy(&prefix.pid, words + WORD + ip_size, sizeof prefix.pid);
    memcpy(&prefix.tid, words + WORD + ip_size + sizeof prefix.pid, sizeof prefix.tid);
    prefix.origin = vp_event_set_find(event_set, id);
    return prefix;
}

/* Several events tell of one switch, but each only once. So a thread that leaves twice in a row
 * was back, and the kernel has withheld who had the core in between. */
static void hear_switch(struct vp_ring_reader *reader, unsigned cpu, const struct prefix *prefix)
{
    struct core *core = &reader->cores[cpu];
    if (prefix->tid != core->told_tid) {
        core->told_tid = prefix->tid;
        core->first_teller = prefix->origin->id;
    } else if (prefix->origin->id == core->first_teller && !in_storm(reader)) {
        core->last_switch.tid = 0;
        vp_follower_forget_switch(reader->parts.follower, cpu);
    }
}

static void on_sample(struct vp_ring_reader *reader, struct vp_record *record)
{
    const struct vp_ring_reader_parts *parts = &reader->parts;
    struct vp_reader *body = &record->body;
    struct prefix prefix = take_prefix(parts->event_set, body);
    const struct vp_open_event *origin = prefix.origin;
    if (parts->follower)
        vp_follower_see(parts->follower, record, prefix.pid, prefix.tid);
    if (!origin || origin->event == VP_CORE_FAULTS) {
        struct vp_thread *seen = vp_tasks_find_thread(parts->tasks, prefix.tid);
        if (origin && seen)
            vp_follower_end_fault(parts->follower, seen, prefix.ip);
        seen_running(reader, seen, record);
        return;
    }
    if (origin->event == VP_CORE_SWITCHES || origin->off_cpu)
        hear_switch(reader, record->cpu, &prefix);
    if (origin->event == VP_CORE_SWITCHES) {
        on_switch(reader, record, &prefix);
        return;
    }
    struct vp_thread *thread = is_stranger(reader, origin, prefix.pid)
                                   ? NULL
                                   : vp_tasks_thread(parts->tasks, prefix.pid, prefix.tid);
    if (origin->off_cpu) {
        if (thread)
            on_wait(reader, record, &prefix, thread);
        return;
    }

    struct vp_sample sample = {
        .time = record->time,
        .period = origin->period ? origin->period : vp_reader_u64(body),
        .event = (unsigned)origin->event,
        .cpu = record->cpu,
    };
    seen_running(reader, thread, record);
    if (tally_sample(reader, record, origin, thread, sample.period) &&
        takes_sample(reader, record)) {
        vp_unwinder_unwind(parts->unwinder, record, origin, prefix.ip, thread, &sample);
        vp_ring_reader_add_sample(reader, thread, &sample);
    }
}

int vp_ring_reader_add_fault(struct vp_ring_reader *reader, struct vp_record *record)
{
    const struct vp_ring_reader_parts *parts = &reader->parts;
    struct prefix prefix = take_prefix(parts->event_set, &record->body);
    struct vp_thread *thread = vp_tasks_thread(parts->tasks, prefix.pid, prefix.tid);
    struct vp_sample sample = {.time = record->time, .period = 1, .cpu = record->cpu};
    vp_unwinder_unwind(parts->unwinder, record, &(struct vp_open_event){0}, prefix.ip, thread,
                       &sample);
    vp_ring_reader_add_sample(reader, thread, &sample);
    return prefix.tid;
}

/* The event that wrote a record other than a sample: its id comes last. */
static const struct vp_open_event *origin_of(const struct vp_ring_reader *reader,
                                             const struct vp_record *record)
{
    struct vp_reader body = record->body;
    vp_reader_bytes(&body, vp_reader_left(&body) - sizeof(uint64_t));
    return vp_event_set_find(reader->parts.event_set, vp_reader_u64(&body));
}

/* NULL for a stranger's. */
static struct vp_thread *take_thread(struct vp_ring_reader *reader, struct vp_record *record)
{
    int pid = (int)vp_reader_u32(&record->body);
    int tid = (int)vp_reader_u32(&record->body);
    return is_stranger(reader, origin_of(reader, record), pid)
               ? NULL
               : vp_tasks_thread(reader->parts.tasks, pid, tid);
}

static void on_map(struct vp_ring_reader *reader, struct vp_record *record)
{
    struct vp_reader *body = &record->body;
    struct vp_thread *thread = take_thread(reader, record);
    if (!thread)
        return;
    struct vp_proc_map map = {.runtime_start = vp_reader_u64(body)};
    map.runtime_end = map.runtime_start + vp_reader_u64(body);
    map.file_offset = vp_reader_u64(body);
    unsigned major = vp_reader_u32(body);
    unsigned minor = vp_reader_u32(body);
    map.device = makedev(major, minor);
    map.inode = vp_reader_u64(body);
    vp_reader_bytes(body, 2 * sizeof(uint64_t)); /* generation, protection and flags */

    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", vp_reader_cstr(body));
    map.deleted = vp_proc_strip_deleted(path);
    map.path = path;
    if (body->failed)
        return;
    if (vp_space_overlaps(&thread->process->space, map.runtime_start, map.runtime_end))
        vp_tasks_await_straggler(reader->parts.tasks, record->time);
    vp_tasks_map(reader->parts.tasks, record->time, thread->process, &map);
}

static void on_name(struct vp_ring_reader *reader, struct vp_record *record)
{
    struct vp_thread *thread = take_thread(reader, record);
    if (!thread)
        return;
    if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
        vp_tasks_exec(reader->parts.tasks, record->time, thread);
    vp_tasks_rename(thread, vp_reader_cstr(&record->body));
}

static void on_fork(struct vp_ring_reader *reader, struct vp_record *record)
{
    struct vp_tasks *tasks = reader->parts.tasks;
    const struct vp_open_event *origin = origin_of(reader, record);
    int pid = (int)vp_reader_u32(&record->body);
    int parent_pid = (int)vp_reader_u32(&record->body);
    int tid = (int)vp_reader_u32(&record->body);
    int parent_tid = (int)vp_reader_u32(&record->body);
    /* What happens outside our pid namespace has no ids. */
    if (tid <= 0)
        return;
    if (is_stranger(reader, origin, parent_pid)) {
        /* A command, or a target that was found early, is known from before its fork's record. */
        struct vp_thread *former = pid == tid ? vp_tasks_find_thread(tasks, tid) : NULL;
        if (former && former->sweeps_since_end && former->process->entry.id == pid)
            former->process->is_stranger = true;
        return;
    }
    struct vp_thread *creator = vp_tasks_thread(tasks, parent_pid, parent_tid);
    vp_tasks_fork(tasks, record->time, pid, tid, creator);
    if (reader->parts.follower)
        vp_follower_add_thread(reader->parts.follower, vp_tasks_find_thread(tasks, tid),
                               record->time);
    if (origin && !origin->on_core && !vp_event_set_uses_cores(reader->parts.event_set))
        vp_tasks_keep_apart(creator);
}

/* The kernel takes a thread's own events away when it executes a setuid or unreadable program, and
 * tells of that as of its end. */
static bool follow_hidden_exec(struct vp_ring_reader *reader, struct vp_thread *thread,
                               uint64_t time)
{
    struct vp_proc_stat stat;
    if (thread->entry.id != thread->process->entry.id ||
        !vp_proc_read_stat(thread->entry.id, &stat) || stat.is_exiting)
        return false;
    vp_tasks_exec(reader->parts.tasks, time, thread);
    vp_tasks_rename(thread, stat.name);
    thread->process->maps_in_doubt = true;
    reader->parts.tally->detached_at = reader->parts.tally->detached_at ?: time;
    return true;
}

static void on_task_end(struct vp_ring_reader *reader, struct vp_record *record)
{
    const struct vp_open_event *origin = origin_of(reader, record);
    bool inherited = origin && !origin->on_core;
    vp_reader_u64(&record->body); /* its process, and that one's parent */
    struct vp_thread *thread =
        vp_tasks_find_thread(reader->parts.tasks, (int)vp_reader_u32(&record->body));
    if (!thread || thread->process->is_stranger)
        return;
    seen_running(reader, thread, record);
    settle_return(reader, thread);
    if (inherited && follow_hidden_exec(reader, thread, record->time))
        return;
    vp_tasks_exit(thread);
    if (thread->storm.is_followed)
        vp_follower_switch(reader->parts.follower, record, thread->process->entry.id,
                           thread->entry.id, thread);
    reader->parts.tally->last_time = thread->ended_at = record->time;
    thread->process->ending.time = record->time;
    reader->parts.tally->ended_threads++;
    if (inherited)
        vp_sample_writer_lose(reader->parts.samples, VP_LOSS_REMAINDERS, record->time, record->time,
                              origin->parts);
}

static void miss_tasks(struct vp_ring_reader *reader, uint64_t time)
{
    reader->parts.tally->missed_since = VP_MIN(reader->parts.tally->missed_since ?: time, time);
    vp_tasks_doubt_maps(reader->parts.tasks);
}

/* Any thread may have woken meanwhile, so no wait is known to have gone on. */
void vp_ring_reader_miss_records(struct vp_ring_reader *reader, uint64_t time)
{
    miss_tasks(reader, time);
    VP_EACH_THREAD (thread, reader->parts.tasks) {
        if (!thread->sweeps_since_end)
            vp_ring_reader_add_sample(reader, thread, vp_wait_end(&thread->wait, time));
        thread->wait.pending = false;
        thread->storm.back_at = 0;
        thread->seen_running = true;
    }
    if (reader->parts.follower)
        vp_follower_miss(reader->parts.follower, time);
}

static void on_lost(struct vp_ring_reader *reader, struct vp_record *record)
{
    uint64_t since = VP_MIN(record->previous_time, record->time);
    vp_reader_u64(&record->body); /* the event's id */
    uint64_t count = vp_reader_u64(&record->body);
    vp_sample_writer_lose(reader->parts.samples, VP_LOSS_RING, since, record->time, count);
    reader->parts.tally->followed_load += record->is_of_switches ? count : 0;
    (record->is_of_switches ? vp_ring_reader_miss_records : miss_tasks)(reader, since);
}

static void on_throttle(struct vp_ring_reader *reader, struct vp_record *record)
{
    vp_reader_u64(&record->body); /* the time */
    const struct vp_open_event *origin =
        vp_event_set_find(reader->parts.event_set, vp_reader_u64(&record->body));
    if (!origin || origin->event < 0)
        return;
    uint64_t *throttled_at = &reader->cores[record->cpu].throttled_at[origin->event];
    if (record->type == PERF_RECORD_THROTTLE)
        vp_sample_writer_lose(reader->parts.samples, VP_LOSS_THROTTLE, record->time, record->time,
                              1);
    else if (*throttled_at)
        reader->parts.tally->throttled_ns[origin->event] +=
            VP_MIN(vp_growth(*throttled_at, record->time), LONGEST_THROTTLE);
    *throttled_at = record->type == PERF_RECORD_THROTTLE ? record->time : 0;
}

/* The cores' switch events tell of all tasks, but only for the names of strangers. */
static void on_task(struct vp_ring_reader *reader, struct vp_record *record)
{
    const struct vp_open_event *origin = origin_of(reader, record);
    if (origin && origin->event == VP_CORE_SWITCHES)
        vp_follower_take_task(reader->parts.follower, record);
    else if (record->type == PERF_RECORD_COMM)
        on_name(reader, record);
    else if (record->type == PERF_RECORD_FORK)
        on_fork(reader, record);
    else
        on_task_end(reader, record);
}

static void on_record(void *data, struct vp_record *record)
{
    struct vp_ring_reader *reader = data;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        on_sample(reader, record);
        break;
    case PERF_RECORD_MMAP2:
        on_map(reader, record);
        break;
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        on_task(reader, record);
        break;
    case PERF_RECORD_LOST:
        on_lost(reader, record);
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        on_throttle(reader, record);
        break;
    default:
        break;
    }
    /* A drain is long while new code is walked, and that is when runtimes generate theirs. */
    if (!record->is_of_switches)
        vp_perf_maps_poll(vp_binaries_perf_maps(reader->parts.tasks->binaries),
                          reader->parts.clock);
}

void vp_ring_reader_drain(struct vp_ring_reader *reader)
{
    vp_rings_drain(reader->parts.rings, on_record, reader);
}

void vp_ring_reader_peek(struct vp_ring_reader *reader)
{
    const struct vp_clock *clock = reader->parts.clock;
    uint64_t now = vp_clock_now(clock);
    uint64_t gap_ns = reader->peeked_at ? vp_growth(reader->peeked_at, now) : 0;
    reader->peeked_at = now;
    vp_ring_reader_drain(reader);

    VP_EACH_THREAD (thread, reader->parts.tasks) {
        if (!thread->wait.pending || !thread->wait.blind || thread->sweeps_since_end)
            continue;
        struct vp_sample sample = thread->wait.sample;
        uint64_t time = vp_unwinder_peek(reader->parts.unwinder, thread, clock, &sample);
        vp_wait_peeked(&thread->wait, &sample, time, gap_ns);
    }
}

void vp_ring_reader_find_sleepers(struct vp_ring_reader *reader, uint64_t since)
{
    const struct vp_ring_reader_parts *parts = &reader->parts;
    VP_EACH_THREAD (thread, parts->tasks) {
        if (thread->wait.pending || thread->process->before_exec || !is_followed(reader, thread) ||
            !vp_ring_reader_can_wait(reader, thread))
            continue;
        vp_ring_reader_drain(reader);
        struct vp_sample sample = {
            .time = thread->seen_running || !since ? vp_clock_now(parts->clock)
                                                   : VP_MAX(since, thread->books.born_at),
            .period = 1,
            .event = (unsigned)parts->choice->wait_event,
        };
        struct vp_proc_stat stat;
        if (!thread->wait.pending &&
            vp_proc_read_thread_stat(thread->process->entry.id, thread->entry.id, &stat) &&
            stat.asleep)
            vp_wait_peeked(&thread->wait, &sample,
                           vp_unwinder_peek(parts->unwinder, thread, parts->clock, &sample), 0);
    }
}

void vp_ring_reader_set_storm(struct vp_ring_reader *reader, bool rages)
{
    const struct vp_ring_reader_parts *parts = &reader->parts;
    vp_ring_reader_drain(reader);
    uint64_t now = vp_clock_now(parts->clock);
    VP_EACH_THREAD (thread, parts->tasks) {
        settle_return(reader, thread);
        if (is_followed(reader, thread))
            thread->estimate = (struct vp_estimate){0};
        thread->storm.is_followed = rages && thread->storm.has_own_event;
        if (rages && !thread->storm.is_followed && !thread->sweeps_since_end) {
            vp_ring_reader_add_sample(reader, thread, vp_wait_end(&thread->wait, now));
            thread->wait.pending = false;
        }
    }
    for (unsigned cpu = 0; cpu < vp_rings_count(parts->rings); cpu++)
        reader->cores[cpu].last_switch = (struct vp_switch){0, now};
    parts->tally->storm_began_at = rages ? now : 0;
    vp_follower_set_storm(parts->follower, rages, now);
}

void vp_ring_reader_cut_waits(struct vp_ring_reader *reader, uint64_t time)
{
    struct vp_sample part;
    VP_EACH_THREAD (thread, reader->parts.tasks) {
        settle_return(reader, thread);
        if (!thread->sweeps_since_end && vp_wait_cut(&thread->wait, time, &part))
            vp_ring_reader_add_sample(reader, thread, &part);
    }
    if (reader->parts.follower)
        vp_follower_cut(reader->parts.follower, time);
}

void vp_ring_reader_finish(struct vp_ring_reader *reader, uint64_t time)
{
    vp_ring_reader_drain(reader);
    vp_rings_elicit_losses(reader->parts.rings);
    vp_ring_reader_drain(reader);
    vp_ring_reader_cut_waits(reader, time);
}
