/* How a flame view follows the workbench, the settings and its search entry. */
#include "vp-flame-view-private.h"

#include "vp-text.h"

typedef struct {
    VpSelection *selection;
    VpDiff *diff;
    VpCallTreeFlags flags;
    VpCallTreeDetail detail;
    VpCallTree *zoom_tree; /* the reference to the detail's, until the work is done */
    VpFlame *flame;
} Job;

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

static VpCallTreeFlags tree_flags(VpFlameView *view)
{
    GSettings *settings = vp_panel_get_settings(view);
    return (g_settings_get_boolean(settings, "inverted") ? VP_CALL_TREE_INVERTED : 0) |
           (g_settings_get_boolean(settings, "by-thread") && !view->is_pinned
                ? VP_CALL_TREE_BY_THREAD
                : 0);
}

static const VpDiff *diff_of(VpFlameView *view)
{
    return view->differential ? vp_workbench_get_diff(vp_panel_get_workbench(view)) : NULL;
}

static gpointer begin(VpPanel *panel, const VpSelection *selection)
{
    VpFlameView *view = VP_FLAME_VIEW(panel);
    const VpDiff *diff = diff_of(view);
    if (view->is_pinned)
        selection = view->pinned;
    if (!selection || (view->differential && !diff))
        return NULL;
    Job *job = g_new0(Job, 1);
    job->selection = vp_selection_ref(diff ? diff->after : selection);
    job->diff = diff ? vp_diff_ref(diff) : NULL;
    job->flags = tree_flags(view);
    job->detail = vp_flame_viewport_detail(view->viewport);
    job->zoom_tree = job->detail.zoom_tree ? vp_call_tree_ref(job->detail.zoom_tree) : NULL;
    return job;
}

static void search_again(VpFlameView *view)
{
    const VpFlame *flame = view->viewport->flame;
    g_clear_pointer(&view->search, vp_flame_search_free);
    view->search = flame ? vp_flame_search_new(flame, gtk_editable_get_text(view->entry)) : NULL;
    double share = view->search ? view->search->share : 0;
    g_autofree char *figure = vp_text_share(share);
    g_autofree char *matched = g_strdup_printf("%s matched", figure);
    gtk_label_set_text(view->share, share > 0 ? matched : view->search ? "No match" : "");
    vp_canvas_invalidate(view->canvas);
}

static void follow_function(VpFlameView *view)
{
    const VpFlame *flame = view->viewport->flame;
    view->marked_function = flame ? vp_workbench_find_function(vp_panel_get_workbench(view),
                                                               flame->tree->selection->profile)
                                  : VP_NONE;
    if (view->marked_function != vp_flame_view_selected_function(view))
        vp_flame_viewport_select(view->viewport, VP_NONE);
    vp_flame_view_refresh(view);
}

static void forget_stack(VpFlameView *view)
{
    g_clear_pointer(&view->awaited_profile, vp_profile_unref);
}

static void await_stack(VpFlameView *view, const VpProfile *profile, guint stack)
{
    forget_stack(view);
    if (!view->is_pinned && !view->differential)
        view->awaited_profile = vp_profile_ref(profile);
    view->awaited_stack = stack;
}

static void zoom_to_stack(VpFlameView *view)
{
    const VpFlame *flame = view->viewport->flame;
    if (!view->awaited_profile || !flame ||
        !vp_workbench_shows_blocks(vp_panel_get_workbench(view), flame->tree->selection))
        return;
    guint32 node = vp_flame_find_stack(flame, view->awaited_profile, view->awaited_stack);
    vp_flame_viewport_zoom_to(view->viewport, node == VP_NONE ? 0 : node);
    vp_flame_viewport_select(view->viewport, node);
    forget_stack(view);
}

static void show(VpPanel *panel, gpointer job)
{
    VpFlameView *view = VP_FLAME_VIEW(panel);
    vp_flame_viewport_set_flame(view->viewport, job ? ((Job *)job)->flame : NULL);
    vp_canvas_invalidate(view->legend);
    if (view->entry)
        search_again(view);
    zoom_to_stack(view);
    follow_function(view);
}

VpColors vp_flame_view_colors(VpFlameView *view)
{
    return g_settings_get_enum(vp_panel_get_settings(view), "colors");
}

void vp_flame_view_describe_picture(VpFlameView *view, VpPictureOptions *picture)
{
    picture->tree_flags = tree_flags(view);
    picture->colors = vp_flame_view_colors(view);
    picture->diff = diff_of(view);
    if (*gtk_editable_get_text(view->entry))
        picture->search = gtk_editable_get_text(view->entry);
    if (view->viewport->flame) {
        picture->zoom_tree = view->viewport->flame->tree;
        picture->zoom_node = view->viewport->zoom;
    }
}

void vp_flame_view_set_up(VpFlameView *view, GtkEditable *entry, GtkLabel *share,
                          gboolean differential)
{
    view->entry = entry;
    view->share = share;
    view->differential = differential;
    vp_connect(entry, "notify::text", search_again, view);
}

void vp_flame_view_pin(VpFlameView *view, const VpSelection *selection)
{
    g_autoptr(VpSelection) old = view->pinned;
    view->is_pinned = TRUE;
    view->pinned = selection ? vp_selection_ref(selection) : NULL;
    gtk_widget_hide(GTK_WIDGET(view->legend));
    vp_panel_invalidate(view);
}

static void attach(VpPanel *panel)
{
    VpFlameView *view = VP_FLAME_VIEW(panel);
    GSettings *settings = vp_panel_get_settings(view);
    vp_connect(settings, "changed::inverted", vp_panel_invalidate, view);
    vp_connect(settings, "changed::by-thread", vp_panel_invalidate, view);
    vp_connect(settings, "changed::colors", vp_canvas_invalidate, view->canvas);
    vp_connect(settings, "changed::colors", vp_canvas_invalidate, view->legend);
    vp_connect(vp_panel_get_workbench(view), "function-changed", follow_function, view);
    vp_connect(vp_panel_get_workbench(view), "function-changed", forget_stack, view);
    vp_connect(vp_panel_get_workbench(view), "filter-changed", forget_stack, view);
    vp_connect(vp_panel_get_workbench(view), "stack-chosen", await_stack, view);
}

void vp_flame_view_init_panel_class(VpPanelClass *class)
{
    class->attach = attach;
    class->begin = begin;
    class->finish = job_run;
    class->show = show;
    class->free_made = job_free;
}
