/* What every widget here needs. */
#pragma once

#include "vp-palette.h"
#include "vp-signal.h"

#include <adwaita.h>

/* A file of vp.gresource.xml. */
#define VP_RESOURCE(path) "/org/victorprofiler/VictorProfiler/" path

/* An accessible name and a tooltip, for a widget that shows only an icon. */
static inline void vp_widget_name(GtkWidget *widget, const char *name)
{
    gtk_widget_set_tooltip_text(widget, name);
    gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
}

static inline GtkWidget *vp_icon_button_new(const char *icon, const char *name)
{
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "icon-name", icon, "has-frame", FALSE,
                                     "valign", GTK_ALIGN_CENTER, NULL);
    vp_widget_name(button, name);
    return button;
}

/* For a sentence in a list. */
static inline GtkWidget *vp_wrapping_label_new(const char *style)
{
    return g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                        PANGO_WRAP_WORD_CHAR, "lines", 8, "ellipsize", PANGO_ELLIPSIZE_END,
                        "css-classes", (const char *[]){style, NULL}, NULL);
}

static inline void vp_box_clear(GtkBox *box)
{
    GtkWidget *child = NULL;
    while ((child = gtk_widget_get_first_child(GTK_WIDGET(box))))
        gtk_box_remove(box, child);
}

static inline void vp_list_box_clear(GtkListBox *list)
{
    GtkListBoxRow *row = NULL;
    while ((row = gtk_list_box_get_row_at_index(list, 0)))
        gtk_list_box_remove(list, GTK_WIDGET(row));
}

/* Over the figures, at the right. GTK has no property for that. */
static inline void vp_column_view_align_last_heading(GtkColumnView *view)
{
    GtkWidget *heading = gtk_widget_get_last_child(gtk_widget_get_first_child(GTK_WIDGET(view)));
    gtk_widget_set_halign(gtk_widget_get_first_child(heading), GTK_ALIGN_END);
}

static inline const VpTheme *vp_current_theme(void)
{
    return vp_theme_get(adw_style_manager_get_dark(adw_style_manager_get_default()));
}

static inline GdkRGBA vp_rgba(VpColor color)
{
    return (GdkRGBA){(color >> 16) / 255.0F, (color >> 8 & 0xff) / 255.0F, (color & 0xff) / 255.0F,
                     1};
}

/* For a search entry's stop-search. */
static inline void vp_search_clear(GtkEditable *entry)
{
    gtk_editable_set_text(entry, "");
}
