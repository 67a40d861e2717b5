#include "vp-compare-page.h"

#include "vp-cost-table.h"
#include "vp-diff.h"
#include "vp-flame-panel.h"
#include "vp-recording-picker.h"
#include "vp-text.h"

#include <math.h>

/* A smaller one is not worth a line of a small window. */
#define NOTABLE_CORRECTION 0.02

struct _VpComparePage {
    VpPanel parent;
    VpPicker *baseline;
    VpPicker *per;
    GtkLabel *causes;
    GtkLabel *unit;
    GtkLabel *zones;
    GtkEditable *search;
    GtkLabel *share;
    GtkLabel *verdict;
    GtkLabel *warnings;
    GtkStack *stack;
    VpFlamePanel *graph;
};

G_DEFINE_FINAL_TYPE(VpComparePage, vp_compare_page, VP_TYPE_PANEL)

static void job_run(gpointer diff, GCancellable *cancellable)
{
    vp_diff_complete(diff);
}

static char *describe_diff(const VpDiff *diff)
{
    guint changed = vp_diff_count_changes(diff);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u %s beyond noise", changed, changed == 1 ? "change" : "changes");
    if (diff->per != VP_PER_SHARE && diff->all.total.before > 0)
        g_string_append_printf(text, " · total per %s %+.0f%%", vp_per_name(diff->per),
                               vp_change_growth(diff->all.total) * 100);
    return g_string_free(text, FALSE);
}

static char *describe_unit(const VpDiff *diff)
{
    double factor;
    g_autofree char *unit = vp_diff_describe_unit(diff, &factor);
    g_autofree char *printable = vp_text_printable(unit);
    GString *text = g_string_new(NULL);
    if (vp_diff_is_of_late_ticks(diff) && diff->loop)
        g_string_printf(text, "%.0f late against %.0f punctual. ", diff->ticks.after,
                        diff->ticks.before);
    g_autofree char *machine = fabs(diff->machine.slowness - 1) >= NOTABLE_CORRECTION
                                   ? vp_diff_describe_machine(diff)
                                   : NULL;
    gboolean in_unit = vp_diff_gives_durations(diff) || diff->per == VP_PER_SHARE;
    g_string_append_printf(text, "%s in %s. %s",
                           in_unit ? "Compared" : "Shown as shares of the baseline, and compared",
                           printable, machine ?: "");
    return g_strchomp(g_string_free(text, FALSE));
}

static void append_zone(GString *text, const VpDiffZone *zone)
{
    g_autofree char *name = vp_text_printable(zone->name);
    VpChange times = zone->by_median ? zone->median : zone->mean;
    g_autofree char *before = vp_text_duration(times.before);
    g_autofree char *after = vp_text_duration(zone->hang_ns > 0 ? zone->hang_ns : times.after);
    g_string_append(text, text->len ? " · " : "Zones and ticks: ");
    if (zone->hang_ns > 0)
        g_string_append_printf(text, "%s hung for %s", name, after);
    else
        g_string_append_printf(text, "%s %s → %s (%s)", name, before, after,
                               zone->by_median ? "median" : "mean");
}

static char *describe_zones(const VpDiff *diff)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < diff->zones->len; i++)
        if (g_array_index(diff->zones, VpDiffZone, i).finding.beyond_noise)
            append_zone(text, &g_array_index(diff->zones, VpDiffZone, i));
    if (diff->zones->len && !text->len)
        g_string_assign(text, "The times of zones and ticks are within noise.");
    return g_string_free(text, FALSE);
}

/* Takes the text. */
static void show_line(GtkLabel *label, char *text)
{
    gtk_label_set_text(label, text);
    gtk_widget_set_visible(GTK_WIDGET(label), *text != '\0');
    g_free(text);
}

static void job_done(gpointer panel, gpointer data)
{
    VpComparePage *self = panel;
    const VpDiff *diff = data;
    g_autofree char *verdict = describe_diff(diff);
    gtk_label_set_text(self->verdict, verdict);
    g_autofree char *causes = vp_diff_describe_causes(diff);
    show_line(self->causes, vp_text_printable(causes ?: ""));
    show_line(self->unit, describe_unit(diff));
    show_line(self->zones, describe_zones(diff));
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->zones), gtk_label_get_text(self->zones));

    g_autoptr(GString) warnings = g_string_new(NULL);
    for (guint i = 0; i < diff->warnings->len; i++)
        g_string_append_printf(warnings, "%s%s", i ? " " : "", (char *)diff->warnings->pdata[i]);
    show_line(self->warnings, vp_text_printable(warnings->str));
}

static gboolean shows_late_ticks(VpWorkbench *workbench)
{
    const VpFilter *filter = vp_workbench_get_filter(workbench);
    return filter && filter->ticks == VP_TICKS_LATE;
}

/* The one before the current, which is what a second recording is usually made for. */
static void choose_default_baseline(VpWorkbench *workbench)
{
    GListModel *recordings = vp_workbench_get_recordings(workbench);
    guint position = 0;
    if (vp_workbench_get_baseline(workbench) || shows_late_ticks(workbench) ||
        !g_list_store_find(G_LIST_STORE(recordings), vp_workbench_get_current(workbench),
                           &position))
        return;
    g_autoptr(VpRecording) earlier = g_list_model_get_item(recordings, position + 1);
    vp_workbench_set_baseline(workbench, earlier);
}

static void update(VpPanel *panel, const VpSelection *selection)
{
    VpWorkbench *workbench = vp_panel_get_workbench(panel);
    const VpDiff *diff = vp_workbench_get_diff(workbench);
    if (!diff) {
        VpComparePage *self = VP_COMPARE_PAGE(panel);
        gboolean lacks_late_ticks = selection && selection->filter->ticks == VP_TICKS_LATE;
        gtk_label_set_text(self->verdict, lacks_late_ticks ? "No tick is late" : "");
        show_line(self->causes, g_strdup(""));
        show_line(self->unit, g_strdup(""));
        show_line(self->zones, g_strdup(""));
        show_line(self->warnings, g_strdup(""));
        if (selection)
            choose_default_baseline(workbench);
        return;
    }
    vp_panel_submit(panel, vp_diff_ref(diff));
}

static void follow_recordings(VpComparePage *self, VpWorkbench *workbench)
{
    VpRecording *baseline = vp_workbench_get_baseline(workbench);
    vp_recording_picker_fill(self->baseline, workbench, baseline,
                             vp_workbench_get_current(workbench));
    gboolean by_ticks = shows_late_ticks(workbench);
    g_object_set(self->baseline, "placeholder", by_ticks ? "Punctual Ticks" : "Choose…", NULL);
    gtk_stack_set_visible_child_name(self->stack, baseline || by_ticks ? "changes" : "empty");
}

static void on_baseline_chosen(VpComparePage *self, const char *value)
{
    VpWorkbench *workbench = vp_panel_get_workbench(self);
    vp_workbench_set_baseline(workbench, vp_recording_picker_find(workbench, value));
}

static void on_per_chosen(VpComparePage *self, const char *value)
{
    for (VpPer per = 0; per < VP_PER_COUNT; per++)
        if (g_str_equal(value, vp_per_name(per)))
            vp_workbench_set_per(vp_panel_get_workbench(self), per);
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_workbench(panel), "recording-changed", follow_recordings, panel);
    vp_connect(vp_panel_get_workbench(panel), "filter-changed", follow_recordings, panel);
}

static void find(VpPanel *panel)
{
    gtk_widget_grab_focus(GTK_WIDGET(VP_COMPARE_PAGE(panel)->search));
}

static gboolean describe_picture(VpPanel *panel, VpPictureOptions *picture)
{
    return vp_panel_describe_picture(VP_PANEL(VP_COMPARE_PAGE(panel)->graph), picture);
}

static void vp_compare_page_class_init(VpComparePageClass *class)
{
    static const VpWork work = {job_run, job_done, (GDestroyNotify)vp_diff_unref};
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    VP_PANEL_CLASS(class)->work = &work;
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->update = update;
    VP_PANEL_CLASS(class)->find = find;
    VP_PANEL_CLASS(class)->describe_picture = describe_picture;

    g_type_ensure(VP_TYPE_COST_TABLE);
    g_type_ensure(VP_TYPE_FLAME_PANEL);
    g_type_ensure(VP_TYPE_PICKER);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-compare-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, baseline);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, per);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, causes);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, unit);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, zones);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, search);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, share);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, verdict);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, warnings);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, stack);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, graph);
    gtk_widget_class_bind_template_callback(widget_class, on_baseline_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_per_chosen);
    gtk_widget_class_bind_template_callback(widget_class, vp_search_clear);
}

static void vp_compare_page_init(VpComparePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    vp_flame_panel_bind_search(self->graph, self->search, self->share);

    static const char *const TITLES[VP_PER_COUNT] = {"Automatic", "Per Run", "Per Tick",
                                                     "Per Second", "Shares"};
    GArray *choices = vp_choices_new();
    for (VpPer per = 0; per < VP_PER_COUNT; per++)
        vp_choices_add(choices, vp_per_name(per), TITLES[per], NULL, FALSE);
    vp_picker_set_choices(self->per, choices, vp_per_name(VP_PER_DEFAULT));
}
