#include "vp-channel.h"

#include "vp-proc.h"
#include "vp-time.h"

#include <string.h>

/* A writer may be kept from its core for long. It may also have left through a signal handler. */
#define PATIENCE (5 * VP_SECOND)

enum {
    RELEASE_STEP = 64 << 10,
    /* An empty ring starts again from its beginning, so that little of it is ever resident. */
    USUAL_EXTENT = 64 << 10,
};

static uint8_t *at_tail(const struct vp_channel *channel)
{
    return &channel->region->ring[channel->tail % VP_HEAP_RING_SIZE];
}

uint32_t vp_channel_backlog(const struct vp_channel *channel)
{
    return (uint32_t)VP_HEAP_LOAD(channel->region->ends) - channel->tail;
}

void vp_channel_release(struct vp_channel *channel)
{
    uint64_t ends = VP_HEAP_LOAD(channel->region->ends), next;
    for (int tries = 0; channel->taken && tries < 100; tries++) {
        uint32_t head = (uint32_t)ends, tail = channel->tail;
        if (head == tail && tail % VP_HEAP_RING_SIZE > USUAL_EXTENT)
            head = tail = (tail | (VP_HEAP_RING_SIZE - 1)) + 1;
        next = (uint64_t)tail << 32 | head;
        if (VP_HEAP_SWAP(channel->region->ends, ends, next)) {
            channel->tail = tail;
            channel->taken = 0;
        }
    }
}

static void pass(struct vp_channel *channel, uint32_t length)
{
    memset(at_tail(channel), 0, length);
    channel->tail += length;
    channel->taken += length;
    if (channel->taken >= RELEASE_STEP)
        vp_channel_release(channel);
}

void vp_channel_take(struct vp_channel *channel, const struct vp_channel_record *record)
{
    channel->stuck_since = 0;
    pass(channel, record->length);
}

/* Returns whether to give up on it. Only one whose program lives on may have been a free that
 * matters. A writer signs before it gives the length. */
static bool is_abandoned(struct vp_channel *channel, const struct vp_heap_record *head,
                         bool is_signed, uint64_t now)
{
    struct vp_proc_stat stat;
    int pid = is_signed ? head->pid : 0;
    channel->stuck_since = channel->stuck_since ?: now;
    if (pid && pid == channel->replaced_pid && head->time_ns < channel->replaced_at)
        return true;
    if (pid && now > channel->stuck_since && (!vp_proc_read_stat(pid, &stat) || stat.ended))
        return true;
    if (now < channel->stuck_since + PATIENCE)
        return false;
    VP_HEAP_ADD(channel->region->lost_frees, pid != 0);
    return true;
}

/* Where a writer has not even given a length, the zeros lead to the next record. */
bool vp_channel_peek(struct vp_channel *channel, uint64_t now, struct vp_channel_record *record)
{
    uint32_t backlog = VP_MIN(vp_channel_backlog(channel), VP_HEAP_RING_SIZE);
    for (uint32_t length; backlog >= 8; backlog -= length) {
        const struct vp_heap_record *head = (const struct vp_heap_record *)at_tail(channel);
        uint32_t mark = __atomic_load_n(&head->mark, __ATOMIC_ACQUIRE), kind = mark & 0xff;
        uint32_t most = VP_MIN(backlog, VP_HEAP_RING_SIZE - channel->tail % VP_HEAP_RING_SIZE);
        length = mark >> 8;
        bool fits = length && length % 8 == 0 && length <= most;
        bool is_sample = kind >= VP_HEAP_ALLOCATED;
        if (fits && kind > VP_HEAP_NOTHING && kind <= VP_HEAP_REMAPPED &&
            length >= (is_sample ? sizeof *record->sample : sizeof *head)) {
            *record = (struct vp_channel_record){kind, length, *head,
                                                 is_sample ? (const void *)head : NULL};
            return true;
        }
        if (kind == VP_HEAP_UNFINISHED &&
            !is_abandoned(channel, head, fits && length >= sizeof *head, now))
            return false;
        /* Its writer may have finished it, and ended, while we were asking. */
        if (__atomic_load_n(&head->mark, __ATOMIC_ACQUIRE) != mark)
            return false;
        length = fits ? length : 8;
        channel->stuck_since = mark ? 0 : channel->stuck_since;
        pass(channel, length);
    }
    return false;
}
