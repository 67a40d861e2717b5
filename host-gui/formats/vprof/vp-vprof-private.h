/* The reader's state, shared by the files that take its entries. */
#pragma once

#include "vp-id-index.h"
#include "vp-skeletons.h"
#include "vp-thinning.h"
#include "vp-vprof-reader.h"

#define TOO_MANY_ACCOUNTS "it has over 10 million of the kernel's accounts"

/* A sample whose skeleton was walked without some file, as it was before that. */
typedef struct {
    VpSkeletonUse use;
    guint32 stack;
    enum vp_walk_end end;
} VpProvisional;

/* A walk that has used up its copy can get no more from it. */
static inline gboolean vp_walk_end_is_final(guint64 end)
{
    return end == VP_WALK_WHOLE || end == VP_WALK_COPY_TOO_SMALL || end == VP_WALK_TOO_DEEP;
}

/* The tables turn the stream's numbers into the resolver's ids. */
struct VpVprofReader {
    VpResolver *resolver;
    GCancellable *cancellable; /* the resolver holds it */
    VpProfile *draft;
    VP_TABLE(guint32) binaries;
    VP_TABLE(guint32) threads;
    VP_TABLE(guint32) zone_kinds;
    VP_TABLE(guint32) reasons;
    VpIdIndex reason_index;
    VP_TABLE(guint64) pause_ends; /* by thread: of its latest, or 0 */
    VP_TABLE(guint32) nodes;
    VP_TABLE(guint32) node_depths;
    VP_TABLE(guint32) recorded_nodes; /* by sample: its stack before any walk on a host */
    VP_TABLE(guint32) improved;       /* samples whose walk went further here */
    VP_TABLE(guint32) block_samples;  /* by block of the draft */
    VP_TABLE(guint32) whole_blocks;   /* those that are no parts, and so in the order of samples */
    VpSegments segments;
    VpSkeletons skeletons;
    VP_TABLE(VpWalked) walked; /* by skeleton; the node is VP_NONE before the walk */
    VP_TABLE(VpProvisional) provisional;
    gboolean dropped_provisional; /* along with their skeletons */
    VpAccounts accounts;
    VpThinning thinning;
    guint64 node_count; /* of all generations */
    guint64 space_changes;
    guint64 text_bytes;
    guint64 weight; /* of the samples so far: their periods or counts */
    gboolean started;
    gboolean ended;
    struct vp_codec codec; /* of the chunk at hand */
};

/* Refuses the chunk at hand unless `holds`. Returns whether all of it so far is good. */
static inline gboolean vp_vprof_require(VpVprofReader *reader, gboolean holds, const char *problem)
{
    return vp_codec_require(&reader->codec, holds, problem);
}

/* Counts memory that goes to names, with that of the entry at hand, and requires that it is little.
 */
gboolean vp_vprof_count_text(VpVprofReader *reader, guint64 size);

/* The sample that the stream numbers so. NULL if it was dropped, or is refused. */
VpSample *vp_vprof_find_sample(VpVprofReader *reader, guint64 number);

/* These refuse a bad entry, and then add nothing. Those for a heading take its whole chunk. */
void vp_vprof_take_entries(VpVprofReader *reader);
void vp_vprof_take_raw_stack(VpVprofReader *reader, const struct vp_raw_stack_entry *raw);
void vp_vprof_take_skeleton(VpVprofReader *reader, const struct vp_skeleton_entry *entry);
void vp_vprof_take_state(VpVprofReader *reader, const struct vp_entry *entry);
void vp_vprof_take_block(VpVprofReader *reader, const struct vp_block_entry *entry);
void vp_vprof_take_free(VpVprofReader *reader, const struct vp_free_entry *entry);
void vp_vprof_take_stretch(VpVprofReader *reader, const struct vp_stretch_entry *heading);
void vp_vprof_take_names(VpVprofReader *reader, const struct vp_strings_entry *heading);

/* For a sample of the heap that has just been added to the draft. */
void vp_vprof_begin_block(VpVprofReader *reader, guint32 index);
/* Gives the draft's blocks the stacks that their samples have now. */
void vp_vprof_update_blocks(VpVprofReader *reader);

/* Walks the skeletons that have come since the last call, each once. That waits until a profile is
 * wanted or they are spent, as later chunks may say that their walks are finished. */
void vp_vprof_finish_walks(VpVprofReader *reader);

/* Steps over text between chunks, but not over a damaged one. */
gboolean vp_vprof_next_undamaged(struct vp_reader *stream, struct vp_chunk *chunk);
