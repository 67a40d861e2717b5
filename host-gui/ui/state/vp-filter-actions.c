#include "vp-filter-actions.h"

#include "vp-filter-edit.h"
#include "vp-state-events.h"

static void change_part(VpWorkbench *workbench, VpPartKind kind, const char *name, gboolean add)
{
    VpFilter *filter = vp_workbench_get_filter(workbench);
    if (!filter)
        return;
    vp_filter_set_part(filter, kind, name, add);
    vp_workbench_apply_filter(workbench);
}

static void add_for_selected(GSimpleAction *action, GVariant *parameter, gpointer workbench)
{
    const VpSelection *selection = vp_workbench_get_selection(workbench);
    guint32 id = selection ? vp_workbench_find_function(workbench, selection->profile) : VP_NONE;
    if (id == VP_NONE)
        return;
    const VpFunction *function = &selection->profile->functions.at[id];
    const char *binary = selection->profile->binaries.at[function->binary].name;
    const char *name = g_action_get_name(G_ACTION(action));
    gboolean hides = g_str_has_prefix(name, "hide-");
    if (g_str_has_suffix(name, "-binary"))
        change_part(workbench, hides ? VP_PART_HIDDEN_BINARY : VP_PART_FOCUS_BINARY, binary, TRUE);
    else
        change_part(workbench, hides ? VP_PART_HIDDEN_FUNCTION : VP_PART_FOCUS_FUNCTION,
                    function->name, TRUE);
}

static void hide_inlined(GSimpleAction *action, GVariant *state, gpointer workbench)
{
    change_part(workbench, VP_PART_NO_INLINE, "", g_variant_get_boolean(state));
}

static void collapse_recursion(GSimpleAction *action, GVariant *state, gpointer workbench)
{
    change_part(workbench, VP_PART_NO_RECURSION, "", g_variant_get_boolean(state));
}

static void hide_idle(GSimpleAction *action, GVariant *state, gpointer workbench)
{
    change_part(workbench, VP_PART_NO_IDLE, "", g_variant_get_boolean(state));
}

static void remove_part(GSimpleAction *action, GVariant *parameter, gpointer workbench)
{
    guint32 kind = 0;
    const char *name = NULL;
    g_variant_get(parameter, "(u&s)", &kind, &name);
    change_part(workbench, kind, name, FALSE);
}

static void clear(GSimpleAction *action, GVariant *parameter, gpointer workbench)
{
    VpFilter *filter = vp_workbench_get_filter(workbench);
    if (!filter)
        return;
    vp_filter_clear(filter);
    vp_workbench_apply_filter(workbench);
}

static void set_toggle(GActionMap *actions, const char *name, gboolean on)
{
    g_simple_action_set_state(G_SIMPLE_ACTION(g_action_map_lookup_action(actions, name)),
                              g_variant_new_boolean(on));
}

static void follow_filter(VpWorkbench *workbench, GActionMap *actions)
{
    const VpFilter *filter = vp_workbench_get_filter(workbench);
    set_toggle(actions, "hide-inlined", filter && filter->no_inline);
    set_toggle(actions, "collapse-recursion", filter && filter->collapse_recursion);
    set_toggle(actions, "hide-idle", filter && filter->hides_idle);
}

static void follow_selection(VpWorkbench *workbench, GActionMap *actions)
{
    const VpSelection *selection = vp_workbench_get_selection(workbench);
    g_simple_action_set_enabled(G_SIMPLE_ACTION(g_action_map_lookup_action(actions, "hide-idle")),
                                selection && vp_event_can_hide_idle(vp_selection_event(selection)));
}

GActionGroup *vp_filter_actions_new(VpWorkbench *workbench)
{
    static const GActionEntry entries[] = {
        {"focus-function", add_for_selected},
        {"focus-binary", add_for_selected},
        {"hide-function", add_for_selected},
        {"hide-binary", add_for_selected},
        {"hide-inlined", NULL, NULL, "false", hide_inlined},
        {"collapse-recursion", NULL, NULL, "false", collapse_recursion},
        {"hide-idle", NULL, NULL, "false", hide_idle},
        {"remove", remove_part, "(us)"},
        {"clear", clear},
    };
    GSimpleActionGroup *group = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(group), entries, G_N_ELEMENTS(entries), workbench);
    g_signal_connect_object(workbench, "filter-changed", G_CALLBACK(follow_filter), group, 0);
    g_signal_connect_object(workbench, "selection-changed", G_CALLBACK(follow_selection), group, 0);
    return G_ACTION_GROUP(group);
}
