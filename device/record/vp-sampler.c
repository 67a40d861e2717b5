#include "vp-sampler.h"

#include "vp-file.h"
#include "vp-memory.h"
#include "vp-perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

struct entry {
    struct vp_source source;
    int fd; /* -1 once retired */
    unsigned cpu;
    bool watches_core; /* a system-wide event, which dies when its core goes offline */
    uint64_t time_enabled;
};

struct vp_sampler {
    const struct vp_event_choice *choice;
    struct vp_rate *rate;
    struct vp_rings *rings;
    unsigned cpu_count;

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
};

struct vp_sampler *vp_sampler_new(const struct vp_event_choice *choice, struct vp_rate *rate,
                                  struct vp_rings *rings)
{
    struct vp_sampler *sampler = VP_NEW(struct vp_sampler);
    sampler->choice = choice;
    sampler->rate = rate;
    sampler->rings = rings;
    sampler->cpu_count = vp_rings_count(rings);
    return sampler;
}

void vp_sampler_free(struct vp_sampler *sampler)
{
    if (!sampler)
        return;
    VP_ARRAY_EACH (entry, sampler->entries)
        vp_fd_close(&entry->fd);
    free(sampler->entries.items);
    free(sampler);
}

static int open_entry(struct vp_sampler *sampler, struct perf_event_attr *attr, int event, int tid,
                      unsigned cpu)
{
    attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
    int ring_fd = vp_rings_fd(sampler->rings, cpu);
    VP_AUTO_FD fd = ring_fd < 0 ? -ENODEV : vp_perf_open(attr, tid, (int)cpu);
    if (fd == -ENODEV) {
        CPU_SET(cpu, &sampler->missed);
        return 0;
    }
    if (fd < 0)
        return fd;

    uint64_t id;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &id) || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd))
        return -errno;
    *VP_ARRAY_ADD(sampler->entries) = (struct entry){
        .source.id = id,
        .source.event = event,
        .source.attachment = sampler->attachment,
        .source.period = attr->freq ? 0 : attr->sample_period,
        .source.has_chain = attr->sample_type & PERF_SAMPLE_CALLCHAIN,
        .source.off_cpu = event != VP_SOURCE_SWITCHES && sampler->choice->events[event].off_cpu,
        .source.peeked = event != VP_SOURCE_SWITCHES && sampler->choice->events[event].peeked,
        .fd = fd,
        .cpu = cpu,
        .watches_core = tid == VP_WHOLE_SYSTEM,
    };
    fd = -1;
    return 0;
}

/* An event that is inherited can be mapped only if it is bound to a core. */
static int open_on_all_cores(struct vp_sampler *sampler, struct perf_event_attr *attr, int event,
                             int tid)
{
    int error = 0;
    for (unsigned cpu = 0; cpu < sampler->cpu_count && !error; cpu++)
        error = open_entry(sampler, attr, event, tid, cpu);
    return error;
}

static int watch_switches(struct vp_sampler *sampler)
{
    struct vp_event switches = vp_event_off_cpu();
    struct perf_event_attr attr = vp_perf_event_attr(&switches);
    attr.sample_period = 1;
    return open_on_all_cores(sampler, &attr, VP_SOURCE_SWITCHES, VP_WHOLE_SYSTEM);
}

int vp_sampler_begin_generation(struct vp_sampler *sampler)
{
    if (sampler->retired_count) {
        sampler->entries.count -= sampler->retired_count;
        memmove(sampler->entries.items, sampler->entries.items + sampler->retired_count,
                sampler->entries.count * sizeof(struct entry));
    }
    sampler->retired_count = 0;
    sampler->first_current = sampler->entries.count;
    sampler->events_defined = false;
    CPU_ZERO(&sampler->missed);
    sampler->attachment++;

    const struct vp_event_choice *choice = sampler->choice;
    return choice->events[choice->count - 1].off_cpu ? watch_switches(sampler) : 0;
}

static struct perf_event_attr sampling_attr(const struct vp_event *event,
                                            const struct vp_rate *rate, uint64_t frequency)
{
    struct perf_event_attr attr = vp_perf_event_attr(event);
    if (event->peeked) {
        attr.sample_period = 1;
        return attr;
    }
    attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = VP_REGISTER_MASK;
    if (event->kernel) {
        attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr.exclude_callchain_user = 1;
    }
    /* Asked for its period, a software event with a fixed one would sample every occurrence. */
    if (event->off_cpu || !frequency) {
        attr.sample_period = event->off_cpu ? rate->wait_stride : rate->period;
    } else {
        attr.sample_type |= PERF_SAMPLE_PERIOD;
        attr.freq = 1;
        attr.sample_freq = frequency;
    }
    return attr;
}

static int attach_once(struct vp_sampler *sampler, int tid, uint32_t stack_size, bool at_exec)
{
    const struct vp_event_choice *choice = sampler->choice;
    uint64_t frequency =
        vp_rate_for_stack(sampler->rate, stack_size, vp_rings_size(sampler->rings));
    if (!sampler->events_defined || frequency > sampler->defined_frequency) {
        sampler->events_defined = true;
        sampler->defined_frequency = frequency;
        vp_rate_write_events(sampler->rate, choice, frequency);
    }

    sampler->attachment++;
    int error = 0;
    for (size_t index = 0; index < choice->count && !error; index++) {
        struct perf_event_attr attr =
            sampling_attr(&choice->events[index], sampler->rate, frequency);
        attr.sample_stack_user = stack_size;
        attr.inherit = tid != VP_WHOLE_SYSTEM;
        attr.disabled = attr.enable_on_exec = at_exec;
        attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = index == 0;
        error = open_on_all_cores(sampler, &attr, (int)index, tid);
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

bool vp_sampler_retire_one(struct vp_sampler *sampler)
{
    if (sampler->retired_count == sampler->first_current)
        return false;
    struct entry *entries = sampler->entries.items;
    uint32_t attachment = entries[sampler->retired_count].source.attachment;
    while (sampler->retired_count < sampler->first_current &&
           entries[sampler->retired_count].source.attachment == attachment)
        vp_fd_close(&entries[sampler->retired_count++].fd);
    return true;
}

void vp_sampler_stop(struct vp_sampler *sampler)
{
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
}

/* A core may have left and returned unseen; the event's clock then stands still. */
static bool has_stopped(struct entry *entry)
{
    struct {
        uint64_t count, time_enabled;
    } reading;
    if (read(entry->fd, &reading, sizeof reading) != sizeof reading)
        return true;
    bool stopped = reading.time_enabled == entry->time_enabled;
    entry->time_enabled = reading.time_enabled;
    return stopped;
}

bool vp_sampler_misses_core(struct vp_sampler *sampler, const cpu_set_t *online)
{
    VP_ARRAY_EACH (entry, sampler->entries)
        if (entry->watches_core && entry->fd >= 0 && has_stopped(entry))
            CPU_SET(entry->cpu, &sampler->missed);
    cpu_set_t missed_online;
    CPU_AND(&missed_online, &sampler->missed, online);
    return CPU_COUNT(&missed_online) > 0;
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
