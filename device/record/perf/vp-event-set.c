#include "vp-event-set.h"

#include "vp-alloc.h"
#include "vp-bisect.h"
#include "vp-file.h"
#include "vp-time.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* By how much the time of a live event may lag the recorder's clock between two looks. */
#define CLOCK_LAG (2 * VP_MILLISECOND)

enum {
    /* More take too long to open, and to open again. */
    MOST_FILES = 1000,
    HINTS = 256,
};

struct entry {
    struct vp_open_event origin;
    int fd; /* -1 once retired */
    unsigned cpu;
    unsigned siblings; /* the events, itself included, that are enabled for the same time */
    struct vp_perf_reading reading;
    uint64_t read_at; /* by vp_time_now() */
};

struct vp_event_set {
    const struct vp_event_choice *choice;
    struct vp_rate *rate;
    struct vp_rings *rings;
    struct vp_last_faults *faults; /* or NULL */
    unsigned cpu_count;
    bool faults_are_off;
    bool whole_system, by_cores, in_storm, sparing;

    /* In the order of opening, which is that of their ids: the retired, those yet to retire, and
     * the current generation. */
    VP_ARRAY(struct entry) entries;
    size_t retired_count;
    size_t first_current;
    uint32_t hints[HINTS]; /* where an id with these low bits was last found */

    uint32_t attachment;
    cpu_set_t missed;
    /* The events are defined by the highest frequency of this generation. */
    bool events_defined;
    uint64_t defined_frequency;
    struct vp_perf_reading counts[VP_MAX_EVENTS];
};

struct vp_event_set *vp_event_set_new(const struct vp_event_choice *choice, struct vp_rate *rate,
                                      struct vp_rings *rings, bool whole_system)
{
    struct vp_event_set *set = VP_NEW(struct vp_event_set);
    set->choice = choice;
    set->rate = rate;
    set->rings = rings;
    set->cpu_count = vp_rings_count(rings);
    set->whole_system = whole_system;
    return set;
}

void vp_event_set_free(struct vp_event_set *set)
{
    if (!set)
        return;
    vp_event_set_retire_all(set);
    free(set->entries.items);
    free(set);
}

void vp_event_set_add_faults(struct vp_event_set *set, struct vp_last_faults *faults)
{
    set->faults = faults;
}

void vp_event_set_switch_faults(struct vp_event_set *set, bool on)
{
    if (set->faults_are_off != on)
        return;
    set->faults_are_off = !on;
    VP_ARRAY_EACH (entry, set->entries)
        if (entry->origin.event == VP_LAST_FAULTS && entry->fd >= 0)
            ioctl(entry->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool vp_event_set_is_crowd(const struct vp_event_set *set, size_t threads)
{
    size_t files = set->faults != NULL;
    for (size_t i = 0; i < set->choice->count; i++)
        files += vp_event_is_clock(&set->choice->events[i]) ? VP_CLOCK_PARTS : 1;
    return files * set->cpu_count * threads > MOST_FILES;
}

static int open_entry(struct vp_event_set *set, struct perf_event_attr *attr,
                      struct vp_open_event origin, int tid, unsigned cpu)
{
    bool of_faults = origin.event == VP_LAST_FAULTS;
    int ring_fd = of_faults ? vp_last_faults_fd(set->faults, cpu)
                            : vp_rings_fd(set->rings, cpu, origin.off_cpu || origin.event < 0);
    if (of_faults && ring_fd < 0)
        return 0;
    VP_AUTO_FD fd = ring_fd < 0 ? -ENODEV : vp_perf_open(attr, tid, (int)cpu);
    if (fd == -ENODEV) {
        CPU_SET(cpu, &set->missed);
        return 0;
    }
    if (fd < 0)
        return fd;

    if (ioctl(fd, PERF_EVENT_IOC_ID, &origin.id) || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd))
        return -errno;
    *VP_ARRAY_ADD(set->entries) =
        (struct entry){.origin = origin, .fd = fd, .cpu = cpu, .read_at = vp_time_now()};
    fd = -1;
    return 0;
}

/* An event that is inherited can be mapped only if it is bound to a core. */
static int open_on_all_cores(struct vp_event_set *set, struct perf_event_attr *attr,
                             struct vp_open_event origin, int tid)
{
    attr->read_format = VP_PERF_READ_FORMAT;
    origin.attachment = set->attachment;
    origin.on_core = tid == VP_ALL_CORES;
    size_t first = set->entries.count;
    int error = 0;
    for (unsigned cpu = 0; cpu < set->cpu_count && !error; cpu++)
        error = open_entry(set, attr, origin, tid, cpu);
    for (size_t i = first; i < set->entries.count; i++)
        set->entries.items[i].siblings =
            origin.on_core ? 1 : (unsigned)(set->entries.count - first);
    return error;
}

static bool goes_on_cores(const struct vp_event_set *set, const struct vp_event *event)
{
    return set->by_cores && (set->whole_system || !event->off_cpu);
}

bool vp_event_set_uses_cores(const struct vp_event_set *set)
{
    return set->by_cores;
}

bool vp_event_set_uses_threads(const struct vp_event_set *set)
{
    return !goes_on_cores(set, &set->choice->events[set->choice->count - 1]);
}

/* Sets how often the event samples, and what a sample holds. */
static struct vp_open_event set_sampling(struct vp_event_set *set, const struct vp_event *event,
                                         uint64_t frequency, struct perf_event_attr *attr)
{
    struct vp_open_event origin = {
        .period = vp_rate_period(set->rate, event, frequency),
        .parts = 1,
        .has_chain = event->kernel && !event->peeked && !event->needs_no_chain,
        .off_cpu = event->off_cpu,
        .peeked = event->peeked,
    };
    /* Asked for its period, a software event with a fixed one would sample every occurrence. */
    attr->freq = !origin.period;
    attr->sample_period = origin.period ? origin.period : frequency;
    attr->sample_type |= origin.period ? 0 : PERF_SAMPLE_PERIOD;
    if (!event->peeked) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = event->off_cpu ? VP_SWITCH_REGISTER_MASK : VP_REGISTER_MASK;
    }
    if (origin.has_chain) {
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr->exclude_callchain_user = 1;
    }
    if (vp_event_is_clock(event) && set->choice->sees_kernel) {
        origin.leaves_out_user = !event->user;
        origin.leaves_out_kernel = !event->kernel;
        attr->exclude_user = attr->exclude_kernel = 0;
        attr->exclude_idle = !(set->whole_system && event->kernel);
    }
    return origin;
}

/* See vp-period.c. The first also tells of the threads and their maps. */
static int open_split_clock(struct vp_event_set *set, struct perf_event_attr *attr,
                            struct vp_open_event origin, int tid, uint64_t frequency)
{
    const struct vp_period *period = vp_rate_clock_period(set->rate, frequency);
    origin.period = period->joint_ns;
    origin.parts = VP_CLOCK_PARTS;
    int error = 0;
    for (int i = 0; i < VP_CLOCK_PARTS && !error; i++) {
        attr->sample_period = period->parts_ns[i];
        error = open_on_all_cores(set, attr, origin, tid);
        attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 0;
    }
    return error;
}

static int open_last_faults(struct vp_event_set *set, struct vp_attachment attachment)
{
    if (!set->faults || vp_event_set_uses_threads(set) == (attachment.tid == VP_ALL_CORES))
        return 0;
    struct perf_event_attr attr = vp_last_faults_attr();
    attr.inherit = attachment.tid != VP_ALL_CORES;
    attr.enable_on_exec = attachment.at_exec;
    attr.disabled = attachment.at_exec || set->faults_are_off;
    return open_on_all_cores(set, &attr, (struct vp_open_event){.event = VP_LAST_FAULTS},
                             attachment.tid);
}

static int attach_once(struct vp_event_set *set, struct vp_attachment attachment)
{
    int tid = attachment.tid;
    const struct vp_event_choice *choice = set->choice;
    uint64_t frequency =
        vp_rate_for_stack(set->rate, attachment.stack_size, vp_rings_size(set->rings));
    bool only_waits = set->by_cores && tid != VP_ALL_CORES;
    if (!only_waits && (!set->events_defined || frequency > set->defined_frequency)) {
        set->events_defined = true;
        set->defined_frequency = frequency;
        vp_rate_write_events(set->rate, choice, frequency);
    }

    set->attachment++;
    int error = 0;
    for (size_t index = 0; index < choice->count && !error; index++) {
        const struct vp_event *event = &choice->events[index];
        if (goes_on_cores(set, event) != (tid == VP_ALL_CORES) ||
            (event->off_cpu && attachment.lacks_waits))
            continue;
        struct perf_event_attr attr = vp_perf_event_attr(event);
        struct vp_open_event origin = set_sampling(set, event, frequency, &attr);
        origin.event = (int)index;
        origin.is_timed = event->off_cpu && set->in_storm;
        attr.sample_type |= origin.is_timed ? PERF_SAMPLE_READ : 0;
        attr.sample_stack_user = attachment.stack_size;
        attr.inherit = tid != VP_ALL_CORES && !origin.is_timed;
        attr.disabled = attr.enable_on_exec = attachment.at_exec;
        attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = index == 0;
        bool splits =
            frequency && vp_event_is_clock(event) && (tid == VP_ALL_CORES || !set->sparing);
        error = splits ? open_split_clock(set, &attr, origin, tid, frequency)
                       : open_on_all_cores(set, &attr, origin, tid);
    }
    error = error ? error : open_last_faults(set, attachment);
    return error == -ESRCH ? 0 : error;
}

int vp_event_set_attach(struct vp_event_set *set, struct vp_attachment attachment)
{
    for (;;) {
        int error = attach_once(set, attachment);
        /* The kernel may lower its limit at any moment. */
        if (error != -EINVAL || !vp_rate_obey_limit(set->rate, vp_perf_max_rate()))
            return error;
        set->events_defined = false;
    }
}

/* These tell whether a core's events still live, so they are there even without waits. A clock
 * cannot: the robot's kernel does not update an event that excludes idleness when it is read. */
static int watch_cores(struct vp_event_set *set, uint32_t stack_size)
{
    struct perf_event_attr attr = vp_perf_software_attr(PERF_COUNT_SW_DUMMY);
    struct vp_open_event origin = {0};
    if (set->choice->wait_event >= 0) {
        const struct vp_event *waits = &set->choice->events[set->choice->wait_event];
        attr = vp_perf_event_attr(waits);
        if (set->in_storm) {
            origin = set_sampling(set, waits, 0, &attr);
            attr.sample_stack_user = stack_size;
        } else {
            attr.sample_type = VP_BRIEF_SAMPLE;
        }
        /* Or Linux 3.18 takes it off and puts it back whenever a recorded thread gets the core. */
        attr.pinned = 1;
        attr.sample_period = origin.period = set->in_storm ? VP_STORM_STRIDE : 1;
        attr.task = attr.comm = !set->in_storm; /* for the names of strangers */
    }
    origin.event = VP_CORE_SWITCHES;
    int error = open_on_all_cores(set, &attr, origin, VP_ALL_CORES);
    if (error || set->choice->wait_event < 0 ||
        !set->choice->events[set->choice->wait_event].needs_faults)
        return error;
    attr = vp_perf_software_attr(PERF_COUNT_SW_PAGE_FAULTS_MAJ);
    attr.sample_period = 1;
    attr.pinned = 1;
    return open_on_all_cores(set, &attr, (struct vp_open_event){.event = VP_CORE_FAULTS},
                             VP_ALL_CORES);
}

int vp_event_set_begin_generation(struct vp_event_set *set, struct vp_generation generation)
{
    if (set->retired_count) {
        set->entries.count -= set->retired_count;
        memmove(set->entries.items, set->entries.items + set->retired_count,
                set->entries.count * sizeof(struct entry));
    }
    set->retired_count = 0;
    set->first_current = set->entries.count;
    set->events_defined = false;
    set->by_cores = generation.by_cores;
    set->in_storm = generation.in_storm;
    set->sparing = vp_event_set_is_crowd(set, generation.threads);
    CPU_ZERO(&set->missed);
    set->attachment++;
    int error =
        set->by_cores || set->choice->wait_event >= 0 ? watch_cores(set, generation.stack_size) : 0;
    if (error || !set->by_cores)
        return error;
    return vp_event_set_attach(set, (struct vp_attachment){VP_ALL_CORES, generation.stack_size,
                                                           .lacks_waits = set->in_storm});
}

/* A live event's time falls behind too, while the kernel adds others to its core. */
static bool stands_still(const struct entry *entry)
{
    struct vp_perf_reading again;
    return !vp_perf_read(entry->fd, &again) || again.enabled_ns == entry->reading.enabled_ns;
}

/* Adds what the event has counted since it was last read. A core may have left and returned
 * unseen; the time of its event has then stood still. */
static void read_entry(struct vp_event_set *set, struct entry *entry)
{
    struct vp_perf_reading was = entry->reading, *now = &entry->reading;
    uint64_t elapsed = vp_time_now() - entry->read_at;
    if (!vp_perf_read(entry->fd, now))
        *now = was;
    entry->read_at = vp_time_now();
    uint64_t enabled_ns = vp_growth(was.enabled_ns, now->enabled_ns);
    bool is_current = entry >= set->entries.items + set->first_current;
    if (entry->origin.event == VP_CORE_SWITCHES && is_current &&
        enabled_ns + CLOCK_LAG + elapsed / 100 < elapsed && stands_still(entry))
        CPU_SET(entry->cpu, &set->missed);

    /* A clock on a core counts idleness too. */
    int event = entry->origin.event;
    if (event < 0 || (entry->origin.on_core && vp_event_is_clock(&set->choice->events[event])))
        return;
    set->counts[event].count += vp_growth(was.count, now->count) / entry->origin.parts;
    set->counts[event].enabled_ns += enabled_ns / entry->siblings;
    set->counts[event].running_ns += vp_growth(was.running_ns, now->running_ns);
}

/* On Linux 3.18 an inherited event that is merely closed goes on in the threads that have it. */
static void retire(struct vp_event_set *set, struct entry *entry)
{
    ioctl(entry->fd, PERF_EVENT_IOC_DISABLE, 0);
    read_entry(set, entry);
    vp_fd_close(&entry->fd);
}

bool vp_event_set_retire_one(struct vp_event_set *set)
{
    if (set->retired_count == set->first_current)
        return false;
    struct entry *entries = set->entries.items;
    uint32_t attachment = entries[set->retired_count].origin.attachment;
    while (set->retired_count < set->first_current &&
           entries[set->retired_count].origin.attachment == attachment)
        retire(set, &entries[set->retired_count++]);
    return true;
}

void vp_event_set_retire_all(struct vp_event_set *set)
{
    set->first_current = set->entries.count;
    while (vp_event_set_retire_one(set))
        ;
}

void vp_event_set_check_cores(struct vp_event_set *set)
{
    VP_ARRAY_EACH (entry, set->entries)
        if (entry->origin.event == VP_CORE_SWITCHES && entry->fd >= 0)
            read_entry(set, entry);
}

bool vp_event_set_misses_core(struct vp_event_set *set, const cpu_set_t *online)
{
    bool has_core_events = set->by_cores || set->choice->wait_event >= 0;
    bool misses = false;
    for (unsigned cpu = 0; cpu < set->cpu_count; cpu++) {
        if (CPU_ISSET(cpu, online))
            misses |= CPU_ISSET(cpu, &set->missed);
        else if (has_core_events)
            CPU_SET(cpu, &set->missed);
    }
    return misses;
}

void vp_event_set_take_counts(struct vp_event_set *set, struct vp_perf_reading *counts)
{
    VP_ARRAY_EACH (entry, set->entries)
        if (entry->fd >= 0 && !entry->origin.off_cpu && entry->origin.event != VP_LAST_FAULTS)
            read_entry(set, entry);
    memcpy(counts, set->counts, sizeof set->counts);
    memset(set->counts, 0, sizeof set->counts);
}

static struct vp_open_event *origin_at(struct vp_event_set *set, size_t at, uint64_t id)
{
    bool found = at < set->entries.count && set->entries.items[at].origin.id == id;
    return found ? &set->entries.items[at].origin : NULL;
}

struct vp_open_event *vp_event_set_find(struct vp_event_set *set, uint64_t id)
{
    uint32_t *hint = &set->hints[id % HINTS];
    struct vp_open_event *origin = origin_at(set, *hint, id);
    if (origin)
        return origin;
    *hint = (uint32_t)VP_BISECT(i, 0, set->entries.count, set->entries.items[i].origin.id < id);
    return origin_at(set, *hint, id);
}
