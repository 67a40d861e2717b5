#include "vp-clock.h"

#include "vp-file.h"
#include "vp-perf.h"
#include "vp-time.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ATTEMPTS = 4
};

int vp_clock_open(struct vp_clock *clock)
{
    struct perf_event_attr attr = vp_perf_software_attr(PERF_COUNT_SW_PAGE_FAULTS);
    attr.sample_period = 1;
    attr.disabled = 1;
    *clock = (struct vp_clock){.fd = vp_perf_open(&attr, 0, -1)};
    if (clock->fd < 0)
        return clock->fd;

    size_t size = (size_t)getpagesize();
    void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return -errno;
    clock->page = page;
    int error = vp_ring_map(&clock->ring, clock->fd, size, true);
    return error ? error : vp_clock_calibrate(clock) ? 0 : -ENODATA;
}

void vp_clock_close(struct vp_clock *clock)
{
    if (clock->page)
        munmap(clock->page, (size_t)getpagesize());
    vp_ring_unmap(&clock->ring);
    vp_fd_close(&clock->fd);
}

/* Empties the ring, and returns how many samples it held. */
static unsigned take_samples(struct vp_clock *clock, uint64_t *last_time)
{
    unsigned count = 0;
    for (vp_ring_look(&clock->ring); vp_ring_unread(&clock->ring); count++) {
        *last_time = vp_ring_time(&clock->ring);
        vp_ring_consume(&clock->ring);
    }
    return count;
}

/* Puts a sampled page fault between two readings of our clock, and trusts the closest pair. */
bool vp_clock_calibrate(struct vp_clock *clock)
{
    uint64_t narrowest = UINT64_MAX;
    ioctl(clock->fd, PERF_EVENT_IOC_ENABLE, 0);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t fault_time;
        madvise(clock->page, (size_t)getpagesize(), MADV_DONTNEED);
        take_samples(clock, &fault_time);

        uint64_t before = vp_time_now();
        (void)*(volatile uint8_t *)clock->page;
        uint64_t width = vp_time_now() - before;
        if (take_samples(clock, &fault_time) == 1 && width < narrowest) {
            narrowest = width;
            clock->offset = fault_time - (before + width / 2);
        }
    }
    ioctl(clock->fd, PERF_EVENT_IOC_DISABLE, 0);
    return narrowest != UINT64_MAX;
}

uint64_t vp_clock_now(const struct vp_clock *clock)
{
    return vp_time_now() + clock->offset;
}
