#include "vp-compare-page.h"

#include "vp-cost-table.h"
#include "vp-diff.h"
#include "vp-flame-panel.h"
#include "vp-recording-picker.h"
#include "vp-text.h"

struct _VpComparePage {
    VpPanel parent;
    VpPicker *baseline;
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
    guint changed = 0;
    for (guint i = 0; i < diff->functions->len; i++)
        changed += g_array_index(diff->functions, VpDiffFunction, i).beyond_noise != FALSE;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u %s beyond noise", changed, changed == 1 ? "change" : "changes");
    if (diff->per_second && diff->total.before > 0)
        g_string_append_printf(text, " · total per second %+.0f%%",
                               vp_change_growth(diff->total) * 100);
    return g_string_free(text, FALSE);
}

static void job_done(gpointer panel, gpointer data)
{
    VpComparePage *self = panel;
    const VpDiff *diff = data;
    g_autofree char *verdict = describe_diff(diff);
    gtk_label_set_text(self->verdict, verdict);

    g_autoptr(GString) warnings = g_string_new(NULL);
    for (guint i = 0; i < diff->warnings->len; i++)
        g_string_append_printf(warnings, "%s%s", i ? " " : "", (char *)diff->warnings->pdata[i]);
    gtk_label_set_text(self->warnings, warnings->str);
    gtk_widget_set_visible(GTK_WIDGET(self->warnings), warnings->len > 0);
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
        gtk_label_set_text(VP_COMPARE_PAGE(panel)->verdict, "");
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
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, search);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, share);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, verdict);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, warnings);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, stack);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, graph);
    gtk_widget_class_bind_template_callback(widget_class, on_baseline_chosen);
    gtk_widget_class_bind_template_callback(widget_class, vp_search_clear);
}

static void vp_compare_page_init(VpComparePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    vp_flame_panel_bind_search(self->graph, self->search, self->share);
}
