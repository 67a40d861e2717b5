/* A part of the window that follows its workbench. A panel does no work while it is hidden.
 *
 * To add a page, derive from this, name the type in vp-window.c, and add it to the stack "pages"
 * in vp-window.ui. vp-functions-page.c is a short example. Of a page's template children, "search"
 * gets Ctrl+F, and a VpFlameView "graph" says how an exported picture looks. */
#pragma once

#include "vp-widget.h"
#include "vp-workbench.h"

/* The key of the object data under which a panel finds its workbench on its window. */
#define VP_PANEL_WORKBENCH "vp-workbench"

#define VP_TYPE_PANEL (vp_panel_get_type())
G_DECLARE_DERIVABLE_TYPE(VpPanel, vp_panel, VP, PANEL, AdwBin)

/* Each member may be NULL. */
struct _VpPanelClass {
    AdwBinClass parent_class;

    /* Once, when the panel has its workbench: the place to connect to signals. */
    void (*attach)(VpPanel *panel);

    /* What a panel shows is made by a worker, when the selection changes or it is invalidated. */
    gpointer (*make)(const VpSelection *selection);
    /* In place of `make`, where it depends on more than the selection: `begin` gathers that on the
     * main thread, or returns NULL, and the worker does `finish`. */
    gpointer (*begin)(VpPanel *panel, const VpSelection *selection);
    void (*finish)(gpointer made, GCancellable *cancellable);
    /* Borrows the newest, which lasts until the next call has returned; or gets NULL. */
    void (*show)(VpPanel *panel, gpointer made);
    GDestroyNotify free_made;
};

/* These take any panel. */
VpWorkbench *vp_panel_get_workbench(gpointer panel);
GSettings *vp_panel_get_settings(gpointer panel);

/* Has the panel updated: now if it is on screen, else when it next is. */
void vp_panel_invalidate(gpointer panel);
/* The same, but a running job is first finished and shown. */
void vp_panel_invalidate_when_idle(gpointer panel);

/* Selects a function of `profile` and shows its source. */
void vp_panel_open_function(gpointer panel, const VpProfile *profile, guint32 function);
/* Chooses a run of `profile`'s zones as the moment, and shows where its time went. */
void vp_panel_open_tick(gpointer panel, const VpProfile *profile, guint32 zone);
/* The menu of the selected function, at a point of a widget inside the panel. */
void vp_panel_show_function_menu(gpointer panel, GtkWidget *widget, double x, double y);
/* Has vp_workbench_choose_blocks() done, and the action turn to a page. */
void vp_panel_open_blocks(gpointer panel, const char *action, VpHeapMeasure measure,
                          const VpProfile *profile, guint32 stack);
/* For `attach`: fills a box with the buttons that choose between percent, samples and the event's
 * amount. */
void vp_panel_offer_cost_forms(gpointer panel, GtkBox *box);
