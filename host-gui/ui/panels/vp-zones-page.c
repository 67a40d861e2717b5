#include "vp-zones-page.h"

#include "vp-cell.h"
#include "vp-filter-edit.h"
#include "vp-histogram-view.h"
#include "vp-late-ticks.h"
#include "vp-text.h"
#include "vp-zone-report.h"

/* After the figures. */
enum {
    COLUMN_NAME = VP_ZONE_FIGURE_COUNT,
    COLUMN_THREAD,
};

enum {
    FIGURE_WIDTH = 80,
    THREAD_WIDTH = 180,
    NAME_WIDTH = 220,
};

struct _VpZonesPage {
    VpPanel parent;
    const VpZoneStats *stats;
    /* The row to select, in any snapshot. */
    char *chosen_name;
    gint32 chosen_tid;
    gboolean filling;
    GListStore *rows;

    GtkStack *stack;
    GtkWidget *empty, *zones;
    GtkColumnView *view;
    GtkColumnViewColumn *thread_column;
    GtkSortListModel *sorted;
    GtkSingleSelection *selection;
    GtkToggleButton *by_thread, *only_zone, *only_late;
    GtkWidget *compare;
    GtkLabel *verdict, *caption;
    VpHistogramView *histogram;
};

G_DEFINE_FINAL_TYPE(VpZonesPage, vp_zones_page, VP_TYPE_PANEL)

/* Each item of the list is a bare object with a row. GTK may keep it, so it holds its statistics.
 */
static GObject *item_new(const VpZoneStats *stats, VpZoneRow *row)
{
    GObject *item = g_object_new(G_TYPE_OBJECT, NULL);
    g_object_set_data(item, "row", row);
    g_object_set_data_full(item, "stats", vp_zone_stats_ref(stats),
                           (GDestroyNotify)vp_zone_stats_unref);
    return item;
}

static const VpZoneRow *row_of(gconstpointer item)
{
    return item ? g_object_get_data(G_OBJECT(item), "row") : NULL;
}

static char *cell_text(gconstpointer item, guint column)
{
    const VpZoneStats *stats = g_object_get_data(G_OBJECT(item), "stats");
    const VpProfile *profile = stats->selection->profile;
    const VpZoneRow *row = row_of(item);
    if (column == COLUMN_NAME) {
        g_autofree char *title = vp_zone_kind_describe(&profile->zone_kinds.at[row->kind]);
        return vp_text_printable(title);
    }
    if (column == COLUMN_THREAD ? row->thread == VP_NONE : !vp_zone_row_has(profile, row, column))
        return g_strdup("");
    if (column == COLUMN_THREAD) {
        g_autofree char *name = vp_text_printable(profile->threads.at[row->thread].name);
        return g_strdup_printf("%s (%d)", name, profile->threads.at[row->thread].tid);
    }
    guint64 figure = vp_zone_row_figure(row, column);
    return vp_zone_figure_is_time(column) ? vp_text_duration((double)figure)
                                          : vp_text_count(figure);
}

static void setup_cell(GtkListItemFactory *factory, GtkListItem *item)
{
    gtk_list_item_set_child(item, g_object_new(VP_TYPE_CELL, NULL));
}

static void bind_cell(GtkListItemFactory *factory, GtkListItem *item, gpointer data)
{
    guint column = GPOINTER_TO_UINT(data);
    const VpZoneRow *row = row_of(gtk_list_item_get_item(item));
    g_autofree char *text = cell_text(gtk_list_item_get_item(item), column);
    VpCellContent content = {
        .text = text,
        .tooltip = column == COLUMN_NAME ? text : NULL,
        .is_figure = column < COLUMN_NAME,
        .dim = column == COLUMN_THREAD,
        .bar = (column == VP_ZONE_LATE && row->late) || (column == VP_ZONE_MISSED && row->missed),
        .bar_color = vp_palette_change(vp_current_theme(), 0.7),
    };
    vp_cell_set_content(VP_CELL(gtk_list_item_get_child(item)), &content);
}

/* The first click on a column of figures puts the greatest on top. */
static int compare_items(gconstpointer left, gconstpointer right, gpointer data)
{
    guint column = GPOINTER_TO_UINT(data);
    if (column < COLUMN_NAME)
        return VP_COMPARE(vp_zone_row_figure(row_of(right), column),
                          vp_zone_row_figure(row_of(left), column));
    g_autofree char *a = cell_text(left, column), *b = cell_text(right, column);
    return gtk_ordering_from_cmpfunc(g_utf8_collate(a, b));
}

static GtkColumnViewColumn *add_column(VpZonesPage *self, guint id, const char *title, int width)
{
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    g_signal_connect(factory, "setup", G_CALLBACK(setup_cell), NULL);
    g_signal_connect(factory, "bind", G_CALLBACK(bind_cell), GUINT_TO_POINTER(id));
    g_autoptr(GtkColumnViewColumn) column = gtk_column_view_column_new(title, factory);
    g_autoptr(GtkCustomSorter) sorter =
        gtk_custom_sorter_new(compare_items, GUINT_TO_POINTER(id), NULL);
    g_object_set(column, "sorter", sorter, "fixed-width", width, "expand", id == COLUMN_NAME,
                 "resizable", TRUE, NULL);
    gtk_column_view_append_column(self->view, column);
    return column;
}

static const VpZoneRow *selected_row(VpZonesPage *self)
{
    return self->stats ? row_of(gtk_single_selection_get_selected_item(self->selection)) : NULL;
}

static const VpZoneKind *kind_of(VpZonesPage *self, const VpZoneRow *row)
{
    return &self->stats->selection->profile->zone_kinds.at[row->kind];
}

/* -1 for a row of all threads. */
static gint32 tid_of(VpZonesPage *self, const VpZoneRow *row)
{
    return row->thread == VP_NONE ? -1
                                  : self->stats->selection->profile->threads.at[row->thread].tid;
}

/* The selected row's tick, or the one around its zone; NULL unless that is ever late. */
static const char *selected_loop(VpZonesPage *self)
{
    const VpZoneRow *row = selected_row(self);
    if (!row)
        return NULL;
    g_autoptr(VpFilter) filter = vp_filter_copy(self->stats->selection->filter);
    vp_filter_limit_to_thread(filter, tid_of(self, row));
    g_free(filter->zone);
    filter->zone = g_strdup(kind_of(self, row)->name);
    return vp_late_ticks_choose_loop(self->stats->selection->profile, filter);
}

static void show_row(VpZonesPage *self)
{
    const VpZoneRow *row = selected_row(self);
    VpHistogram *histogram =
        row ? vp_histogram_new(row->times, kind_of(self, row)->budget_ns) : NULL;
    gtk_widget_set_sensitive(self->compare, selected_loop(self) != NULL);
    vp_histogram_view_set_histogram(self->histogram, histogram);
    g_autofree char *title =
        row ? cell_text(gtk_single_selection_get_selected_item(self->selection), COLUMN_NAME)
            : NULL;
    g_autofree char *trouble = row ? vp_zone_row_word_trouble(row) : NULL;
    g_autofree char *caption = g_strjoin(": ", title, trouble, NULL);
    gtk_label_set_text(self->caption, caption);
}

static void on_selected(VpZonesPage *self)
{
    const VpZoneRow *row = selected_row(self);
    if (self->filling || !row)
        return;
    g_free(self->chosen_name);
    self->chosen_name = g_strdup(kind_of(self, row)->name);
    self->chosen_tid = tid_of(self, row);
    show_row(self);
}

/* The row that was chosen, else one of its name, else the tick that was late most often. */
static guint find_row_to_select(VpZonesPage *self)
{
    guint best = 0;
    guint64 best_score = 0;
    for (guint i = 0; self->stats && i < g_list_model_get_n_items(G_LIST_MODEL(self->sorted));
         i++) {
        g_autoptr(GObject) item = g_list_model_get_item(G_LIST_MODEL(self->sorted), i);
        const VpZoneRow *row = row_of(item);
        guint64 score = g_strcmp0(kind_of(self, row)->name, self->chosen_name) == 0
                            ? G_MAXUINT64 - (tid_of(self, row) != self->chosen_tid)
                            : row->late;
        if (score > best_score) {
            best_score = score;
            best = i;
        }
    }
    return best;
}

static void fill(VpZonesPage *self)
{
    gboolean by_thread = gtk_toggle_button_get_active(self->by_thread);
    const VpZoneStats *stats = self->stats;
    const GPtrArray *rows = !stats ? NULL : by_thread ? stats->by_thread : stats->overall;
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_object_unref);
    for (guint i = 0; rows && i < rows->len; i++)
        g_ptr_array_add(items, item_new(stats, rows->pdata[i]));

    self->filling = TRUE;
    g_list_store_splice(self->rows, 0, g_list_model_get_n_items(G_LIST_MODEL(self->rows)),
                        items->pdata, items->len);
    gtk_single_selection_set_selected(self->selection, find_row_to_select(self));
    self->filling = FALSE;
    gtk_column_view_column_set_visible(self->thread_column, by_thread);
    /* GTK 4.8 keeps the room of a hidden column. */
    gtk_column_view_column_set_fixed_width(self->thread_column, by_thread ? THREAD_WIDTH : 0);
    show_row(self);
}

static gpointer make(const VpSelection *selection)
{
    return selection->profile->zones.len ? vp_zone_stats_new(selection) : NULL;
}

static void show(VpPanel *panel, gpointer stats)
{
    VpZonesPage *self = VP_ZONES_PAGE(panel);
    self->stats = stats;
    gtk_stack_set_visible_child(self->stack, stats ? self->zones : self->empty);
    fill(self);
    g_autofree char *verdict = stats ? vp_zone_stats_word_lateness(stats) : NULL;
    gtk_label_set_text(self->verdict, verdict ?: "");
    gtk_widget_set_sensitive(GTK_WIDGET(self->only_late),
                             (stats && self->stats->late) ||
                                 gtk_toggle_button_get_active(self->only_late));
}

static void follow_filter(VpZonesPage *self, VpWorkbench *workbench)
{
    const VpFilter *filter = vp_workbench_get_filter(workbench);
    gtk_toggle_button_set_active(self->only_zone, filter && filter->zone);
    gtk_toggle_button_set_active(self->only_late, filter && filter->ticks == VP_TICKS_LATE);
}

static void limit_to_zone(VpZonesPage *self, const VpZoneRow *row)
{
    VpWorkbench *workbench = vp_panel_get_workbench(self);
    VpFilter *filter = vp_workbench_get_filter(workbench);
    g_free(filter->zone);
    filter->zone = row ? g_strdup(kind_of(self, row)->name) : NULL;
    on_selected(self);
    vp_workbench_apply_filter(workbench);
}

static void on_only_zone(VpZonesPage *self)
{
    limit_to_zone(self, gtk_toggle_button_get_active(self->only_zone) ? selected_row(self) : NULL);
}

static void on_activate(VpZonesPage *self)
{
    limit_to_zone(self, selected_row(self));
}

static void limit_to_ticks(VpZonesPage *self, VpTicks ticks)
{
    VpWorkbench *workbench = vp_panel_get_workbench(self);
    vp_workbench_get_filter(workbench)->ticks = ticks;
    vp_workbench_apply_filter(workbench);
}

static void on_only_late(VpZonesPage *self)
{
    limit_to_ticks(self,
                   gtk_toggle_button_get_active(self->only_late) ? VP_TICKS_LATE : VP_TICKS_ANY);
}

static void on_compare(VpZonesPage *self)
{
    VpFilter *filter = vp_workbench_get_filter(vp_panel_get_workbench(self));
    g_free(filter->zone);
    filter->zone = g_strdup(selected_loop(self));
    filter->event = VP_NONE;
    vp_filter_limit_to_thread(filter, tid_of(self, selected_row(self)));
    on_selected(self);
    limit_to_ticks(self, VP_TICKS_LATE);
    vp_workbench_set_baseline(vp_panel_get_workbench(self), NULL);
    gtk_widget_activate_action(GTK_WIDGET(self), "win.show-compare", NULL);
}

static void on_bar_chosen(VpZonesPage *self, guint64 from_ns, guint64 to_ns)
{
    const VpZoneRow *row = selected_row(self);
    if (row)
        vp_panel_open_tick(self, self->stats->selection->profile,
                           vp_moment_longest_run(self->stats, row, (VpInterval){from_ns, to_ns}));
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_workbench(panel), "filter-changed", follow_filter, panel);
    vp_connect(adw_style_manager_get_default(), "notify::dark", fill, panel);
}

static void dispose(GObject *object)
{
    VP_ZONES_PAGE(object)->filling = TRUE;
    G_OBJECT_CLASS(vp_zones_page_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    g_free(VP_ZONES_PAGE(object)->chosen_name);
    g_object_unref(VP_ZONES_PAGE(object)->rows);
    G_OBJECT_CLASS(vp_zones_page_parent_class)->finalize(object);
}

static void vp_zones_page_class_init(VpZonesPageClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->make = make;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_zone_stats_unref;

    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(VP_TYPE_HISTOGRAM_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-zones-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, stack);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, empty);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, zones);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, view);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, sorted);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, selection);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, by_thread);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, only_zone);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, only_late);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, compare);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, verdict);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, caption);
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, histogram);
    gtk_widget_class_bind_template_callback(widget_class, fill);
    gtk_widget_class_bind_template_callback(widget_class, on_selected);
    gtk_widget_class_bind_template_callback(widget_class, on_activate);
    gtk_widget_class_bind_template_callback(widget_class, on_only_zone);
    gtk_widget_class_bind_template_callback(widget_class, on_only_late);
    gtk_widget_class_bind_template_callback(widget_class, on_compare);
    gtk_widget_class_bind_template_callback(widget_class, on_bar_chosen);
}

static void vp_zones_page_init(VpZonesPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    add_column(self, COLUMN_NAME, "Zone", NAME_WIDTH);
    self->thread_column = add_column(self, COLUMN_THREAD, "Thread", THREAD_WIDTH);
    /* What tells of trouble comes first, as not all may fit. */
    static const VpZoneFigure ORDER[VP_ZONE_FIGURE_COUNT] = {
        VP_ZONE_COUNT,  VP_ZONE_LATE,    VP_ZONE_MISSED,  VP_ZONE_PERIOD,
        VP_ZONE_JITTER, VP_ZONE_GAP_MAX, VP_ZONE_MEAN,    VP_ZONE_P99,
        VP_ZONE_MAX,    VP_ZONE_TOTAL,   VP_ZONE_SELF,    VP_ZONE_MIN,
        VP_ZONE_P50,    VP_ZONE_P90,     VP_ZONE_GAP_P50, VP_ZONE_GAP_P99,
    };
    for (guint i = 0; i < VP_ZONE_FIGURE_COUNT; i++)
        add_column(self, ORDER[i], vp_zone_figure_title(ORDER[i]), FIGURE_WIDTH);
    self->rows = g_list_store_new(G_TYPE_OBJECT);
    gtk_sort_list_model_set_model(self->sorted, G_LIST_MODEL(self->rows));
    gtk_sort_list_model_set_sorter(self->sorted, gtk_column_view_get_sorter(self->view));
}
