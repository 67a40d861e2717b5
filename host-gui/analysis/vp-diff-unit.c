/* What a comparison divides costs by: whatever stays the same between builds. It is the first of
 *
 *     run     a launched job that ends by itself does the same work, however long that takes
 *     tick    a loop does the same work in each, however many it got to: see vp-diff-ticks.c
 *     second  a program that runs on is taken to get the same work each second
 *     share   all that is left without times, or with different events
 *
 * A job that takes 2 s and then 3 s, flat out, is 50% dearer per run and no dearer per second. Once
 * the unit is chosen, the newer side's running time is divided by how much slower its machine was.
 *
 * What the heap holds is no cost over time, so it is compared as it is, which is by run. */
#include "vp-diff-private.h"
#include "vp-heap-events.h"
#include "vp-loops.h"

#include <linux/perf_event.h>
#include <math.h>

/* Of its time, a thread or a machine that runs for this much cannot run for more. */
#define FLAT_OUT 0.9
/* Two runs that last a set time differ in length by less than this. */
#define SAME_LENGTH 0.05
/* By less than this, their numbers of ticks may differ without moving a verdict. */
#define SAME_TICKS 0.02

const char *vp_per_name(VpPer per)
{
    static const char *const NAMES[VP_PER_COUNT] = {"default", "run", "tick", "second", "share"};
    return NAMES[per];
}

/* Tools spell one event in several ways: cycles:u, cpu-cycles:u, cycles:uppp. */
static gboolean events_agree(const VpDiff *diff)
{
    VpEvent a = *vp_selection_event(diff->before), b = *vp_selection_event(diff->after);
    gboolean is_numbered = a.type == PERF_TYPE_HARDWARE ||
                           (a.type == PERF_TYPE_SOFTWARE && a.config != PERF_COUNT_SW_DUMMY);
    return g_str_equal(a.name, b.name) ||
           (is_numbered && a.type == b.type && a.config == b.config && a.flags == b.flags &&
            a.unit == b.unit);
}

typedef enum {
    RUN_NONE, /* nothing was launched, or only a span of it is selected */
    RUN_PARTIAL,
    RUN_WHOLE,
} Run;

/* Files without `command_end` have the command line, on which only -d ends a command early. */
static gboolean launched_without_limit(const VpProfile *profile)
{
    const char *line = vp_profile_get_info(profile, "cmdline");
    const char *command = line ? strstr(line, " -- ") : NULL;
    if (!command || !g_regex_match_simple("^(\\S*/)?vicprof", line, 0, 0))
        return FALSE;
    g_autofree char *options = g_strndup(line, (gsize)(command - line));
    return !g_regex_match_simple(" (-d|--duration)", options, 0, 0);
}

static Run run_of(const VpSelection *side, const VpEvidence *evidence)
{
    const VpProfile *profile = side->profile;
    const char *end = vp_profile_get_info(profile, "command_end");
    if (side->duration_ns < profile->end_ns - profile->start_ns ||
        (!end && !launched_without_limit(profile)))
        return RUN_NONE;
    return evidence->lacks & VP_LACKS_THE_END || g_strcmp0(end, "stopped") == 0 ? RUN_PARTIAL
                                                                                : RUN_WHOLE;
}

gboolean vp_diff_is_of_levels(const VpDiff *diff)
{
    return vp_diff_is_of_heap(diff) && vp_heap_event_is_level(vp_selection_event(diff->after));
}

gboolean vp_diff_run_is_partial(const VpDiff *diff, const VpSelection *side)
{
    if (diff->per != VP_PER_RUN)
        return FALSE;
    Run run = run_of(side, side == diff->after ? &diff->new_evidence : &diff->old_evidence);
    if (!vp_diff_is_of_levels(diff))
        return run == RUN_PARTIAL;
    const VpSelection *other = side == diff->after ? diff->before : diff->after;
    Run other_run = run_of(other, side == diff->after ? &diff->old_evidence : &diff->new_evidence);
    return run != RUN_WHOLE &&
           ((run == RUN_PARTIAL && other_run == RUN_WHOLE) ||
            (double)side->duration_ns < (1 - SAME_LENGTH) * (double)other->duration_ns);
}

static double per_period(guint64 whole)
{
    return whole ? 1 / (double)whole : 0;
}

/* A loop that was found from its waits may be incidental, or may do less in a tick because it ticks
 * more often. So it is the unit only for one who asks for ticks. */
static gboolean divide_by_ticks(VpDiff *diff)
{
    return vp_diff_divide_by_ticks(diff, FALSE) ||
           ((diff->per == VP_PER_TICK || diff->after->filter->zone) &&
            vp_diff_divide_by_ticks(diff, TRUE));
}

/* Returns why not, or NULL. */
static const char *try_unit(VpDiff *diff, VpPer per)
{
    const VpSelection *before = diff->before, *after = diff->after;
    if (per == VP_PER_SHARE)
        diff->scale = (VpChange){per_period(before->total.period), per_period(after->total.period)};
    else if (!events_agree(diff))
        return "the events differ";
    else if (per == VP_PER_TICK && !divide_by_ticks(diff))
        return vp_diff_is_of_late_ticks(diff)
                   ? "there are no punctual ticks to compare the late ones with"
                   : "the two sides have no tick in common, neither marked nor found with "
                     "--off-cpu";
    else if (per != VP_PER_TICK && vp_diff_is_of_late_ticks(diff))
        return "late and punctual ticks differ in number";
    else if (per == VP_PER_RUN)
        diff->scale = (VpChange){1, 1};
    else if (per == VP_PER_SECOND && (!before->duration_ns || !after->duration_ns))
        return "a side has no times";
    else if (per == VP_PER_SECOND)
        diff->scale =
            (VpChange){1e9 / (double)before->duration_ns, 1e9 / (double)after->duration_ns};
    diff->per = per;
    return NULL;
}

static double count_ticks(const VpProfile *profile)
{
    double count = 0;
    for (guint32 i = 0; i < profile->loops.len; i++)
        if (!vp_profile_kind_is_found(profile, profile->loops.at[i].kind))
            count += profile->loops.at[i].count;
    return count;
}

/* A command that stops itself after a set time does as much work as it can in that: its runs agree
 * in length, and far less in their numbers of ticks. */
static gboolean runs_for_set_time(const VpDiff *diff)
{
    VpChange duration = {(double)diff->before->duration_ns, (double)diff->after->duration_ns};
    double lengths = fabs(log1p(vp_change_growth(duration)));
    VpChange ticks = {count_ticks(diff->before->profile), count_ticks(diff->after->profile)};
    return lengths < SAME_LENGTH && fabs(log1p(vp_change_growth(ticks))) > SAME_TICKS + 2 * lengths;
}

/* A job that ended on one side and was stopped on the other is still compared by run: it is the
 * slower build that does not get to its end. */
static void choose_default(VpDiff *diff)
{
    Run old = run_of(diff->before, &diff->old_evidence);
    Run new = run_of(diff->after, &diff->new_evidence);
    const struct {
        VpPer per;
        gboolean fits;
    } choices[] = {
        {VP_PER_RUN, vp_diff_is_of_levels(diff)},
        {VP_PER_RUN, MIN(old, new) == RUN_WHOLE && !runs_for_set_time(diff)},
        {VP_PER_TICK, TRUE},
        {VP_PER_RUN, MIN(old, new) != RUN_NONE && MAX(old, new) == RUN_WHOLE},
        {VP_PER_SECOND, TRUE},
        {VP_PER_SHARE, TRUE},
    };
    for (guint i = 0; !choices[i].fits || try_unit(diff, choices[i].per); i++)
        continue;
}

static gboolean runs_flat_out(const VpSelection *side)
{
    double ns_per_period = vp_machine_ns_per_period(side->profile, side->event);
    double limit = FLAT_OUT * (double)side->duration_ns, of_thread = 0;
    for (guint32 i = 0; i < side->bucket_count; i++) {
        if (i && side->buckets[i].thread != side->buckets[i - 1].thread)
            of_thread = 0;
        of_thread += (double)side->buckets[i].cost.period * ns_per_period;
        if (of_thread > limit)
            return TRUE;
    }
    guint64 cores = 0;
    return vp_profile_get_info_number(side->profile, "cpus", &cores) && cores &&
           (double)side->total.period * ns_per_period > limit * (double)cores;
}

/* Only the time of running code follows the machine's speed: no count does, and no wait. */
static void allow_for_machine(VpDiff *diff)
{
    diff->machine = vp_machine_compare(diff->before, diff->after);
    VpEvent event = *vp_selection_event(diff->after);
    if (diff->per == VP_PER_SECOND && runs_flat_out(diff->before) && runs_flat_out(diff->after)) {
        /* A slower machine gives such a job no more time a second, but fewer cycles. */
        diff->common_variance += pow(log(diff->machine.slowness) / 2, 2);
        VP_DIFF_WARN(diff, "Both sides run flat out, so their cost per second cannot grow as a "
                           "whole. Launch a job that ends, or mark its ticks.");
    } else if (diff->per != VP_PER_SHARE && diff->machine.source != VP_MACHINE_UNKNOWN &&
               event.unit == VP_UNIT_NANOSECONDS && vp_event_follows_cpu(&event)) {
        diff->is_corrected = TRUE;
        diff->scale.after /= diff->machine.slowness;
        diff->common_variance += diff->machine.variance;
    }
}

/* Late ticks are explained in time, so cycles become the time that they took on average. */
static void convert_to_time(VpDiff *diff)
{
    double ns_per_period = vp_machine_ns_per_period(diff->after->profile, diff->after->event);
    if (diff->per != VP_PER_TICK || diff->after->filter->event != VP_NONE || ns_per_period <= 0)
        return;
    diff->is_time = TRUE;
    diff->scale.before *= ns_per_period;
    diff->scale.after *= ns_per_period;
}

void vp_diff_choose_unit(VpDiff *diff)
{
    diff->weighed = vp_selection_ref(diff->after);
    diff->machine = (VpMachine){VP_MACHINE_UNKNOWN, 1, 0};
    diff->is_time = vp_selection_event(diff->after)->unit == VP_UNIT_NANOSECONDS;
    if (diff->per == VP_PER_DEFAULT && vp_diff_is_of_late_ticks(diff))
        diff->per = VP_PER_TICK;
    const char *obstacle = diff->per == VP_PER_DEFAULT ? NULL : try_unit(diff, diff->per);
    if (obstacle)
        diff->refusal = g_strdup_printf("Costs cannot be compared per %s, as %s",
                                        vp_per_name(diff->per), obstacle);
    if (obstacle || diff->per == VP_PER_DEFAULT)
        choose_default(diff);
    if (obstacle)
        VP_DIFF_WARN(diff, "%s.", diff->refusal);
    if (!events_agree(diff))
        VP_DIFF_WARN(diff, "The events differ (%s before, %s after), so only shares are compared.",
                     vp_selection_event(diff->before)->name, vp_selection_event(diff->after)->name);
    if (vp_diff_is_of_late_ticks(diff))
        convert_to_time(diff);
    else
        allow_for_machine(diff);
}

char *vp_diff_describe_unit(const VpDiff *diff, double *factor)
{
    gboolean many = MAX(diff->all.total.before, diff->all.total.after) >= 1e7;
    *factor = diff->per == VP_PER_SHARE ? 100 : diff->is_time || many ? 1e-6 : 1;
    if (diff->per == VP_PER_SHARE)
        return g_strdup("percent of each profile");

    GString *name = g_string_new(diff->is_time ? "milliseconds " : many ? "million " : "");
    if (vp_diff_is_of_heap(diff) && vp_selection_event(diff->after)->unit == VP_UNIT_BYTES) {
        *factor = many ? 0x1p-20 : 0x1p-10;
        g_string_assign(name, many ? "MiB of " : "KiB of ");
    }
    gboolean has_waits = vp_diff_is_of_late_ticks(diff) && diff->is_time &&
                         diff->after->filter->event >= diff->after->profile->events.len;
    if (!has_waits)
        g_string_append_printf(name, "%s%s ", diff->is_time ? "of " : "",
                               vp_selection_event(diff->after)->name);
    g_string_append_printf(name, "per %s", vp_per_name(diff->per));
    if (diff->per == VP_PER_TICK)
        g_string_append_printf(name, " of %s%s", diff->loop, has_waits ? ", waits included" : "");
    return g_string_free(name, FALSE);
}

char *vp_diff_describe_machine(const VpDiff *diff)
{
    if (!diff->is_corrected)
        return NULL;
    return g_strdup_printf(
        "By %s, the same code took %+.1f%% ± %.1f%% on the new machine. That is taken out.",
        diff->machine.source == VP_MACHINE_BY_FREQUENCY ? "the cores' frequency"
                                                        : "the recorder's calibration",
        100 * (diff->machine.slowness - 1), 100 * sqrt(diff->machine.variance));
}
