#include "vp-panel.h"

#include "vp-worker.h"

typedef struct {
    VpWorkbench *workbench;
    VpWorker *worker;
    gpointer made;
    GtkWidget *menu;
    gboolean stale;
    gconstpointer profile; /* of the last update, only to compare with */
} VpPanelPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(VpPanel, vp_panel, ADW_TYPE_BIN)

static VpPanelPrivate *private_of(gpointer panel)
{
    return vp_panel_get_instance_private(VP_PANEL(panel));
}

VpWorkbench *vp_panel_get_workbench(gpointer panel)
{
    return private_of(panel)->workbench;
}

GSettings *vp_panel_get_settings(gpointer panel)
{
    return vp_workbench_get_settings(private_of(panel)->workbench);
}

typedef struct {
    VpPanelClass *class;
    VpSelection *selection;
    gpointer made;
} MakeJob;

static void show_made(VpPanel *panel, gpointer made)
{
    gpointer old = private_of(panel)->made;
    private_of(panel)->made = made;
    VP_PANEL_GET_CLASS(panel)->show(panel, made);
    if (old)
        VP_PANEL_GET_CLASS(panel)->free_made(old);
}

static void make_job_run(gpointer data, GCancellable *cancellable)
{
    MakeJob *job = data;
    if (job->made)
        job->class->finish(job->made, cancellable);
    else
        job->made = job->class->make(job->selection);
}

static void make_job_done(gpointer panel, gpointer data)
{
    MakeJob *job = data;
    show_made(panel, g_steal_pointer(&job->made));
}

static void make_job_free(gpointer data)
{
    MakeJob *job = data;
    vp_selection_unref(job->selection);
    if (job->made)
        job->class->free_made(job->made);
    g_free(job);
}

static void update(VpPanel *panel, const VpSelection *selection)
{
    VpPanelClass *class = VP_PANEL_GET_CLASS(panel);
    gpointer begun = selection && class->begin ? class->begin(panel, selection) : NULL;
    if (begun || (selection && class->make))
        vp_worker_submit(
            private_of(panel)->worker,
            g_memdup2(&(MakeJob){class, vp_selection_ref(selection), begun}, sizeof(MakeJob)));
    else if (class->show)
        show_made(panel, NULL);
}

/* A hidden panel too lets go of a recording that is no longer on show. */
void vp_panel_invalidate(gpointer panel)
{
    VpPanelPrivate *private = private_of(panel);
    if (!private->worker)
        return;
    const VpSelection *selection = vp_workbench_get_selection(private->workbench);
    vp_worker_cancel(private->worker);
    private->profile = selection ? selection->profile : NULL;
    private->stale = selection && !gtk_widget_get_mapped(panel);
    if (!private->stale)
        update(panel, selection);
}

void vp_panel_invalidate_when_idle(gpointer panel)
{
    VpWorker *worker = private_of(panel)->worker;
    if (worker && vp_worker_is_busy(worker))
        vp_worker_when_idle(worker, vp_panel_invalidate);
    else
        vp_panel_invalidate(panel);
}

/* A snapshot waits for the job before it, or a view slower than the snapshots would never show.
 * Between two recordings there is no selection, which cancels the job. */
static void follow_selection(VpPanel *panel)
{
    VpPanelPrivate *private = private_of(panel);
    if (!private->worker)
        return;
    const VpSelection *selection = vp_workbench_get_selection(private->workbench);
    if (selection && selection->profile != private->profile)
        vp_panel_invalidate_when_idle(panel);
    else
        vp_panel_invalidate(panel);
}

void vp_panel_open_function(gpointer panel, const VpProfile *profile, guint32 function)
{
    if (function == VP_NONE)
        return;
    vp_workbench_select_function(vp_panel_get_workbench(panel), profile, function);
    gtk_widget_activate_action(panel, "win.show-source", NULL);
}

void vp_panel_open_tick(gpointer panel, const VpProfile *profile, guint32 zone)
{
    if (zone == VP_NONE)
        return;
    VpMoment moment = vp_moment_of_zone(profile, zone);
    vp_workbench_set_moment(vp_panel_get_workbench(panel), &moment);
    gtk_widget_activate_action(panel, "win.show-late", NULL);
}

void vp_panel_show_function_menu(gpointer panel, GtkWidget *widget, double x, double y)
{
    VpPanelPrivate *private = private_of(panel);
    if (!private->menu) {
        g_autoptr(GtkBuilder) builder =
            gtk_builder_new_from_resource(VP_RESOURCE("data/function-menu.ui"));
        private->menu = g_object_new(GTK_TYPE_POPOVER_MENU, "menu-model",
                                     gtk_builder_get_object(builder, "menu"), "has-arrow", FALSE,
                                     "halign", GTK_ALIGN_START, NULL);
        gtk_widget_set_parent(private->menu, panel);
    }
    gtk_widget_translate_coordinates(widget, panel, x, y, &x, &y);
    gtk_popover_set_pointing_to(GTK_POPOVER(private->menu), &(GdkRectangle){(int)x, (int)y, 1, 1});
    gtk_popover_popup(GTK_POPOVER(private->menu));
}

void vp_panel_open_blocks(gpointer panel, const char *action, VpHeapMeasure measure,
                          const VpProfile *profile, guint32 stack)
{
    vp_workbench_choose_blocks(vp_panel_get_workbench(panel), measure, profile, stack);
    gtk_widget_activate_action(panel, action, NULL);
}

static void name_amount(GtkButton *button, VpWorkbench *workbench)
{
    const VpSelection *selection = vp_workbench_get_selection(workbench);
    const VpEvent *event = selection ? vp_selection_event(selection) : &(VpEvent){0};
    if (event->unit == VP_UNIT_BYTES)
        g_object_set(button, "label", "Bytes", "tooltip-text", "Costs in bytes", NULL);
    else if (event->heap)
        g_object_set(button, "label", "Blocks", "tooltip-text", "Costs in blocks", NULL);
    else
        g_object_set(button, "label", "Time", "tooltip-text", "Costs as time", NULL);
}

void vp_panel_offer_cost_forms(gpointer panel, GtkBox *box)
{
    static const struct {
        const char *label, *action, *tooltip;
    } FORMS[] = {
        {"%", "settings.unit::percent", "Costs in percent"},
        {"Samples", "settings.unit::samples", "Costs in samples"},
        {"Time", "settings.unit::time", "Costs as time"},
    };
    gtk_widget_add_css_class(GTK_WIDGET(box), "linked");
    for (guint i = 0; i < G_N_ELEMENTS(FORMS); i++) {
        GtkWidget *button = gtk_toggle_button_new_with_label(FORMS[i].label);
        gtk_widget_set_tooltip_text(button, FORMS[i].tooltip);
        gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), FORMS[i].action);
        gtk_box_append(box, button);
    }
    vp_connect(vp_panel_get_workbench(panel), "selection-changed", name_amount,
               gtk_widget_get_last_child(GTK_WIDGET(box)));
}

static void root(GtkWidget *widget)
{
    static const VpWork make_work = {make_job_run, make_job_done, make_job_free};
    GTK_WIDGET_CLASS(vp_panel_parent_class)->root(widget);
    VpPanelPrivate *private = private_of(widget);
    VpPanelClass *class = VP_PANEL_GET_CLASS(widget);
    if (private->workbench)
        return;
    private->workbench =
        g_object_ref(g_object_get_data(G_OBJECT(gtk_widget_get_root(widget)), VP_PANEL_WORKBENCH));
    private->worker = vp_worker_new(&make_work, widget);
    vp_connect(private->workbench, "selection-changed", follow_selection, widget);
    if (class->attach)
        class->attach(VP_PANEL(widget));
}

static void map(GtkWidget *widget)
{
    GTK_WIDGET_CLASS(vp_panel_parent_class)->map(widget);
    if (private_of(widget)->stale)
        vp_panel_invalidate(widget);
}

static void dispose(GObject *object)
{
    VpPanelPrivate *private = private_of(object);
    g_clear_pointer(&private->worker, vp_worker_free);
    g_clear_pointer(&private->menu, gtk_widget_unparent);
    G_OBJECT_CLASS(vp_panel_parent_class)->dispose(object);
    g_clear_object(&private->workbench);
    if (private->made)
        VP_PANEL_GET_CLASS(object)->free_made(g_steal_pointer(&private->made));
}

static void vp_panel_class_init(VpPanelClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    GTK_WIDGET_CLASS(class)->root = root;
    GTK_WIDGET_CLASS(class)->map = map;
}

static void vp_panel_init(VpPanel *self)
{
}
