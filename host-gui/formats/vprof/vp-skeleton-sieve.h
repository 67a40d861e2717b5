/* Writes SKELETONS entries anew, with no more than the samples need. */
#pragma once

#include "vp-segments.h"
#include "vp-vprof-writer.h"

typedef struct VpSkeletonSieve VpSkeletonSieve;

/* Either function may be NULL. They get the index of a sample. */
typedef struct {
    /* Whether a sample needs no skeleton any more. */
    gboolean (*is_finished)(gpointer data, guint64 sample);
    /* Walks one. Those that give the same number share the first one's place; 0 shares nothing. */
    guint64 (*walk)(gpointer data, guint32 sample, const struct vp_skeleton *skeleton);
    gpointer data;
} VpSieveJudge;

VpSkeletonSieve *vp_skeleton_sieve_new(void);
void vp_skeleton_sieve_free(VpSkeletonSieve *sieve);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpSkeletonSieve, vp_skeleton_sieve_free)

/* Takes a stream's next entries. Returns what is wrong with the first bad one, or NULL. */
const char *vp_skeleton_sieve_pass(VpSkeletonSieve *sieve, struct vp_reader entries,
                                   const VpSegments *segments, const VpSieveJudge *judge,
                                   VpVprofWriter *out);

/* Adds one that no other sample shares. */
void vp_skeleton_sieve_add(VpSkeletonSieve *sieve, guint64 sample,
                           const struct vp_skeleton *skeleton, VpVprofWriter *out);
