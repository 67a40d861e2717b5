/* Statistics of runs. One thread writes a tally while others read it, so a sum may lack the run
 * that was being added. */
#pragma once

#include "vp-zone-region.h"

static inline unsigned vp_zone_bin(uint64_t time)
{
    unsigned shift =
        63 - VP_ZONE_BIN_BITS - (unsigned)__builtin_clzll(time | 1U << VP_ZONE_BIN_BITS);
    unsigned bin = (shift << VP_ZONE_BIN_BITS) + (unsigned)(time >> shift);
    return bin < VP_ZONE_BINS ? bin : VP_ZONE_BINS - 1;
}

static inline void vp_zone_range_add(struct vp_zone_range *range, uint64_t total, uint64_t min,
                                     uint64_t max)
{
    VP_STORE(range->total, range->total + total);
    if (min < range->min)
        VP_STORE(range->min, min);
    if (max > range->max)
        VP_STORE(range->max, max);
}

static inline void vp_zone_tally_add(struct vp_zone_tally *tally, uint64_t time, uint64_t self,
                                     bool late)
{
    uint32_t *bin = &tally->bins[vp_zone_bin(time)];
    VP_STORE(*bin, *bin + 1);
    vp_zone_range_add(&tally->time, time, time, time);
    vp_zone_range_add(&tally->self, self, self, self);
    if (late)
        VP_STORE(tally->late, tally->late + 1);
    VP_STORE(tally->count, tally->count + 1);
}

void vp_zone_tally_reset(struct vp_zone_tally *tally);
void vp_zone_tally_merge(struct vp_zone_tally *sum, const struct vp_zone_tally *part);
/* Of a tally that nobody else writes to. */
struct vp_zone_summary vp_zone_tally_summarize(const struct vp_zone_tally *tally);
