#include "vp-zones-page.h"

#include "vp-cell.h"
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

/* Each item of the list is a bare object that carries one. GTK may keep it past its statistics. */
typedef struct {
    guint64 figures[VP_ZONE_FIGURE_COUNT];
    guint32 kind;
    gint32 tid; /* -1 for all */
    gboolean has[VP_ZONE_FIGURE_COUNT];
    char *name, *title, *thread, *trouble;
} Row;

static const Row *row_of(gconstpointer item)
{
    return item ? g_object_get_data(G_OBJECT(item), "row") : NULL;
}

static void row_free(gpointer data)
{
    Row *row = data;
    g_free(row->name);
    g_free(row->title);
    g_free(row->thread);
    g_free(row->trouble);
    g_free(row);
}

static GObject *item_new(const VpProfile *profile, const VpZoneRow *source)
{
    const VpZoneKind *kind = &profile->zone_kinds.at[source->kind];
    const VpThread *thread =
        source->thread == VP_NONE ? NULL : &profile->threads.at[source->thread];
    g_autofree char *title = vp_zone_kind_describe(kind);
    g_autofree char *thread_name = vp_text_printable(thread ? thread->name : "");
    Row *row = g_new(Row, 1);
    *row = (Row){
        .kind = source->kind,
        .tid = thread ? thread->tid : -1,
        .trouble = vp_zone_row_word_trouble(source),
        .name = g_strdup(kind->name),
        .title = vp_text_printable(title),
        .thread = thread ? g_strdup_printf("%s (%d)", thread_name, thread->tid) : g_strdup(""),
    };
    for (VpZoneFigure figure = 0; figure < VP_ZONE_FIGURE_COUNT; figure++) {
        row->figures[figure] = vp_zone_row_figure(source, figure);
        row->has[figure] = vp_zone_row_has(profile, source, figure);
    }
    GObject *item = g_object_new(G_TYPE_OBJECT, NULL);
    g_object_set_data_full(item, "row", row, row_free);
    return item;
}

static char *cell_text(const Row *row, guint column)
{
    if (column >= COLUMN_NAME)
        return g_strdup(column == COLUMN_NAME ? row->title : row->thread);
    if (!row->has[column])
        return g_strdup("");
    return !vp_zone_figure_is_time(column) ? vp_text_count(row->figures[column])
                                           : vp_text_duration((double)row->figures[column]);
}

static void setup_cell(GtkListItemFactory *factory, GtkListItem *item)
{
    gtk_list_item_set_child(item, g_object_new(VP_TYPE_CELL, NULL));
}

static void bind_cell(GtkListItemFactory *factory, GtkListItem *item, gpointer data)
{
    guint column = GPOINTER_TO_UINT(data);
    const Row *row = row_of(gtk_list_item_get_item(item));
    g_autofree char *text = cell_text(row, column);
    VpCellContent content = {
        .text = text,
        .tooltip = column == COLUMN_NAME ? text : NULL,
        .is_figure = column < COLUMN_NAME,
        .dim = column == COLUMN_THREAD,
        .bar = (column == VP_ZONE_LATE || column == VP_ZONE_MISSED) && row->figures[column] ? 1 : 0,
        .bar_color = vp_palette_change(vp_current_theme(), 0.7),
    };
    vp_cell_set_content(VP_CELL(gtk_list_item_get_child(item)), &content);
}

/* The first click on a column of figures puts the greatest on top. */
static int compare_items(gconstpointer left, gconstpointer right, gpointer data)
{
    const Row *a = row_of(left), *b = row_of(right);
    guint column = GPOINTER_TO_UINT(data);
    if (column < COLUMN_NAME)
        return VP_COMPARE(b->figures[column], a->figures[column]);
    return gtk_ordering_from_cmpfunc(column == COLUMN_NAME ? g_utf8_collate(a->title, b->title)
                                                           : g_utf8_collate(a->thread, b->thread));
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

static const Row *selected_row(VpZonesPage *self)
{
    return row_of(gtk_single_selection_get_selected_item(self->selection));
}

static void limit_to_thread(VpFilter *filter, const Row *row)
{
    if (row->tid < 0)
        return;
    g_clear_pointer(&filter->tids, g_array_unref);
    filter->tids = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_array_append_val(filter->tids, row->tid);
}

/* The selected row's tick, or the one around its zone; NULL unless that is ever late. */
static const char *selected_loop(VpZonesPage *self)
{
    const Row *row = selected_row(self);
    if (!row || !self->stats)
        return NULL;
    g_autoptr(VpFilter) filter = vp_filter_copy(self->stats->selection->filter);
    limit_to_thread(filter, row);
    g_free(filter->zone);
    filter->zone = g_strdup(row->name);
    return vp_late_ticks_choose_loop(self->stats->selection->profile, filter);
}

static void show_row(VpZonesPage *self)
{
    const Row *row = selected_row(self);
    g_autoptr(VpHistogram) histogram = NULL;
    if (row && self->stats) {
        g_autoptr(VpFilter) filter = vp_filter_copy(self->stats->selection->filter);
        limit_to_thread(filter, row);
        histogram = vp_histogram_new(self->stats->selection->profile, row->kind, filter);
    }
    gtk_widget_set_sensitive(self->compare, selected_loop(self) != NULL);
    vp_histogram_view_set_histogram(self->histogram, histogram);
    g_autofree char *caption = row ? g_strjoin(": ", row->title, row->trouble, NULL) : g_strdup("");
    gtk_label_set_text(self->caption, caption);
}

static void on_selected(VpZonesPage *self)
{
    const Row *row = selected_row(self);
    if (self->filling || !row)
        return;
    g_free(self->chosen_name);
    self->chosen_name = g_strdup(row->name);
    self->chosen_tid = row->tid;
    show_row(self);
}

/* The row that was chosen, else one of its name, else the tick that was late most often. */
static guint find_row_to_select(VpZonesPage *self)
{
    guint best = 0;
    guint64 best_score = 0;
    for (guint i = 0; i < g_list_model_get_n_items(G_LIST_MODEL(self->sorted)); i++) {
        g_autoptr(GObject) item = g_list_model_get_item(G_LIST_MODEL(self->sorted), i);
        const Row *row = row_of(item);
        guint64 score = g_strcmp0(row->name, self->chosen_name) == 0
                            ? G_MAXUINT64 - (row->tid != self->chosen_tid)
                            : row->figures[VP_ZONE_LATE];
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
        g_ptr_array_add(items, item_new(stats->selection->profile, rows->pdata[i]));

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

static void show_verdict(VpZonesPage *self)
{
    const VpZoneStats *stats = self->stats;
    guint64 ticks = 0, late = 0, missed = 0;
    for (guint i = 0; stats && i < stats->overall->len; i++) {
        const VpZoneRow *row = stats->overall->pdata[i];
        ticks +=
            vp_zone_row_has(stats->selection->profile, row, VP_ZONE_LATE) ? row->times->len : 0;
        late += row->late;
        missed += row->missed;
    }
    g_autofree char *late_text = vp_text_count(late), *all_text = vp_text_counted(ticks, "tick");
    g_autofree char *missed_text = vp_text_count(missed);
    g_autofree char *verdict =
        missed ? g_strdup_printf("%s of %s late, %s missed", late_text, all_text, missed_text)
               : g_strdup_printf("%s of %s late", late_text, all_text);
    gtk_label_set_text(self->verdict, ticks ? verdict : "");
    gtk_widget_set_sensitive(GTK_WIDGET(self->only_late),
                             late > 0 || gtk_toggle_button_get_active(self->only_late));
}

static gpointer make(const VpSelection *selection)
{
    return selection->profile->zones.len ? vp_zone_stats_new(selection) : NULL;
}

static void show(VpPanel *panel, gconstpointer stats)
{
    VpZonesPage *self = VP_ZONES_PAGE(panel);
    self->stats = stats;
    gtk_stack_set_visible_child_name(self->stack, stats ? "zones" : "empty");
    fill(self);
    show_verdict(self);
}

static void follow_filter(VpZonesPage *self, VpWorkbench *workbench)
{
    const VpFilter *filter = vp_workbench_get_filter(workbench);
    gtk_toggle_button_set_active(self->only_zone, filter && filter->zone);
    gtk_toggle_button_set_active(self->only_late, filter && filter->ticks == VP_TICKS_LATE);
}

static void limit_to_zone(VpZonesPage *self, const Row *row)
{
    VpWorkbench *workbench = vp_panel_get_workbench(self);
    VpFilter *filter = vp_workbench_get_filter(workbench);
    g_free(filter->zone);
    filter->zone = row ? g_strdup(row->name) : NULL;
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
    limit_to_thread(filter, selected_row(self));
    on_selected(self);
    limit_to_ticks(self, VP_TICKS_LATE);
    vp_workbench_set_baseline(vp_panel_get_workbench(self), NULL);
    gtk_widget_activate_action(GTK_WIDGET(self), "win.show-comparison", NULL);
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
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_zone_stats_free;

    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(VP_TYPE_HISTOGRAM_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-zones-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpZonesPage, stack);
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
