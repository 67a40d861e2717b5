#include "vp-late-banner.h"

#include "vp-verdict-rows.h"

/* Object data of a recording whose banner has done its job. */
#define SEEN "vp-late-banner-seen"
/* Likewise of a catch that has been opened at its trigger. */
#define OPENED "vp-late-banner-opened"

typedef struct {
    VpProfile *profile;
    gboolean is_done;
    char *worst;
    guint64 late;
    gboolean is_catch;
    VpMoment trigger;
} Answer;

struct _VpLateBanner {
    VpPanel parent;
    AdwViewStackPage *page;
    const Answer *answer;
    GtkWidget *line;
    GtkLabel *label;
};

G_DEFINE_FINAL_TYPE(VpLateBanner, vp_late_banner, VP_TYPE_PANEL)

static GObject *current(VpLateBanner *self)
{
    return (GObject *)vp_workbench_get_current(vp_panel_get_workbench(self));
}

static void answer_clear(gpointer data)
{
    Answer *answer = data;
    vp_profile_unref(answer->profile);
    g_free(answer->worst);
}

static void answer_unref(gpointer answer)
{
    g_atomic_rc_box_release_full(answer, answer_clear);
}

/* One answer serves every filter. While a recording grows there is none. */
static gpointer begin(VpPanel *panel, const VpSelection *selection)
{
    VpLateBanner *self = VP_LATE_BANNER(panel);
    if (self->answer && self->answer->profile == selection->profile)
        return g_atomic_rc_box_acquire((Answer *)self->answer);
    if (!current(self) || !vp_recording_get_path(VP_RECORDING(current(self))))
        return NULL;
    Answer *answer = g_atomic_rc_box_new0(Answer);
    answer->profile = vp_profile_ref(selection->profile);
    return answer;
}

static void finish(gpointer data, GCancellable *cancellable)
{
    Answer *answer = data;
    const VpProfile *profile = answer->profile;
    if (answer->is_done ||
        (!profile->loops.len && !profile->triggers.len && !vp_profile_has_states(profile)))
        return;
    g_autoptr(VpSelection) selection = vp_selection_new(answer->profile, NULL);
    g_autoptr(VpVerdictRows) rows = vp_verdict_rows_new(selection);
    answer->worst = vp_verdict_rows_word_worst(rows);
    answer->late = rows->late;
    answer->is_catch = rows->explanation->triggers.len > 0;
    if (answer->is_catch)
        answer->trigger = rows->rows.at[0].worst;
    answer->is_done = TRUE;
}

static void dismiss(VpLateBanner *self)
{
    if (self->answer && current(self))
        g_object_set_data(current(self), SEEN, GINT_TO_POINTER(TRUE));
    gtk_widget_hide(self->line);
}

/* A catch's verdict stays on top until it is closed. */
static void give_way(VpLateBanner *self)
{
    if (!self->answer || !self->answer->is_catch)
        dismiss(self);
}

static void open_at_trigger(VpLateBanner *self)
{
    if (g_object_get_data(current(self), OPENED))
        return;
    g_object_set_data(current(self), OPENED, GINT_TO_POINTER(TRUE));
    vp_workbench_set_moment(vp_panel_get_workbench(self), &self->answer->trigger);
    if (self->answer->trigger.tid >= 0)
        gtk_widget_activate_action(GTK_WIDGET(self), "win.show-late", NULL);
}

static void show(VpPanel *panel, gpointer made)
{
    VpLateBanner *self = VP_LATE_BANNER(panel);
    const Answer *answer = self->answer = made;
    const char *worst = answer ? answer->worst : NULL;
    g_object_set(self->label, "label", worst ?: "", "tooltip-text", worst, NULL);
    gtk_widget_set_visible(self->line, worst && !g_object_get_data(current(self), SEEN));
    if (gtk_widget_get_mapped(adw_view_stack_page_get_child(self->page)))
        give_way(self);
    if (answer && answer->is_catch)
        open_at_trigger(self);
    g_object_set(self->page, "badge-number", answer ? (guint)answer->late : 0, "needs-attention",
                 worst != NULL, NULL);
}

void vp_late_banner_set_up(VpLateBanner *self, AdwViewStackPage *page)
{
    self->page = g_object_ref(page);
    vp_connect(adw_view_stack_page_get_child(page), "map", give_way, self);
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_workbench(panel), "recording-changed", vp_panel_invalidate_when_idle,
               panel);
}

static void dispose(GObject *object)
{
    G_OBJECT_CLASS(vp_late_banner_parent_class)->dispose(object);
    g_clear_object(&VP_LATE_BANNER(object)->page);
}

static void vp_late_banner_class_init(VpLateBannerClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->begin = begin;
    VP_PANEL_CLASS(class)->finish = finish;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = answer_unref;

    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-late-banner.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpLateBanner, line);
    gtk_widget_class_bind_template_child(widget_class, VpLateBanner, label);
    gtk_widget_class_bind_template_callback(widget_class, dismiss);
}

static void vp_late_banner_init(VpLateBanner *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
