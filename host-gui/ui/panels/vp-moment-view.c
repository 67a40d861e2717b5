#include "vp-moment-view.h"

#include "vp-close-up.h"
#include "vp-flame-view.h"
#include "vp-split-view.h"

struct _VpMomentView {
    VpPanel parent;
    const VpExplanation *explanation;
    const VpCloseUp *shown;

    GtkLabel *title, *rank, *sentence;
    GtkWidget *stepper;
    VpSplitView *split;
    GtkWidget *other;
    GtkLabel *own_title, *own_note, *other_title, *other_note;
    VpFlameView *own_graph, *other_graph;
};

G_DEFINE_FINAL_TYPE(VpMomentView, vp_moment_view, VP_TYPE_PANEL)

static gpointer begin(VpPanel *panel, const VpSelection *selection)
{
    const VpExplanation *explanation = VP_MOMENT_VIEW(panel)->explanation;
    const VpMoment *moment = vp_workbench_get_moment(vp_panel_get_workbench(panel));
    return moment && explanation ? vp_close_up_new_pending(explanation, moment) : NULL;
}

static void finish(gpointer close_up, GCancellable *cancellable)
{
    vp_close_up_complete(close_up);
}

static void set_text(GtkLabel *label, const char *text)
{
    g_object_set(label, "label", text ?: "", "tooltip-text", text, "visible", text != NULL, NULL);
}

static void show_side(const VpCloseUpSide *side, GtkLabel *title, GtkLabel *note,
                      VpFlameView *graph)
{
    set_text(title, side->title);
    set_text(note, side->note);
    vp_flame_view_pin(graph, side->stacks);
    gtk_widget_set_visible(GTK_WIDGET(graph), side->stacks != NULL);
}

static void show(VpPanel *panel, gpointer made)
{
    static const VpCloseUp nothing;
    VpMomentView *self = VP_MOMENT_VIEW(panel);
    self->shown = made;
    const VpCloseUp *close_up = made ?: &nothing;
    g_object_set(self->title, "label", close_up->title ?: "", "tooltip-text", close_up->title,
                 NULL);
    set_text(self->sentence, close_up->sentence);

    const VpVerdictPlace *place = &close_up->place;
    guint32 count = place->group ? place->group->verdicts.len : 0;
    g_autofree char *rank = g_strdup_printf("%u of %u", place->rank + 1, count);
    gtk_label_set_text(self->rank, rank);
    gtk_widget_set_visible(self->stepper, count > 1);

    vp_split_view_show(self->split, close_up);
    show_side(&close_up->own, self->own_title, self->own_note, self->own_graph);
    show_side(&close_up->other, self->other_title, self->other_note, self->other_graph);
    gtk_widget_set_visible(self->other, close_up->other.title != NULL);
}

void vp_moment_view_set_explanation(VpMomentView *self, const VpExplanation *explanation)
{
    self->explanation = explanation;
    if (explanation)
        vp_panel_invalidate_when_idle(self);
    else
        vp_panel_invalidate(self);
}

/* From the chosen moment, which keys may have taken past the one on show. */
void vp_moment_view_step(VpMomentView *self, int distance)
{
    VpWorkbench *workbench = vp_panel_get_workbench(self);
    const VpMoment *moment = vp_workbench_get_moment(workbench);
    const VpExplanation *explanation = self->shown ? self->shown->explanation : self->explanation;
    if (!moment || !explanation)
        return;
    VpVerdictPlace place = vp_moment_find_verdict(moment, explanation);
    if (!place.group)
        return;
    gint64 count = place.group->verdicts.len;
    const VpTickVerdict *verdict =
        place.group->verdicts.at[(count + place.rank + distance) % count];
    VpMoment next = vp_moment_of_zone(explanation->selection->profile, verdict->zone);
    vp_workbench_set_moment(workbench, &next);
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_workbench(panel), "moment-changed", vp_panel_invalidate, panel);
}

static void vp_moment_view_class_init(VpMomentViewClass *class)
{
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->begin = begin;
    VP_PANEL_CLASS(class)->finish = finish;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_close_up_free;

    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(VP_TYPE_FLAME_VIEW);
    g_type_ensure(VP_TYPE_SPLIT_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-moment-view.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, title);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, rank);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, sentence);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, stepper);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, split);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, other);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, own_title);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, own_note);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, own_graph);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, other_title);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, other_note);
    gtk_widget_class_bind_template_child(widget_class, VpMomentView, other_graph);
}

static void vp_moment_view_init(VpMomentView *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    vp_flame_view_pin(self->own_graph, NULL);
    vp_flame_view_pin(self->other_graph, NULL);
}
