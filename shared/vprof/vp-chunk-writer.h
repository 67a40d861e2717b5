/* Packs entries into chunks, for the recorder and the host alike. Entries gather in a section for
 * each type, and the sections become chunks together, in an order in which each finds what it
 * refers to. Starts zeroed. */
#pragma once

#include "vp-codec.h"

struct vp_chunk_writer {
    struct vp_buffer chunks; /* the finished ones, for the owner to take. It fails without memory */
    uint64_t counts[VP_CHUNK_TYPE_END]; /* of the entries so far */
    uint64_t size;                      /* likewise, in bytes */

    /* Private. */
    struct vp_buffer sections[VP_CHUNK_TYPE_END];
    struct vp_codec codec;
};

void vp_chunk_writer_clear(struct vp_chunk_writer *writer);

/* Returns how many of its type came before it. A single entry becomes a chunk at once, after all
 * earlier ones. So does a heading, with the entries that were put for it *before*. */
uint64_t vp_chunk_writer_put(struct vp_chunk_writer *writer, struct vp_entry *entry);
/* As in VP_PUT(writer, VP_CHUNK_INFO, .info = {"key", "value"}). */
#define VP_PUT(writer, ...) vp_chunk_writer_put(writer, &(struct vp_entry){__VA_ARGS__})

/* Turns the sections into chunks, as happens by itself when one is full. */
void vp_chunk_writer_seal(struct vp_chunk_writer *writer);
