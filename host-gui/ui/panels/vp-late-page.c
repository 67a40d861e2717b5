#include "vp-late-page.h"

#include "vp-budget-dialog.h"
#include "vp-lock-table.h"
#include "vp-moment-view.h"
#include "vp-states.h"
#include "vp-verdict-list.h"

struct _VpLatePage {
    VpPanel parent;
    const VpVerdictRows *rows;
    gboolean wants_focus; /* for the list, once that has rows */

    GtkStack *stack, *evidence;
    GtkWidget *no_states, *columns, *locks;
    GtkLabel *summary;
    VpVerdictList *list;
    VpMomentView *moment;
};

G_DEFINE_FINAL_TYPE(VpLatePage, vp_late_page, VP_TYPE_PANEL)

static void lay_out(VpLatePage *self)
{
    const VpExplanation *explanation = self->rows ? self->rows->explanation : NULL;
    gboolean has_moment = vp_workbench_get_moment(vp_panel_get_workbench(self)) != NULL;
    gboolean has_any = !explanation || explanation->loops.len || explanation->alarms.len ||
                       explanation->triggers.len || has_moment ||
                       vp_profile_has_states(explanation->selection->profile);
    gtk_stack_set_visible_child(self->stack, has_any ? self->columns : self->no_states);
    GtkWidget *evidence = has_moment ? GTK_WIDGET(self->moment) : self->locks;
    /* Left alone, the focus would pass to the divider, which the arrow keys then move. */
    if (evidence != gtk_stack_get_visible_child(self->evidence) &&
        gtk_widget_get_state_flags(GTK_WIDGET(self->evidence)) & GTK_STATE_FLAG_FOCUS_WITHIN)
        gtk_widget_grab_focus(GTK_WIDGET(self->list));
    gtk_stack_set_visible_child(self->evidence, evidence);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "late.back", has_moment);
}

static gpointer make(const VpSelection *selection)
{
    return vp_verdict_rows_new(selection);
}

static void show(VpPanel *panel, gpointer made)
{
    VpLatePage *self = VP_LATE_PAGE(panel);
    const VpVerdictRows *rows = self->rows = made;
    g_autofree char *summary = rows ? vp_verdict_rows_summarize(rows) : NULL;
    gtk_label_set_text(self->summary, summary ?: "");
    vp_verdict_list_set_rows(self->list, rows);
    vp_moment_view_set_explanation(self->moment, rows ? rows->explanation : NULL);
    lay_out(self);
    if (self->wants_focus && rows)
        gtk_widget_grab_focus(GTK_WIDGET(self->list));
    self->wants_focus &= !rows;
}

static void go_back(GtkWidget *widget, const char *name, GVariant *parameter)
{
    vp_workbench_set_moment(vp_panel_get_workbench(widget), NULL);
    vp_verdict_list_fold(VP_LATE_PAGE(widget)->list);
    gtk_widget_grab_focus(GTK_WIDGET(VP_LATE_PAGE(widget)->list));
}

static void on_budget(VpLatePage *self)
{
    if (!self->rows)
        return;
    const VpExplanation *explanation = self->rows->explanation;
    const VpVerdictRow *row = vp_verdict_list_get_selected(self->list);
    const VpExplainedLoop *loop = row && row->loop ? row->loop : explanation->loops.at;
    vp_budget_dialog_show(self, explanation->selection->profile, loop ? loop->thread : VP_NONE);
}

static void map(GtkWidget *widget)
{
    VpLatePage *self = VP_LATE_PAGE(widget);
    GTK_WIDGET_CLASS(vp_late_page_parent_class)->map(widget);
    self->wants_focus = !self->rows;
    gtk_widget_grab_focus(GTK_WIDGET(self->list));
}

static void step(GtkWidget *widget, const char *name, GVariant *distance)
{
    vp_moment_view_step(VP_LATE_PAGE(widget)->moment, g_variant_get_int32(distance));
}

/* A list would take these keys to move its focus sideways. */
static gboolean on_list_key(VpLatePage *self, guint key, guint code, GdkModifierType modifiers)
{
    if (key != GDK_KEY_Left && key != GDK_KEY_Right)
        return GDK_EVENT_PROPAGATE;
    vp_moment_view_step(self->moment, key == GDK_KEY_Right ? 1 : -1);
    return GDK_EVENT_STOP;
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_workbench(panel), "moment-changed", lay_out, panel);
}

static void vp_late_page_class_init(VpLatePageClass *class)
{
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->make = make;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_verdict_rows_free;

    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->map = map;
    gtk_widget_class_install_action(widget_class, "late.back", NULL, go_back);
    gtk_widget_class_install_action(widget_class, "late.step", "i", step);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "late.back", NULL);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_g, GDK_CONTROL_MASK, "late.step", "i",
                                        1);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_g, GDK_CONTROL_MASK | GDK_SHIFT_MASK,
                                        "late.step", "i", -1);

    g_type_ensure(VP_TYPE_LOCK_TABLE);
    g_type_ensure(VP_TYPE_MOMENT_VIEW);
    g_type_ensure(VP_TYPE_VERDICT_LIST);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-late-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpLatePage, stack);
    gtk_widget_class_bind_template_child(widget_class, VpLatePage, evidence);
    gtk_widget_class_bind_template_child(widget_class, VpLatePage, no_states);
    gtk_widget_class_bind_template_child(widget_class, VpLatePage, columns);
    gtk_widget_class_bind_template_child(widget_class, VpLatePage, locks);
    gtk_widget_class_bind_template_child(widget_class, VpLatePage, summary);
    gtk_widget_class_bind_template_child(widget_class, VpLatePage, list);
    gtk_widget_class_bind_template_child(widget_class, VpLatePage, moment);
    gtk_widget_class_bind_template_callback(widget_class, on_budget);
    gtk_widget_class_bind_template_callback(widget_class, on_list_key);
}

static void vp_late_page_init(VpLatePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
