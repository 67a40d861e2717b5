/* Has a thread of another process make system calls, and go on as if it had not.
 *
 * The thread is stopped with ptrace, wherever it is, and runs one instruction of ours for each
 * call. So it may hold any lock. Behind that instruction is code that takes its registers back from
 * its stack: if the tracer dies at any moment, the thread finds its own way home. */
#pragma once

#include "vp-remote.h"

enum {
    VP_BORROW_TEXT_SIZE = 48,
    VP_BORROW_CODE_SIZE = 32,
};

struct vp_borrow;

/* Runs `job` in a process of its own, which shares the recorder's memory and descriptors and may
 * not allocate. That is killed if the thread does not come in time, which is the only way to let go
 * of it. `places` is where the code may go, and ends in 0. Returns what the job does, or a negative
 * errno, which is -ETIME if no thread came. Raises `longest_ns` to the longest that a thread was
 * kept. */
int vp_borrow_run(const struct vp_remote *remote, const uintptr_t *places,
                  int (*job)(struct vp_borrow *borrow, void *data), void *data,
                  uint64_t *longest_ns);

/* Returns the result, or a negative errno. With a `text`, its address is the first argument. */
intptr_t vp_borrow_call(struct vp_borrow *borrow, uintptr_t number, const uintptr_t arguments[6],
                        const char *text);
#define VP_BORROW_CALL(borrow, number, ...)                                                        \
    vp_borrow_call(borrow, number, (uintptr_t[6]){__VA_ARGS__}, NULL)

/* While it is pinned, the thread of the last call does not get back to its own work. */
void vp_borrow_pin(struct vp_borrow *borrow, bool is_pinned);

static inline bool vp_borrow_failed(intptr_t result)
{
    return result < 0 && result >= -4095;
}
