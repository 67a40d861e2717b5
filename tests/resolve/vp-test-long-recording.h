/* A seeded recording that goes on for as long as it is asked to, straight into a resolver. */
#pragma once

#include "vp-thinning.h"

enum {
    VP_TEST_LONG_CPU,
    VP_TEST_LONG_WAITS,
};

/* Thread 0 is always busy, and a fifth of its samples never come. Thread 1 is busy in every other
 * ten seconds, and has one hole. Thread 2 mostly waits. Each has a few hot stacks and many rare. */
typedef struct {
    VpResolver *resolver;
    VpAccounts accounts;
    VpThinning thinning;
    GRand *rand;
    gboolean has_states;    /* of thread 2, which is ready for a seventh of each wait */
    gboolean is_overloaded; /* meanwhile thread 0 misses another fifth */
} VpTestLong;

VpTestLong vp_test_long_start(guint32 seed);
void vp_test_long_clear(VpTestLong *recording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpTestLong, vp_test_long_clear)

void vp_test_long_add_second(VpTestLong *recording);
VpProfile *vp_test_long_snapshot(VpTestLong *recording, gboolean thinned);
