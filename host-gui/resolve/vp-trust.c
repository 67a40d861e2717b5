#include "vp-trust-private.h"

#include "vp-percent.h"

#define NOTEWORTHY_KERNEL_SHARE 0.10

void vp_trust_add_finding(VpTrust *trust, gboolean warning, const char *code, const char *advice,
                          VpRemedy remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    VpFinding finding = {warning ? VP_NOTICE_WARNING : VP_NOTICE_INFO, code,
                         g_strdup_vprintf(format, arguments), advice, remedy};
    va_end(arguments);
    g_array_append_val(trust->findings, finding);
}

static void word_kernel_time(VpTrust *trust, const VpEvent *event)
{
    const VpProfile *profile = trust->selection->profile;
    guint64 user_ns = 0, system_ns = 0;
    if (event->flags & VP_EVENT_KERNEL || !vp_event_follows_cpu(event) ||
        !vp_profile_get_info_number(profile, "target_user_ns", &user_ns) ||
        !vp_profile_get_info_number(profile, "target_system_ns", &system_ns) || !system_ns)
        return;
    double share = (double)system_ns / ((double)user_ns + (double)system_ns);
    /* A clock's own count of it is finer than the kernel's ticks. */
    const VpBalance *balance = vp_balance_of_event(profile, trust->event);
    if (balance && balance->counted && event->unit == VP_UNIT_NANOSECONDS)
        share = (double)balance->left_out / (double)balance->counted;
    vp_trust_add_finding(trust, share >= NOTEWORTHY_KERNEL_SHARE, "kernel-time",
                         "Record with the kernel included: the same event without :u.",
                         VP_REMEDY_INCLUDE_KERNEL,
                         "The target spent %.1f%% of its CPU time in the kernel, which %s "
                         "leaves out.",
                         vp_percent(share, 1), event->name);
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
    vp_trust_add_note(trust, "recorder-cost",
                      "The recorder used %.1f%% of one core, and %.1f MiB of memory. With its "
                      "start, that was %.2f s of CPU time.",
                      100 * sampling_cpu_ns / (double)(profile->end_ns - profile->start_ns),
                      (double)rss_kb / 1024, (double)cpu_ns / 1e9);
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
                             "Let the robot cool down and record again.", VP_REMEDY_NONE,
                             "The CPU was throttled from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                             " MHz during the recording.",
                             from_khz / 1000, to_khz / 1000);
    if (went_offline)
        vp_trust_add_finding(trust, TRUE, "core-offline",
                             "Let the robot cool down, or record with --keep-cores-online.",
                             VP_REMEDY_NONE, "A core went offline during the recording.");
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
    vp_trust_word_heap(trust);
    vp_trust_word_balance(trust);
    vp_trust_word_states(trust);
    if (trust->event < profile->events.len && !vp_selection_event(selection)->heap)
        word_kernel_time(trust, &profile->events.at[trust->event]);
    word_recorder_cost(trust);
    word_thermal_control(trust);
    vp_trust_word_names(trust);
}

static void clear_finding(gpointer data)
{
    g_free(((VpFinding *)data)->text);
}

VpTrust *vp_trust_new(const VpSelection *selection)
{
    VpTrust *trust = g_new0(VpTrust, 1);
    trust->selection = vp_selection_ref(selection);
    trust->endings = g_array_new(FALSE, FALSE, sizeof(VpTrustEnding));
    trust->findings = g_array_new(FALSE, FALSE, sizeof(VpFinding));
    g_array_set_clear_func(trust->findings, clear_finding);

    const VpProfile *profile = selection->profile;
    trust->event = selection->event == VP_ALL_EVENTS || vp_selection_event(selection)->heap
                       ? vp_profile_default_event(profile)
                       : selection->event;
    trust->balances = g_ptr_array_new();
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
    g_array_unref(trust->lives);
    g_array_unref(trust->stateless);
    g_array_unref(trust->endings);
    g_ptr_array_unref(trust->balances);
    g_free(trust->unnamed);
    g_array_unref(trust->findings);
    g_free(trust);
}
