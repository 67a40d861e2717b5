/* Reads the entries of a chunk. vp-chunk-writer.h writes them, and only the layouts that these two
 * share know their bytes. */
#pragma once

#include "vp-entry.h"

/* How many things of a kind the stream has defined, and the reader's own id for each. */
struct vp_numbering {
    uint32_t count;
    const uint32_t *ids; /* NULL where they are the stream's numbers */
};

/* What a chunk may refer to. Its entries come with ids in place of numbers. */
struct vp_definitions {
    struct vp_numbering of[VP_CHUNK_TYPE_END];   /* by the chunk that defines them */
    const struct vp_zone_kind_entry *zone_kinds; /* by id */
    /* Gives the id for a number past the count. Without it, such a number is an error. */
    uint32_t (*look_up)(void *data, enum vp_chunk_type kind, uint32_t number);
    void *data;
};

/* For one chunk. Zero all but the first two fields. */
struct vp_codec {
    struct vp_chunk chunk;                    /* to read, or what is left of it */
    const struct vp_definitions *definitions; /* NULL leaves numbers as they are, and unchecked */
    const char *problem;                      /* why reading has failed, or NULL */
    uint64_t text_bytes, longest_text;        /* read so far */

    /* Private. */
    struct vp_buffer *out; /* when writing */
    struct {
        uint64_t time_ns, period, thread, event, cpu_plus_one, reading_ns, zone_ns;
        uint64_t pause_sample, pause_ns, turn_ns, turn_cpu, hold_ns;
        uint64_t block_sample, free_sample, free_ns;
    } last;
    bool has_begun;
    uint64_t heading_count; /* of its events or strings */
    struct vp_buffer lists[2];
};

void vp_codec_clear(struct vp_codec *codec);
#define VP_AUTO_CODEC __attribute__((cleanup(vp_codec_clear))) struct vp_codec

/* False at the chunk's end, on a problem, and for a chunk of unknown type. Texts and bytes lie in
 * the chunk, and lists last until the next call. */
bool vp_codec_read(struct vp_codec *codec, struct vp_entry *entry);

/* Ends the reading with `problem` unless `holds`. Returns whether there has been none. */
static inline bool vp_codec_require(struct vp_codec *codec, bool holds, const char *problem)
{
    if (!holds && !codec->chunk.payload.failed) {
        codec->problem = problem;
        vp_reader_fail(&codec->chunk.payload);
    }
    return !codec->chunk.payload.failed;
}

enum vp_chunk_trait {
    /* Other chunks may rest on it. It is written before those, and belongs to the header. */
    VP_CHUNK_IS_DEFINITION = 1 << 0,
    VP_CHUNK_IS_SINGLE = 1 << 1,  /* it has one entry, where others repeat theirs */
    VP_CHUNK_HAS_HEADING = 1 << 2 /* its first entry is of another kind than the rest */
};

/* 0 for an unknown type. */
unsigned vp_chunk_traits(uint32_t type);
