/* Turns .vprof chunks into a profile, whether they come from a file or are still arriving. One
 * thread at a time. */
#pragma once

#include "vp-chunk.h"
#include "vp-resolver.h"
#include "vp-skeleton-sieve.h"

typedef struct VpVprofReader VpVprofReader;

/* `cancellable` may be NULL. */
VpVprofReader *vp_vprof_reader_new(VpFinder *finder, GCancellable *cancellable);
void vp_vprof_reader_free(VpVprofReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpVprofReader, vp_vprof_reader_free)

/* For vp_chunk_next(). `bytes` may be NULL. */
struct vp_reader vp_vprof_reader_of(GBytes *bytes);

/* Keeps no pointer into the chunk. After a failure, what came before it can still be finished. */
gboolean vp_vprof_reader_take(VpVprofReader *reader, const struct vp_chunk *chunk, GError **error);

/* The memory that it takes to finish, as in vp-memory-need.h, and first to take `next` unless that
 * is NULL. */
guint64 vp_vprof_reader_need(const VpVprofReader *reader, const struct vp_chunk *next);

/* The chunks to store for a recorder's next SKELETONS entries, whose samples have been taken. Of
 * the skeletons that lead to one finished stack they keep the first, as the rest differ only in
 * pointers that no walk follows. */
GBytes *vp_vprof_reader_sift(VpVprofReader *reader, VpSkeletonSieve *sieve, GBytes *entries,
                             GError **error);

/* Holds all that has been read. */
VpResolver *vp_vprof_reader_resolver(VpVprofReader *reader);
/* The profile of that, held against the kernel's accounts. More may be taken, and this called
 * again. NULL only when cancelled. */
VpProfile *vp_vprof_reader_finish(VpVprofReader *reader, GError **error);

/* Likewise for a live view, at a cost that does not grow with the samples: see vp-thinning.h. */
VpProfile *vp_vprof_reader_finish_thinned(VpVprofReader *reader);

/* After files have arrived: the next profile is as a new reader would make it. Fails, and changes
 * nothing, where the skeletons were too many to keep. */
gboolean vp_vprof_reader_use_new_files(VpVprofReader *reader);

/* Whether the recorder's last chunk has come. */
gboolean vp_vprof_reader_has_ended(const VpVprofReader *reader);

/* The chunks to append so that the file opens without its binaries: the walks that were finished
 * here, and the names in `profile`, which the resolver has just made. */
GBytes *vp_vprof_reader_appendix(VpVprofReader *reader, const VpProfile *profile);
