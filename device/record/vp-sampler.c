#include "vp-sampler.h"

#include "vp-file.h"
#include "vp-memory.h"
#include "vp-time.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

/* By how much the time of a live event may lag the recorder's clock between two looks. */
#define CLOCK_LAG (2 * VP_MILLISECOND)

enum {
    /* More take too long to open, and to open again. */
    MOST_FILES = 1000
};

struct entry {
    struct vp_source source;
    int fd; /* -1 once retired */
    unsigned cpu;
    unsigned siblings; /* the events, itself included, that are enabled for the same time */
    struct vp_perf_reading reading;
    uint64_t read_at; /* by vp_time_now() */
};

struct vp_sampler {
    const struct vp_event_choice *choice;
    struct vp_rate *rate;
    struct vp_rings *rings;
    unsigned cpu_count;
    bool whole_system, by_cores, sparing;
    bool may_use_cores, sees_kernel;

    /* In the order of opening, which is that of their ids: the retired, those yet to retire, and
     * the current generation. */
    VP_ARRAY(struct entry) entries;
    size_t retired_count;
    size_t first_current;

    uint32_t attachment;
    cpu_set_t missed;
    /* The events are defined by the highest frequency of this generation. */
    bool events_defined;
    uint64_t defined_frequency;
    struct vp_perf_reading counts[VP_MAX_EVENTS];
};

static bool may_open(int tid, int cpu, bool with_kernel)
{
    struct perf_event_attr attr = vp_perf_software_attr(PERF_COUNT_SW_DUMMY);
    attr.disabled = 1;
    attr.exclude_kernel = !with_kernel;
    VP_AUTO_FD fd = vp_perf_open(&attr, tid, cpu);
    return fd >= 0 || fd == -ENODEV;
}

struct vp_sampler *vp_sampler_new(const struct vp_event_choice *choice, struct vp_rate *rate,
                                  struct vp_rings *rings, bool whole_system)
{
    struct vp_sampler *sampler = VP_NEW(struct vp_sampler);
    sampler->choice = choice;
    sampler->rate = rate;
    sampler->rings = rings;
    sampler->cpu_count = vp_rings_count(rings);
    sampler->whole_system = whole_system;
    sampler->may_use_cores = may_open(VP_ALL_CORES, sched_getcpu(), false);
    sampler->sees_kernel = may_open(0, -1, true);
    return sampler;
}

void vp_sampler_free(struct vp_sampler *sampler)
{
    if (!sampler)
        return;
    vp_sampler_retire_all(sampler);
    free(sampler->entries.items);
    free(sampler);
}

bool vp_sampler_may_use_cores(const struct vp_sampler *sampler)
{
    return sampler->may_use_cores;
}

bool vp_sampler_sees_kernel(const struct vp_sampler *sampler)
{
    return sampler->sees_kernel;
}

bool vp_sampler_is_crowd(const struct vp_sampler *sampler, size_t threads)
{
    size_t files = 0;
    for (size_t i = 0; i < sampler->choice->count; i++)
        files += vp_event_is_clock(&sampler->choice->events[i]) ? VP_CLOCK_PARTS : 1;
    return files * sampler->cpu_count * threads > MOST_FILES;
}

int vp_sampler_wait_event(const struct vp_sampler *sampler)
{
    int last = (int)sampler->choice->count - 1;
    return sampler->choice->events[last].off_cpu ? last : -1;
}

static int open_entry(struct vp_sampler *sampler, struct perf_event_attr *attr,
                      struct vp_source source, int tid, unsigned cpu)
{
    int ring_fd = vp_rings_fd(sampler->rings, cpu);
    VP_AUTO_FD fd = ring_fd < 0 ? -ENODEV : vp_perf_open(attr, tid, (int)cpu);
    if (fd == -ENODEV) {
        CPU_SET(cpu, &sampler->missed);
        return 0;
    }
    if (fd < 0)
        return fd;

    if (ioctl(fd, PERF_EVENT_IOC_ID, &source.id) || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd))
        return -errno;
    *VP_ARRAY_ADD(sampler->entries) =
        (struct entry){.source = source, .fd = fd, .cpu = cpu, .read_at = vp_time_now()};
    fd = -1;
    return 0;
}

/* An event that is inherited can be mapped only if it is bound to a core. */
static int open_on_all_cores(struct vp_sampler *sampler, struct perf_event_attr *attr,
                             struct vp_source source, int tid)
{
    attr->read_format = VP_PERF_READ_FORMAT;
    source.attachment = sampler->attachment;
    source.on_core = tid == VP_ALL_CORES;
    size_t first = sampler->entries.count;
    int error = 0;
    for (unsigned cpu = 0; cpu < sampler->cpu_count && !error; cpu++)
        error = open_entry(sampler, attr, source, tid, cpu);
    for (size_t i = first; i < sampler->entries.count; i++)
        sampler->entries.items[i].siblings =
            source.on_core ? 1 : (unsigned)(sampler->entries.count - first);
    return error;
}

/* These tell whether a core's events still live, so they are there even without waits. A clock
 * cannot: the robot's kernel does not update an event that excludes idleness when it is read. */
static int watch_cores(struct vp_sampler *sampler)
{
    struct vp_event switches = vp_event_off_cpu();
    struct perf_event_attr attr = vp_perf_event_attr(&switches);
    attr.sample_period = 1;
    if (vp_sampler_wait_event(sampler) < 0)
        attr = vp_perf_software_attr(PERF_COUNT_SW_DUMMY);
    return open_on_all_cores(sampler, &attr, (struct vp_source){.event = VP_SOURCE_SWITCHES},
                             VP_ALL_CORES);
}

int vp_sampler_begin_generation(struct vp_sampler *sampler, bool by_cores, size_t threads)
{
    if (sampler->retired_count) {
        sampler->entries.count -= sampler->retired_count;
        memmove(sampler->entries.items, sampler->entries.items + sampler->retired_count,
                sampler->entries.count * sizeof(struct entry));
    }
    sampler->retired_count = 0;
    sampler->first_current = sampler->entries.count;
    sampler->events_defined = false;
    sampler->by_cores = by_cores;
    sampler->sparing = vp_sampler_is_crowd(sampler, threads);
    CPU_ZERO(&sampler->missed);
    sampler->attachment++;
    return by_cores || vp_sampler_wait_event(sampler) >= 0 ? watch_cores(sampler) : 0;
}

static bool goes_on_cores(const struct vp_sampler *sampler, const struct vp_event *event)
{
    return sampler->by_cores && (sampler->whole_system || !event->off_cpu);
}

bool vp_sampler_uses_cores(const struct vp_sampler *sampler)
{
    return sampler->by_cores;
}

bool vp_sampler_uses_threads(const struct vp_sampler *sampler)
{
    return !goes_on_cores(sampler, &sampler->choice->events[sampler->choice->count - 1]);
}

/* Sets how often the event samples, and what a sample holds. */
static struct vp_source set_sampling(struct vp_sampler *sampler, const struct vp_event *event,
                                     uint64_t frequency, struct perf_event_attr *attr)
{
    struct vp_source source = {
        .period = vp_rate_period(sampler->rate, event, frequency),
        .parts = 1,
        .has_chain = event->kernel && !event->peeked,
        .off_cpu = event->off_cpu,
        .peeked = event->peeked,
    };
    /* Asked for its period, a software event with a fixed one would sample every occurrence. */
    attr->freq = !source.period;
    attr->sample_period = source.period ? source.period : frequency;
    attr->sample_type |= source.period ? 0 : PERF_SAMPLE_PERIOD;
    if (!event->peeked) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = VP_REGISTER_MASK;
    }
    if (source.has_chain) {
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr->exclude_callchain_user = 1;
    }
    if (vp_event_is_clock(event) && sampler->sees_kernel) {
        source.leaves_out_user = !event->user;
        source.leaves_out_kernel = !event->kernel;
        attr->exclude_user = attr->exclude_kernel = 0;
        attr->exclude_idle = !(sampler->whole_system && event->kernel);
    }
    return source;
}

/* See vp-period.c. The first also tells of the threads and their maps. */
static int open_split_clock(struct vp_sampler *sampler, struct perf_event_attr *attr,
                            struct vp_source source, int tid, uint64_t frequency)
{
    const struct vp_period *period = vp_rate_clock_period(sampler->rate, frequency);
    source.period = period->joint_ns;
    source.parts = VP_CLOCK_PARTS;
    int error = 0;
    for (int i = 0; i < VP_CLOCK_PARTS && !error; i++) {
        attr->sample_period = period->parts_ns[i];
        error = open_on_all_cores(sampler, attr, source, tid);
        attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 0;
    }
    return error;
}

static int attach_once(struct vp_sampler *sampler, int tid, uint32_t stack_size, bool at_exec)
{
    const struct vp_event_choice *choice = sampler->choice;
    uint64_t frequency =
        vp_rate_for_stack(sampler->rate, stack_size, vp_rings_size(sampler->rings));
    bool only_waits = sampler->by_cores && tid != VP_ALL_CORES;
    if (!only_waits && (!sampler->events_defined || frequency > sampler->defined_frequency)) {
        sampler->events_defined = true;
        sampler->defined_frequency = frequency;
        vp_rate_write_events(sampler->rate, choice, frequency);
    }

    sampler->attachment++;
    int error = 0;
    for (size_t index = 0; index < choice->count && !error; index++) {
        const struct vp_event *event = &choice->events[index];
        if (goes_on_cores(sampler, event) != (tid == VP_ALL_CORES))
            continue;
        struct perf_event_attr attr = vp_perf_event_attr(event);
        struct vp_source source = set_sampling(sampler, event, frequency, &attr);
        source.event = (int)index;
        attr.sample_stack_user = stack_size;
        attr.inherit = tid != VP_ALL_CORES;
        attr.disabled = attr.enable_on_exec = at_exec;
        attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = index == 0;
        bool splits =
            frequency && vp_event_is_clock(event) && (tid == VP_ALL_CORES || !sampler->sparing);
        error = splits ? open_split_clock(sampler, &attr, source, tid, frequency)
                       : open_on_all_cores(sampler, &attr, source, tid);
    }
    return error == -ESRCH ? 0 : error;
}

int vp_sampler_attach(struct vp_sampler *sampler, int tid, uint32_t stack_size, bool at_exec)
{
    for (;;) {
        int error = attach_once(sampler, tid, stack_size, at_exec);
        /* The kernel may lower its limit at any moment. */
        if (error != -EINVAL || !vp_rate_obey_limit(sampler->rate, vp_perf_max_rate()))
            return error;
        sampler->events_defined = false;
    }
}

/* A live event's time falls behind too, while the kernel adds others to its core. */
static bool stands_still(const struct entry *entry)
{
    struct vp_perf_reading again;
    return !vp_perf_read(entry->fd, &again) || again.enabled_ns == entry->reading.enabled_ns;
}

/* Adds what the event has counted since it was last read. A core may have left and returned
 * unseen; the time of its event has then stood still. */
static void read_entry(struct vp_sampler *sampler, struct entry *entry)
{
    struct vp_perf_reading was = entry->reading, *now = &entry->reading;
    uint64_t elapsed = vp_time_now() - entry->read_at;
    if (!vp_perf_read(entry->fd, now))
        *now = was;
    entry->read_at = vp_time_now();
    uint64_t enabled_ns = vp_growth(was.enabled_ns, now->enabled_ns);
    bool is_current = entry >= sampler->entries.items + sampler->first_current;
    if (entry->source.event == VP_SOURCE_SWITCHES && is_current &&
        enabled_ns + CLOCK_LAG + elapsed / 100 < elapsed && stands_still(entry))
        CPU_SET(entry->cpu, &sampler->missed);

    /* A clock on a core counts idleness too. */
    int event = entry->source.event;
    if (event == VP_SOURCE_SWITCHES ||
        (entry->source.on_core && vp_event_is_clock(&sampler->choice->events[event])))
        return;
    sampler->counts[event].count += vp_growth(was.count, now->count) / entry->source.parts;
    sampler->counts[event].enabled_ns += enabled_ns / entry->siblings;
    sampler->counts[event].running_ns += vp_growth(was.running_ns, now->running_ns);
}

/* On Linux 3.18 an inherited event that is merely closed goes on in the threads that have it. */
static void retire(struct vp_sampler *sampler, struct entry *entry)
{
    ioctl(entry->fd, PERF_EVENT_IOC_DISABLE, 0);
    read_entry(sampler, entry);
    vp_fd_close(&entry->fd);
}

bool vp_sampler_retire_one(struct vp_sampler *sampler)
{
    if (sampler->retired_count == sampler->first_current)
        return false;
    struct entry *entries = sampler->entries.items;
    uint32_t attachment = entries[sampler->retired_count].source.attachment;
    while (sampler->retired_count < sampler->first_current &&
           entries[sampler->retired_count].source.attachment == attachment)
        retire(sampler, &entries[sampler->retired_count++]);
    return true;
}

void vp_sampler_retire_all(struct vp_sampler *sampler)
{
    sampler->first_current = sampler->entries.count;
    while (vp_sampler_retire_one(sampler))
        ;
}

void vp_sampler_stop(struct vp_sampler *sampler)
{
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
}

void vp_sampler_check_cores(struct vp_sampler *sampler)
{
    VP_ARRAY_EACH (entry, sampler->entries)
        if (entry->source.event == VP_SOURCE_SWITCHES && entry->fd >= 0)
            read_entry(sampler, entry);
}

bool vp_sampler_misses_core(struct vp_sampler *sampler, const cpu_set_t *online)
{
    bool has_core_events = sampler->by_cores || vp_sampler_wait_event(sampler) >= 0;
    bool misses = false;
    for (unsigned cpu = 0; cpu < sampler->cpu_count; cpu++) {
        if (CPU_ISSET(cpu, online))
            misses |= CPU_ISSET(cpu, &sampler->missed);
        else if (has_core_events)
            CPU_SET(cpu, &sampler->missed);
    }
    return misses;
}

void vp_sampler_take_counts(struct vp_sampler *sampler, struct vp_perf_reading *counts)
{
    VP_ARRAY_EACH (entry, sampler->entries)
        if (entry->fd >= 0 && !entry->source.off_cpu)
            read_entry(sampler, entry);
    memcpy(counts, sampler->counts, sizeof sampler->counts);
    memset(sampler->counts, 0, sizeof sampler->counts);
}

const struct vp_source *vp_sampler_find(const struct vp_sampler *sampler, uint64_t id)
{
    for (size_t low = 0, high = sampler->entries.count; low < high;) {
        size_t middle = (low + high) / 2;
        const struct vp_source *source = &sampler->entries.items[middle].source;
        if (source->id == id)
            return source;
        if (source->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}
