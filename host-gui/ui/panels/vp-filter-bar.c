#include "vp-filter-bar.h"

#include "vp-banners.h"
#include "vp-cost-text.h"
#include "vp-filter-edit.h"
#include "vp-heap-events.h"
#include "vp-picker.h"
#include "vp-state-events.h"
#include "vp-text.h"
#include "vp-trust.h"

struct _VpFilterBar {
    VpPanel parent;
    VpPicker *events;
    GtkLabel *summary;
    GtkBox *chips;
    GtkWidget *clear;
    GtkImage *trust_icon;
    GtkLabel *trust_label;
};

G_DEFINE_FINAL_TYPE(VpFilterBar, vp_filter_bar, VP_TYPE_PANEL)

static GtkWidget *chip_new(const VpFilterPart *part)
{
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6));
    gtk_box_append(box, gtk_label_new(part->label));
    gtk_box_append(box, gtk_image_new_from_icon_name("window-close-symbolic"));
    GtkWidget *chip = g_object_new(GTK_TYPE_BUTTON, "child", box, NULL);
    g_autofree char *name = g_strdup_printf("Remove the filter “%s”", part->label);
    vp_widget_name(chip, name);
    gtk_widget_add_css_class(chip, "chip");
    gtk_actionable_set_action_target(GTK_ACTIONABLE(chip), "(us)", part->kind, part->name);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(chip), "filter.remove");
    return chip;
}

static void follow_filter(VpFilterBar *self, VpWorkbench *workbench)
{
    vp_box_clear(self->chips);
    VpRecording *current = vp_workbench_get_current(workbench);
    if (!current)
        return;
    g_autoptr(GArray) parts =
        vp_filter_list_parts(vp_recording_get_filter(current), vp_recording_get_profile(current));
    for (guint i = 0; i < parts->len; i++)
        gtk_box_append(self->chips, chip_new(&g_array_index(parts, VpFilterPart, i)));
    gtk_widget_set_visible(self->clear, parts->len > 1);
}

static void list_events(VpFilterBar *self, const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    guint32 waits = vp_profile_wait_event(profile);
    GArray *choices = vp_choices_new();
    for (guint32 id = 0; id < profile->events.len; id++) {
        g_autofree char *value = g_strdup_printf("%u", id);
        const VpEvent *event = &profile->events.at[id];
        vp_choices_add(choices, value, event->name,
                       id == waits ? "Where threads wait"
                                   : vp_heap_event_meaning(event) ?: vp_state_event_meaning(event),
                       FALSE);
    }
    g_autofree char *chosen = g_strdup_printf("%u", selection->event);
    vp_picker_set_choices(self->events, choices, chosen);
    gtk_widget_set_visible(GTK_WIDGET(self->events), profile->events.len > 1);
}

static void follow_selection(VpFilterBar *self, VpWorkbench *workbench)
{
    const VpSelection *selection = vp_workbench_get_selection(workbench);
    g_autofree char *summary = selection ? vp_selection_text(selection) : NULL;
    gtk_label_set_text(self->summary, summary ?: "");
    if (selection)
        list_events(self, selection);
}

static void on_event_chosen(VpFilterBar *self, const char *value)
{
    VpWorkbench *workbench = vp_panel_get_workbench(self);
    VpFilter *filter = vp_workbench_get_filter(workbench);
    const VpSelection *selection = vp_workbench_get_selection(workbench);
    filter->event = g_ascii_strtoull(value, NULL, 10);
    filter->hides_idle =
        selection && vp_event_is_wall(vp_profile_event(selection->profile, filter->event));
    vp_workbench_apply_filter(workbench);
}

static gpointer make(const VpSelection *selection)
{
    return vp_trust_new(selection);
}

static void show(VpPanel *panel, gpointer made)
{
    VpFilterBar *self = VP_FILTER_BAR(panel);
    const VpTrust *trust = made;
    guint warnings = 0;
    for (guint i = 0; trust && i < trust->findings->len; i++)
        warnings += g_array_index(trust->findings, VpFinding, i).level != VP_NOTICE_INFO;

    g_autoptr(GString) text = g_string_new("Trust report");
    if (trust && trust->selection->total.samples > trust->unchecked.samples) {
        g_autofree char *share =
            vp_text_share(vp_cost_share(trust->whole, vp_selection_sampled(trust->selection)));
        g_string_printf(text, "%s whole stacks", share);
    }
    if (warnings)
        g_string_append_printf(text, " · %u %s", warnings, warnings == 1 ? "warning" : "warnings");
    gtk_label_set_text(self->trust_label, text->str);
    gtk_image_set_from_icon_name(
        self->trust_icon, vp_notice_icon_name(warnings ? VP_NOTICE_WARNING : VP_NOTICE_INFO));
    gtk_widget_set_css_classes(GTK_WIDGET(self->trust_icon),
                               (const char *[]){warnings ? "warning" : "dim-label", NULL});
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_workbench(panel), "filter-changed", follow_filter, panel);
    vp_connect(vp_panel_get_workbench(panel), "selection-changed", follow_selection, panel);
}

static void vp_filter_bar_class_init(VpFilterBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->make = make;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_trust_free;

    g_type_ensure(VP_TYPE_PICKER);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-filter-bar.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpFilterBar, events);
    gtk_widget_class_bind_template_child(widget_class, VpFilterBar, summary);
    gtk_widget_class_bind_template_child(widget_class, VpFilterBar, chips);
    gtk_widget_class_bind_template_child(widget_class, VpFilterBar, clear);
    gtk_widget_class_bind_template_child(widget_class, VpFilterBar, trust_icon);
    gtk_widget_class_bind_template_child(widget_class, VpFilterBar, trust_label);
    gtk_widget_class_bind_template_callback(widget_class, on_event_chosen);
}

static void vp_filter_bar_init(VpFilterBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
