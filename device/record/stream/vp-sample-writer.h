/* Writes samples to the stream, as far as the link has room for them, and counts the rest. */
#pragma once

#include "vp-nodes.h"

/* A sample after its walk. */
struct vp_sample {
    uint64_t time;
    uint64_t period;
    unsigned event;
    unsigned cpu;
    enum vp_walk_end end;
    const struct vp_walk_frame *frames; /* innermost first */
    size_t frame_count;
    struct vp_known_frames known; /* which follow those, and end a whole walk */
    /* Where the host can go on, or NULL; and the stack from there up. */
    const struct vp_walk_state *state;
    struct vp_walk_stack stack;
    uint64_t stack_end; /* of the whole stack, or 0 if unknown */
};

struct vp_sample_writer;

/* With `raw`, every walk is left to the host, so skeletons have no budget. A segment is full with
 * `segment_size` bytes. */
struct vp_sample_writer *vp_sample_writer_new(struct vp_stream_writer *stream, bool raw,
                                              uint64_t segment_size);
void vp_sample_writer_free(struct vp_sample_writer *writer);

/* Whether the link is half way to dropping something. */
bool vp_sample_writer_lags(const struct vp_sample_writer *writer);
/* Whether the link is so far behind that all but definitions is to be dropped. */
bool vp_sample_writer_congested(const struct vp_sample_writer *writer);
/* Whether even the definitions have piled up past the bound on memory. */
bool vp_sample_writer_overwhelmed(const struct vp_sample_writer *writer);

/* `thread` is its number in the stream. False if it was dropped. */
bool vp_sample_writer_add(struct vp_sample_writer *writer, uint32_t thread,
                          const struct vp_sample *sample);
/* Sends the skeleton of the sample just added, which has a state. `space_id` changes with the
 * mappings. Returns it, until the next call; or NULL if it was dropped. */
const struct vp_skeleton *vp_sample_writer_leave_walk(struct vp_sample_writer *writer,
                                                      const struct vp_sample *sample,
                                                      const struct vp_walk_space *space,
                                                      uint64_t space_id);
/* Likewise with one that was taken earlier, and whatever the budget. */
void vp_sample_writer_add_skeleton(struct vp_sample_writer *writer,
                                   const struct vp_skeleton *skeleton, uint64_t space_id);

void vp_sample_writer_lose(struct vp_sample_writer *writer, enum vp_loss_kind kind,
                           uint64_t from_time, uint64_t to_time, uint64_t count);
/* Writes one entry for each kind of loss since the last call. */
void vp_sample_writer_write_losses(struct vp_sample_writer *writer);

bool vp_sample_writer_segment_is_full(const struct vp_sample_writer *writer);
/* `time` is where the last stretch of accounts has ended. */
void vp_sample_writer_begin_segment(struct vp_sample_writer *writer, uint64_t time);
