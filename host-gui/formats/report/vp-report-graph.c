/* A stack appears under the row of each of its frames, so whole graphs would grow with the square
 * of its depth. A deep stack is therefore followed to its end once, and after that for a few
 * levels. */
#include "vp-report-graph.h"

enum {
    DEEP = 128,
    REPEATED_LEVELS = 8,
};

/* Samples at one node of the tree. */
typedef struct {
    guint32 row; /* VP_NONE for those that have come to their end */
    guint32 node;
    guint64 period;
} Trail;

/* Trails that have come the same way. */
typedef struct {
    VpReportBranch branch;
    guint32 first, count;
    guint32 top; /* where the trails of its siblings end */
} Pending;

struct VpReportGraphs {
    const VpReportRows *rows;
    gboolean inwards;
    guint8 *shown; /* by node */
    VP_TABLE(Trail) trails;
    VP_TABLE(Pending) pending; /* the next one last */
};

VpReportGraphs *vp_report_graphs_new(const VpReportRows *rows)
{
    VpReportGraphs graphs = {rows, rows->options.graph == VP_REPORT_CALLER_GRAPH,
                             g_new0(guint8, rows->nodes.len)};
    return g_memdup2(&graphs, sizeof graphs);
}

void vp_report_graphs_free(VpReportGraphs *graphs)
{
    g_free(graphs->shown);
    g_free(graphs->trails.at);
    g_free(graphs->pending.at);
    g_free(graphs);
}

static void add_trail(VpReportGraphs *graphs, guint32 node, guint64 period)
{
    Trail trail = {node == VP_NONE ? VP_NONE : graphs->rows->nodes.at[node].row, node, period};
    vp_table_add(graphs->trails, trail);
}

static void step(VpReportGraphs *graphs, Trail trail)
{
    const VpReportNode *nodes = graphs->rows->nodes.at;
    graphs->shown[trail.node] = TRUE;
    if (!graphs->inwards) {
        add_trail(graphs, nodes[trail.node].parent, trail.period);
        return;
    }
    for (guint32 id = nodes[trail.node].first_child; id != VP_NONE; id = nodes[id].next_sibling) {
        add_trail(graphs, id, nodes[id].total.period);
        trail.period -= nodes[id].total.period;
    }
    if (nodes[trail.node].is_hit)
        add_trail(graphs, VP_NONE, trail.period);
}

static int compare_trails(gconstpointer a, gconstpointer b)
{
    const Trail *first = a, *second = b;
    int order = VP_COMPARE(first->row, second->row);
    return order ? order : VP_COMPARE(first->node, second->node);
}

/* Backwards: the end before all, then the dearest. */
static int compare_pending(gconstpointer a, gconstpointer b)
{
    const VpReportBranch *first = a, *second = b;
    if (!first->row || !second->row)
        return first->row ? -1 : 1;
    int order = VP_COMPARE(first->period, second->period);
    return order ? order : VP_COMPARE(second->row->id, first->row->id);
}

/* Makes branches of the trails from `first` on, and joins those that have met. */
static void group_trails(VpReportGraphs *graphs, guint32 first, guint32 level)
{
    Trail *trails = graphs->trails.at;
    qsort(trails + first, graphs->trails.len - first, sizeof *trails, compare_trails);
    guint32 end = first;
    for (guint32 i = first; i < graphs->trails.len; i++) {
        Trail trail = trails[i];
        if (end == first || trails[end - 1].row != trail.row) {
            Pending next = {
                {trail.row == VP_NONE ? NULL : graphs->rows->by_id->pdata[trail.row], level}, end};
            vp_table_add(graphs->pending, next);
        }
        Pending *last = &graphs->pending.at[graphs->pending.len - 1];
        last->branch.period += trail.period;
        if (last->count && trails[end - 1].node == trail.node) {
            trails[end - 1].period += trail.period;
        } else {
            trails[end++] = trail;
            last->count++;
        }
    }
    graphs->trails.len = end;
}

/* Moves each trail one step on, and queues the branches that are to be shown. */
static void fork_branch(VpReportGraphs *graphs, Pending from)
{
    guint32 first_trail = graphs->trails.len, first = graphs->pending.len;
    for (guint32 i = 0; i < from.count; i++)
        step(graphs, graphs->trails.at[from.first + i]);
    group_trails(graphs, first_trail, from.branch.level + 1);
    Pending *forks = graphs->pending.at + first;
    guint32 count = graphs->pending.len - first, kept = 0;
    qsort(forks, count, sizeof *forks, compare_pending);
    for (guint32 i = 0; i < count; i++) {
        Pending fork = forks[i];
        double part = (double)fork.branch.period, whole = (double)MAX(from.branch.period, 1);
        fork.branch.share = part / whole;
        fork.branch.is_alone = count == 1;
        fork.branch.is_last = kept == 0;
        fork.top = graphs->trails.len;
        if (fork.branch.row ? 100 * part / whole >= graphs->rows->options.percent_limit
                            : kept > 0 && graphs->inwards && from.branch.level > 0)
            forks[kept++] = fork;
    }
    graphs->pending.len = first + kept;
}

/* Going on only where at least half of the trails are new or short keeps the work linear. */
static gboolean repeats(const VpReportGraphs *graphs, const Pending *pending)
{
    guint32 level = pending->branch.level, repeating = 0;
    if (level < REPEATED_LEVELS || graphs->rows->options.max_stack)
        return FALSE;
    for (guint32 i = 0; i < pending->count; i++) {
        guint32 id = graphs->trails.at[pending->first + i].node;
        const VpReportNode *node = &graphs->rows->nodes.at[id];
        guint32 left = graphs->inwards ? node->height : node->depth;
        repeating += graphs->shown[id] && left > 0 && level + left > DEEP;
    }
    return repeating > pending->count / 2;
}

/* Under recursion a graph of callees starts at the outermost call, one of callers at the innermost.
 */
gboolean vp_report_graphs_begin(VpReportGraphs *graphs, const VpReportRow *row)
{
    const VpReportNode *nodes = graphs->rows->nodes.at;
    gboolean leads_on = FALSE;
    graphs->trails.len = graphs->pending.len = 0;
    for (guint32 id = row->first_node; id != VP_NONE; id = nodes[id].next_in_row) {
        VpCost cost = graphs->inwards ? nodes[id].total : nodes[id].innermost;
        if (graphs->inwards ? !nodes[id].is_outermost : !cost.period && !cost.samples)
            continue;
        add_trail(graphs, id, cost.period);
        leads_on |= (graphs->inwards ? nodes[id].height : nodes[id].depth) > 0;
    }
    if (leads_on)
        fork_branch(graphs, (Pending){{row, 0, row->total.period}, 0, graphs->trails.len});
    return leads_on;
}

gboolean vp_report_graphs_next(VpReportGraphs *graphs, VpReportBranch *branch)
{
    if (graphs->pending.len == 0)
        return FALSE;
    Pending next = graphs->pending.at[--graphs->pending.len];
    graphs->trails.len = next.top;
    *branch = next.branch;
    if (!branch->row || branch->level == graphs->rows->options.max_stack)
        return TRUE;
    branch->repeats = repeats(graphs, &next);
    if (!branch->repeats)
        fork_branch(graphs, next);
    return TRUE;
}
