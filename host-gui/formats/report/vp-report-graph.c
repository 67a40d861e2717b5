#include "vp-report-graph.h"

#include "vp-columns.h"

/* Trails that have come the same way. */
typedef struct {
    VpReportTrail *trails;
    guint count;
    guint64 period;
    guint32 row; /* VP_NONE for those that end here */
} Branch;

typedef struct {
    VpWriter *writer;
    const VpReportOptions *options;
    const char *const *names;
    GString *prefix;
} Graph;

static guint32 next_row(const VpReportTrail *trail)
{
    return trail->length ? *trail->next : VP_NONE;
}

static int compare_trails(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(next_row(a), next_row(b));
}

/* Dearest first, but the end before all. */
static int compare_branches(gconstpointer a, gconstpointer b)
{
    const Branch *first = a, *second = b;
    if (first->row == VP_NONE || second->row == VP_NONE)
        return first->row == VP_NONE ? -1 : 1;
    return VP_COMPARE(second->period, first->period);
}

/* Moves each trail one step on, and groups them by where they get to. */
static GArray *fork_branch(Branch branch)
{
    GArray *forks = g_array_new(FALSE, FALSE, sizeof(Branch));
    qsort(branch.trails, branch.count, sizeof *branch.trails, compare_trails);
    Branch *last = NULL;
    for (VpReportTrail *trail = branch.trails; trail < branch.trails + branch.count; trail++) {
        if (!last || last->row != next_row(trail)) {
            Branch next = {.trails = trail, .row = next_row(trail)};
            g_array_append_val(forks, next);
            last = &g_array_index(forks, Branch, forks->len - 1);
        }
        last->count++;
        last->period += trail->period;
        if (trail->length && --trail->length)
            trail->next += trail->step;
    }
    g_array_sort(forks, compare_branches);
    return forks;
}

static double percent_of(const Branch *part, guint64 whole)
{
    return whole ? 100.0 * (double)part->period / (double)whole : 0;
}

static gboolean is_too_deep(const Graph *graph, guint depth)
{
    return graph->options->max_stack && depth > graph->options->max_stack;
}

static void write_forks(Graph *graph, const GArray *forks, guint64 period, guint depth);

/* Calls without a fork between them stand under each other. */
static void write_branch(Graph *graph, Branch branch, const char *label, gboolean is_last,
                         guint depth)
{
    GString *out = graph->writer->text, *prefix = graph->prefix;
    gsize outer_length = prefix->len;
    g_string_append_printf(out, "%s|\n", prefix->str);
    g_string_append_c(prefix, is_last ? ' ' : '|');
    vp_append_line(out, "%s%s%s", prefix->str, label, graph->names[branch.row]);

    g_autoptr(GArray) forks = fork_branch(branch);
    while (forks->len == 1 && !is_too_deep(graph, depth + 1)) {
        Branch only = g_array_index(forks, Branch, 0);
        if (only.row == VP_NONE)
            break;
        vp_append_line(out, "%s%*s%s", prefix->str, (int)strlen(label), "", graph->names[only.row]);
        g_array_unref(forks);
        forks = fork_branch(only);
        depth++;
    }
    g_string_append(prefix, "    ");
    write_forks(graph, forks, branch.period, depth + 1);
    g_string_truncate(prefix, outer_length);
}

static void write_forks(Graph *graph, const GArray *forks, guint64 period, guint depth)
{
    const Branch *at = &g_array_index(forks, Branch, 0);
    guint shown = is_too_deep(graph, depth) ? 0 : forks->len;
    while (shown > 0 && (at[shown - 1].row == VP_NONE ||
                         percent_of(&at[shown - 1], period) < graph->options->percent_limit))
        shown--;
    for (guint i = 0; i < shown && vp_writer_spill(graph->writer); i++) {
        char label[32] = "-- ";
        if (forks->len > 1)
            g_snprintf(label, sizeof label, "--%.2f%%-- ", percent_of(&at[i], period));
        if (at[i].row != VP_NONE)
            write_branch(graph, at[i], label, i + 1 == shown, depth);
        else if (graph->options->graph == VP_REPORT_CALLER_GRAPH && depth > 1)
            vp_append_line(graph->writer->text, "%s|%s[hit in function]", graph->prefix->str,
                           label);
    }
}

void vp_report_write_graph(VpWriter *writer, const VpReportOptions *options,
                           const char *const *names, guint32 row, VpReportTrail *trails,
                           guint count)
{
    Branch all = {trails, count};
    gboolean leads_on = FALSE;
    for (guint i = 0; i < count; i++) {
        all.period += trails[i].period;
        leads_on |= trails[i].length > 0;
    }
    if (!leads_on)
        return;
    g_autoptr(GString) prefix = g_string_new("       ");
    g_string_append_printf(writer->text, "%s|\n", prefix->str);
    vp_append_line(writer->text, "%s-- %s", prefix->str, names[row]);
    Graph graph = {writer, options, names, g_string_append(prefix, "   ")};
    g_autoptr(GArray) forks = fork_branch(all);
    write_forks(&graph, forks, all.period, 1);
}
