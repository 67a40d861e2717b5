/* What the charts share: a picture that is drawn once and kept, marks and a card over it for the
 * pointer, the theme and the font, and input told apart into clicks, drags, scrolls and keys. */
#pragma once

#include "vp-card.h"

#include <gtk/gtk.h>

typedef struct {
    double x;
    double y;
    guint button;
    int count; /* 2 for the second of a double click */
    GdkModifierType modifiers;
} VpClick;

typedef struct {
    double start_x;
    double start_y;
    double x;
    double y;
    double step_x; /* since the last call */
    double step_y;
    gboolean first;
    gboolean last;
} VpDrag;

typedef struct {
    double x;       /* of the pointer */
    double steps_x; /* in notches of a wheel */
    double steps_y;
    GdkModifierType modifiers;
} VpScroll;

/* Each gets the canvas's owner. Only `paint` is required. */
typedef struct {
    void (*resize)(gpointer owner, double width, double height, double font_size);
    void (*paint)(gpointer owner, VpPainter *painter, double width, double height);
    /* Whatever follows the pointer, which is at -1, -1 when it is elsewhere. */
    void (*paint_over)(gpointer owner, VpPainter *painter, double x, double y);
    /* NULL where there is nothing to tell. */
    VpCard *(*describe)(gpointer owner, double x, double y);
    void (*click)(gpointer owner, const VpClick *click);
    void (*drag)(gpointer owner, const VpDrag *drag);
    /* The user has moved the scroll bar. The picture is then painted again. */
    void (*scrollbar)(gpointer owner, double value);
    /* These return whether they used the event. */
    gboolean (*scroll)(gpointer owner, const VpScroll *scroll);
    gboolean (*key)(gpointer owner, guint keyval, GdkModifierType modifiers);
} VpCanvasHandlers;

#define VP_TYPE_CANVAS (vp_canvas_get_type())
G_DECLARE_FINAL_TYPE(VpCanvas, vp_canvas, VP, CANVAS, GtkWidget)

/* `name` is for screen readers. The handlers and the owner must outlive the canvas. */
VpCanvas *vp_canvas_new(const char *name, const VpCanvasHandlers *handlers, gpointer owner);

/* Has `paint` called again. gtk_widget_queue_draw() redraws only what lies over the picture. */
void vp_canvas_invalidate(VpCanvas *canvas);

/* Tells screen readers what is selected. Takes the card. */
void vp_canvas_announce(VpCanvas *canvas, VpCard *card);

/* Shows the card for this point instead of the pointer's, until the pointer moves. */
void vp_canvas_point_at(VpCanvas *canvas, double x, double y);

/* Lays a vertical scroll bar over the canvas. Returns their container. */
GtkWidget *vp_canvas_add_scrollbar(VpCanvas *canvas);
/* In pixels from the top. It hides unless `most` is positive. */
void vp_canvas_place_scrollbar(VpCanvas *canvas, double value, double most);
