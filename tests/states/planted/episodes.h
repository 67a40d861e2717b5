/* What a verdict has to say, from the program's own accounts alone. Times are as in truth.h. */
#pragma once

#include "program/truth.h"

#include <glib.h>

/* A tick, with those that followed it without a wait. An overrun is one of these. */
typedef struct {
    int from_us, to_us; /* from when it was due */
    int ticks, ready_us;
    int excess_us; /* over as many usual ticks */
    /* Between these two lies what either side may call late or not. */
    gboolean is_late, may_be_late;
    const struct true_plant *plant; /* or NULL */

    /* Set if it is late, and one cause clearly outweighs all else. That is its plant, or what was
     * planted for another loop and took its core too. */
    const char *cause;
    const char *function; /* NULL if any will do */
    const char *other_thread;
    int cause_us;
} Episode;

typedef struct {
    GArray *episodes;
    int ticks, period_us;
    int short_gap_us, long_gap_us; /* the quartiles around the period */
    int hurried_ticks;             /* that were due by the end of the one before */
    gboolean is_healthy;           /* no tick may be late */
    gboolean is_steady;            /* or the machine's noise left it no rhythm */
} TrueLoop;

struct truth *truth_read(const char *path);

TrueLoop true_loop_new(const struct truth *truth, int thread);
void true_loop_clear(TrueLoop *loop);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrueLoop, true_loop_clear)

static inline int overlap_us(int from_us, int to_us, int other_from_us, int other_to_us)
{
    return MIN(to_us, other_to_us) - MAX(from_us, other_from_us);
}
