/* Allocations that cost time rather than memory: those inside the ticks of loops, and those that
 * are freed at once. Frozen once made. Threads, functions and stacks are the profile's ids, or
 * VP_NONE. Blocks and bytes are estimates. */
#pragma once

#include "vp-selection.h"

typedef struct {
    double blocks, bytes;
    guint32 samples;
} VpAllocated;

/* What one of the program's own functions allocated, itself or through libraries. */
typedef struct {
    guint32 function;
    guint32 stack; /* the chief one, up to that function; its frame has the line */
    VpAllocated sum;
    char *place;    /* "plan_path (planner.c:88)" */
    char *sentence; /* "plan_path (planner.c:88): 12 blocks and 3.4 KiB a tick" */
} VpAllocator;
typedef VP_TABLE(VpAllocator) VpAllocators;

/* What a loop's thread allocated inside its ticks. */
typedef struct {
    guint32 loop;
    guint32 thread; /* its latest name */
    guint64 punctual_ticks, late_ticks;
    VpAllocated punctual, late; /* in all of those ticks */
    VpAllocators allocators;    /* most blocks first */
    char *sentence;             /* "vic-anim allocates 14 blocks and 3.9 KiB a tick." */
    char *comparison;           /* of late ticks with punctual ones, or empty */
} VpLoopAllocations;

/* Of the selection's time range and threads, whatever its event. */
typedef struct {
    VpSelection *selection;
    VP_TABLE(VpLoopAllocations) loops; /* all with ticks there; most blocks a tick first */
    VpAllocated all, short_lived;
    VpAllocators short_lived_allocators; /* most blocks first */
    char *short_lived_sentence;          /* empty if none was sampled */
} VpAllocations;

/* NULL for a profile that was not recorded with the heap. */
VpAllocations *vp_allocations_new(const VpSelection *selection);
VpAllocations *vp_allocations_ref(const VpAllocations *allocations);
void vp_allocations_unref(VpAllocations *allocations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpAllocations, vp_allocations_unref)
