#include "vp-amount.h"

#include "vp-text.h"

char *vp_amount_text(VpCost cost, const VpSelection *selection)
{
    if (selection->event >= selection->profile->events.len)
        return NULL;
    const VpEvent *event = &selection->profile->events.at[selection->event];
    if (event->flags & VP_EVENT_NANOSECONDS)
        return vp_text_duration((double)cost.period);
    if (!*event->unit)
        return NULL;
    if (g_str_equal(event->unit, "bytes"))
        return g_format_size_full(cost.period, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *count = vp_text_count(cost.period);
    g_autofree char *unit = vp_text_printable(event->unit);
    return g_strjoin(" ", count, unit, NULL);
}
