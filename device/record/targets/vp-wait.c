#include "vp-wait.h"

#include "vp-alloc.h"

void vp_wait_clear(struct vp_wait *wait)
{
    vp_buffer_clear(&wait->storage);
    wait->pending = false;
}

void vp_wait_begin(struct vp_wait *wait, const struct vp_sample *sample)
{
    size_t frames_size = sample->frame_count * sizeof *sample->frames;
    size_t stack_size = sample->state ? sample->stack.size : 0;
    wait->storage.size = 0;
    uint8_t *copy = vp_buffer_extend(&wait->storage, frames_size + stack_size);
    if (!copy)
        vp_out_of_memory();

    wait->pending = true;
    wait->blind = false;
    wait->peeked_at = wait->gap_ns = wait->cut_at = 0;
    wait->sample = *sample;
    wait->sample.frames = memcpy(copy, sample->frames, frames_size);
    if (sample->state) {
        wait->state = *sample->state;
        wait->sample.state = &wait->state;
        wait->sample.stack.bytes = memcpy(copy + frames_size, sample->stack.bytes, stack_size);
    }
}

void vp_wait_keep_frames(struct vp_wait *wait)
{
    struct vp_sample *sample = &wait->sample;
    if (!sample->known.count)
        return;
    vp_buffer_bytes(&wait->storage, sample->known.frames,
                    sample->known.count * sizeof *sample->frames);
    if (wait->storage.failed)
        vp_out_of_memory();
    sample->frames = (const struct vp_walk_frame *)wait->storage.bytes;
    sample->frame_count += sample->known.count;
    sample->known.count = 0;
}

void vp_wait_begin_blind(struct vp_wait *wait, const struct vp_sample *sample)
{
    wait->pending = wait->blind = true;
    wait->sample = *sample;
}

void vp_wait_peeked(struct vp_wait *wait, const struct vp_sample *sample, uint64_t time,
                    uint64_t gap_ns)
{
    vp_wait_begin(wait, sample);
    wait->peeked_at = time;
    wait->gap_ns = gap_ns;
}

bool vp_wait_cut(struct vp_wait *wait, uint64_t time, struct vp_sample *part)
{
    uint64_t from = VP_MAX(wait->sample.time, wait->cut_at);
    /* A thread that was back before the peek had ended showed some other place. */
    if (!wait->pending || time <= from || wait->blind || time < wait->peeked_at)
        return false;
    *part = wait->sample;
    part->time = from;
    part->period *= VP_MAX(time - from, wait->cut_at ? 0 : wait->gap_ns);
    wait->cut_at = time;
    return true;
}

const struct vp_sample *vp_wait_end(struct vp_wait *wait, uint64_t time)
{
    if (time <= wait->sample.time)
        return NULL;
    bool counts = vp_wait_cut(wait, time, &wait->sample);
    wait->pending = false;
    return counts ? &wait->sample : NULL;
}

const struct vp_sample *vp_wait_seen_running(struct vp_wait *wait, int tid,
                                             const struct vp_switch *last_on_core)
{
    /* One switch-out gives both the thread's sample and the core's record, in either order. */
    return last_on_core->tid == tid ? NULL : vp_wait_end(wait, last_on_core->time);
}
