/* Samples as stretches of their thread's time, each as long as its period is large. That is the
 * only way to give a weight to a viewer that goes by the time between samples, as speedscope does.
 */
#pragma once

#include "vp-sample-cursor.h"

typedef struct {
    guint32 lane; /* the same for all names of a thread, and less than the number of threads */
    guint64 start_ns;
    guint64 length_ns;
} VpSlot;

typedef struct {
    double ns_per_unit;
    guint64 longest_ns; /* so that their sum cannot overflow */
    guint32 *lanes;     /* by thread */
    guint64 *ends_ns;   /* by lane; 0 before its first slot */
} VpSlots;

/* For the selection's samples of one event. */
VpSlots vp_slots_make(const VpSelection *selection, guint32 event);
void vp_slots_clear(VpSlots *slots);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpSlots, vp_slots_clear)

/* The period itself if that is a time. Other events get a scale at which nearly all samples fit. */
guint64 vp_slots_length(const VpSlots *slots, guint64 period);

/* The slot of the cursor's sample, which should start at `wanted_ns`. It starts at the end of the
 * lane's last one instead if that is later or, unless it lasts, earlier by less than its length.
 */
VpSlot vp_slots_take(VpSlots *slots, const VpSampleCursor *cursor, guint64 wanted_ns);
