#include "vp-flame-panel.h"

#include "vp-flame-view.h"
#include "vp-text.h"

struct _VpFlamePanel {
    VpPanel parent;
    gboolean differential;
    VpFlameView *view;
    VpFlame *flame;
    GtkEditable *search;
};

G_DEFINE_FINAL_TYPE(VpFlamePanel, vp_flame_panel, VP_TYPE_PANEL)

typedef struct {
    VpSelection *selection;
    VpDiff *diff;
    VpCallTreeFlags flags;
    VpCallTreeDetail detail;
    VpCallTree *zoom_tree; /* the reference to the detail's, until the work is done */
    VpFlame *flame;
} Job;

static const VpProfile *shown_profile(VpFlamePanel *self)
{
    return self->flame->tree->selection->profile;
}

static void follow_function(VpFlamePanel *self)
{
    if (self->flame)
        vp_flame_view_select_function(
            self->view,
            vp_workbench_find_function(vp_panel_get_workbench(self), shown_profile(self)));
}

static void show(VpPanel *panel, gpointer job)
{
    VpFlamePanel *self = VP_FLAME_PANEL(panel);
    self->flame = job ? ((Job *)job)->flame : NULL;
    vp_flame_view_set_flame(self->view, self->flame);
    follow_function(self);
}

static void job_run(gpointer data, GCancellable *cancellable)
{
    Job *job = data;
    g_autoptr(VpCallTree) tree = vp_call_tree_new_partial(job->selection, job->flags, &job->detail);
    g_clear_pointer(&job->zoom_tree, vp_call_tree_unref);
    if (!g_cancellable_is_cancelled(cancellable))
        job->flame = vp_flame_new(tree, job->diff);
}

static void job_free(gpointer data)
{
    Job *job = data;
    vp_selection_unref(job->selection);
    g_clear_pointer(&job->diff, vp_diff_unref);
    g_clear_pointer(&job->flame, vp_flame_unref);
    g_clear_pointer(&job->zoom_tree, vp_call_tree_unref);
    g_free(job);
}

static VpCallTreeFlags tree_flags(VpFlamePanel *self)
{
    GSettings *settings = vp_panel_get_settings(self);
    return (g_settings_get_boolean(settings, "inverted") ? VP_CALL_TREE_INVERTED : 0) |
           (g_settings_get_boolean(settings, "by-thread") ? VP_CALL_TREE_BY_THREAD : 0);
}

static const VpDiff *diff_of(VpFlamePanel *self)
{
    return self->differential ? vp_workbench_get_diff(vp_panel_get_workbench(self)) : NULL;
}

static gpointer begin(VpPanel *panel, const VpSelection *selection)
{
    VpFlamePanel *self = VP_FLAME_PANEL(panel);
    const VpDiff *diff = diff_of(self);
    if (self->differential && !diff)
        return NULL;
    Job *job = g_new0(Job, 1);
    job->selection = vp_selection_ref(diff ? diff->after : selection);
    job->diff = diff ? vp_diff_ref(diff) : NULL;
    job->flags = tree_flags(self);
    job->detail = vp_flame_view_get_detail(self->view);
    job->zoom_tree = job->detail.zoom_tree ? vp_call_tree_ref(job->detail.zoom_tree) : NULL;
    return job;
}

void vp_flame_panel_describe_picture(VpFlamePanel *self, VpPictureOptions *picture)
{
    picture->tree_flags = tree_flags(self);
    picture->colors = g_settings_get_enum(vp_panel_get_settings(self), "colors");
    picture->diff = diff_of(self);
    if (*gtk_editable_get_text(self->search))
        picture->search = gtk_editable_get_text(self->search);
    if (self->flame) {
        picture->zoom_tree = self->flame->tree;
        picture->zoom_node = vp_flame_view_get_zoom_node(self->view);
    }
}

static gboolean describe_share(GBinding *binding, const GValue *from, GValue *to, gpointer data)
{
    double share = g_value_get_double(from);
    g_autofree char *figure = vp_text_share(MAX(share, 0));
    if (share > 0)
        g_value_take_string(to, g_strdup_printf("%s matched", figure));
    else
        g_value_set_string(to, share < 0 ? "" : "No match");
    return TRUE;
}

void vp_flame_panel_bind_search(VpFlamePanel *self, GtkEditable *entry, GtkLabel *share)
{
    self->search = entry;
    g_object_bind_property(entry, "text", self->view, "search", G_BINDING_DEFAULT);
    g_object_bind_property_full(self->view, "matched-share", share, "label", G_BINDING_DEFAULT,
                                describe_share, NULL, NULL, NULL);
}

static void on_selected(VpFlamePanel *self, guint function)
{
    vp_workbench_select_function(vp_panel_get_workbench(self), shown_profile(self), function);
}

static void on_activated(VpFlamePanel *self, guint function)
{
    vp_panel_open_function(self, shown_profile(self), function);
}

static void on_context_menu(VpFlamePanel *self, guint function, double x, double y)
{
    if (function == VP_NONE)
        return;
    on_selected(self, function);
    vp_panel_show_function_menu(self, GTK_WIDGET(self->view), x, y);
}

static void follow_colors(VpFlamePanel *self)
{
    g_object_set(self->view, "colors", g_settings_get_enum(vp_panel_get_settings(self), "colors"),
                 NULL);
}

static void attach(VpPanel *panel)
{
    GSettings *settings = vp_panel_get_settings(panel);
    vp_connect(settings, "changed::inverted", vp_panel_invalidate, panel);
    vp_connect(settings, "changed::by-thread", vp_panel_invalidate, panel);
    vp_connect(settings, "changed::colors", follow_colors, panel);
    vp_connect(vp_panel_get_workbench(panel), "function-changed", follow_function, panel);
    follow_colors(VP_FLAME_PANEL(panel));
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    VP_FLAME_PANEL(object)->differential = g_value_get_boolean(value);
}

static void vp_flame_panel_class_init(VpFlamePanelClass *class)
{
    G_OBJECT_CLASS(class)->set_property = set_property;
    g_object_class_install_property(
        G_OBJECT_CLASS(class), 1,
        g_param_spec_boolean("differential", NULL, NULL, FALSE,
                             G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY));
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->begin = begin;
    VP_PANEL_CLASS(class)->finish = job_run;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = job_free;
}

static void vp_flame_panel_init(VpFlamePanel *self)
{
    self->view = g_object_new(VP_TYPE_FLAME_VIEW, NULL);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->view));
    vp_connect(self->view, "function-selected", on_selected, self);
    vp_connect(self->view, "function-activated", on_activated, self);
    vp_connect(self->view, "context-menu", on_context_menu, self);
    vp_connect(self->view, "detail-wanted", vp_panel_invalidate_when_idle, self);
}
