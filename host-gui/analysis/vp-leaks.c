#include "vp-leaks-private.h"

#include "vp-heap-events.h"

/* Below this part of all bytes, what does not grow is not listed. */
#define TRIFLE 0.01
/* Even where every block is sampled, less growth than this goes unremarked. */
#define LEAST_BYTES 1024.0

enum {
    LEAST_SAMPLES = 10, /* to rule anything out */
    MOST_IN_SUMMARY = 3,
};

const char *vp_trend_name(VpTrend trend)
{
    static const char *const NAMES[] = {"steady",   "unclear", "seeming", "levelled", "step",
                                        "sawtooth", "bounded", "exited",  "churn"};
    return NAMES[trend];
}

const char *vp_leak_outcome_name(VpLeakOutcome outcome)
{
    static const char *const NAMES[] = {"leak", "unknown", "none"};
    return NAMES[outcome];
}

/* The longest mean distance between samples. A small block's weight is about that, too. */
static double find_distance(const VpProfile *profile, const VpHeapProcess *process)
{
    guint64 distance = 0;
    vp_profile_get_info_number(profile, "heap_most_distance", &distance);
    for (guint32 i = 0; i < process->blocks.len; i++) {
        const VpBlock *block = process->blocks.at[i];
        distance = MAX(distance, block->bytes - MIN(block->size, block->bytes));
    }
    return MAX((double)distance, LEAST_BYTES / 4);
}

static double find_available(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    double bytes = NAN;
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i];
        if (profile->tracks.at[reading->track].kind == VP_TRACK_AVAILABLE && reading->value >= 0 &&
            (isnan(bytes) || reading->time_ns <= selection->start_ns + selection->duration_ns))
            bytes = 1024.0 * (double)reading->value;
    }
    return bytes;
}

static double size_of(const VpGrowth *growth)
{
    /* Only some of the unclear ones have a rate. */
    return growth->bytes_per_minute > 0 && growth->trend != VP_TREND_UNCLEAR
               ? growth->bytes_per_minute
           : growth->trend == VP_TREND_CHURN ? growth->allocated_bytes
                                             : growth->peak_bytes;
}

static int compare_growths(gconstpointer left, gconstpointer right, gpointer unused)
{
    const VpGrowth *a = left, *b = right;
    return VP_COMPARE(a->trend, b->trend) ?: VP_COMPARE(size_of(b), size_of(a));
}

static void drop_trifles(VpLeaks *leaks)
{
    double held = 0, allocated = 0;
    for (guint32 i = 0; i < leaks->growths.len; i++) {
        held += leaks->growths.at[i].peak_bytes;
        allocated += leaks->growths.at[i].allocated_bytes;
    }
    guint32 count = 0;
    for (guint32 i = 0; i < leaks->growths.len; i++) {
        const VpGrowth *growth = &leaks->growths.at[i];
        gboolean counts = growth->peak_bytes >= TRIFLE * held;
        if (growth->trend <= VP_TREND_SEEMING)
            counts = growth->trend == VP_TREND_STEADY || growth->live_bytes >= LEAST_BYTES;
        /* Churn is also all that has too few samples for any other trend. */
        if (growth->trend == VP_TREND_CHURN)
            counts = growth->allocated_bytes >= TRIFLE * allocated &&
                     growth->allocated_bytes > 8 * growth->live_bytes;
        if (counts)
            leaks->growths.at[count++] = *growth;
    }
    leaks->growths.len = count;
}

/* Returns the first reason why no leak can be ruled out, or NULL. */
static const char *warn_of_notices(VpLeaks *leaks)
{
    static const struct {
        const char *code, *lack;
    } NOTICES[] = {
        {"heap-unhooked", "a process could not be hooked"},
        {"heap-lost", "blocks or frees were lost"},
        {"segments-missing", "blocks or frees were lost"},
        {"heap-frees-unseen", "the program frees past the hooks"},
    };
    const VpProfile *profile = leaks->selection->profile;
    const char *lack = NULL;
    for (guint i = 0; i < G_N_ELEMENTS(NOTICES); i++)
        for (guint32 k = 0; k < profile->notices.len; k++)
            if (g_str_equal(profile->notices.at[k].code, NOTICES[i].code)) {
                g_ptr_array_add(leaks->warnings, g_strdup(profile->notices.at[k].message));
                lack = lack ?: NOTICES[i].lack;
                break;
            }
    return lack;
}

/* Likewise. */
static const char *judge_processes(VpLeaks *leaks, const VpOwner *owners)
{
    VpHeapProcesses processes = vp_heap_processes_find(leaks->selection);
    gboolean grows_unseen = FALSE, has_judged = processes.len > 1;
    for (guint32 i = 0; i < processes.len; i++) {
        const VpHeapProcess *process = &processes.at[i];
        guint32 first = leaks->growths.len;
        double bound = vp_leaks_search(leaks, owners, process,
                                       find_distance(leaks->selection->profile, process));
        leaks->hidden_per_minute = MAX(leaks->hidden_per_minute, bound);
        leaks->samples += process->blocks.len;
        if (!process->is_brief)
            grows_unseen |= vp_leaks_check_resident(leaks, first, process);
    }
    vp_heap_processes_clear(&processes);
    return !leaks->samples ? "no allocation was sampled"
           : leaks->samples < LEAST_SAMPLES
               ? "there are too few samples; record for longer, or with a smaller --heap=BYTES"
           : !has_judged  ? "no process lived long enough"
           : grows_unseen ? "resident memory grows, and the sampled blocks do not explain it"
                          : NULL;
}

static void sum_up(VpLeaks *leaks, const char *lack)
{
    for (guint32 i = 0; i < leaks->growths.len; i++) {
        const VpGrowth *growth = &leaks->growths.at[i];
        if (growth->trend != VP_TREND_STEADY)
            break;
        leaks->bytes_per_minute += growth->bytes_per_minute;
        leaks->error_per_minute = hypot(leaks->error_per_minute, growth->error_per_minute);
    }
    VpTrend gravest = leaks->growths.len ? leaks->growths.at[0].trend : VP_TREND_CHURN;
    leaks->outcome = gravest == VP_TREND_STEADY            ? VP_LEAKS_FOUND
                     : gravest <= VP_TREND_SEEMING || lack ? VP_LEAKS_UNKNOWN
                                                           : VP_LEAKS_NONE;
    if (leaks->outcome != VP_LEAKS_NONE)
        leaks->hidden_per_minute = NAN;
    leaks->available_bytes = find_available(leaks->selection);
    leaks->seconds_left = leaks->outcome == VP_LEAKS_FOUND
                              ? 60 * leaks->available_bytes / leaks->bytes_per_minute
                              : NAN;
}

/* A graph of `heap-live` would seem to refute the verdict. */
static void warn_of_teardown(VpLeaks *leaks)
{
    for (guint32 i = 0; i < leaks->growths.len; i++) {
        const VpGrowth *growth = &leaks->growths.at[i];
        if (growth->trend != VP_TREND_STEADY || !growth->is_torn_down)
            continue;
        g_ptr_array_add(leaks->warnings,
                        g_strdup_printf("The blocks of %s were freed as its process ended, so look "
                                        "for them in heap-peak, not in heap-live.",
                                        growth->place));
        return;
    }
}

VpLeaks *vp_leaks_new(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    if (!vp_profile_has_heap(profile))
        return NULL;
    VpLeaks *leaks = g_atomic_rc_box_new0(VpLeaks);
    leaks->selection = vp_selection_ref(selection);
    leaks->warnings = g_ptr_array_new_with_free_func(g_free);
    g_autofree VpOwner *owners = vp_owners_find(selection);
    const char *notice = warn_of_notices(leaks), *finding = judge_processes(leaks, owners);
    drop_trifles(leaks);
    g_qsort_with_data(leaks->growths.at, (int)leaks->growths.len, sizeof(VpGrowth), compare_growths,
                      NULL);
    sum_up(leaks, notice ?: finding);
    for (guint32 i = 0; i < leaks->growths.len; i++)
        vp_words_describe_growth(profile, owners, &leaks->growths.at[i]);
    warn_of_teardown(leaks);
    leaks->headline = vp_words_describe_leaks(leaks, owners, notice ?: finding);
    return leaks;
}

GPtrArray *vp_leaks_summarize(const VpSelection *selection)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(VpLeaks) leaks = vp_selection_event(selection)->heap ? vp_leaks_new(selection) : NULL;
    if (!leaks)
        return lines;
    g_ptr_array_add(lines, g_strdup(leaks->headline));
    const VpGrowth *growths = leaks->growths.at;
    guint32 suspects = 0;
    while (suspects < leaks->growths.len && growths[suspects].trend <= VP_TREND_SEEMING)
        suspects++;
    /* The headline says all of a lone one, if it names it. */
    guint32 shown = suspects == 1 && strstr(leaks->headline, growths->place) ? 0 : suspects;
    for (guint32 i = 0; i < MIN(shown, MOST_IN_SUMMARY); i++)
        g_ptr_array_add(lines, g_strdup(growths[i].sentence));
    if (shown > MOST_IN_SUMMARY)
        g_ptr_array_add(
            lines, g_strdup_printf("'vicprof explain' lists %u more.", shown - MOST_IN_SUMMARY));
    for (guint i = 0; i < leaks->warnings->len; i++)
        g_ptr_array_add(lines, g_strdup(leaks->warnings->pdata[i]));
    return lines;
}

VpLeaks *vp_leaks_ref(const VpLeaks *leaks)
{
    return g_atomic_rc_box_acquire((VpLeaks *)leaks);
}

static void clear_leaks(gpointer data)
{
    VpLeaks *leaks = data;
    for (guint32 i = 0; i < leaks->growths.len; i++) {
        g_free(leaks->growths.at[i].place);
        g_free(leaks->growths.at[i].sentence);
        g_ptr_array_unref(leaks->growths.at[i].remarks);
    }
    g_free(leaks->growths.at);
    g_free(leaks->headline);
    g_ptr_array_unref(leaks->warnings);
    vp_selection_unref(leaks->selection);
}

void vp_leaks_unref(VpLeaks *leaks)
{
    g_atomic_rc_box_release_full(leaks, clear_leaks);
}
