#include "vp-collector.h"

#include <sys/sysmacros.h>
#include <unistd.h>

struct core {
    uint64_t last_record_time;
    struct vp_switch last_switch;
};

struct vp_collector {
    struct vp_collector_parts parts;
    int own_pid;
    struct core *cores;
    uint64_t last_time;
    uint64_t peeked_at;
};

struct vp_collector *vp_collector_new(struct vp_collector_parts parts)
{
    struct vp_collector *collector = VP_NEW(struct vp_collector);
    collector->parts = parts;
    collector->own_pid = getpid();
    collector->cores = vp_alloc(vp_rings_count(parts.rings), sizeof *collector->cores);
    return collector;
}

void vp_collector_free(struct vp_collector *collector)
{
    if (collector)
        free(collector->cores);
    free(collector);
}

static void add_sample(struct vp_collector *collector, struct vp_thread *thread,
                       const struct vp_sample *sample)
{
    if (sample)
        vp_samples_add(collector->parts.samples,
                       vp_tasks_thread_number(collector->parts.tasks, thread), sample);
}

static void seen_running(struct vp_collector *collector, struct vp_thread *thread, unsigned cpu)
{
    if (thread && thread->wait.pending)
        add_sample(collector, thread,
                   vp_wait_seen_running(&thread->wait, thread->entry.id,
                                        &collector->cores[cpu].last_switch));
}

/* For a moment around each renewal, and when it was started while we attached, a thread is covered
 * twice. Only its latest attachment counts. */
static bool is_latest(struct vp_thread *thread, const struct vp_source *source)
{
    thread->attachment = VP_MAX(thread->attachment, source->attachment);
    return thread->attachment == source->attachment;
}

/* Idleness, the recorder's own sleep and a thread's last switch-out are no waits. */
static bool can_wait(const struct vp_collector *collector, const struct vp_thread *thread)
{
    int pid = thread->process->entry.id;
    return pid > 0 && pid != collector->own_pid && !thread->sweeps_since_end;
}

static void on_sample(struct vp_collector *collector, struct vp_record *record)
{
    const struct vp_collector_parts *parts = &collector->parts;
    struct vp_reader *body = &record->body;
    const struct vp_source *source = vp_sampler_find(parts->sampler, vp_reader_u64(body));
    uint64_t ip = vp_reader_u64(body);
    int pid = (int)vp_reader_u32(body);
    int tid = (int)vp_reader_u32(body);
    vp_reader_u64(body); /* the time */
    if (!source)
        return;

    if (source->event == VP_SOURCE_SWITCHES) {
        seen_running(collector, vp_tasks_find_thread(parts->tasks, tid), record->cpu);
        collector->cores[record->cpu].last_switch = (struct vp_switch){tid, record->time};
        return;
    }
    struct vp_thread *thread = vp_tasks_thread(parts->tasks, pid, tid);
    seen_running(collector, thread, record->cpu);
    collector->last_time = record->time;
    if (!is_latest(thread, source) || (source->off_cpu && !can_wait(collector, thread)))
        return;
    if (vp_samples_congested(parts->samples)) {
        vp_samples_lose(parts->samples, VP_LOSS_LINK, record->time, record->time, 1);
        return;
    }

    struct vp_sample sample = {
        .time = record->time,
        .period = source->period ? source->period : vp_reader_u64(body),
        .event = (unsigned)source->event,
        .cpu = record->cpu,
    };
    if (source->peeked) {
        vp_wait_begin_blind(&thread->wait, &sample);
        return;
    }
    vp_unwinder_unwind(parts->unwinder, record, source->has_chain, ip, thread, &sample);
    if (source->off_cpu)
        vp_wait_begin(&thread->wait, &sample);
    else
        add_sample(collector, thread, &sample);
}

static struct vp_thread *take_thread(struct vp_collector *collector, struct vp_reader *body)
{
    int pid = (int)vp_reader_u32(body);
    return vp_tasks_thread(collector->parts.tasks, pid, (int)vp_reader_u32(body));
}

static void on_map(struct vp_collector *collector, struct vp_record *record)
{
    struct vp_reader *body = &record->body;
    struct vp_thread *thread = take_thread(collector, body);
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
    if (!body->failed)
        vp_tasks_map(collector->parts.tasks, record->time, thread->process, &map);
}

static void on_name(struct vp_collector *collector, struct vp_record *record)
{
    struct vp_thread *thread = take_thread(collector, &record->body);
    if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
        vp_tasks_exec(collector->parts.tasks, record->time, thread);
    vp_tasks_rename(thread, vp_reader_cstr(&record->body));
}

static void on_fork_or_exit(struct vp_collector *collector, struct vp_record *record)
{
    struct vp_tasks *tasks = collector->parts.tasks;
    int pid = (int)vp_reader_u32(&record->body);
    int parent_pid = (int)vp_reader_u32(&record->body);
    int tid = (int)vp_reader_u32(&record->body);
    int parent_tid = (int)vp_reader_u32(&record->body);
    if (record->type == PERF_RECORD_FORK) {
        /* What happens outside our pid namespace has no ids. */
        if (tid > 0)
            vp_tasks_fork(tasks, record->time, pid, tid,
                          vp_tasks_thread(tasks, parent_pid, parent_tid));
        return;
    }
    struct vp_thread *thread = vp_tasks_find_thread(tasks, tid);
    seen_running(collector, thread, record->cpu);
    if (thread)
        vp_tasks_exit(thread);
    collector->last_time = record->time;
}

static void on_lost(struct vp_collector *collector, struct vp_record *record)
{
    struct core *core = &collector->cores[record->cpu];
    vp_reader_u64(&record->body); /* the event's id */
    vp_samples_lose(collector->parts.samples, VP_LOSS_RING,
                    VP_MIN(core->last_record_time, record->time), record->time,
                    vp_reader_u64(&record->body));
    vp_tasks_doubt_all_maps(collector->parts.tasks);
}

static void on_record(void *data, struct vp_record *record)
{
    struct vp_collector *collector = data;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        on_sample(collector, record);
        break;
    case PERF_RECORD_MMAP2:
        on_map(collector, record);
        break;
    case PERF_RECORD_COMM:
        on_name(collector, record);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        on_fork_or_exit(collector, record);
        break;
    case PERF_RECORD_LOST:
        on_lost(collector, record);
        break;
    case PERF_RECORD_THROTTLE:
        vp_samples_lose(collector->parts.samples, VP_LOSS_THROTTLE, record->time, record->time, 1);
        break;
    default:
        break;
    }
    collector->cores[record->cpu].last_record_time = record->time;
}

void vp_collector_drain(struct vp_collector *collector)
{
    vp_rings_drain(collector->parts.rings, on_record, collector);
}

void vp_collector_peek(struct vp_collector *collector, const struct vp_clock *clock)
{
    uint64_t now = vp_clock_now(clock);
    uint64_t gap_ns = collector->peeked_at ? now - VP_MIN(now, collector->peeked_at) : 0;
    collector->peeked_at = now;
    vp_collector_drain(collector);

    const struct vp_id_table *threads = &collector->parts.tasks->threads;
    for (struct vp_thread *thread = NULL; (thread = vp_id_table_next(threads, thread));) {
        if (!thread->wait.pending || !thread->wait.blind || thread->sweeps_since_end)
            continue;
        struct vp_sample sample = thread->wait.sample;
        uint64_t time = vp_unwinder_peek(collector->parts.unwinder, thread, clock, &sample);
        vp_wait_peeked(&thread->wait, &sample, time, gap_ns);
    }
}

void vp_collector_finish(struct vp_collector *collector, uint64_t time)
{
    vp_collector_drain(collector);
    vp_rings_elicit_losses(collector->parts.rings);
    vp_collector_drain(collector);
    const struct vp_id_table *threads = &collector->parts.tasks->threads;
    for (struct vp_thread *thread = NULL; (thread = vp_id_table_next(threads, thread));)
        if (!thread->sweeps_since_end)
            add_sample(collector, thread, vp_wait_end(&thread->wait, time));
}

uint64_t vp_collector_last_time(const struct vp_collector *collector)
{
    return collector->last_time;
}
