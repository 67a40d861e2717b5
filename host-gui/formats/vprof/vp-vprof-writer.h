/* The host's side of vp-chunk-writer.h: the entries that both exports and appendices need. */
#pragma once

#include "vp-chunk-writer.h"
#include "vp-profile.h"

typedef struct vp_chunk_writer VpVprofWriter;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpVprofWriter, vp_chunk_writer_clear)

/* Takes out all that was put so far, as chunks. */
GBytes *vp_vprof_writer_steal(VpVprofWriter *writer);

void vp_vprof_write_info(VpVprofWriter *writer, const char *key, const char *value);
void vp_vprof_write_binary(VpVprofWriter *writer, const VpBinary *binary);
/* Returns the node's number, counted from this writer's first. */
guint32 vp_vprof_write_node(VpVprofWriter *writer, guint32 parent_number,
                            struct vp_walk_frame frame);
/* Reads the source files that were hit, and keeps no text, but checksums and dates.
 * `binary_numbers` are the stream's, by id; NULL where they are the ids. */
void vp_vprof_write_sources(VpVprofWriter *writer, const VpProfile *profile,
                            const guint32 *binary_numbers);
