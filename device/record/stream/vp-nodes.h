/* The bounded table that turns a stack into a number. */
#pragma once

#include "vp-stream-writer.h"
#include "vp-walk-memo.h"

struct vp_nodes;

/* `capacity` is a power of two, and more than the frames of any stack. */
struct vp_nodes *vp_nodes_new(struct vp_stream_writer *stream, uint32_t capacity);
void vp_nodes_free(struct vp_nodes *nodes);

/* The node of the innermost frame, which comes first; the `known` frames follow the last. Defines
 * the nodes that are new, after a RESET if they might not fit: so a number is good only until the
 * next call. */
uint32_t vp_nodes_intern(struct vp_nodes *nodes, const struct vp_walk_frame *frames, size_t count,
                         struct vp_known_frames known);
/* Writes a RESET, and forgets all. */
void vp_nodes_reset(struct vp_nodes *nodes);
