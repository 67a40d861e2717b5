/* The trust report on thread states: what they add up to, and how much is bounded or estimated. */
#include "vp-trust-private.h"

#include "vp-lives.h"
#include "vp-pauses.h"
#include "vp-percent.h"
#include "vp-state-events.h"
#include "vp-states.h"
#include "vp-text.h"
#include "vp-thinning.h"

#define NOTEWORTHY_ESTIMATE 0.01

enum {
    MOST_STRETCHES_NAMED = 3
};

char *vp_trust_life_subject(const VpProfile *profile, const VpTrustLife *life)
{
    return vp_balance_subject(
        profile,
        &(VpBalance){life->thread == VP_NONE ? VP_BALANCE_EVENT : VP_BALANCE_THREAD, life->thread});
}

static void add_stint(VpTrustLife *life, const VpStint *stint)
{
    guint64 length_ns = stint->to_ns - stint->from_ns;
    life->life_ns += length_ns;
    life->state_ns[stint->state] += length_ns;
    life->estimated_ns += stint->is_estimated ? length_ns : 0;
    const VpSpell *spell = stint->spell;
    if (spell)
        life->doubt_ns += vp_interval_overlap((VpInterval){stint->from_ns, stint->to_ns},
                                              spell->to_ns - spell->doubt_ns, spell->to_ns);
}

static int compare_lives(gconstpointer a, gconstpointer b)
{
    const VpTrustLife *one = a, *other = b;
    return VP_COMPARE(other->life_ns - other->state_ns[VP_STATE_BLOCKED],
                      one->life_ns - one->state_ns[VP_STATE_BLOCKED]);
}

static void add_up_lives(VpTrust *trust)
{
    g_auto(VpLives) lives = vp_lives_make(trust->selection->profile, trust->selection->filter);
    VpTrustLife all = {VP_NONE};
    while (vp_lives_next(&lives)) {
        VpTrustLife life = {lives.stints.at[lives.stints.len - 1].thread};
        for (guint32 i = 0; i < lives.stints.len; i++) {
            add_stint(&life, &lives.stints.at[i]);
            add_stint(&all, &lives.stints.at[i]);
        }
        g_array_append_val(trust->lives, life);
    }
    g_array_sort(trust->lives, compare_lives);
    if (trust->lives->len)
        g_array_prepend_val(trust->lives, all);
}

static double percent_of(guint64 part_ns, guint64 whole_ns)
{
    return vp_percent(vp_cost_share((VpCost){part_ns}, (VpCost){whole_ns}), 1);
}

static void word_doubt(VpTrust *trust, const VpTrustLife *all)
{
    const VpTrustLife *most = all + 1;
    for (const VpTrustLife *life = most; life < all + trust->lives->len; life++)
        most = life->doubt_ns > most->doubt_ns ? life : most;
    g_autofree char *doubt = vp_text_duration((double)all->doubt_ns);
    g_autofree char *subject = vp_trust_life_subject(trust->selection->profile, most);
    vp_trust_add_note(trust, "wake-up-doubt",
                      "Up to %s of the blocked time (%.1f%%) may have been ready, the most in %s. "
                      "Those wake-ups could not be seen, only bounded.",
                      doubt, percent_of(all->doubt_ns, all->state_ns[VP_STATE_BLOCKED]), subject);
}

static void word_lives(VpTrust *trust)
{
    const VpTrustLife *all = &g_array_index(trust->lives, VpTrustLife, 0);
    g_autofree char *life = vp_text_duration((double)all->life_ns);
    vp_trust_add_note(trust, "states",
                      "Of the %s that the threads lived, they ran for %.1f%%, were ready for "
                      "%.1f%% and were blocked for %.1f%%.",
                      life, percent_of(all->state_ns[VP_STATE_RUNNING], all->life_ns),
                      percent_of(all->state_ns[VP_STATE_READY], all->life_ns),
                      percent_of(all->state_ns[VP_STATE_BLOCKED], all->life_ns));
    if (all->doubt_ns)
        word_doubt(trust, all);
    double share = (double)all->estimated_ns / (double)all->life_ns;
    if (share >= VP_NOTEWORTHY_SHARE)
        vp_trust_add_finding(
            trust,
            share >= NOTEWORTHY_ESTIMATE &&
                !vp_profile_has_notice(trust->selection->profile, VP_NOTICE_THINNED),
            "estimated-states", NULL, VP_REMEDY_NONE,
            "%.1f%% of the threads' time has no recorded state. Its waits are split into "
            "ready and blocked as the thread's other waits are, and the rest "
            "counts as running.",
            vp_percent(share, 1));
}

static void word_stretches(VpTrust *trust)
{
    guint64 start_ns = trust->selection->profile->start_ns, length_ns = 0;
    g_autoptr(GString) places = g_string_new(NULL);
    for (guint i = 0; i < trust->stateless->len; i++) {
        VpInterval stretch = g_array_index(trust->stateless, VpInterval, i);
        length_ns += stretch.to_ns - stretch.from_ns;
        if (i < MOST_STRETCHES_NAMED)
            g_string_append_printf(places, "%s%.3f to %.3f s", i ? ", " : "",
                                   (double)(stretch.from_ns - MIN(stretch.from_ns, start_ns)) / 1e9,
                                   (double)(stretch.to_ns - MIN(stretch.to_ns, start_ns)) / 1e9);
    }
    if (trust->stateless->len > MOST_STRETCHES_NAMED)
        g_string_append_printf(places, " and %u more",
                               trust->stateless->len - MOST_STRETCHES_NAMED);
    g_autofree char *length = vp_text_duration((double)length_ns);
    vp_trust_add_finding(
        trust, TRUE, "lost-states", "Ticks in those stretches may be missing, or have no verdict.",
        VP_REMEDY_NONE, "For %s, not every switch was followed: %s.", length, places->str);
}

static void word_labels(VpTrust *trust)
{
    const VpSelection *selection = trust->selection;
    const VpProfile *profile = selection->profile;
    g_autofree guint64 *costs = g_new0(guint64, profile->functions.len);
    for (guint32 i = 0; i < selection->bucket_count; i++)
        costs[profile->calls[selection->buckets[i].stack].function] +=
            selection->buckets[i].cost.period;
    for (guint32 i = 0; i < profile->functions.len; i++) {
        const VpFunction *function = &profile->functions.at[i];
        const char *meaning = costs[i] ? vp_state_label_meaning(profile, function) : NULL;
        if (meaning)
            vp_trust_add_note(trust, "state-label", "%s: %.1f%%, shown as %s.", meaning,
                              percent_of(costs[i], selection->total.period), function->name);
    }
}

void vp_trust_word_states(VpTrust *trust)
{
    const VpProfile *profile = trust->selection->profile;
    trust->lives = g_array_new(FALSE, FALSE, sizeof(VpTrustLife));
    trust->stateless = vp_profile_list_losses(profile, 1 << VP_LOSS_STATES);
    if (vp_profile_has_states(profile))
        add_up_lives(trust);
    if (trust->lives->len)
        word_lives(trust);
    if (trust->stateless->len)
        word_stretches(trust);
    if (vp_event_lasts(vp_selection_event(trust->selection)))
        word_labels(trust);
}
