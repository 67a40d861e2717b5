#pragma once

#include "vp-codec.h"

#include <glib.h>

/* What a ring would leave of a recording: its header, and the segments whose bits are in `kept`. */
static inline GBytes *vp_test_keep_segments(GBytes *file, guint64 kept)
{
    struct vp_reader stream = vp_reader_make(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    struct vp_buffer rest = {0};
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);) {
        kept = chunk.type == VP_CHUNK_APPENDIX ? 1 : kept >> (chunk.type == VP_CHUNK_SEGMENT);
        if (kept & 1 || vp_chunk_traits(chunk.type) & VP_CHUNK_IS_DEFINITION)
            vp_chunk_write(&rest, chunk.type, chunk.payload.at, vp_reader_left(&chunk.payload));
    }
    return g_bytes_new_take(rest.bytes, rest.size);
}
