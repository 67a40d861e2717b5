/* Brings a line of a text view into sight, also while the view is hidden or its text grows. */
#pragma once

#include <gtk/gtk.h>

typedef enum {
    VP_SCROLL_NONE,
    VP_SCROLL_INTO_VIEW,
    VP_SCROLL_TO_MIDDLE,
} VpTextScroll;

typedef struct VpTextScroller VpTextScroller;

/* The view owns it. */
VpTextScroller *vp_text_scroller_attach(GtkTextView *view);
void vp_text_scroller_show(VpTextScroller *self, const GtkTextIter *place, VpTextScroll scroll);
