/* What perf's names for events and binaries mean. */
#pragma once

#include "vp-profile.h"

/* ":u" or ":k" for an event that counts on one side only; else empty. */
const char *vp_event_space_suffix(const VpEvent *event);
/* perf's name for an event that a file gives only by number, with that suffix. */
char *vp_event_make_name(const VpEvent *event);
/* What a name such as "cpu-clock:u" tells of an event. It borrows the name. */
VpEvent vp_event_from_name(const char *name);

/* 0 for the times just below 2^64 with which `perf record --off-cpu` stamps its sums. */
static inline guint64 vp_perf_true_time(guint64 time_ns)
{
    return time_ns <= G_MAXINT64 ? time_ns : 0;
}

/* Goes by the name alone, so it takes a kernel module in brackets for anonymous memory. */
enum vp_binary_kind vp_binary_kind_from_path(const char *path);
