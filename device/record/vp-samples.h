/* Writes samples to the stream, as far as the link has room for them, and counts the rest. */
#pragma once

#include "vp-sender.h"
#include "vp-walk.h"

/* A sample after its walk. */
struct vp_sample {
    uint64_t time;
    uint64_t period;
    unsigned event;
    unsigned cpu;
    enum vp_walk_end end;
    const struct vp_walk_frame *frames; /* innermost first */
    size_t frame_count;
    /* Where the host can go on, or NULL; and the stack from there up. */
    const struct vp_walk_state *state;
    struct vp_walk_stack stack;
    uint64_t stack_end; /* of the whole stack, or 0 if unknown */
};

struct vp_samples;

/* With `raw`, every walk is left to the host, so skeletons have no budget. */
struct vp_samples *vp_samples_new(struct vp_sender *sender, bool raw);
void vp_samples_free(struct vp_samples *samples);

/* Whether the link is so far behind that all but definitions is to be dropped. */
bool vp_samples_congested(const struct vp_samples *samples);
/* Whether even the definitions have piled up past the bound on memory. */
bool vp_samples_overwhelmed(const struct vp_samples *samples);

/* `thread` is its number in the stream. False if it was dropped. */
bool vp_samples_add(struct vp_samples *samples, uint32_t thread, const struct vp_sample *sample);
/* Sends the skeleton of the sample just added, which has a state. `space_id` changes with the
 * mappings. */
void vp_samples_leave_walk(struct vp_samples *samples, const struct vp_sample *sample,
                           const struct vp_walk_space *space, uint64_t space_id);

void vp_samples_lose(struct vp_samples *samples, enum vp_loss_kind kind, uint64_t from_time,
                     uint64_t to_time, uint64_t count);
/* Writes one entry for each kind of loss since the last call. */
void vp_samples_write_losses(struct vp_samples *samples);
