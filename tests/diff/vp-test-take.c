#include "vp-test-take.h"

#include "vp-perf-names.h"

#include <math.h>

enum {
    PERIOD_NS = 100 * 1000,
    WAITS = 1, /* the event */
    READINGS = 20,
};

VpProfile *take_new(const char *event, gboolean with_waits)
{
    VpProfile *take = vp_profile_new();
    VpEvent described = vp_event_from_name(event);
    vp_profile_add_event(take, &described);
    if (with_waits)
        vp_profile_add_event(
            take, &(VpEvent){"off-cpu", .unit = VP_UNIT_NANOSECONDS, .shape = VP_SHAPE_INTERVAL});
    return take;
}

typedef struct {
    VpSample sample;
    guint64 length_ns;
    gboolean is_wait;
} Step;

static Step parse_step(VpProfile *take, char *text)
{
    char *equals = strrchr(text, '=');
    Step step = {.length_ns = (guint64)(g_ascii_strtod(equals + 1, NULL) * 1e6 + 0.5),
                 .is_wait = *text == '~'};
    *equals = '\0';
    g_auto(GStrv) names = g_strsplit(text + step.is_wait, ";", -1);
    if (g_str_equal(text, "?"))
        step.sample =
            (VpSample){.stack = vp_profile_unsampled_stack(take), .end = VP_WALK_UNSAMPLED};
    else
        step.sample = (VpSample){
            .count = 1,
            .stack = vp_test_add_stack(take, NULL, (const char **)names + (*text == '!'))};
    if (*text == '!') {
        step.sample.stack = vp_profile_add_stack(take, vp_profile_unfinished_root(take),
                                                 take->stacks.at[step.sample.stack].frame);
        step.sample.end = VP_WALK_NO_RULE;
    }
    return step;
}

static GArray *parse_work(VpProfile *take, const char *work)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_auto(GStrv) texts = g_strsplit(work ? work : "", "|", -1);
    for (char **text = texts; *text; text++) {
        Step step = parse_step(take, *text);
        g_array_append_val(steps, step);
    }
    return steps;
}

typedef struct {
    guint32 thread;
    guint64 now_ns;
    guint64 until_sample_ns;
} Clock;

static void run_step(VpProfile *take, Clock *clock, Step step)
{
    step.sample.thread = clock->thread;
    step.sample.time_ns = clock->now_ns;
    if (step.is_wait && take->events.len > WAITS) {
        step.sample.event = WAITS;
        step.sample.period = step.length_ns;
        vp_profile_add_sample(take, &step.sample);
    } else if (!step.is_wait) {
        for (; clock->until_sample_ns < step.length_ns; clock->until_sample_ns += PERIOD_NS) {
            step.sample.time_ns = clock->now_ns + clock->until_sample_ns;
            step.sample.period = PERIOD_NS;
            vp_profile_add_sample(take, &step.sample);
        }
        clock->until_sample_ns -= step.length_ns;
    }
    clock->now_ns += step.length_ns;
}

void take_loop(VpProfile *take, TakeLoop loop)
{
    VpThread thread = {1, (gint32)take->threads.len + 1, loop.tick ? loop.tick : "helper"};
    Clock clock = {vp_profile_add_thread(take, &thread), TAKE_START, PERIOD_NS / 2};
    VpZoneKind kind = {loop.tick, VP_ZONE_IS_TICK, (guint64)(loop.budget_ms * 1e6)};
    g_autoptr(GArray) usual = parse_work(take, loop.work);
    g_autoptr(GArray) rare = parse_work(take, loop.rare_work);
    for (guint round = 1; round <= loop.rounds; round++) {
        guint64 start_ns = clock.now_ns;
        const GArray *steps = loop.rare_every && round % loop.rare_every == 0 ? rare : usual;
        for (guint i = 0; i < steps->len; i++)
            run_step(take, &clock, g_array_index(steps, Step, i));
        if (loop.tick)
            vp_profile_add_zone(take,
                                &(VpZone){start_ns, clock.now_ns - start_ns, 0,
                                          vp_profile_add_zone_kind(take, &kind), clock.thread});
        clock.now_ns = MAX(clock.now_ns, start_ns + (guint64)(loop.period_ms * 1e6));
    }
}

void take_readings(VpProfile *take, enum vp_track_kind kind, double value, double wobble)
{
    guint32 track = vp_profile_add_track(take, &(VpTrack){kind});
    for (guint i = 0; i < READINGS; i++)
        vp_profile_add_reading(take, &(VpReading){TAKE_START + i * 200 * MILLISECOND,
                                                  (gint64)(value * pow(wobble, 2.0 * i / READINGS)),
                                                  track});
}

VpProfile *take_of(TakeLoop loop, const char *command_end)
{
    VpProfile *take = take_new("cpu-clock", FALSE);
    take_loop(take, loop);
    if (command_end)
        vp_profile_set_info(take, "command_end", command_end);
    return take;
}

static VpSelection *finish(VpProfile *take, const VpFilter *filter)
{
    g_autoptr(VpProfile) profile = take;
    vp_profile_finish(profile);
    return vp_selection_new(profile, filter);
}

VpDiff *take_compare_by(VpProfile *old, VpProfile *new, const VpFilter *filter, VpPer per)
{
    g_autoptr(VpSelection) before = finish(old, filter);
    g_autoptr(VpSelection) after = finish(new, filter);
    VpDiff *diff = vp_diff_new_pending(before, after);
    diff->per = per;
    vp_diff_complete(diff);
    return diff;
}

VpDiff *take_compare(VpProfile *old, VpProfile *new)
{
    return take_compare_by(old, new, NULL, VP_PER_DEFAULT);
}

const VpDiffFunction *take_function(const VpDiff *diff, const char *name)
{
    for (guint i = 0; i < diff->functions->len; i++)
        if (g_str_equal(g_array_index(diff->functions, VpDiffFunction, i).name, name))
            return &g_array_index(diff->functions, VpDiffFunction, i);
    g_error("the function %s is not in the diff", name);
}

const VpDiffZone *take_zone(const VpDiff *diff, const char *name)
{
    for (guint i = 0; i < diff->zones->len; i++)
        if (g_str_equal(g_array_index(diff->zones, VpDiffZone, i).name, name))
            return &g_array_index(diff->zones, VpDiffZone, i);
    g_error("the zone %s is not in the diff", name);
}

void assert_gate(const VpDiff *diff, double percent, const char *reason)
{
    g_autofree char *given = vp_diff_hold(diff, percent / 100, NULL);
    if (!reason || !given || !g_pattern_match_simple(reason, given))
        g_assert_cmpstr(given, ==, reason);
}
