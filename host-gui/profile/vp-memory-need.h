/* The bytes that each step takes at its peak, beyond what is in use before it. They are measured,
 * rounded up, and stated in docs/limits.md; tests/limits holds them against real caps. */
#pragma once

#include "vp-profile.h"

/* To let the tables of an unfinished profile double, or to copy, sort and finish them. */
static inline guint64 vp_need_to_finish(const VpProfile *draft)
{
    return 80 * ((guint64)draft->samples.len + draft->zones.len + draft->losses.len) +
           130 * (guint64)draft->blocks.len + 300 * (guint64)draft->pauses.len +
           160 * (guint64)draft->turns.len +
           56 * ((guint64)draft->readings.len + draft->holds.len + draft->priorities.len) +
           100 * (guint64)draft->reasons.len + 48 * (guint64)draft->stacks.len +
           100 * (guint64)draft->frames.len + 250 * (guint64)draft->functions.len +
           150 * ((guint64)draft->threads.len + draft->binaries.len);
}

/* To turn a resolver's nodes into stacks, and its addresses into frames and functions. */
static inline guint64 vp_need_to_name(guint64 nodes, guint64 addresses)
{
    return 48 * nodes + 400 * addresses;
}

/* For selections, reports, the window's views, and the profile's side of a diff. */
static inline guint64 vp_need_to_show(const VpProfile *profile)
{
    return 16 * (guint64)profile->samples.len + 48 * (guint64)profile->zones.len +
           200 * (guint64)profile->blocks.len + 64 * (guint64)profile->groups.len +
           24 * (guint64)profile->stacks.len + 600 * (guint64)profile->functions.len +
           200 * (guint64)profile->spells.len;
}

/* Beyond that, for a selection of `ready`, `blocked` or `wall`, which has samples of its own. */
static inline guint64 vp_need_to_share_out(const VpProfile *profile)
{
    return 120 * (guint64)profile->samples.len;
}

/* For an export, which may grow the whole call tree. */
static inline guint64 vp_need_to_export(const VpProfile *profile, guint64 bytes_per_sample)
{
    return bytes_per_sample *
               ((guint64)profile->samples.len + profile->blocks.len + profile->zones.len) +
           (bytes_per_sample ? 200 * (guint64)profile->spells.len : 0) +
           130 * (guint64)profile->stacks.len + 500 * (guint64)profile->functions.len;
}

/* A picture lays that tree out, and holds its text for the frames that are wide enough to draw. */
static inline guint64 vp_need_to_draw(const VpProfile *profile)
{
    return vp_need_to_export(profile, 0) + 60 * (guint64)profile->stacks.len +
           360 * (guint64)MIN(profile->stacks.len, 2000000);
}
