#include "vp-lock-table.h"

#include "vp-cell.h"
#include "vp-lock-rows.h"
#include "vp-row-factory.h"
#include "vp-row-model.h"

enum {
    FIGURE_WIDTH = 84
};

struct _VpLockTable {
    VpPanel parent;
    const VpLockRows *rows;
    GtkListItemFactory *factories[VP_LOCK_COLUMN_COUNT];

    GtkStack *stack;
    GtkWidget *empty, *table;
    GtkColumnView *view;
    VpRowModel *model;
};

G_DEFINE_FINAL_TYPE(VpLockTable, vp_lock_table, VP_TYPE_PANEL)

static const VpLockRow *row_at(VpLockTable *self, guint position)
{
    return self->rows && position < self->rows->rows.len ? &self->rows->rows.at[position] : NULL;
}

static void setup_cell(GtkListItemFactory *factory, GtkListItem *item)
{
    gtk_list_item_set_child(item, g_object_new(VP_TYPE_CELL, NULL));
}

static void bind_cell(VpLockTable *self, GtkListItem *item, GtkListItemFactory *factory)
{
    const VpLockRow *row = row_at(self, gtk_list_item_get_position(item));
    if (!row)
        return;
    VpLockColumn column = 0;
    while (self->factories[column] != factory)
        column++;
    g_autofree char *text = vp_lock_rows_text(self->rows, row, column);
    const VpTheme *theme = vp_current_theme();
    VpCellContent content = {
        .text = text,
        .tooltip = column == VP_LOCK_NAME ? text : NULL,
        .is_figure = column != VP_LOCK_NAME,
        .dim = row->party && column != VP_LOCK_NAME,
        .bar = column == VP_LOCK_TIME && !row->party ? vp_lock_rows_share(self->rows, row) : 0,
        .bar_color = vp_color_mix(theme->background, theme->accent, 0.3),
        .depth = column == VP_LOCK_NAME && row->party ? 2 : 0,
    };
    GtkWidget *cell = gtk_list_item_get_child(item);
    vp_cell_set_content(VP_CELL(cell), &content);
    gtk_widget_set_css_classes(cell, (const char *[]){row->party ? NULL : "strong", NULL});
}

static void fill(VpLockTable *self)
{
    for (VpLockColumn column = 0; column < VP_LOCK_COLUMN_COUNT; column++)
        vp_row_factory_refill(self->factories[column]);
}

static void show(VpPanel *panel, gpointer rows)
{
    VpLockTable *self = VP_LOCK_TABLE(panel);
    self->rows = rows;
    vp_row_model_set_count(self->model, rows ? self->rows->rows.len : 0);
    fill(self);
    gtk_stack_set_visible_child(self->stack, row_at(self, 0) ? self->table : self->empty);
}

static void on_activate(VpLockTable *self, guint position)
{
    const VpLockRow *row = row_at(self, position);
    if (!row)
        return;
    VpMoment moment = vp_lock_rows_longest_wait(self->rows, row);
    vp_workbench_set_moment(vp_panel_get_workbench(self), &moment);
}

static gpointer make(const VpSelection *selection)
{
    return vp_lock_rows_new(selection);
}

static void attach(VpPanel *panel)
{
    vp_connect(adw_style_manager_get_default(), "notify::dark", fill, panel);
}

static void vp_lock_table_class_init(VpLockTableClass *class)
{
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->make = make;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_lock_rows_free;

    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(VP_TYPE_ROW_MODEL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-lock-table.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpLockTable, stack);
    gtk_widget_class_bind_template_child(widget_class, VpLockTable, empty);
    gtk_widget_class_bind_template_child(widget_class, VpLockTable, table);
    gtk_widget_class_bind_template_child(widget_class, VpLockTable, view);
    gtk_widget_class_bind_template_child(widget_class, VpLockTable, model);
    gtk_widget_class_bind_template_callback(widget_class, on_activate);
}

static void vp_lock_table_init(VpLockTable *self)
{
    static const char *const TITLES[VP_LOCK_COLUMN_COUNT] = {"Time", "Waits", "Longest",
                                                             "Lock, its waiters and holders"};
    gtk_widget_init_template(GTK_WIDGET(self));
    for (VpLockColumn id = 0; id < VP_LOCK_COLUMN_COUNT; id++) {
        GtkListItemFactory *factory = self->factories[id] = vp_row_factory_new();
        g_signal_connect(factory, "setup", G_CALLBACK(setup_cell), NULL);
        vp_connect(factory, "bind", bind_cell, self);
        g_autoptr(GtkColumnViewColumn) column = gtk_column_view_column_new(TITLES[id], factory);
        g_object_set(column, "fixed-width", FIGURE_WIDTH, "expand", id == VP_LOCK_NAME, NULL);
        gtk_column_view_append_column(self->view, column);
        if (id != VP_LOCK_NAME)
            vp_column_view_align_last_heading(self->view);
    }
}
