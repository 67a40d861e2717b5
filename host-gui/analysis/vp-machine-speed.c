/* The machine's speed is never taken from the program's own costs, as a build in which everything
 * became dearer would then pass for a slow machine. It is the cores' frequency, averaged over the
 * samples: from 800 to 640 MHz is a slowness of 1.25. Where a side has no frequencies, it is the
 * time that the recorder took for a fixed piece of work. Their scatter becomes its variance. */
#include "vp-machine-speed.h"

#include <linux/perf_event.h>
#include <math.h>

/* A reading is of one moment and one core. Where they scatter, the program met other speeds than
 * they did: this part of their variance does not average out. */
#define LASTING_PART (1.0 / 16)
/* Code that waits for memory follows the core's clock less, and code that runs for a set time not
 * at all. So a correction is itself in doubt, by this standard deviation. */
#define DOUBT_PER_CORRECTION 0.5
#define MOST_DOUBT 0.03
/* A core that has just woken for the recorder is slow for a moment, which the program hardly feels:
 * on an idle EPYC by 25%, in most calibrations. So those that are this much slower than the fast
 * ones are left out, where the rest agree within that standard deviation. */
#define JUST_WOKEN 1.12
#define STEADY 0.02
/* With this much of a core idle, a thread seldom waits for one. */
#define ROOM 0.25

enum {
    FEWEST_READINGS = 3,
    TRIMMED_PART = 10, /* of the calibrations, at each end */
};

typedef struct {
    double slowness; /* in a unit of the source's; 0 if unknown */
    double variance; /* relative */
} Estimate;

typedef struct {
    double weight, sum, squares;
} Moments;

static void add_value(Moments *moments, double value, double weight)
{
    moments->weight += weight;
    moments->sum += weight * value;
    moments->squares += weight * value * value;
}

static double relative_variance(Moments moments)
{
    return MAX(moments.squares * moments.weight / (moments.sum * moments.sum) - 1, 0);
}

static double variance_of_mean(Moments moments, guint readings)
{
    return relative_variance(moments) * (1.0 / readings + LASTING_PART);
}

static gboolean is_of_kind(const VpProfile *profile, const VpReading *reading,
                           enum vp_track_kind kind)
{
    return profile->tracks.at[reading->track].kind == kind && reading->value > 0;
}

typedef struct {
    gint64 *khz;    /* by core, at the latest reading; before the first, that one */
    guint32 count;  /* of cores */
    guint readings; /* of the core that has most */
} Cores;

static Cores find_cores(const VpProfile *profile)
{
    Cores cores = {0};
    for (guint32 i = 0; i < profile->tracks.len; i++)
        if (profile->tracks.at[i].kind == VP_TRACK_FREQUENCY &&
            profile->tracks.at[i].index < VP_CPU_UNKNOWN)
            cores.count = MAX(cores.count, profile->tracks.at[i].index + 1);
    cores.khz = g_new0(gint64, cores.count);
    g_autofree guint *counts = g_new0(guint, cores.count);
    for (guint32 i = profile->readings.len; i-- > 0;) {
        const VpReading *reading = &profile->readings.at[i];
        guint32 core = profile->tracks.at[reading->track].index;
        if (is_of_kind(profile, reading, VP_TRACK_FREQUENCY) && core < cores.count) {
            cores.khz[core] = reading->value;
            counts[core]++;
            cores.readings = MAX(cores.readings, counts[core]);
        }
    }
    return cores;
}

static Estimate estimate_by_frequency(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    Cores cores = find_cores(profile);
    g_autofree gint64 *khz = cores.khz;
    Moments moments = {0};
    gint64 latest_khz = 0;
    for (guint32 i = 0, next = 0; cores.readings && i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        for (; next < profile->readings.len &&
               (!latest_khz || profile->readings.at[next].time_ns <= sample->time_ns);
             next++) {
            const VpReading *reading = &profile->readings.at[next];
            guint32 core = profile->tracks.at[reading->track].index;
            if (is_of_kind(profile, reading, VP_TRACK_FREQUENCY) && core < cores.count)
                latest_khz = khz[core] = reading->value;
        }
        gboolean is_known = sample->cpu < cores.count && khz[sample->cpu];
        add_value(&moments, (double)(is_known ? khz[sample->cpu] : latest_khz),
                  (double)sample->period);
    }
    if (moments.sum <= 0)
        return (Estimate){0};
    return (Estimate){moments.weight / moments.sum, variance_of_mean(moments, cores.readings)};
}

static int compare_values(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(*(const gint64 *)a, *(const gint64 *)b);
}

static GArray *list_calibrations(const VpSelection *selection, gboolean in_range)
{
    const VpProfile *profile = selection->profile;
    GArray *values = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i];
        if (is_of_kind(profile, reading, VP_TRACK_CALIBRATION) &&
            (!in_range || vp_selection_overlaps(selection, reading->time_ns, reading->time_ns)))
            g_array_append_val(values, reading->value);
    }
    return values;
}

/* The outermost readings count as their neighbours do, so that one stall decides nothing. */
static Moments trimmed_moments(const gint64 *sorted, guint count)
{
    guint trimmed = MAX(count / TRIMMED_PART, count > FEWEST_READINGS);
    Moments moments = {0};
    for (guint i = 0; i < count; i++)
        add_value(&moments, (double)sorted[CLAMP(i, trimmed, count - 1 - trimmed)], 1);
    return moments;
}

static Estimate estimate_by_calibration(const VpSelection *selection)
{
    g_autoptr(GArray) values = list_calibrations(selection, TRUE);
    if (values->len < FEWEST_READINGS) {
        g_array_unref(values);
        values = list_calibrations(selection, FALSE);
    }
    if (values->len < FEWEST_READINGS)
        return (Estimate){0};
    g_array_sort(values, compare_values);
    const gint64 *sorted = &g_array_index(values, gint64, 0);
    guint count = values->len, awake = count;
    gint64 fast = sorted[count / TRIMMED_PART];
    while ((double)sorted[awake - 1] > JUST_WOKEN * (double)fast)
        awake--;
    if (awake >= FEWEST_READINGS &&
        relative_variance(trimmed_moments(sorted, awake)) < STEADY * STEADY)
        count = awake;
    Moments moments = trimmed_moments(sorted, count);
    return (Estimate){moments.sum / moments.weight, variance_of_mean(moments, count)};
}

VpMachine vp_machine_compare(const VpSelection *before, const VpSelection *after)
{
    static Estimate (*const estimators[])(const VpSelection *) = {
        [VP_MACHINE_BY_FREQUENCY] = estimate_by_frequency,
        [VP_MACHINE_BY_CALIBRATION] = estimate_by_calibration,
    };
    gboolean is_comparable = g_strcmp0(vp_profile_get_info(before->profile, "arch"),
                                       vp_profile_get_info(after->profile, "arch")) == 0;
    for (VpMachineSource source = VP_MACHINE_BY_FREQUENCY;
         is_comparable && source < G_N_ELEMENTS(estimators); source++) {
        Estimate old = estimators[source](before), new = estimators[source](after);
        if (old.slowness <= 0 || new.slowness <= 0)
            continue;
        double slowness = new.slowness / old.slowness;
        double doubt = MIN(DOUBT_PER_CORRECTION * fabs(log(slowness)), MOST_DOUBT);
        return (VpMachine){source, slowness, old.variance + new.variance + doubt *doubt};
    }
    return (VpMachine){VP_MACHINE_UNKNOWN, 1, 0};
}

/* The sum, over the tracks of this kind, of their mean readings. */
static double sum_of_means(const VpProfile *profile, enum vp_track_kind kind)
{
    g_autofree Moments *tracks = g_new0(Moments, profile->tracks.len);
    for (guint32 i = 0; i < profile->readings.len; i++)
        add_value(&tracks[profile->readings.at[i].track], (double)profile->readings.at[i].value, 1);
    double sum = 0;
    for (guint32 i = 0; i < profile->tracks.len; i++)
        if (profile->tracks.at[i].kind == kind && tracks[i].weight > 0)
            sum += tracks[i].sum / tracks[i].weight;
    return sum;
}

double vp_machine_crowding(const VpProfile *profile)
{
    guint32 event = vp_profile_default_event(profile);
    double ns_per_period = vp_machine_ns_per_period(profile, event), own = 0;
    double busy = sum_of_means(profile, VP_TRACK_LOAD) / 1000;
    double idle = sum_of_means(profile, VP_TRACK_ONLINE) - busy;
    if (ns_per_period <= 0 || idle >= ROOM || profile->end_ns <= profile->start_ns)
        return 0;
    for (guint32 i = 0; i < profile->samples.len; i++)
        if (profile->samples.at[i].event == event)
            own += (double)profile->samples.at[i].period;
    own *= ns_per_period / (double)(profile->end_ns - profile->start_ns);
    return (1 - MAX(idle, 0) / ROOM) * CLAMP(busy - own, 0, 1);
}

double vp_machine_ns_per_period(const VpProfile *profile, guint32 event)
{
    const VpEvent *described = vp_profile_event(profile, event);
    if (!vp_event_follows_cpu(described))
        return 0;
    if (described->unit == VP_UNIT_NANOSECONDS)
        return 1;
    if (described->type != PERF_TYPE_HARDWARE || described->config > PERF_COUNT_HW_INSTRUCTIONS)
        return 0;
    const VpBalance *line = vp_balance_of_event(profile, event);
    if (!line || !line->sampled)
        return 0;
    return (double)line->cpu_ns /
           ((double)line->sampled + (double)line->weighted + (double)line->unsampled);
}
