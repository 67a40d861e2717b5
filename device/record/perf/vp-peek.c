#include "vp-peek.h"

#include "vp-file.h"
#include "vp-perf.h"
#include "vp-ring.h"
#include "vp-system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    NAP_US = 1000,
    MAX_NAPS = 10,
};

static struct vp_nap read_nap(const struct vp_ring *ring)
{
    uint8_t scratch[UINT16_MAX];
    struct vp_reader body = vp_ring_body(ring, scratch);
    vp_reader_u64(&body); /* the event's id */
    uint64_t ip = vp_reader_u64(&body);
    vp_reader_bytes(&body, 3 * sizeof(uint64_t)); /* thread, time and the registers' ABI */
    return (struct vp_nap){vp_reader_u64(&body) == 0, ip};
}

struct vp_nap vp_peek_at_nap(void)
{
    struct vp_event switches = vp_event_off_cpu();
    struct perf_event_attr attr = vp_perf_event_attr(&switches);
    attr.sample_period = 1;
    attr.sample_type |= PERF_SAMPLE_REGS_USER;
    attr.sample_regs_user = VP_SP_AND_PC_MASK;
    VP_AUTO_FD fd = vp_perf_open(&attr, 0, -1);
    struct vp_ring ring;
    if (fd < 0 || vp_ring_map(&ring, fd, (size_t)getpagesize(), true))
        return (struct vp_nap){0};
    for (int i = 0; i < MAX_NAPS && !vp_ring_unread(&ring); i++) {
        usleep(NAP_US);
        vp_ring_look(&ring);
    }
    struct vp_nap nap = vp_ring_unread(&ring) ? read_nap(&ring) : (struct vp_nap){0};
    vp_ring_unmap(&ring);
    return nap;
}

bool vp_peek_is_possible(void)
{
    uint64_t sp, pc;
    return vp_peek_registers(getpid(), &sp, &pc) != VP_PEEK_FAILED;
}

/* "running"; or a system call's number and arguments, or -1 outside one, and then sp and pc. */
enum vp_peek vp_peek_parse(const char *text, uint64_t *sp, uint64_t *pc)
{
    if (strcmp(text, "running") == 0)
        return VP_PEEK_READY;
    uint64_t before_last = 0, last = 0;
    for (const char *at = strchr(text, ' '); at; at = strchr(at + 1, ' ')) {
        before_last = last;
        last = strtoull(at, NULL, 16);
    }
    if (!before_last)
        return VP_PEEK_FAILED;
    *sp = before_last;
    *pc = last;
    return VP_PEEK_ASLEEP;
}

enum vp_peek vp_peek_registers(int tid, uint64_t *sp, uint64_t *pc)
{
    char text[256];
    vp_file_read(text, sizeof text, "/proc/%d/syscall", tid);
    return vp_peek_parse(text, sp, pc);
}

size_t vp_peek_memory(int tid, uint64_t runtime_addr, uint8_t *bytes, size_t size)
{
    struct iovec to = {bytes, size}, from = {(void *)(uintptr_t)runtime_addr, size};
    if (process_vm_readv(tid, &to, 1, &from, 1, 0) == (ssize_t)size)
        return size;
    /* That is the cheaper way, but a kernel may lack it. */
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    VP_AUTO_FD memory = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = memory < 0 ? 0 : pread(memory, bytes, size, (off_t)runtime_addr);
    return count > 0 ? (size_t)count : 0;
}
