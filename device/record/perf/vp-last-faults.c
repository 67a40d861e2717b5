#include "vp-last-faults.h"

#include "vp-alloc.h"
#include "vp-event-set.h"
#include "vp-file.h"
#include "vp-time.h"

/* Faults may come 400 times a second, after a burst that a program's start fits in. */
#define FAULT_PRICE (VP_SECOND / 400)
#define BURST_PRICE (4000 * FAULT_PRICE)
#define MOST_DEBT (BURST_PRICE + 2 * VP_SECOND)

enum {
    RING_SIZE = 16 * VP_FIRST_STACK_SIZE,
    /* Nearly all are this long, which makes them quick to read backwards: the header and the
     * prefix, the registers with their ABI, and the stack between two sizes. */
    RECORD_SIZE = 8 * (5 + 1 + __builtin_popcountll(VP_REGISTER_MASK) + 2) + VP_FIRST_STACK_SIZE,
};

struct prefix {
    struct perf_event_header header;
    uint64_t id, ip;
    int32_t pid, tid;
    uint64_t time;
};

struct outlet {
    int fd;
    struct vp_ring ring;
};

struct vp_last_faults {
    unsigned cpu_count;
    uint64_t paid_until;
    bool is_off;
    uint8_t found[RECORD_SIZE];
    struct outlet outlets[];
};

struct vp_last_faults *vp_last_faults_new(unsigned cpu_count)
{
    struct vp_last_faults *faults = vp_alloc(1, sizeof *faults + cpu_count * sizeof(struct outlet));
    faults->cpu_count = cpu_count;
    for (unsigned cpu = 0; cpu < cpu_count; cpu++)
        faults->outlets[cpu].fd = -1;
    return faults;
}

void vp_last_faults_free(struct vp_last_faults *faults)
{
    for (unsigned cpu = 0; faults && cpu < faults->cpu_count; cpu++) {
        vp_ring_unmap(&faults->outlets[cpu].ring);
        vp_fd_close(&faults->outlets[cpu].fd);
    }
    free(faults);
}

struct perf_event_attr vp_last_faults_attr(void)
{
    struct perf_event_attr attr = vp_perf_software_attr(PERF_COUNT_SW_PAGE_FAULTS);
    attr.sample_period = 1;
    attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = VP_REGISTER_MASK;
    attr.sample_stack_user = VP_FIRST_STACK_SIZE;
    return attr;
}

int vp_last_faults_fd(struct vp_last_faults *faults, unsigned cpu)
{
    struct outlet *outlet = &faults->outlets[cpu];
    if (outlet->fd >= 0)
        return outlet->fd;
    outlet->fd = vp_perf_open_idle(0, (int)cpu, false);
    if (outlet->fd < 0 || vp_ring_map(&outlet->ring, outlet->fd, RING_SIZE, false))
        vp_fd_close(&outlet->fd);
    return outlet->fd;
}

bool vp_last_faults_are_affordable(struct vp_last_faults *faults, uint64_t now)
{
    uint64_t paid_until = VP_MAX(faults->paid_until, now);
    for (unsigned cpu = 0; cpu < faults->cpu_count; cpu++) {
        struct vp_ring *ring = &faults->outlets[cpu].ring;
        vp_ring_look(ring);
        paid_until += (vp_ring_unread(ring) + RECORD_SIZE - 1) / RECORD_SIZE * FAULT_PRICE;
        ring->tail = ring->head;
    }
    faults->paid_until = VP_MIN(paid_until, now + MOST_DEBT);
    faults->is_off = faults->paid_until > now + BURST_PRICE - (faults->is_off ? VP_SECOND : 0);
    return !faults->is_off;
}

/* The one that ends there. False if there is none. */
static bool find_before(const struct vp_ring *ring, unsigned long end, struct prefix *prefix)
{
    for (size_t size = RECORD_SIZE; size > sizeof *prefix; size -= sizeof(uint32_t)) {
        vp_ring_copy(ring, end - size, prefix, sizeof *prefix);
        if (prefix->header.type == PERF_RECORD_SAMPLE && prefix->header.size == size)
            return true;
    }
    return false;
}

/* Copies the latest that is later than the record. The kernel may be writing over the oldest. */
static void find_in(struct vp_last_faults *faults, unsigned cpu, struct prefix wanted,
                    struct vp_record *record)
{
    struct vp_ring *ring = &faults->outlets[cpu].ring;
    vp_ring_look(ring);
    struct prefix prefix;
    for (unsigned long at = ring->head; ring->head - at + 2UL * RECORD_SIZE <= ring->size &&
                                        find_before(ring, at, &prefix) &&
                                        prefix.time > record->time;) {
        at -= prefix.header.size;
        if (prefix.pid != wanted.pid || (wanted.tid && prefix.tid != wanted.tid))
            continue;
        vp_ring_copy(ring, at, faults->found, prefix.header.size);
        vp_ring_look(ring);
        bool is_whole = ring->head - at + RECORD_SIZE <= ring->size;
        *record = (struct vp_record){
            is_whole ? PERF_RECORD_SAMPLE : 0, prefix.header.misc, .cpu = cpu, .time = prefix.time,
            .body = vp_reader_make(faults->found + sizeof prefix.header,
                                   prefix.header.size - sizeof prefix.header)};
        return;
    }
}

bool vp_last_faults_find(struct vp_last_faults *faults, int pid, int tid, struct vp_record *record)
{
    *record = (struct vp_record){0};
    for (unsigned cpu = 0; cpu < faults->cpu_count; cpu++)
        find_in(faults, cpu, (struct prefix){.pid = pid, .tid = tid}, record);
    return record->type == PERF_RECORD_SAMPLE;
}
