/* How fast the heap's records are taken, and how far apart its samples are.
 *
 * The hooks never wait for the recorder. They sample less as their ring fills, so the recorder
 * keeps to its CPU ceiling and to the link's pace simply by leaving records there. */
#include "vp-heap-source-private.h"

/* The kernel's rings need their turn too. */
#define SLICE (5 * VP_MILLISECOND)
#define EASING_TIME (250 * VP_MILLISECOND)

enum {
    /* Of the ring, in one poll. */
    BUSY_BYTES = VP_HEAP_ROOM_FOR_SAMPLES / 32,
};

static void read_within_means(struct heap *heap, struct vp_context *context)
{
    uint64_t passed = VP_MIN(context->now - heap->polled_at, VP_SECOND), backlog = 0;
    heap->polled_at = context->now;
    heap->credit_ns += (int64_t)(passed * context->options->cpu_ceiling_percent / 100 * 3 / 4);
    heap->credit_ns =
        VP_MIN(heap->credit_ns, MOST_CREDIT * (int64_t)context->options->cpu_ceiling_percent / 100);
    VP_ARRAY_EACH (line, heap->lines)
        backlog += vp_channel_backlog(&line->channel);
    if (backlog && (heap->credit_ns <= 0 || vp_sample_writer_lags(context->samples)))
        return;
    bool is_busy = backlog > BUSY_BYTES;
    uint64_t began = is_busy ? vp_time_used() : 0;
    bool took_all = vp_heap_read(heap, context->now + context->clock.offset, vp_time_now() + SLICE);
    if (is_busy)
        heap->credit_ns -= (int64_t)(vp_time_used() - began);
    if (is_busy || !took_all)
        context->wake_at = VP_MIN(context->wake_at, context->now + BUSY_INTERVAL);
}

/* The hooks' own distance falls as soon as their ring is emptied. Were it left to swing, most bytes
 * would pass at its peaks, and the totals would rest on few samples. So it is held, and eased
 * slowly. */
static uint32_t hold_strain(struct heap *heap, const struct vp_context *context)
{
    uint32_t backlog = 0;
    VP_ARRAY_EACH (line, heap->lines)
        backlog = VP_MAX(backlog, vp_channel_backlog(&line->channel));
    if (backlog > VP_HEAP_ROOM_FOR_SAMPLES / 4) {
        heap->strained_at = context->now;
    } else if (heap->strain && context->now > heap->strained_at + EASING_TIME) {
        heap->strained_at = context->now;
        heap->strain--;
    }
    return heap->strain =
               vp_heap_strain(heap->distance, heap->strain, backlog, VP_HEAP_ROOM_FOR_SAMPLES);
}

static void set_distance(struct heap *heap, const struct vp_context *context)
{
    uint32_t shift = context->options->heap == VP_HEAP_AUTOMATIC
                         ? vp_spacing_shift(&heap->spacing, context->now)
                         : 0;
    uint32_t strain = hold_strain(heap, context);
    shift = vp_heap_strain(heap->distance, VP_MAX(shift, strain),
                           (uint32_t)(heap->block_count + vp_elders_count(heap->elders)),
                           VP_HEAP_MAX_BLOCKS);
    VP_ARRAY_EACH (line, heap->lines) {
        VP_HEAP_STORE(line->channel.region->shift, shift);
        VP_HEAP_STORE(line->channel.region->thins_mappings,
                      context->options->heap == VP_HEAP_AUTOMATIC &&
                          vp_spacing_has_many_mappings(&heap->spacing));
    }
}

void vp_heap_keep_pace(struct heap *heap, struct vp_context *context)
{
    read_within_means(heap, context);
    set_distance(heap, context);
}
