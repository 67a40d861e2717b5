#include "vp-trust.h"

/* Smaller shares are listed in the tables, but make no finding. */
#define NOTEWORTHY_SHARE 0.001
#define GOOD_WHOLE_SHARE 0.99
#define NOTEWORTHY_UNNAMED_SHARE 0.05
#define NOTEWORTHY_KERNEL_SHARE 0.10

#define SYMBOLS_ADVICE "Add the folder with its unstripped file as a symbol folder (--symfs)."

static const struct {
    const char *code;
    const char *cause;
    const char *advice;
    VpRemedy remedy;
} ENDS[VP_WALK_END_COUNT] = {
    [VP_WALK_WHOLE] = {"whole"},
    [VP_WALK_UNCHECKED] = {"unchecked"},
    [VP_WALK_DEFERRED] = {"not-walked", "the stack's bytes never arrived",
                          "Record at a lower rate.", VP_REMEDY_LOWER_RATE},
    [VP_WALK_NO_MAPPING] =
        {"no-mapping", "an address lies in no known mapping",
         "If samples were lost, a mapping may have been too: record at a lower rate."},
    [VP_WALK_NO_CODE] = {"no-code", "its code is not at hand",
                         "Add a folder with this binary as a symbol folder (--symfs).",
                         VP_REMEDY_ADD_SYMBOLS},
    [VP_WALK_NO_RULE] = {"no-rule", "neither a table nor the machine code shows the caller",
                         SYMBOLS_ADVICE, VP_REMEDY_ADD_SYMBOLS},
    [VP_WALK_BAD_RETURN] = {"bad-return", "the return address follows no fitting call",
                            SYMBOLS_ADVICE, VP_REMEDY_ADD_SYMBOLS},
    [VP_WALK_COPY_TOO_SMALL] = {"copy-too-small", "the stack is deeper than the part copied",
                                "Record with the largest copy (--stack-size 65528).",
                                VP_REMEDY_LARGER_STACKS},
    [VP_WALK_UNTOUCHED_PAGE] = {"untouched-page",
                                "the kernel's copy stops at a stack page that was never written",
                                "Initialise the large local buffer there, or move it to the heap."},
    [VP_WALK_TOO_DEEP] = {"too-deep", "the stack has more frames than a walk follows",
                          "Look for runaway recursion in the innermost frames."},
    [VP_WALK_NO_REGISTERS] =
        {"no-registers",
         "the kernel gave no registers, as when a thread exits or an old kernel switches threads",
         "Nothing can mend these; their cost is still counted."},
};

static const struct {
    const char *code;
    const char *what;
    const char *advice;
    VpRemedy remedy;
} LOSSES[VP_LOSS_KIND_COUNT] = {
    [VP_LOSS_RING] = {"lost", "Samples lost in the kernel's buffer", "Record at a lower rate.",
                      VP_REMEDY_LOWER_RATE},
    [VP_LOSS_LINK] = {"lost-on-link", "Samples dropped behind a slow link",
                      "Record at a lower rate, or over a faster link.", VP_REMEDY_LOWER_RATE},
    [VP_LOSS_THROTTLE] = {"throttled", "Times that the kernel paused sampling as too frequent",
                          "Record at a lower rate.", VP_REMEDY_LOWER_RATE},
    [VP_LOSS_STACK_BYTES] = {"stack-budget",
                             "Unfinished stacks sent without their bytes, which cannot be mended",
                             "Record at a lower rate, or with --raw-stacks.", VP_REMEDY_LOWER_RATE},
    [VP_LOSS_ZONES] = {"lost-zones", "Zones dropped for want of room", "Time fewer short zones."},
};

const char *vp_walk_end_code(enum vp_walk_end end)
{
    return ENDS[end].code;
}

const char *vp_names_quality_text(VpNamesQuality quality)
{
    static const char *const TEXTS[] = {"no file", "stripped", "symbols", "debug info"};
    return TEXTS[quality];
}

/* For each stack, the binary of its outermost frame with code: where its walk stopped. */
static guint32 *outermost_binaries(const VpProfile *profile)
{
    guint32 *binaries = g_new(guint32, profile->stacks.len);
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent;
        gboolean outermost = parent == VP_NONE ||
                             vp_profile_stack_function(profile, parent)->flags & VP_FUNCTION_LABEL;
        binaries[id] =
            outermost ? vp_profile_stack_function(profile, id)->binary : binaries[parent];
    }
    return binaries;
}

static int compare_endings(gconstpointer a, gconstpointer b)
{
    const VpTrustEnding *first = a, *second = b;
    return VP_COMPARE(second->cost.period, first->cost.period);
}

static void count_endings(VpTrust *trust)
{
    const VpSelection *selection = trust->selection;
    const VpProfile *profile = selection->profile;
    g_autofree guint32 *binaries = outermost_binaries(profile);
    gsize slots = (gsize)profile->binaries.len * VP_WALK_END_COUNT;
    g_autofree VpCost *costs = g_new0(VpCost, slots);
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = &profile->samples.at[selection->samples[i]];
        if (vp_sample_is_unfinished(sample))
            vp_cost_add(&costs[(gsize)binaries[sample->stack] * VP_WALK_END_COUNT + sample->end],
                        (VpCost){sample->period, sample->count});
    }
    for (gsize slot = 0; slot < slots; slot++) {
        VpTrustEnding ending = {slot % VP_WALK_END_COUNT, slot / VP_WALK_END_COUNT, costs[slot]};
        if (ending.cost.samples)
            g_array_append_val(trust->endings, ending);
    }
    g_array_sort(trust->endings, compare_endings);
}

/* By binary. */
static VpCost *count_unnamed(const VpSelection *selection)
{
    VpCost *unnamed = g_new0(VpCost, selection->profile->binaries.len);
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        const VpFunction *function = vp_profile_stack_function(selection->profile, bucket->stack);
        if (function->flags & VP_FUNCTION_UNNAMED)
            vp_cost_add(&unnamed[function->binary], bucket->cost);
    }
    return unnamed;
}

/* Takes `text`. */
static void add_finding(VpTrust *trust, gboolean warning, const char *code, char *text,
                        const char *advice, VpRemedy remedy)
{
    VpFinding finding = {warning ? VP_NOTICE_WARNING : VP_NOTICE_INFO, code, text, g_strdup(advice),
                         remedy};
    g_array_append_val(trust->findings, finding);
}

static double share_of(const VpTrust *trust, VpCost cost)
{
    return vp_cost_share(cost, trust->selection->total);
}

static gboolean could_have_better_file(const VpBinary *binary)
{
    return binary->kind == VP_BINARY_FILE && binary->quality < VP_NAMES_DEBUG;
}

static void word_stacks(VpTrust *trust)
{
    if (trust->unchecked.samples)
        add_finding(trust, FALSE, "unchecked-stacks",
                    g_strdup_printf("%.1f%% of the stacks come from another tool, which does not "
                                    "say whether they are whole.",
                                    100 * share_of(trust, trust->unchecked)),
                    NULL, VP_REMEDY_NONE);
    if (trust->unchecked.samples == trust->selection->total.samples)
        return;

    gboolean poor =
        share_of(trust, trust->whole) + share_of(trust, trust->unchecked) < GOOD_WHOLE_SHARE;
    /* Rounded down, so that 100% means all. */
    double percent = (double)(guint)(1000 * share_of(trust, trust->whole)) / 10;
    add_finding(trust, poor, "whole-stacks",
                g_strdup_printf(
                    "%.1f%% of the stacks are whole.%s", percent,
                    trust->endings->len ? " The others are under " VP_UNFINISHED_LABEL "." : ""),
                NULL, VP_REMEDY_NONE);
    for (guint i = 0; i < trust->endings->len; i++) {
        const VpTrustEnding *ending = &g_array_index(trust->endings, VpTrustEnding, i);
        const VpBinary *binary = &trust->selection->profile->binaries.at[ending->binary];
        double share = share_of(trust, ending->cost);
        if (share < NOTEWORTHY_SHARE && i > 0)
            break;
        gboolean mendable =
            ENDS[ending->end].remedy != VP_REMEDY_ADD_SYMBOLS || could_have_better_file(binary);
        add_finding(trust, share > 1 - GOOD_WHOLE_SHARE, ENDS[ending->end].code,
                    g_strdup_printf("%.2f%% of the stacks stop in %s: %s.", 100 * share,
                                    binary->name, ENDS[ending->end].cause),
                    mendable ? ENDS[ending->end].advice : NULL,
                    mendable ? ENDS[ending->end].remedy : VP_REMEDY_NONE);
    }
}

static void word_losses(VpTrust *trust)
{
    if (!trust->losses[VP_LOSS_RING] && !trust->losses[VP_LOSS_LINK] &&
        vp_profile_get_info(trust->selection->profile, "recorder_cpu_ns"))
        add_finding(trust, FALSE, "none-lost", g_strdup("No samples were lost."), NULL,
                    VP_REMEDY_NONE);
    for (int kind = 0; kind < VP_LOSS_KIND_COUNT; kind++)
        if (trust->losses[kind])
            add_finding(trust, TRUE, LOSSES[kind].code,
                        g_strdup_printf("%s: %" G_GUINT64_FORMAT ".", LOSSES[kind].what,
                                        trust->losses[kind]),
                        LOSSES[kind].advice, LOSSES[kind].remedy);
}

static void word_event(VpTrust *trust, const VpEvent *event)
{
    char *text = NULL;
    if (event->flags & VP_EVENT_OFF_CPU)
        text = g_strdup_printf("%s: each wait's start is exact, and its length is %s.", event->name,
                               event->flags & VP_EVENT_ESTIMATED ? "estimated" : "measured");
    else if (event->frequency)
        text = g_strdup_printf("%s was sampled at %" G_GUINT64_FORMAT " Hz.", event->name,
                               event->frequency);
    else if (event->period)
        text = g_strdup_printf("%s was sampled once in %" G_GUINT64_FORMAT ".", event->name,
                               event->period);
    if (text)
        add_finding(trust, FALSE, "event", text, NULL, VP_REMEDY_NONE);
}

static void word_kernel_time(VpTrust *trust, const VpEvent *event)
{
    const VpProfile *profile = trust->selection->profile;
    guint64 user_ns = 0, system_ns = 0;
    if (event->flags & (VP_EVENT_KERNEL | VP_EVENT_OFF_CPU) ||
        !vp_profile_get_info_number(profile, "target_user_ns", &user_ns) ||
        !vp_profile_get_info_number(profile, "target_system_ns", &system_ns) || !system_ns)
        return;
    double share = (double)system_ns / ((double)user_ns + (double)system_ns);
    add_finding(trust, share >= NOTEWORTHY_KERNEL_SHARE, "kernel-time",
                g_strdup_printf("The target spent %.1f%% of its CPU time in the kernel, which %s "
                                "leaves out.",
                                100 * share, event->name),
                "Record with the kernel included: the same event without :u.",
                VP_REMEDY_INCLUDE_KERNEL);
}

static void word_recorder_cost(VpTrust *trust)
{
    const VpProfile *profile = trust->selection->profile;
    guint64 cpu_ns = 0, start_cpu_ns = 0, rss_kb = 0;
    if (profile->end_ns == profile->start_ns ||
        !vp_profile_get_info_number(profile, "recorder_cpu_ns", &cpu_ns) ||
        !vp_profile_get_info_number(profile, "recorder_max_rss_kb", &rss_kb))
        return;
    vp_profile_get_info_number(profile, "recorder_start_cpu_ns", &start_cpu_ns);
    double sampling_cpu_ns = (double)(cpu_ns - MIN(start_cpu_ns, cpu_ns));
    add_finding(
        trust, FALSE, "recorder-cost",
        g_strdup_printf("The recorder used %.1f%% of one core, and %.1f MiB of memory. With its "
                        "start, that was %.2f s of CPU time.",
                        100 * sampling_cpu_ns / (double)(profile->end_ns - profile->start_ns),
                        (double)rss_kb / 1024, (double)cpu_ns / 1e9),
        NULL, VP_REMEDY_NONE);
}

static void word_thermal_control(VpTrust *trust)
{
    const VpProfile *profile = trust->selection->profile;
    g_autofree gint64 *highest = g_new0(gint64, profile->tracks.len);
    gint64 from_khz = 0, to_khz = G_MAXINT64;
    gboolean went_offline = FALSE;
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i];
        enum vp_track_kind kind = profile->tracks.at[reading->track].kind;
        gboolean fell = reading->value < highest[reading->track];
        went_offline |= fell && kind == VP_TRACK_ONLINE;
        if (fell && kind == VP_TRACK_FREQUENCY_LIMIT && reading->value < to_khz) {
            from_khz = highest[reading->track];
            to_khz = reading->value;
        }
        highest[reading->track] = MAX(highest[reading->track], reading->value);
    }
    if (from_khz)
        add_finding(trust, TRUE, "cpu-throttled",
                    g_strdup_printf("The CPU was throttled from %" G_GINT64_FORMAT
                                    " to %" G_GINT64_FORMAT " MHz during the recording.",
                                    from_khz / 1000, to_khz / 1000),
                    "Let the robot cool down and record again.", VP_REMEDY_NONE);
    if (went_offline)
        add_finding(trust, TRUE, "core-offline",
                    g_strdup("A core went offline during the recording."),
                    "Let the robot cool down, or record with --keep-cores-online.", VP_REMEDY_NONE);
}

static const char *advice_for_unnamed_code(const VpBinary *binary)
{
    if (binary->kind == VP_BINARY_KERNEL)
        return "Record as root, or give --kallsyms.";
    if (binary->kind == VP_BINARY_ANONYMOUS)
        return "This code is generated at run time, or unpacked as by UPX. Have its runtime write "
               "/tmp/perf-PID.map, or run the unpacked program.";
    return could_have_better_file(binary) ? SYMBOLS_ADVICE : NULL;
}

static void word_binary(VpTrust *trust, guint32 id)
{
    const VpBinary *binary = &trust->selection->profile->binaries.at[id];
    double share = share_of(trust, trust->unnamed[id]);
    if (share < NOTEWORTHY_SHARE)
        return;
    add_finding(trust, share >= NOTEWORTHY_UNNAMED_SHARE, "unnamed-code",
                g_strdup_printf("%.1f%% of the cost is in code of %s that has no name (%s).",
                                100 * share, binary->name, vp_names_quality_text(binary->quality)),
                advice_for_unnamed_code(binary),
                could_have_better_file(binary) ? VP_REMEDY_ADD_SYMBOLS : VP_REMEDY_NONE);
}

static int compare_unnamed(gconstpointer a, gconstpointer b, gpointer data)
{
    const VpCost *unnamed = data;
    return VP_COMPARE(unnamed[*(const guint32 *)b].period, unnamed[*(const guint32 *)a].period);
}

static void word_binaries(VpTrust *trust)
{
    guint32 count = trust->selection->profile->binaries.len;
    g_autofree guint32 *ids = g_new(guint32, count);
    for (guint32 id = 0; id < count; id++)
        ids[id] = id;
    g_qsort_with_data(ids, (int)count, sizeof *ids, compare_unnamed, trust->unnamed);
    for (guint32 i = 0; i < count; i++)
        word_binary(trust, ids[i]);
}

static void word_findings(VpTrust *trust)
{
    const VpSelection *selection = trust->selection;
    const VpProfile *profile = selection->profile;
    for (guint32 i = 0; i < profile->notices.len; i++) {
        const VpNotice *notice = &profile->notices.at[i];
        VpFinding finding = {notice->level, notice->code, g_strdup(notice->message)};
        g_array_append_val(trust->findings, finding);
    }
    word_stacks(trust);
    word_losses(trust);
    guint32 shown =
        selection->event == VP_ALL_EVENTS ? vp_profile_default_event(profile) : selection->event;
    for (guint32 i = 0; i < profile->events.len; i++) {
        if (i == shown || profile->events.at[i].flags & VP_EVENT_OFF_CPU)
            word_event(trust, &profile->events.at[i]);
        if (i == shown)
            word_kernel_time(trust, &profile->events.at[i]);
    }
    word_recorder_cost(trust);
    word_thermal_control(trust);
    word_binaries(trust);
}

static void clear_finding(gpointer data)
{
    VpFinding *finding = data;
    g_free(finding->text);
    g_free(finding->advice);
}

VpTrust *vp_trust_new(const VpSelection *selection)
{
    VpTrust *trust = g_new0(VpTrust, 1);
    trust->selection = vp_selection_ref(selection);
    trust->endings = g_array_new(FALSE, FALSE, sizeof(VpTrustEnding));
    trust->unnamed = count_unnamed(selection);
    trust->findings = g_array_new(FALSE, FALSE, sizeof(VpFinding));
    g_array_set_clear_func(trust->findings, clear_finding);

    const VpProfile *profile = selection->profile;
    for (guint32 i = 0; i < profile->losses.len; i++)
        trust->losses[profile->losses.at[i].kind] += profile->losses.at[i].count;
    trust->unchecked = selection->unchecked;
    trust->whole =
        vp_cost_less(vp_cost_less(selection->total, selection->unchecked), selection->unfinished);
    if (selection->unfinished.samples)
        count_endings(trust);
    word_findings(trust);
    return trust;
}

void vp_trust_free(VpTrust *trust)
{
    vp_selection_unref(trust->selection);
    g_array_unref(trust->endings);
    g_free(trust->unnamed);
    g_array_unref(trust->findings);
    g_free(trust);
}
