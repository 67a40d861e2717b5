/* Questions to a profile. */
#pragma once

#include "vp-profile.h"

/* Which samples; what is left out matches all. */
typedef struct {
    const char *event;
    const char *process;
    const char *thread;
    const char *function; /* anywhere in the stack */
    const char *binary;   /* likewise */
    int pid;
    guint cpu_plus_one;
    guint end_plus_one;
    guint64 after_ns;
} Query;

#define WHOLE (VP_WALK_WHOLE + 1)

typedef struct {
    guint64 count, period;
} Tally;

Tally tally(const VpProfile *profile, Query query);
#define count_samples(profile, ...) tally(profile, (Query){__VA_ARGS__}).count
guint64 count_losses(const VpProfile *profile, enum vp_loss_kind kind);
guint64 info_number(const VpProfile *profile, const char *key);
/* The message; fails if there is none. */
const char *notice(const VpProfile *profile, const char *code);
