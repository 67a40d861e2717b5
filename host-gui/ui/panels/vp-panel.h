/* A part of the window that follows its workbench. A panel does no work while it is hidden.
 *
 * To add a page, derive from this, name the type in vp-window.c, and add it to the stack "pages"
 * in vp-window.ui. vp-timeline-panel.c is a short example. */
#pragma once

#include "vp-picture.h"
#include "vp-widget.h"
#include "vp-workbench.h"
#include "vp-worker.h"

/* The key of the object data under which a panel finds its workbench on its window. */
#define VP_PANEL_WORKBENCH "vp-workbench"

#define VP_TYPE_PANEL (vp_panel_get_type())
G_DECLARE_DERIVABLE_TYPE(VpPanel, vp_panel, VP, PANEL, AdwBin)

/* Each member may be NULL. */
struct _VpPanelClass {
    AdwBinClass parent_class;

    /* Once, when the panel has its workbench: the place to connect to signals. */
    void (*attach)(VpPanel *panel);

    /* A panel that shows one thing made from the selection alone needs only these. A worker makes
     * it; `show` borrows it, or gets NULL, and it lasts until the next. */
    gpointer (*make)(const VpSelection *selection);
    void (*show)(VpPanel *panel, gconstpointer made);
    GDestroyNotify free_made;

    /* Others are told that the selection, which may be NULL, has changed, or that they were
     * invalidated, and may then submit a job. */
    void (*update)(VpPanel *panel, const VpSelection *selection);
    /* What vp_panel_submit() runs, with the panel as its owner. */
    const VpWork *work;

    /* For a page: puts the focus in its search. */
    void (*find)(VpPanel *panel);
    /* For a page: fills in how it looks, borrowing from it, and says whether it is a picture. */
    gboolean (*describe_picture)(VpPanel *panel, VpPictureOptions *picture);
};

/* These take any panel. */
VpWorkbench *vp_panel_get_workbench(gpointer panel);
GSettings *vp_panel_get_settings(gpointer panel);

/* Has the panel updated: now if it is on screen, else when it next is. */
void vp_panel_invalidate(gpointer panel);
/* The same, but a running job is first finished and shown. */
void vp_panel_invalidate_when_idle(gpointer panel);
/* Takes the job. A job that an earlier update submitted is never delivered. */
void vp_panel_submit(gpointer panel, gpointer job);

/* Selects a function of `profile` and shows its source. */
void vp_panel_open_function(gpointer panel, const VpProfile *profile, guint32 function);
/* The menu of the selected function, at a point of a widget inside the panel. */
void vp_panel_show_function_menu(gpointer panel, GtkWidget *widget, double x, double y);

void vp_panel_find(VpPanel *panel);
gboolean vp_panel_describe_picture(VpPanel *panel, VpPictureOptions *picture);
