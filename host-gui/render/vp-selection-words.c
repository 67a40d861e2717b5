#include "vp-selection-words.h"

#include "vp-heap-events.h"
#include "vp-text.h"

char *vp_selection_word_cost(const VpSelection *selection, VpCost cost)
{
    const VpEvent *event = vp_selection_event(selection);
    if (!event->heap)
        return vp_text_counted(cost.samples, "sample");
    return vp_event_amount_text(event, cost.period) ?: vp_text_counted(cost.period, "block");
}

char *vp_selection_word_emptiness(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    if (!vp_selection_event(selection)->heap)
        return g_strdup("No samples");
    gboolean is_unhooked = vp_heap_has_doubt(profile, VP_HEAP_DOUBT_UNHOOKED);
    if (!profile->blocks.len)
        return g_strdup(is_unhooked
                            ? "The heap could not be followed, so nothing is known about leaks"
                            : "No allocation was sampled, so nothing is known about leaks");
    g_autofree char *blocks = vp_text_counted(profile->blocks.len, "sampled block");
    return g_strdup_printf(
        "Of %s, none is in %s with this filter.%s%s", blocks, vp_selection_event(selection)->name,
        is_unhooked ? " Not every process could be followed." : "",
        vp_heap_has_doubt(profile, VP_HEAP_DOUBT_ATTACHED) ? " " VP_ATTACHED_WORDS : "");
}
