#include "vp-compare-page.h"

#include "vp-cost-table.h"
#include "vp-diff-words.h"
#include "vp-flame-view.h"
#include "vp-recording-picker.h"
#include "vp-text.h"

/* The lines above the graph, by their ids in the template. */
static const struct {
    const char *id;
    char *(*word)(const VpDiff *diff);
} CAPTIONS[] = {
    {"warnings", vp_diff_word_warnings},
    {"causes", vp_diff_describe_causes},
    {"unit", vp_diff_word_footing},
    {"zones", vp_diff_word_zones},
};

struct _VpComparePage {
    VpPanel parent;
    VpPicker *baseline;
    VpPicker *per;
    GtkLabel *captions[G_N_ELEMENTS(CAPTIONS)];
    GtkEditable *search;
    GtkLabel *share;
    GtkLabel *verdict;
    GtkStack *stack;
    GtkWidget *empty, *changes;
    VpFlameView *graph;
};

G_DEFINE_FINAL_TYPE(VpComparePage, vp_compare_page, VP_TYPE_PANEL)

static void finish(gpointer diff, GCancellable *cancellable)
{
    vp_diff_complete(diff);
}

static void show(VpPanel *panel, gpointer diff)
{
    VpComparePage *self = VP_COMPARE_PAGE(panel);
    const VpSelection *selection = vp_workbench_get_selection(vp_panel_get_workbench(panel));
    gboolean lacks_late_ticks = selection && selection->filter->ticks == VP_TICKS_LATE;
    g_autofree char *verdict = diff ? vp_diff_word_total(diff) : NULL;
    gtk_label_set_text(self->verdict, verdict ?: lacks_late_ticks ? "No tick is late" : "");
    for (guint i = 0; i < G_N_ELEMENTS(CAPTIONS); i++) {
        g_autofree char *words = diff ? CAPTIONS[i].word(diff) : NULL;
        g_autofree char *text = vp_text_printable(words ?: "");
        g_object_set(self->captions[i], "label", text, "visible", *text != '\0', NULL);
    }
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

static gpointer begin(VpPanel *panel, const VpSelection *selection)
{
    VpWorkbench *workbench = vp_panel_get_workbench(panel);
    const VpDiff *diff = vp_workbench_get_diff(workbench);
    if (!diff)
        choose_default_baseline(workbench);
    return diff ? vp_diff_ref(diff) : NULL;
}

static void follow_recordings(VpComparePage *self, VpWorkbench *workbench)
{
    VpRecording *baseline = vp_workbench_get_baseline(workbench);
    vp_recording_picker_fill(self->baseline, workbench, baseline,
                             vp_workbench_get_current(workbench));
    gboolean by_ticks = shows_late_ticks(workbench);
    g_object_set(self->baseline, "placeholder", by_ticks ? "Punctual Ticks" : "Choose…", NULL);
    gtk_stack_set_visible_child(self->stack, baseline || by_ticks ? self->changes : self->empty);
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

static void vp_compare_page_class_init(VpComparePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->begin = begin;
    VP_PANEL_CLASS(class)->finish = finish;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_diff_unref;

    g_type_ensure(VP_TYPE_COST_TABLE);
    g_type_ensure(VP_TYPE_FLAME_VIEW);
    g_type_ensure(VP_TYPE_PICKER);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-compare-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, baseline);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, per);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, search);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, share);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, verdict);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, stack);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, empty);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, changes);
    gtk_widget_class_bind_template_child(widget_class, VpComparePage, graph);
    for (guint i = 0; i < G_N_ELEMENTS(CAPTIONS); i++)
        gtk_widget_class_bind_template_child_full(widget_class, CAPTIONS[i].id, FALSE,
                                                  G_STRUCT_OFFSET(VpComparePage, captions[i]));
    gtk_widget_class_bind_template_callback(widget_class, on_baseline_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_per_chosen);
    gtk_widget_class_bind_template_callback(widget_class, vp_search_clear);
}

static void vp_compare_page_init(VpComparePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    vp_flame_view_set_up(self->graph, self->search, self->share, TRUE);

    static const char *const TITLES[VP_PER_COUNT] = {"Automatic", "Per Run", "Per Tick",
                                                     "Per Second", "Shares"};
    GArray *choices = vp_choices_new();
    for (VpPer per = 0; per < VP_PER_COUNT; per++)
        vp_choices_add(choices, vp_per_name(per), TITLES[per], NULL, FALSE);
    vp_picker_set_choices(self->per, choices, vp_per_name(VP_PER_DEFAULT));
}
