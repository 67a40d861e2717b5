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
    /* For a watch at a low rate, which is there all day. Those for switches are twice that. */
    SMALL_TOTAL_SIZE = TOTAL_SIZE / 4,
    LEAST_SMALL_SIZE = SMALL_TOTAL_SIZE / 4,
    /* Room for two samples with the largest stack. */
    LEAST_SIZE = 128 << 10,
};

struct outlet {
    int fd;
    unsigned cpu;
    struct vp_ring ring;
    size_t due;         /* bytes that this drain must still read */
    uint64_t next_time; /* of the first unread record */
    uint64_t last_time; /* of the last that was read */
    bool was_full;
};

struct vp_rings {
    size_t size;
    bool are_small;
    unsigned cpu_count, count;
    VP_ARRAY(int) eliciting_fds;
    uint8_t scratch[UINT16_MAX];
    struct outlet outlets[]; /* for samples by core, then those for switches */
};

struct vp_rings *vp_rings_new(unsigned cpu_count, bool are_small)
{
    struct vp_rings *rings = vp_alloc(1, sizeof *rings + cpu_count * (2 * sizeof *rings->outlets));
    rings->count = rings->cpu_count = cpu_count;
    for (unsigned i = 0; i < 2 * cpu_count; i++)
        rings->outlets[i] = (struct outlet){-1, i % cpu_count};
    size_t total = are_small ? SMALL_TOTAL_SIZE : TOTAL_SIZE;
    size_t least = are_small ? LEAST_SMALL_SIZE : LEAST_USUAL_SIZE;
    rings->are_small = are_small;
    rings->size = are_small ? total : total / 2;
    while (rings->size > least && rings->size * cpu_count > total)
        rings->size /= 2;
    return rings;
}

void vp_rings_add_for_switches(struct vp_rings *rings)
{
    rings->count = 2 * rings->cpu_count;
}

static void close_outlet(struct outlet *outlet)
{
    vp_ring_unmap(&outlet->ring);
    vp_fd_close(&outlet->fd);
}

void vp_rings_free(struct vp_rings *rings)
{
    if (!rings)
        return;
    vp_rings_end_eliciting(rings);
    free(rings->eliciting_fds.items);
    for (unsigned i = 0; i < rings->count; i++)
        close_outlet(&rings->outlets[i]);
    free(rings);
}

/* The ring belongs to an event that counts nothing, on the recorder itself. That needs no
 * privilege, and survives both the target's threads and the core going offline. */
static int open_outlet(struct outlet *outlet, size_t size, bool is_small)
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
    attr.wakeup_watermark = size / (is_small ? 4 : 8);
    int fd = vp_perf_open(&attr, 0, (int)outlet->cpu);
    if (fd < 0)
        return fd == -ENODEV ? 0 : fd;
    outlet->fd = fd;
    int error = vp_ring_map(&outlet->ring, fd, size, true);
    if (error)
        close_outlet(outlet);
    return error;
}

static int open_missing(struct vp_rings *rings)
{
    int error = 0;
    for (unsigned i = 0; i < rings->count && !error; i++)
        if (rings->outlets[i].fd < 0)
            error = open_outlet(&rings->outlets[i],
                                rings->size << (rings->are_small && i >= rings->cpu_count),
                                rings->are_small);
    return error;
}

int vp_rings_open(struct vp_rings *rings)
{
    bool in_use = false;
    for (unsigned i = 0; i < rings->count; i++)
        in_use |= rings->outlets[i].fd >= 0;

    /* A user may lock only so much memory, for all rings together. */
    int error;
    while ((error = open_missing(rings)) && (error == -EPERM || error == -ENOMEM) &&
           rings->size > LEAST_SIZE) {
        for (unsigned i = 0; i < rings->count && !in_use; i++)
            close_outlet(&rings->outlets[i]);
        rings->size /= 2;
    }
    return error;
}

int vp_rings_fd(const struct vp_rings *rings, unsigned cpu, bool of_switches)
{
    return rings->outlets[cpu + (of_switches ? rings->count - rings->cpu_count : 0)].fd;
}

unsigned vp_rings_count(const struct vp_rings *rings)
{
    return rings->cpu_count;
}

size_t vp_rings_size(const struct vp_rings *rings)
{
    return rings->size;
}

static void peek(struct outlet *outlet)
{
    outlet->next_time = vp_ring_unread(&outlet->ring) ? vp_ring_time(&outlet->ring) : UINT64_MAX;
}

/* The rings cannot be looked at in one instant, so a sample on one core might be seen without the
 * earlier map record, on another, that it depends on. Hence two looks: the first decides what is
 * due, and the second sees all that happened before it. Returns how many rings have some due. */
static unsigned look_twice(struct vp_rings *rings)
{
    unsigned due_count = 0;
    struct outlet *end = rings->outlets + rings->count;
    for (struct outlet *outlet = rings->outlets; outlet < end; outlet++) {
        vp_ring_look(&outlet->ring);
        outlet->due = vp_ring_unread(&outlet->ring);
        outlet->was_full |= outlet->due > outlet->ring.size / 2;
        due_count += outlet->due > 0;
    }
    for (struct outlet *outlet = rings->outlets; outlet < end; outlet++) {
        vp_ring_look(&outlet->ring);
        peek(outlet);
    }
    return due_count;
}

/* Also sets the time of the earliest record in any other ring. */
static struct outlet *find_earliest(struct vp_rings *rings, uint64_t *other_time)
{
    struct outlet *earliest = rings->outlets, *end = rings->outlets + rings->count;
    *other_time = UINT64_MAX;
    for (struct outlet *outlet = earliest + 1; outlet < end; outlet++) {
        *other_time = VP_MIN(*other_time, VP_MAX(outlet->next_time, earliest->next_time));
        earliest = outlet->next_time < earliest->next_time ? outlet : earliest;
    }
    return earliest;
}

void vp_rings_drain(struct vp_rings *rings, vp_record_handler *handler, void *data)
{
    struct outlet *outlet = NULL;
    uint64_t other_time = 0;
    for (unsigned due_count = look_twice(rings); due_count;) {
        if (!outlet || outlet->next_time >= other_time)
            outlet = find_earliest(rings, &other_time);
        struct perf_event_header header = vp_ring_header(&outlet->ring);
        handler(data, &(struct vp_record){header.type, header.misc,
                                          outlet >= rings->outlets + rings->cpu_count, outlet->cpu,
                                          outlet->next_time, outlet->last_time,
                                          vp_ring_body(&outlet->ring, rings->scratch)});
        outlet->last_time = outlet->next_time;
        vp_ring_consume(&outlet->ring);
        peek(outlet);
        if (outlet->due) {
            outlet->due -= header.size;
            due_count -= outlet->due == 0;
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
    for (unsigned cpu = 0; cpu < rings->cpu_count; cpu++) {
        int fd = vp_perf_open(&attr, -1, (int)cpu);
        if (fd < 0)
            continue;
        ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, vp_rings_fd(rings, cpu, true));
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
    for (unsigned i = 0; i < rings->count; i++) {
        cpu_set_t one = {0};
        CPU_SET(rings->outlets[i].cpu, &one);
        /* Setting our name on that core writes a record there. */
        if (rings->outlets[i].was_full && sched_setaffinity(0, sizeof one, &one) == 0) {
            ioctl(rings->outlets[i].fd, PERF_EVENT_IOC_ENABLE, 0);
            prctl(PR_SET_NAME, name);
        }
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
}
