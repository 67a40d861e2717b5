/* Where a sleeping thread stands, as /proc tells it. This neither stops nor wakes the thread.
 *
 * It is for ARM kernels before 4.2, most of which leave the registers of a context switch zero. The
 * kernel then takes them for the user's, and copies no stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct vp_nap {
    bool is_blank; /* it came without registers, so peeks are needed */
    uint64_t ip;   /* in the kernel, or 0 */
};

/* Samples the switch of a nap of the recorder's own. */
struct vp_nap vp_peek_at_nap(void);
bool vp_peek_is_possible(void);

enum vp_peek {
    VP_PEEK_ASLEEP,
    VP_PEEK_READY, /* it runs, or waits only for a core */
    VP_PEEK_FAILED,
};

/* From the text of /proc/TID/syscall. Sets `sp` and `pc` only for a thread that is asleep. */
enum vp_peek vp_peek_parse(const char *text, uint64_t *sp, uint64_t *pc);
enum vp_peek vp_peek_registers(int tid, uint64_t *sp, uint64_t *pc);

/* Returns how many bytes could be read. */
size_t vp_peek_memory(int tid, uint64_t runtime_addr, uint8_t *bytes, size_t size);
