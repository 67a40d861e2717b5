#include "vp-evidence.h"

#include "vp-heap-events.h"
#include "vp-loop-losses.h"
#include "vp-percent.h"
#include "vp-sampling-period.h"
#include "vp-states.h"

#include <inttypes.h>

/* The kernel's accounts, which show gaps, follow the samples by up to a second. */
#define CUT_MARGIN_NS G_GUINT64_CONSTANT(1500000000)

static gboolean has_error(const VpProfile *profile)
{
    for (guint32 i = 0; i < profile->notices.len; i++)
        if (profile->notices.at[i].level == VP_NOTICE_ERROR)
            return TRUE;
    return FALSE;
}

static gboolean command_failed(const VpProfile *profile)
{
    const char *end = vp_profile_get_info(profile, "command_end");
    return end ? !g_strv_contains((const char *[]){"exit 0", "ended", "stopped", NULL}, end)
               : vp_profile_has_notice(profile, "command-status");
}

/* Other tools' files need not be in the order of time. */
static gboolean ends_before_cut(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    return profile->samples.len &&
           g_strcmp0(vp_profile_get_info(profile, "format"), "vprof") == 0 &&
           selection->start_ns + selection->duration_ns + CUT_MARGIN_NS <=
               profile->samples.at[profile->samples.len - 1].time_ns;
}

static void add_losses(VpEvidence *evidence, const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    for (guint32 i = 0; i < profile->losses.len; i++) {
        const VpLoss *loss = &profile->losses.at[i];
        if (loss->to_ns && !vp_selection_overlaps(selection, loss->from_ns, loss->to_ns))
            continue;
        VpInterval range = {selection->start_ns, selection->start_ns + selection->duration_ns};
        if (vp_profile_has_states(profile) && vp_loss_hides_waits(loss))
            evidence->lost_states_ns +=
                1 + (double)vp_interval_overlap(range, loss->from_ns, loss->to_ns ?: G_MAXUINT64);
        guint64 *sum = loss->kind == VP_LOSS_ZONES ? &evidence->lost_zones
                       : loss->kind == VP_LOSS_RING || loss->kind == VP_LOSS_LINK
                           ? &evidence->lost_samples
                           : NULL;
        if (sum && !g_uint64_checked_add(sum, *sum, loss->count))
            *sum = G_MAXUINT64;
    }
    guint32 event =
        selection->event == VP_ALL_EVENTS ? vp_profile_default_event(profile) : selection->event;
    /* With a balance, they have become [unsampled]. The heap's losses have a notice. */
    if (!evidence->lost_samples || vp_selection_event(selection)->heap ||
        vp_sampling_period_stated(profile, event) > 0)
        return;
    double lost = (double)evidence->lost_samples * vp_sampling_period(profile, event);
    evidence->lost = (guint64)MIN(lost, (double)(G_MAXUINT64 / 4));
    evidence->outside += evidence->lost;
}

/* NULL if the filter has no say on functions. */
static VpSelection *select_any_function(const VpSelection *selection)
{
    if (!selection->kept && !selection->filter->symbols && !selection->filter->dsos)
        return NULL;
    VpFilter filter = *selection->filter;
    filter.event = filter.event == VP_NONE ? selection->event : filter.event;
    filter.symbols = filter.dsos = NULL;
    filter.hidden_functions = filter.hidden_binaries = NULL;
    filter.focus_function = filter.focus_binary = NULL;
    return vp_selection_new(selection->profile, &filter);
}

/* The unsampled cost of threads that ended or were light, which may have had any name. */
static guint64 find_nameless_cost(const VpSelection *all)
{
    if (!all->filter->comms || all->filter->tids)
        return 0;
    g_autoptr(VpFilter) filter = vp_filter_copy(all->filter);
    g_clear_pointer(&filter->comms, g_strfreev);
    filter->tids = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(gint32)), &(gint32){-1}, 1);
    g_autoptr(VpSelection) rest = vp_selection_new(all->profile, filter);
    guint64 cost = 0;
    for (guint32 i = 0; i < rest->bucket_count; i++) {
        const VpBucket *bucket = &rest->buckets[i];
        if (vp_function_is_unsampled(vp_profile_stack_function(all->profile, bucket->stack)) &&
            !vp_filter_admits_thread(all->filter, &all->profile->threads.at[bucket->thread]))
            cost += bucket->cost.period;
    }
    return cost;
}

static void add_costs(VpEvidence *evidence, const VpSelection *selection)
{
    g_autoptr(VpSelection) wider = select_any_function(selection);
    const VpSelection *all = wider ? wider : selection;
    /* An unfinished stack has its innermost frame, so only a focus can wrongly refuse it. */
    gboolean focuses = selection->filter->focus_function || selection->filter->focus_binary;
    evidence->whole = all->total.period;
    evidence->unsampled = all->unsampled.period + find_nameless_cost(all);
    evidence->unfinished = (focuses ? all : selection)->unfinished.period;
    evidence->outside += evidence->unsampled - selection->unsampled.period + evidence->unfinished -
                         selection->unfinished.period;
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        if (vp_profile_stack_function(selection->profile, bucket->stack)->flags &
            VP_FUNCTION_UNNAMED)
            evidence->unnamed += bucket->cost.period;
    }
}

VpEvidence vp_evidence_of(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    VpEvidence evidence = {profile, .total = selection->total.period};
    add_losses(&evidence, selection);
    add_costs(&evidence, selection);
    if (vp_profile_has_notice(profile, "cut-short") || has_error(profile))
        evidence.cut |= VP_LACKS(VP_LACK_CUT_SHORT);
    if (vp_profile_has_notice(profile, "damaged"))
        evidence.cut |= VP_LACKS(VP_LACK_DAMAGED);
    evidence.lacks = ends_before_cut(selection) ? 0 : evidence.cut;
    const VpEvent *event = vp_selection_event(selection);
    const gboolean has[VP_LACK_COUNT] = {
        [VP_LACK_COMMAND_FAILED] = command_failed(profile),
        [VP_LACK_ZONES_MISSED] = vp_profile_has_notice(profile, "zones-missed"),
        [VP_LACK_LOST_STATES] = evidence.lost_states_ns > 0,
        [VP_LACK_HEAP_EMPTY] = event->heap && !profile->blocks.len,
        [VP_LACK_HEAP_UNHOOKED] = event->heap && vp_heap_has_doubt(profile, VP_HEAP_DOUBT_UNHOOKED),
        [VP_LACK_HEAP_LOST] = event->heap && vp_heap_has_doubt(profile, VP_HEAP_DOUBT_LOST),
        [VP_LACK_HEAP_FREES] =
            vp_heap_event_is_level(event) && vp_heap_has_doubt(profile, VP_HEAP_DOUBT_FREES_UNSEEN),
        [VP_LACK_LOST] = evidence.lost > 0,
        [VP_LACK_UNSAMPLED] = evidence.unsampled > 0,
        [VP_LACK_UNFINISHED] = evidence.unfinished > 0,
        [VP_LACK_UNNAMED] = evidence.unnamed > 0,
        [VP_LACK_LOST_ZONES] = evidence.lost_zones > 0,
    };
    for (VpLack lack = 0; lack < VP_LACK_COUNT; lack++)
        evidence.lacks |= has[lack] ? VP_LACKS(lack) : 0;
    return evidence;
}

static const struct {
    const char *code;
    const char *words; /* behind the amount, if it has one */
} LACKS[VP_LACK_COUNT] = {
    [VP_LACK_CUT_SHORT] = {"cut-short", "the recording was cut short"},
    [VP_LACK_DAMAGED] = {"damaged", "the file is damaged, and its rest is missing"},
    [VP_LACK_COMMAND_FAILED] = {"command-failed", "the recorded command failed"},
    [VP_LACK_ZONES_MISSED] = {"zones-missed", "the zones of a process were left out"},
    [VP_LACK_LOST_STATES] = {"lost-states", "the waits of threads were not followed all the time"},
    [VP_LACK_HEAP_EMPTY] = {"heap-empty", "no allocation was seen at all"},
    [VP_LACK_HEAP_UNHOOKED] = {"heap-unhooked", "the heap of a process could not be hooked"},
    [VP_LACK_HEAP_LOST] = {"heap-lost", "blocks or frees were lost"},
    [VP_LACK_HEAP_FREES] = {"heap-frees-unseen", "the program frees past the hooks"},
    [VP_LACK_LOST] = {"lost", "the samples were lost"},
    [VP_LACK_UNSAMPLED] = {"unsampled", "the cost is " VP_UNSAMPLED_LABEL},
    [VP_LACK_UNFINISHED] = {"unfinished", "the stacks are unfinished"},
    [VP_LACK_UNNAMED] = {"unnamed-code", "the cost is in code without a name"},
    [VP_LACK_LOST_ZONES] = {"lost-zones", "runs of zones or ticks were lost"},
};

const char *vp_lack_code(VpLack lack)
{
    return LACKS[lack].code;
}

char *vp_evidence_word(const VpEvidence *evidence, VpLack lack)
{
    const char *end = vp_profile_get_info(evidence->profile, "command_end");
    const char *words = LACKS[lack].words;
    if (lack == VP_LACK_COMMAND_FAILED && end)
        return g_strdup_printf("%s (%s)", words, end);
    if (lack < VP_LACK_LOST)
        return g_strdup(words);
    if (lack == VP_LACK_LOST_ZONES)
        return g_strdup_printf("%" PRIu64 " %s", evidence->lost_zones,
                               evidence->lost_zones == 1 ? "run of a zone or tick was lost"
                                                         : words);

    const guint64 costs[] = {[VP_LACK_LOST] = evidence->lost,
                             [VP_LACK_UNSAMPLED] = evidence->unsampled,
                             [VP_LACK_UNFINISHED] = evidence->unfinished,
                             [VP_LACK_UNNAMED] = evidence->unnamed};
    double share = (double)costs[lack] / (double)MAX(vp_evidence_most(evidence), 1);
    int decimals = share < 0.01 ? 2 : 1;
    gboolean by_loss = lack == VP_LACK_UNSAMPLED && evidence->lost_samples;
    return g_strdup_printf("%.*f%% of %s%s", decimals, MAX(vp_percent(share, decimals), 0.01),
                           words, by_loss ? ", as samples were lost" : "");
}

char *vp_evidence_word_all(const VpEvidence *evidence, VpLacks lacks)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (VpLack lack = 0; lack < VP_LACK_COUNT; lack++) {
        if (!(lacks & evidence->lacks & VP_LACKS(lack)))
            continue;
        g_autofree char *clause = vp_evidence_word(evidence, lack);
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", clause);
    }
    return text->len ? g_strdup(text->str) : NULL;
}
