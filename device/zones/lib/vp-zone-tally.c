#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "vp-zone-tally.h"

static void reset_range(struct vp_zone_range *range)
{
    VP_STORE(range->total, 0);
    VP_STORE(range->min, UINT64_MAX);
    VP_STORE(range->max, 0);
}

void vp_zone_tally_reset(struct vp_zone_tally *tally)
{
    VP_STORE(tally->count, 0);
    VP_STORE(tally->late, 0);
    reset_range(&tally->time);
    reset_range(&tally->self);
    for (unsigned bin = 0; bin < VP_ZONE_BINS; bin++)
        VP_STORE(tally->bins[bin], 0);
}

static void merge_range(struct vp_zone_range *sum, const struct vp_zone_range *part)
{
    vp_zone_range_add(sum, VP_LOAD(part->total), VP_LOAD(part->min), VP_LOAD(part->max));
}

void vp_zone_tally_merge(struct vp_zone_tally *sum, const struct vp_zone_tally *part)
{
    VP_STORE(sum->count, sum->count + VP_LOAD(part->count));
    VP_STORE(sum->late, sum->late + VP_LOAD(part->late));
    merge_range(&sum->time, &part->time);
    merge_range(&sum->self, &part->self);
    for (unsigned bin = 0; bin < VP_ZONE_BINS; bin++)
        VP_STORE(sum->bins[bin], sum->bins[bin] + VP_LOAD(part->bins[bin]));
}

static uint64_t middle_of_bin(unsigned bin)
{
    unsigned octave = bin >> VP_ZONE_BIN_BITS, shift = octave ? octave - 1 : 0;
    uint64_t lowest = (uint64_t)(bin - (shift << VP_ZONE_BIN_BITS)) << shift;
    return lowest + (UINT64_C(1) << shift) / 2;
}

/* By nearest rank. */
static uint64_t percentile(const struct vp_zone_tally *tally, unsigned percent)
{
    uint64_t runs = 0, seen = 0;
    for (unsigned bin = 0; bin < VP_ZONE_BINS; bin++)
        runs += tally->bins[bin];
    unsigned bin = 0;
    for (; bin < VP_ZONE_BINS - 1; bin++) {
        seen += tally->bins[bin];
        if (seen * 100 >= runs * percent)
            break;
    }
    uint64_t time = middle_of_bin(bin);
    if (time > tally->time.max)
        return tally->time.max;
    return time < tally->time.min ? tally->time.min : time;
}

struct vp_zone_summary vp_zone_tally_summarize(const struct vp_zone_tally *tally)
{
    if (tally->count == 0)
        return (struct vp_zone_summary){.count = 0};
    return (struct vp_zone_summary){
        .count = tally->count,
        .late = tally->late,
        .total = tally->time.total,
        .min = tally->time.min,
        .max = tally->time.max,
        .self_total = tally->self.total,
        .self_min = tally->self.min,
        .self_max = tally->self.max,
        .p50 = percentile(tally, 50),
        .p90 = percentile(tally, 90),
        .p99 = percentile(tally, 99),
    };
}
