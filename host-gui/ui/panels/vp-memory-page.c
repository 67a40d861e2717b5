#include "vp-memory-page.h"

#include "vp-memory-rows.h"
#include "vp-row-factory.h"
#include "vp-row-model.h"

enum {
    TAG_WIDTH = 72,
    FIGURE_WIDTH = 96,
};

struct _VpMemoryPage {
    VpPanel parent;
    const VpMemoryRows *rows;

    GtkListView *view;
    GtkListItemFactory *factory;
    VpRowModel *model;
};

G_DEFINE_FINAL_TYPE(VpMemoryPage, vp_memory_page, VP_TYPE_PANEL)

/* The parts of a row's widget. */
typedef struct {
    GtkWidget *icon, *tag, *text, *notes, *figures[VP_MEMORY_FIGURES], *buttons;
} Cells;

static const VpMemoryRow *row_at(VpMemoryPage *self, guint position)
{
    return self->rows && position < self->rows->rows.len ? &self->rows->rows.at[position] : NULL;
}

static void open_row(VpMemoryPage *self, guint position, const char *action)
{
    const VpMemoryRow *row = row_at(self, position);
    if (row && row->measure)
        vp_panel_open_blocks(self, action, row->measure, self->rows->leaks->selection->profile,
                             row->stack);
}

static void on_activate(VpMemoryPage *self, guint position)
{
    open_row(self, position, "win.show-flame");
}

static void on_clicked(VpMemoryPage *self, GObject *button)
{
    open_row(self, gtk_list_item_get_position(g_object_get_data(button, "item")),
             g_object_get_data(button, "action"));
}

static GtkWidget *append(GtkWidget *box, GtkWidget *child)
{
    gtk_widget_set_valign(child, GTK_ALIGN_START);
    gtk_box_append(GTK_BOX(box), child);
    return child;
}

static GtkWidget *buttons_new(VpMemoryPage *self, GtkListItem *item)
{
    static const char *const BUTTONS[][2] = {{"Stack", "win.show-flame"},
                                             {"Line", "win.show-source"}};
    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "spacing", 6, "margin-start", 6, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(BUTTONS); i++) {
        GtkWidget *button = append(box, gtk_button_new_with_label(BUTTONS[i][0]));
        g_object_set_data(G_OBJECT(button), "item", item);
        g_object_set_data(G_OBJECT(button), "action", (gpointer)BUTTONS[i][1]);
        vp_connect(button, "clicked", on_clicked, self);
    }
    return box;
}

static GtkWidget *cell_new(const char *style, int width, double alignment)
{
    return g_object_new(GTK_TYPE_LABEL, "width-request", width, "xalign", alignment, "css-classes",
                        (const char *[]){style, NULL}, NULL);
}

static void setup_row(VpMemoryPage *self, GtkListItem *item)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);
    Cells *cells = g_new(Cells, 1);
    cells->icon = append(box, gtk_image_new());
    cells->tag = append(box, cell_new("tag", TAG_WIDTH, 0));
    GtkWidget *texts =
        append(box, g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                 2, "hexpand", TRUE, NULL));
    cells->text = append(texts, vp_wrapping_label_new("sentence"));
    cells->notes = append(texts, vp_wrapping_label_new("notes"));
    for (int i = 0; i < VP_MEMORY_FIGURES; i++)
        cells->figures[i] = append(box, cell_new("numeric", FIGURE_WIDTH, 1));
    cells->buttons = append(box, buttons_new(self, item));
    g_object_set_data_full(G_OBJECT(box), "cells", cells, g_free);
    gtk_list_item_set_child(item, box);
}

static void bind_row(VpMemoryPage *self, GtkListItem *item)
{
    static const char *const STYLES[] = {
        [VP_MEMORY_ROW_VERDICT] = "verdict", [VP_MEMORY_ROW_WARNING] = "note",
        [VP_MEMORY_ROW_HEADING] = "section", [VP_MEMORY_ROW_SUMMARY] = "summary",
        [VP_MEMORY_ROW_LEAK] = "leak",       [VP_MEMORY_ROW_PLACE] = "place",
    };
    const VpMemoryRow *row = row_at(self, gtk_list_item_get_position(item));
    if (!row)
        return;
    GtkWidget *box = gtk_list_item_get_child(item);
    const Cells *cells = g_object_get_data(G_OBJECT(box), "cells");
    const char *icon = row->kind == VP_MEMORY_ROW_VERDICT   ? "vp-memory-symbolic"
                       : row->kind == VP_MEMORY_ROW_WARNING ? "dialog-information-symbolic"
                                                            : NULL;
    gboolean is_place = row->kind == VP_MEMORY_ROW_LEAK || row->kind == VP_MEMORY_ROW_PLACE;
    gboolean has_columns = is_place || row->kind == VP_MEMORY_ROW_HEADING;
    gtk_widget_set_css_classes(box, (const char *[]){STYLES[row->kind], NULL});
    g_object_set(cells->icon, "icon-name", icon, "visible", icon != NULL, NULL);
    g_object_set(cells->tag, "label", row->tag ?: "", "visible", is_place, NULL);
    g_object_set(cells->text, "label", row->text, NULL);
    g_object_set(cells->notes, "label", row->notes ?: "", "visible", row->notes && *row->notes,
                 NULL);
    for (int i = 0; i < VP_MEMORY_FIGURES; i++)
        g_object_set(cells->figures[i], "label", row->figures[i] ?: "", "visible", has_columns,
                     NULL);
    /* Unseen, they still keep the columns in line. */
    g_object_set(cells->buttons, "visible", has_columns, "sensitive", row->measure != VP_HEAP_NONE,
                 "opacity", row->measure ? 1.0 : 0.0, NULL);
    gtk_list_item_set_activatable(item, row->measure != VP_HEAP_NONE);
}

static gpointer make(const VpSelection *selection)
{
    return vp_memory_rows_new(selection);
}

static void show(VpPanel *panel, gpointer rows)
{
    VpMemoryPage *self = VP_MEMORY_PAGE(panel);
    gboolean had_rows = self->rows != NULL;
    self->rows = rows;
    vp_row_model_set_count(self->model, rows ? self->rows->rows.len : 0);
    vp_row_factory_refill(self->factory);
    /* When the user turned to the page, there was no row yet to take the keys. */
    if (rows && !had_rows && gtk_widget_get_mapped(GTK_WIDGET(self)))
        gtk_widget_child_focus(GTK_WIDGET(self->view), GTK_DIR_TAB_FORWARD);
}

static void vp_memory_page_class_init(VpMemoryPageClass *class)
{
    VP_PANEL_CLASS(class)->make = make;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_memory_rows_free;

    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(VP_TYPE_ROW_MODEL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-memory-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpMemoryPage, view);
    gtk_widget_class_bind_template_child(widget_class, VpMemoryPage, model);
    gtk_widget_class_bind_template_callback(widget_class, on_activate);
}

static void vp_memory_page_init(VpMemoryPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    g_autoptr(GtkListItemFactory) factory = self->factory = vp_row_factory_new();
    vp_connect(factory, "setup", setup_row, self);
    vp_connect(factory, "bind", bind_row, self);
    gtk_list_view_set_factory(self->view, factory);
}
