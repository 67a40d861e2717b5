/* Packs entries into .vprof chunks. Starts zeroed. */
#pragma once

#include "vp-chunk.h"
#include "vp-profile.h"
#include "vp-walk.h"

typedef struct {
    struct vp_buffer buffer;
    guint32 type; /* of the open chunk, or 0 */
    gsize begin;
    gboolean fresh; /* the current entry is its chunk's first, so deltas count from 0 */
    guint32 node_count;
} VpVprofWriter;

void vp_vprof_writer_clear(VpVprofWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpVprofWriter, vp_vprof_writer_clear)

/* Where to write an entry of a chunk of this type; the open chunk while it has room. */
struct vp_buffer *vp_vprof_entry(VpVprofWriter *writer, enum vp_chunk_type type);
/* Makes the next entry start a new chunk. */
void vp_vprof_end_chunk(VpVprofWriter *writer);
/* Takes out all chunks written so far. */
GBytes *vp_vprof_writer_steal(VpVprofWriter *writer);

void vp_vprof_write_numbers(struct vp_buffer *buffer, const guint64 *numbers, gsize count);
#define VP_VPROF_NUMBERS(buffer, ...)                                                              \
    vp_vprof_write_numbers(buffer, (const guint64[]){__VA_ARGS__},                                 \
                           G_N_ELEMENTS(((const guint64[]){__VA_ARGS__})))

void vp_vprof_write_info(VpVprofWriter *writer, const char *key, const char *value);
void vp_vprof_write_notice(VpVprofWriter *writer, const VpNotice *notice);
void vp_vprof_write_binary(VpVprofWriter *writer, const VpBinary *binary);
/* Returns the node's number. */
guint32 vp_vprof_write_node(VpVprofWriter *writer, guint32 parent_number,
                            struct vp_walk_frame frame);
