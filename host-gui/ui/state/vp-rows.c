#include "vp-rows.h"

#include "vp-costs.h"
#include "vp-diff-words.h"
#include "vp-outline.h"
#include "vp-search.h"
#include "vp-text.h"

#include <math.h>

struct VpRows {
    VpRowsQuery query; /* points at the three below */
    VpSelection *selection;
    VpDiff *diff;
    char *search;
    GArray *rows;
    VpOutline *outline; /* of a tree */
};

VpRows *vp_rows_new(const VpRowsQuery *query, const VpRows *earlier)
{
    VpRows *rows = g_new0(VpRows, 1);
    rows->query = *query;
    rows->query.selection = rows->selection = vp_selection_ref(query->selection);
    rows->query.diff = rows->diff = query->diff ? vp_diff_ref(query->diff) : NULL;
    rows->query.search = rows->search =
        query->search && *query->search ? g_strdup(query->search) : NULL;
    rows->rows = g_array_new(FALSE, FALSE, sizeof(VpRow));
    gboolean continues = earlier && earlier->rows->len && earlier->query.kind == query->kind &&
                         g_strcmp0(earlier->query.search, rows->query.search) == 0;
    if (query->kind == VP_ROWS_TOP_DOWN || query->kind == VP_ROWS_BOTTOM_UP)
        rows->outline = vp_outline_new(query->selection,
                                       query->kind == VP_ROWS_BOTTOM_UP ? VP_CALL_TREE_INVERTED : 0,
                                       continues ? earlier->outline : NULL);
    return rows;
}

void vp_rows_free(VpRows *rows)
{
    vp_selection_unref(rows->selection);
    g_clear_pointer(&rows->diff, vp_diff_unref);
    g_free(rows->search);
    g_array_unref(rows->rows);
    g_clear_pointer(&rows->outline, vp_outline_free);
    g_free(rows);
}

static gboolean matches(VpSearch *search, const VpRow *row)
{
    return vp_search_finds(search, row->binary) ||
           vp_search_finds_function(search, row->name, NULL);
}

static VpRow function_row(const VpRows *rows, guint32 id, VpCost self, VpCost total)
{
    const VpProfile *profile = rows->query.selection->profile;
    const VpFunction *function = &profile->functions.at[id];
    return (VpRow){function->name, profile->binaries.at[function->binary].name, id, self, total};
}

static double sort_value(const VpRow *row, VpColumn column)
{
    switch (column) {
    case VP_COLUMN_SELF:
        return row->self.period;
    case VP_COLUMN_TOTAL:
        return row->total.period;
    case VP_COLUMN_BEFORE:
        return row->change->total.before;
    case VP_COLUMN_AFTER:
        return row->change->total.after;
    default:
        return row->change->total.after - row->change->total.before;
    }
}

static int compare_rows(gconstpointer left, gconstpointer right, gpointer data)
{
    const VpRowsQuery *query = data;
    const VpRow *a = query->descending ? right : left;
    const VpRow *b = query->descending ? left : right;
    if (query->sort == VP_COLUMN_NAME)
        return g_ascii_strcasecmp(a->name, b->name);
    if (query->sort == VP_COLUMN_BINARY)
        return g_ascii_strcasecmp(a->binary, b->binary);
    return VP_COMPARE(sort_value(a, query->sort), sort_value(b, query->sort));
}

static void sort_rows(VpRows *rows, GArray *array)
{
    if (rows->query.sort != VP_COLUMN_NONE)
        g_array_sort_with_data(array, compare_rows, &rows->query);
}

static void fill_functions(VpRows *rows, VpSearch *search)
{
    const VpRowsQuery *query = &rows->query;
    if (query->kind != VP_ROWS_FUNCTIONS && query->function == VP_NONE)
        return;
    g_autoptr(GArray) costs =
        query->kind == VP_ROWS_CALLERS   ? vp_costs_of_callers(query->selection, query->function)
        : query->kind == VP_ROWS_CALLEES ? vp_costs_of_callees(query->selection, query->function)
                                         : vp_costs_by_function(query->selection);
    for (guint i = 0; i < costs->len; i++) {
        const VpFunctionCost *cost = &g_array_index(costs, VpFunctionCost, i);
        VpRow row = function_row(rows, cost->function, cost->self, cost->total);
        if (matches(search, &row))
            g_array_append_val(rows->rows, row);
    }
    sort_rows(rows, rows->rows);
}

static void fill_changes(VpRows *rows, VpSearch *search)
{
    if (!rows->diff)
        return;
    const VpProfile *profile = rows->query.selection->profile;
    vp_diff_complete(rows->diff);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint32 id = 0; id < profile->functions.len; id++)
        g_hash_table_insert(by_name, (gpointer)vp_diff_name(rows->diff, profile, id),
                            &profile->functions.at[id]);

    for (guint i = 0; i < rows->diff->functions->len; i++) {
        const VpDiffFunction *change = &g_array_index(rows->diff->functions, VpDiffFunction, i);
        const VpFunction *function = g_hash_table_lookup(by_name, change->name);
        VpRow row = {change->name, change->binary,
                     function ? (guint32)(function - profile->functions.at) : VP_NONE,
                     .change = change};
        if (matches(search, &row))
            g_array_append_val(rows->rows, row);
    }
    sort_rows(rows, rows->rows);
}

/* Pushes the shown children so that the first in order is on top. */
static void push_children(VpRows *rows, GArray *stack, guint32 parent)
{
    const VpCallNode *nodes = vp_outline_get_tree(rows->outline)->nodes;
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(VpRow));
    for (guint32 id = nodes[parent].first_child; id != VP_NONE; id = nodes[id].next_sibling) {
        if (!vp_outline_shows(rows->outline, id))
            continue;
        VpRow row = function_row(rows, nodes[id].function, nodes[id].self, nodes[id].total);
        row.node = id;
        row.depth = nodes[id].depth - 1;
        row.inlined = nodes[id].inlined;
        row.has_children =
            row.self.samples < row.total.samples || row.self.period < row.total.period;
        row.unfolded = row.has_children && vp_outline_is_unfolded(rows->outline, id);
        g_array_append_val(children, row);
    }
    sort_rows(rows, children);
    for (guint i = children->len; i-- > 0;)
        g_array_append_val(stack, g_array_index(children, VpRow, i));
}

static void list_tree(VpRows *rows)
{
    g_array_set_size(rows->rows, 0);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(VpRow));
    push_children(rows, stack, 0);
    while (stack->len) {
        VpRow row = g_array_index(stack, VpRow, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        g_array_append_val(rows->rows, row);
        if (row.unfolded)
            push_children(rows, stack, row.node);
    }
}

static void fill_tree(VpRows *rows, VpSearch *search)
{
    guint32 count = rows->selection->profile->functions.len;
    g_autofree guint8 *found = search ? g_new(guint8, count) : NULL;
    for (guint32 id = 0; found && id < count; id++) {
        VpRow row = function_row(rows, id, (VpCost){0}, (VpCost){0});
        found[id] = matches(search, &row);
    }
    vp_outline_fill(rows->outline, found);
    list_tree(rows);
}

/* Overloads and a template's instances have one short name. */
static void mark_namesakes(GArray *rows)
{
    g_autoptr(GHashTable) first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rows->len; i++) {
        VpRow *row = &g_array_index(rows, VpRow, i);
        g_autofree char *short_name = vp_text_short_name(row->name);
        VpRow *other = g_hash_table_lookup(first, short_name);
        if (!other)
            g_hash_table_insert(first, g_steal_pointer(&short_name), row);
        else if (!g_str_equal(other->name, row->name))
            other->needs_whole_name = row->needs_whole_name = TRUE;
    }
}

void vp_rows_fill(VpRows *rows)
{
    g_autoptr(VpSearch) search = vp_search_new(rows->query.search);
    if (rows->outline)
        fill_tree(rows, search);
    else if (rows->query.kind == VP_ROWS_CHANGES)
        fill_changes(rows, search);
    else
        fill_functions(rows, search);
    if (!rows->outline)
        mark_namesakes(rows->rows);
}

const VpSelection *vp_rows_get_selection(const VpRows *rows)
{
    return rows->query.selection;
}

guint vp_rows_count(const VpRows *rows)
{
    return rows->rows->len;
}

const VpRow *vp_rows_at(const VpRows *rows, guint position)
{
    return &g_array_index(rows->rows, VpRow, position);
}

guint vp_rows_find(const VpRows *rows, guint32 function)
{
    for (guint i = 0; function != VP_NONE && i < rows->rows->len; i++) {
        if (vp_rows_at(rows, i)->function == function)
            return i;
    }
    return VP_NONE;
}

void vp_rows_set_unfolded(VpRows *rows, guint position, gboolean unfolded)
{
    const VpRow *row = vp_rows_at(rows, position);
    if (!row->has_children || row->unfolded == unfolded)
        return;
    vp_outline_set_unfolded(rows->outline, row->node, unfolded);
    list_tree(rows);
}

const char *vp_rows_explain_sides(const VpRows *rows)
{
    return vp_diff_gives_durations(rows->diff) ? "Time per run or tick, with callees"
           : vp_diff_gives_amounts(rows->diff) ? "Per run, tick or second, with callees"
                                               : "Cost as a share of the earlier recording’s whole";
}

/* Both sides' shares are of the baseline's whole, so that they can be compared. */
static char *side_text(const VpRows *rows, double cost)
{
    double whole = rows->diff->all.total.before;
    if (!vp_diff_gives_amounts(rows->diff))
        return vp_text_share(whole > 0 ? cost / whole : 0);
    if (!vp_diff_is_of_heap(rows->diff))
        return vp_text_duration(cost);
    VpUnit unit = vp_selection_event(rows->diff->after)->unit;
    return unit == VP_UNIT_COUNT && cost < 100 ? vp_text_number(cost, 2, "")
                                               : vp_amount_text(unit, round(cost));
}

static char *change_text(const VpDiffFunction *change)
{
    if (!change->finding.beyond_noise)
        return g_strdup(vp_diff_function_verdict(change, INFINITY));
    double growth = vp_change_growth(change->total);
    if (isinf(growth))
        return g_strdup("new");
    if (growth >= 9)
        return g_strdup_printf("×%.0f", 1 + growth);
    return growth <= -1 ? g_strdup("gone") : g_strdup_printf("%+.0f%%", growth * 100);
}

static char *name_text(const VpRow *row)
{
    g_autofree char *name =
        row->needs_whole_name ? vp_text_printable(row->name) : vp_text_short_name(row->name);
    return g_strconcat(name, row->inlined ? " (inlined)" : "", NULL);
}

char *vp_rows_text(const VpRows *rows, guint position, VpColumn column, VpCostForm unit)
{
    const VpRow *row = vp_rows_at(rows, position);
    switch (column) {
    case VP_COLUMN_NAME:
        return name_text(row);
    case VP_COLUMN_BINARY:
        return vp_text_printable(row->binary);
    case VP_COLUMN_SELF:
        return vp_cost_text(row->self, rows->query.selection, unit);
    case VP_COLUMN_TOTAL:
        return vp_cost_text(row->total, rows->query.selection, unit);
    case VP_COLUMN_CHANGE:
        return change_text(row->change);
    default:
        return side_text(rows, sort_value(row, column));
    }
}

double vp_rows_bar(const VpRows *rows, guint position, VpColumn column)
{
    const VpRow *row = vp_rows_at(rows, position);
    if (column == VP_COLUMN_SELF || column == VP_COLUMN_TOTAL)
        return vp_cost_share(column == VP_COLUMN_SELF ? row->self : row->total,
                             rows->query.selection->total);
    if (column != VP_COLUMN_CHANGE || !row->change->finding.beyond_noise)
        return 0;
    double growth = vp_change_growth(row->change->total);
    return CLAMP(growth, -1, 1);
}
