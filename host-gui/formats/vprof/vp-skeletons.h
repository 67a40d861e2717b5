/* The skeletons of a recording, as its SKELETONS chunks give them. Starts zeroed. */
#pragma once

#include "vp-entry.h"
#include "vp-segments.h"

typedef struct {
    guint32 sample; /* its index */
    guint32 top;
} VpSkeletonUse;

typedef struct {
    guint64 runtime_addr;
    guint64 value;
    guint32 zeros;
    guint32 parent;
} VpSkeletonBone;

typedef struct {
    guint64 pc;
    guint32 bone; /* the innermost */
    guint32 size, zeros;
    guint32 known, kept;
    guint32 first_register; /* of those that are kept */
    guint8 arch, flags, filled;
} VpSkeletonTop;

typedef struct {
    VP_TABLE(VpSkeletonUse) uses; /* the owner may empty it */
    VP_TABLE(VpSkeletonTop) tops;

    /* Private. */
    VP_TABLE(VpSkeletonBone) bones;
    VP_TABLE(guint64) registers;
    VP_TABLE(guint32) numbers; /* the stream's, less 1: twice an index, plus 1 for a top's */
    guint64 last_code, last_sample;
} VpSkeletons;

void vp_skeletons_clear(VpSkeletons *skeletons);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpSkeletons, vp_skeletons_clear)

/* Returns what is wrong with the entry, and then adds nothing; or NULL. */
const char *vp_skeletons_add(VpSkeletons *skeletons, const struct vp_skeleton_entry *entry,
                             const VpSegments *segments);

/* The bytes that they take. As many again let their tables double. */
guint64 vp_skeletons_size(const VpSkeletons *skeletons);

/* Whether they take much memory, and no later entry can refer to any of them. So it is now and then
 * where a program keeps ever changing pointers on its stack. The owner should then deal with the
 * uses, and empty them. */
gboolean vp_skeletons_are_spent(const VpSkeletons *skeletons);
void vp_skeletons_empty(VpSkeletons *skeletons);

void vp_skeletons_get(const VpSkeletons *skeletons, guint32 top, struct vp_skeleton *skeleton);
