#include "vp-rings.h"

#include "vp-alloc.h"
#include "vp-file.h"
#include "vp-perf.h"
#include "vp-proc.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    /* A robot has little memory; on a computer, stacks are larger and all of them are sent. */
    TOTAL_SIZE = sizeof(long) == 4 ? 8 << 20 : 16 << 20,
    LEAST_USUAL_SIZE = 2 << 20,
    /* Room for two samples with the largest stack. */
    LEAST_SIZE = 128 << 10,
};

struct core {
    int fd;
    struct vp_ring ring;
    size_t due;         /* bytes that this drain must still read */
    uint64_t next_time; /* of the first unread record */
    bool was_full;
};

struct vp_rings {
    size_t size;
    unsigned count;
    VP_ARRAY(int) eliciting_fds;
    uint8_t scratch[UINT16_MAX];
    struct core cores[];
};

struct vp_rings *vp_rings_new(unsigned cpu_count)
{
    struct vp_rings *rings = vp_alloc(1, sizeof *rings + cpu_count * sizeof *rings->cores);
    rings->count = cpu_count;
    for (unsigned cpu = 0; cpu < cpu_count; cpu++)
        rings->cores[cpu].fd = -1;
    rings->size = TOTAL_SIZE / 2;
    while (rings->size > LEAST_USUAL_SIZE && rings->size * cpu_count > TOTAL_SIZE)
        rings->size /= 2;
    return rings;
}

static void close_core(struct core *core)
{
    vp_ring_unmap(&core->ring);
    vp_fd_close(&core->fd);
}

void vp_rings_free(struct vp_rings *rings)
{
    if (!rings)
        return;
    vp_rings_end_eliciting(rings);
    free(rings->eliciting_fds.items);
    for (unsigned cpu = 0; cpu < rings->count; cpu++)
        close_core(&rings->cores[cpu]);
    free(rings);
}

/* The ring belongs to an event that counts nothing, on the recorder itself. That needs no
 * privilege, and survives both the target's threads and the core going offline. */
static int open_core(struct core *core, unsigned cpu, size_t size)
{
    struct perf_event_attr attr = vp_perf_software_attr(PERF_COUNT_SW_DUMMY);
    attr.disabled = 1;
    attr.comm = 1;
    /* With NO_HZ_FULL, which the robot has, a core with one busy thread stops its tick. The kernel
     * counts samples from tick to tick, so it then throttles at any rate. While an event with a
     * frequency exists, even this one, the ticks go on. A clock's frequency does not count. */
    attr.freq = 1;
    attr.sample_freq = 1;
    attr.watermark = 1;
    attr.wakeup_watermark = size / 8;
    int fd = vp_perf_open(&attr, 0, (int)cpu);
    if (fd < 0)
        return fd == -ENODEV ? 0 : fd;
    core->fd = fd;
    int error = vp_ring_map(&core->ring, fd, size);
    if (error)
        close_core(core);
    return error;
}

static int open_missing(struct vp_rings *rings)
{
    int error = 0;
    for (unsigned cpu = 0; cpu < rings->count && !error; cpu++)
        if (rings->cores[cpu].fd < 0)
            error = open_core(&rings->cores[cpu], cpu, rings->size);
    return error;
}

int vp_rings_open(struct vp_rings *rings)
{
    bool in_use = false;
    for (unsigned cpu = 0; cpu < rings->count; cpu++)
        in_use |= rings->cores[cpu].fd >= 0;

    /* A user may lock only so much memory, for all rings together. */
    int error;
    while ((error = open_missing(rings)) && (error == -EPERM || error == -ENOMEM) &&
           rings->size > LEAST_SIZE) {
        for (unsigned cpu = 0; cpu < rings->count && !in_use; cpu++)
            close_core(&rings->cores[cpu]);
        rings->size /= 2;
    }
    return error;
}

int vp_rings_fd(const struct vp_rings *rings, unsigned cpu)
{
    return rings->cores[cpu].fd;
}

unsigned vp_rings_count(const struct vp_rings *rings)
{
    return rings->count;
}

size_t vp_rings_size(const struct vp_rings *rings)
{
    return rings->size;
}

static void peek(struct core *core)
{
    core->next_time = vp_ring_unread(&core->ring) ? vp_ring_time(&core->ring) : UINT64_MAX;
}

/* The rings cannot be looked at in one instant, so a sample on one core might be seen without the
 * earlier map record, on another, that it depends on. Hence two looks: the first decides what is
 * due, and the second sees all that happened before it. Returns how many rings have some due. */
static unsigned look_twice(struct vp_rings *rings)
{
    unsigned due_count = 0;
    struct core *end = rings->cores + rings->count;
    for (struct core *core = rings->cores; core < end; core++) {
        vp_ring_look(&core->ring);
        core->due = vp_ring_unread(&core->ring);
        core->was_full |= core->due > rings->size / 2;
        due_count += core->due > 0;
    }
    for (struct core *core = rings->cores; core < end; core++) {
        vp_ring_look(&core->ring);
        peek(core);
    }
    return due_count;
}

void vp_rings_drain(struct vp_rings *rings, vp_record_handler *handler, void *data)
{
    for (unsigned due_count = look_twice(rings); due_count;) {
        unsigned cpu = 0;
        for (unsigned other = 1; other < rings->count; other++)
            if (rings->cores[other].next_time < rings->cores[cpu].next_time)
                cpu = other;

        struct core *core = &rings->cores[cpu];
        struct perf_event_header header = vp_ring_header(&core->ring);
        handler(data, &(struct vp_record){header.type, header.misc, cpu, core->next_time,
                                          vp_ring_body(&core->ring, rings->scratch)});
        vp_ring_consume(&core->ring);
        peek(core);
        if (core->due) {
            core->due -= header.size;
            due_count -= core->due == 0;
        }
    }
}

void vp_rings_elicit_runners(struct vp_rings *rings)
{
    enum {
        PERIOD_US = 400
    };
    struct perf_event_attr attr = vp_perf_software_attr(PERF_COUNT_SW_CPU_CLOCK);
    attr.sample_period = UINT64_C(1000) * PERIOD_US;
    attr.exclude_kernel = 0;
    attr.exclude_idle = 1;
    for (unsigned cpu = 0; cpu < rings->count; cpu++) {
        int fd = vp_perf_open(&attr, -1, (int)cpu);
        if (fd < 0)
            continue;
        ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->cores[cpu].fd);
        *VP_ARRAY_ADD(rings->eliciting_fds) = fd;
    }
    usleep(2 * PERIOD_US);
}

void vp_rings_end_eliciting(struct vp_rings *rings)
{
    VP_ARRAY_EACH (fd, rings->eliciting_fds)
        close(*fd);
    rings->eliciting_fds.count = 0;
}

void vp_rings_elicit_losses(struct vp_rings *rings)
{
    cpu_set_t allowed;
    char name[VP_COMM_SIZE];
    if (sched_getaffinity(0, sizeof allowed, &allowed) || prctl(PR_GET_NAME, name))
        return;
    for (unsigned cpu = 0; cpu < rings->count; cpu++) {
        cpu_set_t one = {0};
        CPU_SET(cpu, &one);
        /* Setting our name on that core writes a record there. */
        if (rings->cores[cpu].was_full && sched_setaffinity(0, sizeof one, &one) == 0) {
            ioctl(rings->cores[cpu].fd, PERF_EVENT_IOC_ENABLE, 0);
            prctl(PR_SET_NAME, name);
        }
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
}
