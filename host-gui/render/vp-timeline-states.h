/* What a timeline takes from a recording's states, beside its threads' ribbons. */
#pragma once

#include "vp-timeline.h"
#include "vp-witness.h"

/* For vp_timeline_new(): fill `cores` and `gaps`. `recorded` is by first name. */
void vp_timeline_add_cores(VpTimeline *timeline, const guint8 *recorded);
void vp_timeline_add_gaps(VpTimeline *timeline);

/* It is made when it is first asked for, as only a close look needs it. */
const VpWitness *vp_timeline_witness(const VpTimeline *timeline);

/* Who else had a part in a stretch of a thread's time. Either may be VP_NONE. */
typedef struct {
    guint32 other_thread; /* that held its lock or its core for longest, if that mattered */
    guint32 cpu;          /* that it waited for longest, or else ran on */
} VpCast;

VpCast vp_timeline_find_cast(const VpTimeline *timeline, guint32 thread, VpInterval time);
