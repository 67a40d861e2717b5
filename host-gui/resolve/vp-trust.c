#include "vp-trust-private.h"

#define NOTEWORTHY_KERNEL_SHARE 0.10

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

void vp_trust_add_finding(VpTrust *trust, gboolean warning, const char *code, char *text,
                          const char *advice, VpRemedy remedy)
{
    VpFinding finding = {warning ? VP_NOTICE_WARNING : VP_NOTICE_INFO, code, text, g_strdup(advice),
                         remedy};
    g_array_append_val(trust->findings, finding);
}

static void word_losses(VpTrust *trust)
{
    if (!trust->losses[VP_LOSS_RING] && !trust->losses[VP_LOSS_LINK] &&
        vp_profile_get_info(trust->selection->profile, "recorder_cpu_ns"))
        vp_trust_add_finding(trust, FALSE, "none-lost", g_strdup("No samples were lost."), NULL,
                             VP_REMEDY_NONE);
    for (int kind = 0; kind < VP_LOSS_KIND_COUNT; kind++)
        if (trust->losses[kind])
            vp_trust_add_finding(trust, TRUE, LOSSES[kind].code,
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
        vp_trust_add_finding(trust, FALSE, "event", text, NULL, VP_REMEDY_NONE);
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
    vp_trust_add_finding(
        trust, share >= NOTEWORTHY_KERNEL_SHARE, "kernel-time",
        g_strdup_printf("The target spent %.1f%% of its CPU time in the kernel, which %s "
                        "leaves out.",
                        100 * share, event->name),
        "Record with the kernel included: the same event without :u.", VP_REMEDY_INCLUDE_KERNEL);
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
    vp_trust_add_finding(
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
        vp_trust_add_finding(trust, TRUE, "cpu-throttled",
                             g_strdup_printf("The CPU was throttled from %" G_GINT64_FORMAT
                                             " to %" G_GINT64_FORMAT " MHz during the recording.",
                                             from_khz / 1000, to_khz / 1000),
                             "Let the robot cool down and record again.", VP_REMEDY_NONE);
    if (went_offline)
        vp_trust_add_finding(
            trust, TRUE, "core-offline", g_strdup("A core went offline during the recording."),
            "Let the robot cool down, or record with --keep-cores-online.", VP_REMEDY_NONE);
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
    vp_trust_word_walks(trust);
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
    vp_trust_word_names(trust);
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
    trust->findings = g_array_new(FALSE, FALSE, sizeof(VpFinding));
    g_array_set_clear_func(trust->findings, clear_finding);

    const VpProfile *profile = selection->profile;
    for (guint32 i = 0; i < profile->losses.len; i++)
        trust->losses[profile->losses.at[i].kind] += profile->losses.at[i].count;
    trust->unchecked = selection->unchecked;
    trust->whole = vp_cost_less(vp_cost_less(vp_selection_sampled(selection), selection->unchecked),
                                selection->unfinished);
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
