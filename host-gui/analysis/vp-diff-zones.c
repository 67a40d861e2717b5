/* Compares the times of zones and ticks, by name. The mean sees a cost that only some runs have.
 * The median sees one that all have, also where a few long runs make the mean unsteady. */
#include "vp-diff-private.h"
#include "vp-loops.h"
#include "vp-noise.h"
#include "vp-zone-stats.h"

#include <math.h>

/* How far the figures of two recordings differ in ways that neither can show. */
#define RUN_TO_RUN_SPREAD 0.02
#define RUN_TO_RUN_NS 5e3
/* A tick that is found from waits also holds the kernel's work of waking up. */
#define FOUND_RUN_TO_RUN_NS 50e3
/* Few runs tell nothing of their scatter, so this much is assumed. */
#define FEW_RUNS 5
#define SCATTER_OF_FEW 0.2
/* A run that is open at the end, or a loop that has stopped, hangs once it has lasted so many times
 * as long as any on the older side, and this long. */
#define HANG_FACTOR 4
#define LEAST_HANG_NS 100e6
#define NOTEWORTHY_CROWDING 0.2

enum {
    BATCHES = 16,
    FIGURES = 2,
};

/* Of one name on one side. */
typedef struct {
    VP_TABLE(double) times; /* of the whole runs, by start */
    gboolean is_cpu_timed;
    gboolean is_found;
    double total_ns;
    double running_ns;
    gboolean has_period;
    double longest_ns, open_ns;        /* of a run that had ended, and of one that had not */
    double longest_gap_ns, silence_ns; /* between two ticks, and after a loop's last */
} Runs;

typedef struct {
    const char *name;
    gboolean is_tick;
    Runs sides[2];
} Pair;

static void pair_free(gpointer data)
{
    Pair *pair = data;
    g_free(pair->sides[0].times.at);
    g_free(pair->sides[1].times.at);
    g_free(pair);
}

static void add_run(Runs *runs, const VpProfile *profile, const VpZone *zone)
{
    double time_ns = (double)vp_zone_time_ns(profile, zone), length_ns = (double)zone->duration_ns;
    VpBeat beat = vp_profile_zone_beat(profile, zone);
    runs->is_cpu_timed = (profile->zone_kinds.at[zone->kind].flags & VP_ZONE_IS_CPU_TIMED) != 0;
    runs->is_found = vp_profile_kind_is_found(profile, zone->kind);
    runs->total_ns += time_ns;
    runs->has_period |= zone->beat != VP_NONE && profile->loops.at[beat.loop].period_ns;
    double *length = zone->flags & VP_RUN_OPEN ? &runs->open_ns : &runs->longest_ns;
    *length = MAX(*length, length_ns);
    double *gap = beat.flags & VP_BEAT_LAST ? &runs->silence_ns : &runs->longest_gap_ns;
    *gap = MAX(*gap, (double)beat.gap_ns);
    if (!zone->flags)
        vp_table_add(runs->times, time_ns);
}

/* Adds each sample of running code to the runs that were open in its thread. */
static void add_running(const VpProfile *profile, const GPtrArray *selected, Runs **by_kind)
{
    guint32 event = vp_profile_default_event(profile);
    double ns_per_period = vp_machine_ns_per_period(profile, event);
    g_autoptr(GPtrArray) by_thread =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    while (by_thread->len < profile->threads.len)
        g_ptr_array_add(by_thread, g_ptr_array_new());
    for (guint32 i = 0, next = 0; ns_per_period > 0 && i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        for (; next < selected->len; next++) {
            VpZone *zone = selected->pdata[next];
            if (zone->start_ns > sample->time_ns)
                break;
            g_ptr_array_add(by_thread->pdata[profile->first_names[zone->thread]], zone);
        }
        GPtrArray *open = by_thread->pdata[profile->first_names[sample->thread]];
        for (guint k = sample->event == event ? open->len : 0; k-- > 0;) {
            const VpZone *zone = open->pdata[k];
            if (sample->time_ns - zone->start_ns < zone->duration_ns)
                by_kind[zone->kind]->running_ns += (double)sample->period * ns_per_period;
            else
                g_ptr_array_remove_index_fast(open, k);
        }
    }
}

static void add_side(const VpDiff *diff, GHashTable *pairs, gboolean is_after)
{
    const VpSelection *selection = is_after ? diff->after : diff->before;
    const VpProfile *profile = selection->profile;
    g_autofree Runs **by_kind = g_new(Runs *, profile->zone_kinds.len);
    Runs nameless = {0};
    for (guint32 i = 0; i < profile->zone_kinds.len; i++) {
        const VpZoneKind *kind = &profile->zone_kinds.at[i];
        by_kind[i] = &nameless;
        if (!vp_profile_kind_has_name(profile, i, kind->name))
            continue;
        Pair *pair = g_hash_table_lookup(pairs, kind->name);
        if (!pair) {
            pair = g_memdup2(&(Pair){kind->name}, sizeof *pair);
            g_hash_table_insert(pairs, (gpointer)kind->name, pair);
        }
        pair->is_tick |= (kind->flags & VP_ZONE_IS_TICK) != 0;
        by_kind[i] = &pair->sides[is_after];
    }
    g_autoptr(GPtrArray) selected = vp_zone_runs_select(selection);
    for (guint i = 0; i < selected->len; i++) {
        const VpZone *zone = selected->pdata[i];
        add_run(by_kind[zone->kind], profile, zone);
    }
    if (is_after && selected->len)
        add_running(profile, selected, by_kind);
    g_free(nameless.times.at);
}

typedef struct {
    double value;
    double variance; /* relative */
} Figure;

static int compare_times(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(*(const double *)a, *(const double *)b);
}

/* Its variance is that for independent values. */
static Figure mean_of(double *values, guint count)
{
    double sum = 0, squares = 0;
    for (guint i = 0; i < count; i++)
        sum += values[i];
    double mean = MAX(sum / count, 1);
    for (guint i = 0; i < count; i++)
        squares += pow(values[i] / mean - 1, 2);
    return (Figure){mean, squares / MAX(count - 1, 1) / count};
}

/* Likewise; its rank has a standard deviation of half the root of the count. Sorts the values. */
static Figure median_of(double *values, guint count)
{
    qsort(values, count, sizeof *values, compare_times);
    guint middle = (guint)vp_percentile_rank(count, 50), reach = (guint)ceil(sqrt(count));
    double median = MAX(values[middle], 1);
    double width = values[MIN(middle + reach, count - 1)] - values[middle - MIN(middle, reach)];
    return (Figure){median, pow(width / 4 / median, 2)};
}

/* Neighbouring runs are alike, as the machine's load comes in spells. Batches show by how much. */
static void measure(Runs *runs, Figure figures[FIGURES])
{
    static Figure (*const statistics[FIGURES])(double *, guint) = {mean_of, median_of};
    guint64 count = runs->times.len;
    for (guint k = 0; k < FIGURES && count; k++) {
        double batches[BATCHES],
            least = count < FEW_RUNS ? pow(SCATTER_OF_FEW, 2) / (double)count : 0;
        if (count >= 2 * BATCHES) {
            for (guint64 i = 0; i < BATCHES; i++) {
                guint64 from = count * i / BATCHES, to = count * (i + 1) / BATCHES;
                batches[i] = statistics[k](runs->times.at + from, (guint)(to - from)).value;
            }
            least = mean_of(batches, BATCHES).variance;
        }
        figures[k] = statistics[k](runs->times.at, (guint)count);
        figures[k].variance = MAX(figures[k].variance, least);
    }
}

static VpDiffFinding judge(Figure old, Figure new, double other_variance, guint runs, guint tested)
{
    double variance = old.variance + new.variance + other_variance + pow(RUN_TO_RUN_SPREAD, 2) +
                      pow(RUN_TO_RUN_NS, 2) / (old.value * new.value);
    double degrees = (CLAMP(runs, FEW_RUNS, BATCHES) - 1) * pow(variance, 2) /
                     (pow(old.variance, 2) + pow(new.variance, 2) + DBL_MIN);
    double score = vp_noise_score(log(new.value / old.value), variance, degrees);
    gboolean beyond = vp_noise_is_beyond(score, tested, VP_DIFF_FALSE_ALARM_RATE);
    double growth = beyond ? new.value / old.value - 1 : 0;
    return (VpDiffFinding){score, beyond, growth, growth};
}

static gboolean outlasts(double length_ns, double usual_ns)
{
    return length_ns > MAX(HANG_FACTOR * usual_ns, LEAST_HANG_NS);
}

/* What lasts to the end on the older side too is only as long as its recording. */
static double hang_of(double old_ended_ns, double old_unended_ns, double new_unended_ns)
{
    return old_ended_ns > 0 && !outlasts(old_unended_ns, old_ended_ns) &&
                   outlasts(new_unended_ns, MAX(old_ended_ns, old_unended_ns))
               ? new_unended_ns
               : 0;
}

/* A loop may stop before it has shown its period, so the older side's counts too. */
static double find_hang(const Runs *old, const Runs *new)
{
    double open_ns = hang_of(old->longest_ns, old->open_ns, new->open_ns);
    return open_ns > 0 || !(old->has_period || new->has_period)
               ? open_ns
               : hang_of(old->longest_gap_ns, old->silence_ns, new->silence_ns);
}

/* On a crowded machine some runs wait for a core, which moves the mean. Such waits are part of the
 * time in which a zone did not run, and come with its running. */
static double crowding_variance(double crowding, double running)
{
    return pow(crowding * MIN(1 - running, running), 2);
}

static VpDiffZone compare_pair(const VpDiff *diff, Pair *pair, double crowding, guint tested)
{
    Runs *before = &pair->sides[0], *after = &pair->sides[1];
    Figure old[FIGURES] = {0}, new[FIGURES] = {0};
    measure(before, old);
    measure(after, new);
    double running = after->is_cpu_timed ? 1 : MIN(after->running_ns / MAX(after->total_ns, 1), 1);
    for (guint k = 0; k < FIGURES; k++)
        new[k].value *= 1 - running + running / diff->machine.slowness;

    VpDiffZone zone = {pair->name,
                       pair->is_tick,
                       {before->times.len, after->times.len},
                       {old[0].value, new[0].value},
                       {old[1].value, new[1].value},
                       .hang_ns = vp_diff_is_of_late_ticks(diff) ? 0 : find_hang(before, after)};
    guint runs = MIN(before->times.len, after->times.len);
    for (guint k = 0; k < FIGURES && runs; k++) {
        /* As for functions: could punctual ticks have had such runs? */
        if (vp_diff_is_of_late_ticks(diff))
            new[k].variance = old[k].variance *zone.runs.before / zone.runs.after;
        double variance = running * running * diff->machine.variance +
                          (k == 0 ? crowding_variance(crowding, running) : 0);
        if (before->is_found || after->is_found)
            variance += pow(FOUND_RUN_TO_RUN_NS, 2) / (old[k].value * new[k].value);
        VpDiffFinding finding = judge(old[k], new[k], variance, runs, tested);
        if (k == 0 || (finding.beyond_noise && (!zone.finding.beyond_noise ||
                                                finding.sure_growth > zone.finding.sure_growth))) {
            zone.finding = finding;
            zone.by_median = k > 0;
        }
    }
    if (zone.hang_ns > 0)
        zone.finding = (VpDiffFinding){INFINITY, TRUE, INFINITY, INFINITY};
    return zone;
}

static int compare_zones(gconstpointer left, gconstpointer right)
{
    const VpDiffZone *a = left, *b = right;
    return VP_COMPARE(b->finding.beyond_noise, a->finding.beyond_noise)
               ?: VP_COMPARE(fabs(b->mean.after - b->mean.before),
                             fabs(a->mean.after - a->mean.before))
                      ?: strcmp(a->name, b->name);
}

static gboolean has_runs(const Runs *runs)
{
    return runs->longest_ns > 0 || runs->open_ns > 0;
}

/* A loop that the newer side lacks may only have another name, or no marks. Without marks, its cost
 * would still be there. */
static gboolean should_have_all_loops(const VpDiff *diff, const GList *pairs)
{
    for (const GList *link = pairs; link; link = link->next) {
        const Pair *pair = link->data;
        if (pair->is_tick && !pair->sides[1].is_found && !has_runs(&pair->sides[0]) &&
            has_runs(&pair->sides[1]))
            return FALSE;
    }
    return !vp_diff_is_of_late_ticks(diff) &&
           (vp_profile_count_marked_zones(diff->after->profile) ||
            diff->all.finding.sure_growth < 0);
}

void vp_diff_compare_zones(VpDiff *diff)
{
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, pair_free);
    add_side(diff, pairs, FALSE);
    add_side(diff, pairs, TRUE);
    g_autoptr(GList) all = g_hash_table_get_values(pairs);
    gboolean needs_loops = should_have_all_loops(diff, all);
    double crowding =
        all && !vp_diff_is_of_late_ticks(diff) ? vp_machine_crowding(diff->after->profile) : 0;
    if (crowding > NOTEWORTHY_CROWDING)
        VP_DIFF_WARN(diff, "Other programs kept every core busy on the new side, so a wait that "
                           "only some runs of a zone have may count as noise.");
    for (GList *link = all; link; link = link->next) {
        Pair *pair = link->data;
        VpDiffZone zone = compare_pair(diff, pair, crowding, FIGURES * g_hash_table_size(pairs));
        zone.never_began = needs_loops && pair->sides[0].has_period && !pair->sides[0].is_found &&
                           !has_runs(&pair->sides[1]);
        if (zone.never_began)
            zone.finding.possible_growth = INFINITY;
        if (zone.runs.before > 0 || zone.runs.after > 0 || zone.hang_ns > 0)
            g_array_append_val(diff->zones, zone);
    }
    g_array_sort(diff->zones, compare_zones);
}
