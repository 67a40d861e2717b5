#include "vp-flame-style.h"

#include "vp-state-events.h"
#include "vp-text.h"

#include <math.h>

#define MOST_BINARIES_IN_LEGEND 7

/* Twice or half the cost gives the full colour. */
static double change_strength(double growth)
{
    return CLAMP(log2(1 + growth), -1, 1);
}

VpColor vp_flame_node_color(const VpFlame *flame, guint32 node, VpColors colors,
                            const VpTheme *theme)
{
    const VpProfile *profile = flame->tree->selection->profile;
    const VpFunction *function = vp_flame_node_function(flame, node);
    guint32 id = flame->tree->nodes[node].function;
    if (vp_flame_node_mark(flame, node) == VP_MARK_UNSAMPLED)
        return theme->stripe;
    if (flame->changes) {
        const VpDiffNode *change = &flame->changes[node];
        return vp_palette_change(
            theme, change->beyond_noise ? change_strength(vp_change_growth(change->total)) : 0);
    }
    if (!function || function->flags & VP_FUNCTION_LABEL)
        return theme->neutral;
    if (vp_function_is_state(profile, function))
        return g_str_equal(function->name, VP_READY_LABEL)
                   ? vp_palette_state_frame(theme, VP_STATE_READY)
               : g_str_equal(function->name, VP_FAULT_LABEL)
                   ? vp_palette_state_frame(theme, VP_STATE_BLOCKED)
                   : vp_palette_space(theme, TRUE);
    if (colors == VP_COLORS_HEAT)
        return vp_palette_heat(theme, flame->self_shares[id]);

    const VpBinary *binary = &profile->binaries.at[function->binary];
    VpColor color = colors == VP_COLORS_SPACE
                        ? vp_palette_space(theme, vp_profile_function_is_kernel(profile, id))
                        : vp_palette_binary(theme, binary);
    return vp_palette_vary(theme, color, flame->labels[id]);
}

static void add_entry(GArray *legend, const char *label, VpColor color, VpFrameMark mark)
{
    VpLegendEntry entry = {vp_text_printable(label), color, mark};
    g_array_append_val(legend, entry);
}

static void clear_entry(gpointer entry)
{
    g_free(((VpLegendEntry *)entry)->label);
}

static void add_binaries(GArray *legend, const VpFlame *flame, const VpTheme *theme)
{
    const VpProfile *profile = flame->tree->selection->profile;
    for (guint i = 0; i < MIN(flame->binaries->len, MOST_BINARIES_IN_LEGEND); i++) {
        const VpBinary *binary = &profile->binaries.at[g_array_index(flame->binaries, guint32, i)];
        add_entry(legend, *binary->name ? binary->name : VP_UNKNOWN_NAME,
                  vp_palette_binary(theme, binary), VP_MARK_NONE);
    }
}

GArray *vp_flame_legend(const VpFlame *flame, VpColors colors, const VpTheme *theme)
{
    GArray *legend = g_array_new(FALSE, FALSE, sizeof(VpLegendEntry));
    g_array_set_clear_func(legend, clear_entry);
    if (flame->changes) {
        add_entry(legend, "twice the cost", vp_palette_change(theme, 1), VP_MARK_NONE);
        add_entry(legend, "dearer", vp_palette_change(theme, 0.2), VP_MARK_NONE);
        add_entry(legend, "within noise", vp_palette_change(theme, 0), VP_MARK_NONE);
        add_entry(legend, "cheaper", vp_palette_change(theme, -0.2), VP_MARK_NONE);
        add_entry(legend, "half the cost", vp_palette_change(theme, -1), VP_MARK_NONE);
    } else if (colors == VP_COLORS_HEAT) {
        add_entry(legend, "20% self or more", vp_palette_heat(theme, 0.2), VP_MARK_NONE);
        add_entry(legend, "10%", vp_palette_heat(theme, 0.1), VP_MARK_NONE);
        add_entry(legend, "2%", vp_palette_heat(theme, 0.02), VP_MARK_NONE);
        add_entry(legend, "none", vp_palette_heat(theme, 0), VP_MARK_NONE);
    } else if (colors == VP_COLORS_SPACE) {
        add_entry(legend, "user", vp_palette_space(theme, FALSE), VP_MARK_NONE);
        add_entry(legend, "kernel", vp_palette_space(theme, TRUE), VP_MARK_NONE);
    } else {
        add_binaries(legend, flame, theme);
    }
    if (flame->has_inlined)
        add_entry(legend, "inlined", theme->neutral, VP_MARK_INLINED);
    if (flame->has_unfinished)
        add_entry(legend, "unfinished stack", theme->neutral, VP_MARK_UNFINISHED);
    if (flame->tree->selection->unsampled.period)
        add_entry(legend, "unsampled", theme->stripe, VP_MARK_UNSAMPLED);
    return legend;
}
