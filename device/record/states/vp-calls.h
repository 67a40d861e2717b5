/* The system calls in which threads wait, and what their arguments mean. */
#pragma once

#include "vp-kinds.h"

#include <stdbool.h>
#include <stddef.h>

enum vp_call_style {
    VP_CALL_PLAIN,
    VP_CALL_ADDRESS, /* in its first argument */
    VP_CALL_FOLDER,  /* likewise: a descriptor, or AT_FDCWD */
    VP_CALL_CLOCK_SLEEP,
    VP_CALL_FUTEX,
    VP_CALL_DESCRIPTOR, /* in its first argument. Those from here on have descriptors */
    VP_CALL_SELECT,
    VP_CALL_POLL,
    VP_CALL_EPOLL,
};

enum vp_time_form {
    VP_TIME_NONE,
    VP_TIME_MILLISECONDS, /* in the argument itself */
    VP_TIME_TIMEVAL,
    VP_TIME_TIMESPEC,
    VP_TIME_TIMESPEC64,
};

struct vp_system_call {
    long number;
    const char *name;
    enum vp_reason_kind kind; /* unless its arguments say more */
    enum vp_call_style style;
    enum vp_time_form time_form;
    unsigned time_argument;
};

/* Each gives a nameless call where it knows none. */
const struct vp_system_call *vp_call_by_number(uint64_t number);
/* By a function of the kernel that is its entry, such as "__x64_sys_read". */
const struct vp_system_call *vp_call_by_entry(const char *function);
/* By the function in which the kernel says that a thread sleeps, and the call's first argument.
 * Where that leaves a choice of calls, it gives one without a timeout. */
const struct vp_system_call *vp_call_by_channel(const char *function, uint64_t first_argument);

bool vp_call_is_futex(unsigned long number);

/* On ARM, where a call's result takes the place of its first argument: whether the arguments look
 * like those of a call that has returned, or that never waits. */
bool vp_call_seems_over(const struct vp_system_call *call, const unsigned long *arguments);
