/* The reader's state, shared by the files that decode its chunks. */
#pragma once

#include "vp-skeletons.h"
#include "vp-thinning.h"
#include "vp-vprof-reader.h"

#define TOO_MANY_DEFINITIONS "it defines over a million of one kind of thing"
#define TOO_MANY_MEASUREMENTS "it has over 50 million measurements of one kind"

typedef struct {
    guint32 node; /* the resolver's */
    guint32 depth;
} VpStreamNode;

typedef struct {
    guint32 node; /* the resolver's, or VP_NONE before the walk */
    enum vp_walk_end end;
    guint32 lack; /* see vp_resolver_last_lack() */
} VpWalked;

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
    VP_TABLE(VpStreamNode) nodes;
    VP_TABLE(guint32) recorded_nodes; /* by sample: its stack before any walk on a host */
    VP_TABLE(guint32) improved;       /* samples whose walk went further here */
    VpSkeletons skeletons;
    VP_TABLE(VpWalked) walked; /* by skeleton */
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
    const char *problem; /* why the current chunk is refused, if not for being cut short */
};

enum {
    VP_VPROF_MAX_RUN_LENGTH = 1024 /* of the frames at one address */
};

/* Decodes one entry of a chunk, or all. It fails `payload` on bad input, and then adds nothing. */
typedef void (*VpDecodeFunc)(VpVprofReader *reader, struct vp_reader *payload);

/* Fails `payload` unless `holds`. Returns whether all that was read so far is good. */
static inline gboolean vp_vprof_require(VpVprofReader *reader, struct vp_reader *payload,
                                        gboolean holds, const char *problem)
{
    if (!holds && !payload->failed) {
        reader->problem = problem;
        vp_reader_fail(payload);
    }
    return !payload->failed;
}

/* Reads a number that must be below `count`; else gives 0 and fails `payload`. */
static inline guint32 vp_vprof_read_below(VpVprofReader *reader, struct vp_reader *payload,
                                          guint64 count, const char *problem)
{
    guint64 number = vp_reader_varint(payload);
    return vp_vprof_require(reader, payload, number < count, problem) ? (guint32)number : 0;
}

const char *vp_vprof_read_text(VpVprofReader *reader, struct vp_reader *payload);
/* These give the resolver's id for the stream's number. */
guint32 vp_vprof_read_binary(VpVprofReader *reader, struct vp_reader *payload);
guint32 vp_vprof_read_thread(VpVprofReader *reader, struct vp_reader *payload);

/* NULL for a type that says nothing about the profile. */
VpDecodeFunc vp_vprof_decoder(guint32 type);

void vp_vprof_reset_nodes(VpVprofReader *reader);
void vp_vprof_decode_node(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_samples(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_stack(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_skeleton(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_walk(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_accounts(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_balance(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_names(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_origins(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_callee(VpVprofReader *reader, struct vp_reader *payload);

/* Walks the skeletons that have come since the last call, each once. That waits until a profile is
 * wanted or they are spent, as later chunks may say that their walks are finished. */
void vp_vprof_finish_walks(VpVprofReader *reader);

/* Steps over text between chunks, but not over a damaged one. */
gboolean vp_vprof_next_undamaged(struct vp_reader *stream, struct vp_chunk *chunk);
/* `bytes` may be NULL. */
struct vp_reader vp_vprof_reader_of(GBytes *bytes);

/* An entry of a STACKS chunk, which only older files have. */
typedef struct {
    guint64 sample;
    struct vp_walk_state state;
    struct vp_walk_stack stack;
} VpRawStack;

VpRawStack vp_vprof_read_raw_stack(struct vp_reader *payload);
