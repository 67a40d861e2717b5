#include "vp-timeline-card.h"

#include "vp-state-card.h"
#include "vp-state-paint.h"
#include "vp-text.h"

#include <math.h>

/* A thread's figures are averaged over this many pixels on each side of the pointer. */
#define REACH 4

static const struct {
    const char *what;
    const char *why;
} losses[VP_LOSS_KIND_COUNT] = {
    [VP_LOSS_RING] = {"Lost samples", "the kernel's buffer was full"},
    [VP_LOSS_LINK] = {"Lost samples", "the link was too slow"},
    [VP_LOSS_THROTTLE] = {"Pauses", "the kernel throttled the event"},
    [VP_LOSS_UNWATCHED] = {"Gaps", "a core or a process had no events yet"},
    [VP_LOSS_ZONES] = {"Lost zones", "the process's buffer was full"},
    [VP_LOSS_STATES] = {"Stretches without states", "not every switch was followed"},
};

gboolean vp_timeline_loss_span(const VpTimeline *timeline, const VpLoss *loss, VpSpan *span)
{
    span->from = vp_time_since_start(timeline->profile, loss->from_ns);
    span->to = MAX(vp_time_since_start(timeline->profile, loss->to_ns), span->from);
    return loss->kind < VP_LOSS_KIND_COUNT && losses[loss->kind].what;
}

static VpCard *loss_card(const VpTimeline *timeline, VpSpan near)
{
    guint64 counts[VP_LOSS_KIND_COUNT] = {0};
    for (guint32 i = 0; i < timeline->profile->losses.len; i++) {
        const VpLoss *loss = &timeline->profile->losses.at[i];
        VpSpan span;
        if (vp_timeline_loss_span(timeline, loss, &span) && span.from <= near.to &&
            span.to >= near.from)
            counts[loss->kind] += loss->kind == VP_LOSS_STATES ? 1 : loss->count;
    }
    VpCard *card = NULL;
    for (int kind = 0; kind < VP_LOSS_KIND_COUNT; kind++) {
        if (counts[kind] == 0)
            continue;
        card = card ? card : vp_card_new("A gap in the recording", NULL);
        vp_card_add(card, losses[kind].what, vp_text_count(counts[kind]),
                    g_strdup(losses[kind].why));
    }
    return card;
}

static void add_beat(VpCard *card, const VpProfile *profile, const VpBeat *beat)
{
    guint64 period_ns = profile->loops.at[beat->loop].period_ns;
    g_autofree char *period = vp_text_duration(period_ns);
    if (beat->delay_ns)
        vp_card_add(card, "Started late by", vp_text_duration(beat->delay_ns), NULL);
    if (beat->delay_ns && beat[-1].missed)
        vp_card_add(card, "Missed before it", vp_text_count(beat[-1].missed), NULL);
    if (beat->flags & VP_BEAT_STALLED || !(beat->flags & (VP_BEAT_LAST | VP_BEAT_IN_DOUBT)))
        vp_card_add(card, beat->flags & VP_BEAT_LAST ? "No other for" : "Next after",
                    vp_text_duration(beat->gap_ns),
                    period_ns ? g_strconcat("with a period of ", period, NULL) : NULL);
    if (beat->missed)
        vp_card_add(card, "Missed after it", vp_text_count(beat->missed), NULL);
}

static VpCard *zone_card(const VpTimeline *timeline, guint32 id)
{
    const VpZone *zone = &timeline->profile->zones.at[id];
    const VpZoneKind *kind = &timeline->profile->zone_kinds.at[zone->kind];
    gboolean is_explained =
        timeline->has_states && vp_profile_zone_is_late(timeline->profile, zone);
    g_autofree char *found =
        g_strconcat("A tick of ", timeline->profile->threads.at[zone->thread].name,
                    ", found from its waits", NULL);
    VpCard *card = vp_card_new(kind->flags & VP_ZONE_IS_FOUND ? found : kind->name,
                               is_explained ? "Click to see why it was late" : NULL);
    g_autofree char *budget = vp_text_duration(kind->budget_ns);
    guint64 overrun = vp_profile_zone_overrun(timeline->profile, zone);
    vp_card_add(card,
                zone->flags & VP_RUN_OPEN ? "Still open after"
                : zone->flags             ? "Took at least"
                                          : "Took",
                vp_text_duration(zone->duration_ns),
                kind->budget_ns ? g_strconcat("of a budget of ", budget, NULL) : NULL);
    if (overrun)
        vp_card_add(card, "Late by", vp_text_duration(overrun), NULL);
    if (kind->flags & VP_ZONE_IS_CPU_TIMED)
        vp_card_add(card, "On a CPU", vp_text_duration(zone->cpu_ns), NULL);
    if (zone->beat != VP_NONE)
        add_beat(card, timeline->profile, &timeline->profile->beats.at[zone->beat]);
    return card;
}

VpCard *vp_timeline_lane_card(const VpLane *lane, VpSpan span)
{
    if (lane->kind == VP_LANE_GAUGE)
        return vp_gauge_card(lane->gauge, vp_span_at(span, 0.5));
    if (lane->kind == VP_LANE_CORE)
        return vp_core_card_new(lane->core, span);
    const VpThreadHistory *history = lane->history;
    VpCard *card = vp_thread_card_new(history->thread, NULL);
    guint64 amount = fmin(vp_sums_within(&history->sums, span), 0x1p63);
    if (!vp_event_follows_cpu(history->event) && !vp_event_lasts(history->event))
        vp_card_add(card, history->event->name,
                    vp_event_amount_text(history->event, amount) ?: vp_text_count(amount), NULL);
    else if (!history->ribbon.len)
        vp_card_add(card, "Running",
                    vp_text_share(vp_coverage_share(&history->all[VP_COVER_RUNNING], span)),
                    g_strdup("of the time, by its samples"));
    if (history->ribbon.len)
        vp_state_card_add_shares(card, history, span);
    double unsampled = vp_coverage_share(&history->all[VP_COVER_UNSAMPLED], span);
    if (unsampled > 0)
        vp_card_add(card, "Unsampled", vp_text_share(unsampled),
                    g_strdup(history->ribbon.len ? "running, but no sample says where"
                                                 : "running too, by the kernel's accounts"));
    if (history->all[VP_COVER_WAITING].stretches)
        vp_card_add(card, history->band_name,
                    vp_text_share(vp_coverage_share(&history->all[VP_COVER_WAITING], span)),
                    vp_coverage_share(&history->all[VP_COVER_UNSAMPLED_WAITING], span) > 0
                        ? g_strdup("not all of it sampled")
                        : NULL);
    return card;
}

VpCard *vp_timeline_card_at(const VpTimelineViewport *viewport, double x, double y)
{
    if (vp_timeline_viewport_is_empty(viewport))
        return NULL;
    VpRect plot = vp_timeline_viewport_plot(viewport);
    VpSpan near = {vp_timeline_viewport_time(viewport, x - REACH),
                   vp_timeline_viewport_time(viewport, x + REACH)};
    const VpLane *lane = vp_timeline_viewport_lane_at(viewport, y);
    VpRect legend = vp_timeline_viewport_legend(viewport);
    if (vp_rect_contains(legend, x, y))
        return vp_state_legend_card(viewport->timeline, viewport->font_size, x - legend.x);
    gboolean has_shares = lane && (lane->kind == VP_LANE_THREAD || lane->kind == VP_LANE_CORE);
    if (x < plot.x)
        return has_shares ? vp_timeline_lane_card(lane, viewport->span) : NULL;
    if (!lane)
        return y < plot.y ? loss_card(viewport->timeline, near) : NULL;
    VpCard *card = has_shares ? vp_state_card_near(viewport->timeline, lane, near) : NULL;
    if (card)
        return card;
    if (lane->kind != VP_LANE_ZONES)
        return vp_timeline_lane_card(lane, near);
    guint32 zone = vp_timeline_viewport_zone_at(viewport, x, y);
    return zone == VP_NONE ? NULL : zone_card(viewport->timeline, zone);
}
