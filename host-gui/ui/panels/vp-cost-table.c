#include "vp-cost-table.h"

#include "vp-cell.h"
#include "vp-row-model.h"
#include "vp-rows.h"
#include "vp-text.h"

#include <math.h>

enum {
    FIGURE_WIDTH = 92, /* "1023.9 KiB" */
    BINARY_WIDTH = 170,
};

static const char *const column_titles[VP_COLUMN_COUNT] = {
    [VP_COLUMN_SELF] = "Self",     [VP_COLUMN_TOTAL] = "Total",   [VP_COLUMN_BEFORE] = "Before",
    [VP_COLUMN_AFTER] = "After",   [VP_COLUMN_CHANGE] = "Change", [VP_COLUMN_NAME] = "Function",
    [VP_COLUMN_BINARY] = "Binary",
};

static const struct {
    const char *nick;
    const char *name_title;
    VpColumn figures[4];
} kinds[] = {
    [VP_ROWS_FUNCTIONS] = {"functions", "Function", {VP_COLUMN_SELF, VP_COLUMN_TOTAL}},
    [VP_ROWS_TOP_DOWN] = {"top-down", "Function and callees", {VP_COLUMN_SELF, VP_COLUMN_TOTAL}},
    [VP_ROWS_BOTTOM_UP] = {"bottom-up", "Function and callers", {VP_COLUMN_TOTAL}},
    [VP_ROWS_CALLERS] = {"callers", "Called by", {VP_COLUMN_TOTAL}},
    [VP_ROWS_CALLEES] = {"callees", "Calls", {VP_COLUMN_TOTAL}},
    [VP_ROWS_CHANGES] = {"changes",
                         "Function",
                         {VP_COLUMN_BEFORE, VP_COLUMN_AFTER, VP_COLUMN_CHANGE}},
};

typedef struct {
    VpCostTable *table;
    VpColumn id;
} Column;

struct _VpCostTable {
    VpPanel parent;
    VpRowsKind kind;
    gboolean brief;
    char *search;
    VpRows *rows;
    VpCostForm unit;
    Column columns[VP_COLUMN_COUNT];
    VpColumn compared;  /* see read_order() */
    GHashTable *items;  /* each bound GtkListItem, to its Column */
    gboolean following; /* the table, not the user, is selecting a row */
    gboolean reveal;    /* scroll to the selected function once it has a row */

    GtkColumnView *view;
    GtkSingleSelection *selection;
    VpRowModel *model;
};

G_DEFINE_FINAL_TYPE(VpCostTable, vp_cost_table, VP_TYPE_PANEL)

enum {
    PROP_KIND = 1,
    PROP_BRIEF,
    PROP_SEARCH,
};

static const VpRow *row_at(VpCostTable *self, guint position)
{
    return self->rows && position < vp_rows_count(self->rows) ? vp_rows_at(self->rows, position)
                                                              : NULL;
}

static const VpProfile *shown_profile(VpCostTable *self)
{
    return vp_rows_get_selection(self->rows)->profile;
}

/* These list the neighbours of the selected function, so selecting one would replace the list. */
static gboolean lists_neighbours(VpCostTable *self)
{
    return self->kind == VP_ROWS_CALLERS || self->kind == VP_ROWS_CALLEES;
}

static VpArrow arrow_of(VpCostTable *self, const VpRow *row)
{
    if (self->kind != VP_ROWS_TOP_DOWN && self->kind != VP_ROWS_BOTTOM_UP)
        return VP_ARROW_NONE;
    if (!row->has_children)
        return VP_ARROW_BLANK;
    return row->unfolded ? VP_ARROW_UNFOLDED : VP_ARROW_FOLDED;
}

static void fill_cell(gpointer item, gpointer data, gpointer unused)
{
    const Column *column = data;
    VpCostTable *self = column->table;
    guint position = gtk_list_item_get_position(item);
    const VpRow *row = row_at(self, position);
    if (!row)
        return;
    g_autofree char *text = vp_rows_text(self->rows, position, column->id, self->unit);
    double bar = vp_rows_bar(self->rows, position, column->id);
    const VpTheme *theme = vp_current_theme();
    VpCellContent content = {
        .text = text,
        .is_figure = column->id < VP_COLUMN_NAME,
        .dim =
            column->id == VP_COLUMN_BINARY || (row->change && !row->change->finding.beyond_noise),
        .bar = fabs(bar),
        .bar_color = row->change ? vp_palette_change(theme, copysign(0.7, bar))
                                 : vp_color_mix(theme->background, theme->accent, 0.3),
    };
    if (column->id == VP_COLUMN_NAME) {
        content.tooltip = row->name;
        content.depth = row->depth;
        content.arrow = arrow_of(self, row);
    } else if (column->id == VP_COLUMN_BEFORE || column->id == VP_COLUMN_AFTER) {
        content.tooltip = vp_rows_explain_sides(self->rows);
    }
    vp_cell_set_content(VP_CELL(gtk_list_item_get_child(item)), &content);
}

static void fill_cells(VpCostTable *self)
{
    self->unit = g_settings_get_enum(vp_panel_get_settings(self), "unit");
    g_hash_table_foreach(self->items, fill_cell, NULL);
}

static void select_position(VpCostTable *self, guint position)
{
    self->following = TRUE;
    gtk_single_selection_set_selected(self->selection, position);
    self->following = FALSE;
    if (self->reveal && position < g_list_model_get_n_items(G_LIST_MODEL(self->model))) {
        self->reveal = FALSE;
        gtk_widget_activate_action(gtk_widget_get_last_child(GTK_WIDGET(self->view)),
                                   "list.scroll-to-item", "u", position);
    }
}

/* Of several rows with the function, the one that is selected stays so. */
static void follow_function(VpCostTable *self)
{
    if (!self->rows)
        return;
    guint32 function =
        vp_workbench_find_function(vp_panel_get_workbench(self), shown_profile(self));
    const VpRow *row = row_at(self, gtk_single_selection_get_selected(self->selection));
    if (lists_neighbours(self))
        select_position(self, GTK_INVALID_LIST_POSITION);
    else if (!row || row->function != function)
        select_position(self, vp_rows_find(self->rows, function));
}

static void on_function_changed(VpCostTable *self)
{
    self->reveal = !self->brief && !gtk_widget_get_mapped(GTK_WIDGET(self));
    if (lists_neighbours(self))
        vp_panel_invalidate(self);
    else
        follow_function(self);
}

static void show_rows(VpCostTable *self)
{
    vp_row_model_set_count(self->model, self->rows ? vp_rows_count(self->rows) : 0);
    fill_cells(self);
}

static void show(VpPanel *panel, gpointer rows)
{
    VpCostTable *self = VP_COST_TABLE(panel);
    self->rows = rows;
    show_rows(self);
    follow_function(self);
}

static void finish(gpointer rows, GCancellable *cancellable)
{
    vp_rows_fill(rows);
}

static int note_comparison(gconstpointer left, gconstpointer right, gpointer data)
{
    Column *column = data;
    column->table->compared = column->id;
    return 1;
}

/* A worker sorts, not GTK, and before 4.10 GTK does not tell which heading was clicked. So ask its
 * sorter to compare two objects, and see which column it consults and whether it turns the answer.
 */
static void read_order(VpCostTable *self, VpRowsQuery *query)
{
    self->compared = VP_COLUMN_NONE;
    GtkOrdering order =
        gtk_sorter_compare(gtk_column_view_get_sorter(self->view), self, self->view);
    query->sort = self->compared;
    /* The first click on a column of figures should put the greatest on top. */
    query->descending = (order == GTK_ORDERING_SMALLER) != (query->sort < VP_COLUMN_NAME);
}

static gpointer begin(VpPanel *panel, const VpSelection *selection)
{
    VpCostTable *self = VP_COST_TABLE(panel);
    VpWorkbench *workbench = vp_panel_get_workbench(panel);
    VpRowsQuery query = {
        .kind = self->kind,
        .selection = selection,
        .diff = vp_workbench_get_diff(workbench),
        .function = vp_workbench_find_function(workbench, selection->profile),
        .search = self->search,
    };
    read_order(self, &query);
    return vp_rows_new(&query, self->rows);
}

static void on_selected(VpCostTable *self)
{
    const VpRow *row = row_at(self, gtk_single_selection_get_selected(self->selection));
    if (row && !self->following && !lists_neighbours(self))
        vp_workbench_select_function(vp_panel_get_workbench(self), shown_profile(self),
                                     row->function);
}

static void on_activate(VpCostTable *self, guint position)
{
    const VpRow *row = row_at(self, position);
    if (row && lists_neighbours(self))
        vp_workbench_select_function(vp_panel_get_workbench(self), shown_profile(self),
                                     row->function);
    else if (row)
        vp_panel_open_function(self, shown_profile(self), row->function);
}

static void set_unfolded(VpCostTable *self, guint position, gboolean unfolded)
{
    if (!row_at(self, position))
        return;
    vp_rows_set_unfolded(self->rows, position, unfolded);
    show_rows(self);
}

static void show_menu(VpCostTable *self, guint position, double x, double y)
{
    const VpRow *row = row_at(self, position);
    if (!row || row->function == VP_NONE)
        return;
    gtk_single_selection_set_selected(self->selection, position);
    vp_workbench_select_function(vp_panel_get_workbench(self), shown_profile(self), row->function);
    vp_panel_show_function_menu(self, GTK_WIDGET(self->view), x, y);
}

static void on_pressed(VpCostTable *self, int presses, double x, double y, GtkGesture *gesture)
{
    GtkWidget *cell = gtk_widget_pick(GTK_WIDGET(self->view), x, y, GTK_PICK_DEFAULT);
    if (!VP_IS_CELL(cell))
        return;
    guint position = gtk_list_item_get_position(g_object_get_data(G_OBJECT(cell), "item"));
    double cell_x = 0, cell_y = 0;
    gtk_widget_translate_coordinates(GTK_WIDGET(self->view), cell, x, y, &cell_x, &cell_y);
    if (gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(gesture)) ==
        GDK_BUTTON_SECONDARY) {
        gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
        show_menu(self, position, x, y);
    } else if (vp_cell_is_on_arrow(VP_CELL(cell), cell_x) && row_at(self, position)) {
        gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
        gtk_single_selection_set_selected(self->selection, position);
        set_unfolded(self, position, !row_at(self, position)->unfolded);
    }
}

static gboolean on_key_pressed(VpCostTable *self, guint key, guint code, GdkModifierType modifiers)
{
    guint position = gtk_single_selection_get_selected(self->selection);
    if (key == GDK_KEY_Left || key == GDK_KEY_Right)
        set_unfolded(self, position, key == GDK_KEY_Right);
    else if (key == GDK_KEY_Menu || (key == GDK_KEY_F10 && (modifiers & GDK_SHIFT_MASK)))
        show_menu(self, position, 2 * FIGURE_WIDTH, 0);
    else if (key == GDK_KEY_c && (modifiers & GDK_CONTROL_MASK) && row_at(self, position))
        gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self)),
                               row_at(self, position)->name);
    else
        return GDK_EVENT_PROPAGATE;
    return GDK_EVENT_STOP;
}

static void setup_item(Column *column, GtkListItem *item)
{
    GObject *cell = g_object_new(VP_TYPE_CELL, NULL);
    g_object_set_data(cell, "item", item);
    gtk_list_item_set_child(item, GTK_WIDGET(cell));
}

static void bind_item(Column *column, GtkListItem *item)
{
    g_hash_table_insert(column->table->items, item, column);
    fill_cell(item, column, NULL);
}

static void unbind_item(Column *column, GtkListItem *item)
{
    g_hash_table_remove(column->table->items, item);
}

static void add_column(VpCostTable *self, VpColumn id, const char *title, int width)
{
    Column *column = &self->columns[id];
    *column = (Column){self, id};
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    g_signal_connect_swapped(factory, "setup", G_CALLBACK(setup_item), column);
    g_signal_connect_swapped(factory, "bind", G_CALLBACK(bind_item), column);
    g_signal_connect_swapped(factory, "unbind", G_CALLBACK(unbind_item), column);

    g_autoptr(GtkColumnViewColumn) view_column = gtk_column_view_column_new(title, factory);
    g_autoptr(GtkCustomSorter) sorter = gtk_custom_sorter_new(note_comparison, column, NULL);
    g_object_set(view_column, "sorter", sorter, "fixed-width", width, "expand",
                 id == VP_COLUMN_NAME, "resizable", TRUE, NULL);
    gtk_column_view_append_column(self->view, view_column);
    if (id < VP_COLUMN_NAME)
        vp_column_view_align_last_heading(self->view);
}

static void attach(VpPanel *panel)
{
    VpCostTable *self = VP_COST_TABLE(panel);
    for (const VpColumn *id = kinds[self->kind].figures; *id != VP_COLUMN_NONE; id++)
        add_column(self, *id, column_titles[*id], FIGURE_WIDTH);
    add_column(self, VP_COLUMN_NAME, kinds[self->kind].name_title, 2 * FIGURE_WIDTH);
    if (!self->brief)
        add_column(self, VP_COLUMN_BINARY, column_titles[VP_COLUMN_BINARY], BINARY_WIDTH);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->view), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   kinds[self->kind].nick, -1);

    vp_connect(vp_panel_get_workbench(self), "function-changed", on_function_changed, self);
    vp_connect(gtk_column_view_get_sorter(self->view), "changed", vp_panel_invalidate, self);
    vp_connect(vp_panel_get_settings(self), "changed::unit", fill_cells, self);
    vp_connect(adw_style_manager_get_default(), "notify::dark", fill_cells, self);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    VpCostTable *self = VP_COST_TABLE(object);
    if (id == PROP_KIND) {
        for (guint kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
            if (g_str_equal(kinds[kind].nick, g_value_get_string(value)))
                self->kind = kind;
        }
    } else if (id == PROP_BRIEF) {
        self->brief = g_value_get_boolean(value);
    } else {
        g_free(self->search);
        self->search = g_value_dup_string(value);
        vp_panel_invalidate(self);
    }
}

static void dispose(GObject *object)
{
    VpCostTable *self = VP_COST_TABLE(object);
    /* GTK may keep the view a while, and its rows must not outlive the columns here. */
    if (self->view) {
        g_signal_handlers_disconnect_by_data(gtk_column_view_get_sorter(self->view), self);
        gtk_column_view_set_model(self->view, NULL);
    }
    gtk_widget_dispose_template(GTK_WIDGET(self), VP_TYPE_COST_TABLE);
    G_OBJECT_CLASS(vp_cost_table_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    VpCostTable *self = VP_COST_TABLE(object);
    g_free(self->search);
    g_hash_table_unref(self->items);
    G_OBJECT_CLASS(vp_cost_table_parent_class)->finalize(object);
}

static void vp_cost_table_class_init(VpCostTableClass *class)
{
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->begin = begin;
    VP_PANEL_CLASS(class)->finish = finish;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_rows_free;

    GObjectClass *object_class = G_OBJECT_CLASS(class);
    object_class->set_property = set_property;
    object_class->dispose = dispose;
    object_class->finalize = finalize;
    const GParamFlags once = G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY;
    GParamSpec *properties[] = {
        [PROP_KIND] = g_param_spec_string("kind", NULL, NULL, "functions", once),
        [PROP_BRIEF] = g_param_spec_boolean("brief", NULL, NULL, FALSE, once),
        [PROP_SEARCH] = g_param_spec_string("search", NULL, NULL, NULL, G_PARAM_WRITABLE),
    };
    g_object_class_install_properties(object_class, G_N_ELEMENTS(properties), properties);

    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(VP_TYPE_ROW_MODEL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-cost-table.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpCostTable, view);
    gtk_widget_class_bind_template_child(widget_class, VpCostTable, selection);
    gtk_widget_class_bind_template_child(widget_class, VpCostTable, model);
    gtk_widget_class_bind_template_callback(widget_class, follow_function);
    gtk_widget_class_bind_template_callback(widget_class, on_selected);
    gtk_widget_class_bind_template_callback(widget_class, on_activate);
    gtk_widget_class_bind_template_callback(widget_class, on_pressed);
    gtk_widget_class_bind_template_callback(widget_class, on_key_pressed);
}

static void vp_cost_table_init(VpCostTable *self)
{
    self->items = g_hash_table_new(NULL, NULL);
    gtk_widget_init_template(GTK_WIDGET(self));
}
