/* Made-up recordings whose every cost is known, for tests of comparisons. */
#pragma once

#include "vp-diff-gate.h"
#include "vp-test-fixture.h"
#include "vp-test.h"

#define MILLISECOND G_GUINT64_CONSTANT(1000000)
#define TAKE_START (1000 * MILLISECOND)

/* Of one thread. `work` is what each round does, as steps with "|" between them. A step is a stack
 * and its milliseconds: "main;plan=2" runs, and "~main;l:read=3" waits. Frames are spelt as for
 * vp_test_add_stack(); "?" is [unsampled], and "!" the root of unfinished stacks. */
typedef struct {
    const char *tick; /* NULL for a thread that marks none */
    guint rounds;
    double period_ms; /* 0 for one that never rests */
    const char *work;
    double budget_ms;
    guint rare_every; /* so often, a round does `rare_work` instead */
    const char *rare_work;
} TakeLoop;

/* An unfinished profile of this event, which is sampled every 0.1 ms of running. */
VpProfile *take_new(const char *event, gboolean with_waits);
/* Adds a thread. */
void take_loop(VpProfile *take, TakeLoop loop);
/* Readings of core 0 or of the calibration, every 0.2 s, rising from `value` by `wobble` squared.
 */
void take_readings(VpProfile *take, enum vp_track_kind kind, double value, double wobble);

/* A recording of cpu-clock with one thread. `command_end` may be NULL. */
VpProfile *take_of(TakeLoop loop, const char *command_end);

/* Finishes and takes both. `filter` may be NULL. */
VpDiff *take_compare_by(VpProfile *old, VpProfile *new, const VpFilter *filter, VpPer per);
VpDiff *take_compare(VpProfile *old, VpProfile *new);

const VpDiffFunction *take_function(const VpDiff *diff, const char *name);
const VpDiffZone *take_zone(const VpDiff *diff, const char *name);

#define assert_growth(diff, name, expected)                                                        \
    g_assert_cmpfloat_with_epsilon(vp_change_growth(take_function(diff, name)->total), expected,   \
                                   0.015)

/* At a limit in percent, the gate gives this reason, in which * stands for anything; or none. */
void assert_gate(const VpDiff *diff, double percent, const char *reason);
