#include "vp-cost-text.h"

#include "vp-selection-words.h"
#include "vp-text.h"

static char *time_text(VpCost cost, const VpSelection *selection)
{
    const VpEvent *event = vp_selection_event(selection);
    char *amount = vp_event_amount_text(event, cost.period);
    if (amount)
        return amount;
    if (event->heap)
        return vp_text_count(cost.period);
    if (!event->frequency)
        return g_strdup("–");
    g_autofree char *estimate =
        vp_text_duration(cost.period / selection->sampling_period * 1e9 / event->frequency);
    return g_strconcat("≈", estimate, NULL);
}

char *vp_cost_text(VpCost cost, const VpSelection *selection, VpCostForm unit)
{
    if (!cost.samples && !cost.period)
        return g_strdup("");
    if (unit == VP_COST_AS_SAMPLES)
        return vp_text_count(cost.samples);
    if (unit == VP_COST_AS_TIME)
        return time_text(cost, selection);
    return vp_text_share(vp_cost_share(cost, selection->total));
}

char *vp_selection_text(const VpSelection *selection)
{
    g_autofree char *samples = vp_text_counted(selection->total.samples, "sample");
    g_autofree char *amount = vp_selection_word_cost(selection, selection->total);
    g_autofree char *count = vp_selection_event(selection)->heap && selection->sample_count
                                 ? g_strdup_printf("%s, from %s", amount, samples)
                                 : g_steal_pointer(&samples);
    g_autofree char *caveats = vp_selection_caveats(selection);
    if (!selection->duration_ns)
        return g_strdup_printf("%s%s", count, caveats);
    g_autofree char *duration = vp_text_duration(selection->duration_ns);
    return g_strdup_printf("%s in %s%s", count, duration, caveats);
}
