/* The trust report on the heap: how finely it was sampled, and what that makes of the figures. */
#include "vp-trust-private.h"

#include "vp-heap-events.h"
#include "vp-percent.h"
#include "vp-text.h"

#include <math.h>

static void word_sampling(VpTrust *trust, guint64 count)
{
    const VpProfile *profile = trust->selection->profile;
    g_autofree char *blocks = vp_text_counted(count, "block");
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "The heap has %s sampled", blocks);
    guint64 least = 0, most = 0;
    if (vp_profile_get_info_number(profile, "heap_least_distance", &least) &&
        vp_profile_get_info_number(profile, "heap_most_distance", &most) && most > 1) {
        g_autofree char *from = vp_amount_text(VP_UNIT_BYTES, (double)least);
        g_autofree char *to = vp_amount_text(VP_UNIT_BYTES, (double)most);
        g_string_append_printf(text, ", one in every %s%s%s allocated", from,
                               least < most ? " to " : "", least < most ? to : "");
    }
    vp_trust_add_note(trust, "heap-sampling", "%s.", text->str);
}

static void word_error(VpTrust *trust)
{
    const VpSelection *selection = trust->selection;
    double variance = 0;
    for (guint32 i = 0; i < selection->sample_count; i++)
        variance += vp_selection_block_variance(selection, i);
    if (variance > 0 && selection->total.period)
        vp_trust_add_note(trust, "heap-error", "The total of %s has a standard error of %.1f%%.",
                          vp_selection_event(selection)->name,
                          100 * sqrt(variance) / (double)selection->total.period);
}

void vp_trust_word_heap(VpTrust *trust)
{
    const VpSelection *selection = trust->selection;
    const VpProfile *profile = selection->profile;
    if (!vp_profile_has_heap(profile))
        return;
    guint64 stop_ns;
    if (vp_profile_get_info_number(profile, "heap_stop_ns", &stop_ns))
        vp_trust_add_note(trust, "heap-stop",
                          "Attaching kept one thread for up to %.1f ms at a time.",
                          (double)stop_ns / 1e6);
    VpCost all = {0}, whole = {0};
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        const VpBlock *block = &profile->blocks.at[i];
        VpCost cost = {block->bytes, !(block->flags & VP_BLOCK_PART)};
        vp_cost_add(&all, cost);
        vp_cost_add(&whole, vp_walk_is_unfinished(block->walk_end) ? (VpCost){0} : cost);
    }
    if (!all.samples) {
        vp_trust_add_finding(
            trust, TRUE, "heap-empty", "Record for longer, or take every block with --heap=1.",
            VP_REMEDY_NONE, "No allocation was sampled, so nothing is known of the heap.");
        return;
    }
    word_sampling(trust, all.samples);
    double share = vp_cost_share(whole, all);
    /* Otherwise the report on walks tells of them. */
    if (!vp_selection_event(selection)->heap || !selection->sample_count)
        vp_trust_add_finding(trust, share < VP_GOOD_WHOLE_SHARE, "whole-heap-stacks", NULL,
                             VP_REMEDY_NONE, "%.1f%% of the heap's stacks are whole.",
                             vp_percent(share, 1));
    else
        word_error(trust);
}
