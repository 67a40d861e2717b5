/* Writes the entries of SKELETONS chunks: each distinct skeleton once, and the outer bones that
 * skeletons share once. docs/vprof-format.md gives the entries. */
#pragma once

#include "vp-chunk-writer.h"

struct vp_skeleton_writer;

/* It starts afresh rather than remember over `capacity` bones and tops, which must be more than one
 * skeleton has. NULL if memory ran out. */
struct vp_skeleton_writer *vp_skeleton_writer_new(uint32_t capacity);
void vp_skeleton_writer_free(struct vp_skeleton_writer *writer);

/* The next skeleton will start afresh, and so rest on no earlier entry. */
void vp_skeleton_writer_forget(struct vp_skeleton_writer *writer);

/* Appends what is new of a skeleton, and returns its number. A reader walks each number once, so
 * `space_id` must differ wherever the mappings may. Without memory, it fails `out`. */
uint32_t vp_skeleton_writer_define(struct vp_skeleton_writer *writer,
                                   const struct vp_skeleton *skeleton, uint64_t space_id,
                                   struct vp_chunk_writer *out);
/* Gives a sample that skeleton. */
void vp_skeleton_writer_use(struct vp_skeleton_writer *writer, uint32_t number, uint64_t sample,
                            struct vp_chunk_writer *out);
