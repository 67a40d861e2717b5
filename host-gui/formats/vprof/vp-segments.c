#include "vp-segments.h"

#include "vp-bisect.h"

guint64 vp_segments_number(const VpSegments *segments, guint32 index)
{
    const VpBoundary *at = segments->boundaries.at;
    gsize passed = VP_BISECT(i, 0, segments->boundaries.len, at[i].index <= index);
    return passed ? at[passed - 1].number + (index - at[passed - 1].index) : index;
}

gboolean vp_segments_find(const VpSegments *segments, guint64 number, guint32 *index)
{
    const VpBoundary *at = segments->boundaries.at;
    gsize passed = VP_BISECT(i, 0, segments->boundaries.len, at[i].number <= number);
    gboolean is_closed = passed < segments->boundaries.len;
    VpBoundary from = passed ? at[passed - 1] : (VpBoundary){0};
    guint32 count = (is_closed ? at[passed].index : segments->sample_count) - from.index;
    *index = number - from.number < count ? from.index + (number - from.number) : VP_NONE;
    return is_closed || *index != VP_NONE;
}

static void begin_at(VpProfile *profile, guint64 time_ns)
{
    guint64 start_ns = 0, start_unix_ns = 0;
    if (vp_profile_get_info_number(profile, "start_ns", &start_ns) &&
        vp_profile_get_info_number(profile, "start_unix_ns", &start_unix_ns))
        vp_profile_set_info_number(profile, "start_unix_ns", start_unix_ns + time_ns - start_ns);
    vp_profile_set_info_number(profile, "start_ns", time_ns);
}

/* Returns their length. Each counts as lost zones and states, so that no loop seems to have stalled
 * in it. */
static guint64 note_gaps(const VpAccounts *accounts, VpProfile *profile)
{
    guint64 missing_ns = 0;
    for (guint32 i = 1; i < accounts->stretches.len; i++) {
        VpLoss gap = {VP_LOSS_ZONES, accounts->stretches.at[i - 1].to_ns,
                      accounts->stretches.at[i].from_ns};
        missing_ns += gap.to_ns - gap.from_ns;
        if (gap.to_ns > gap.from_ns)
            vp_profile_add_loss(profile, &gap);
        gap.kind = VP_LOSS_STATES;
        if (gap.to_ns > gap.from_ns && profile->pauses.len)
            vp_profile_add_loss(profile, &gap);
    }
    return missing_ns;
}

/* A segment's stretches reach from one boundary to the next, so where they lack, it does. */
void vp_segments_fit(const VpSegments *segments, const VpAccounts *accounts, VpProfile *profile)
{
    if (!segments->boundaries.len || !accounts->stretches.len)
        return;
    guint64 from_ns = accounts->stretches.at[0].from_ns;
    guint64 to_ns = accounts->stretches.at[accounts->stretches.len - 1].to_ns;
    gboolean lacks_start = FALSE, lacks_end = FALSE;
    for (guint32 i = 0; i < segments->boundaries.len; i++) {
        lacks_start |= segments->boundaries.at[i].time_ns == from_ns;
        lacks_end |=
            segments->boundaries.at[i].time_ns == to_ns && vp_profile_get_info(profile, "end_ns");
    }
    if (lacks_start)
        begin_at(profile, from_ns);
    if (lacks_end)
        vp_profile_set_info_number(profile, "end_ns", to_ns);
    guint64 missing_ns = note_gaps(accounts, profile);
    if (missing_ns)
        vp_profile_add_notice(profile, VP_NOTICE_WARNING, "segments-missing",
                              "%.1f s in the middle of the recording were not kept.",
                              (double)missing_ns / 1e9);
    if (!lacks_start && !lacks_end && !missing_ns)
        return;
    /* These are of the whole run, which a part must not be taken for. */
    static const char *const TOTALS[] = {"target_user_ns", "target_system_ns", "recorder_cpu_ns",
                                         "link_bytes"};
    for (gsize i = 0; i < G_N_ELEMENTS(TOTALS); i++)
        vp_profile_set_info(profile, TOTALS[i], "");
    if (g_strcmp0(vp_profile_get_info(profile, "command_end"), "exit 0") == 0)
        vp_profile_set_info(profile, "command_end", "stopped");
}
