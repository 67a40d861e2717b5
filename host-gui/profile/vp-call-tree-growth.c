/* The tree grows from the root, so that it can stop at any level of detail. Each node that is yet
 * to be opened holds its share of the selection's buckets as runs. Buckets are in the order of
 * their stacks, and those are numbered depth first, so all that pass through one stack are one run,
 * whose cost is the difference of two sums. With the stacks 0 main, 1 main;a, 2 main;a;b, 3 main;c
 * and a bucket each, opening main ends the run [0] as self cost, and splits the rest into a [1, 2]
 * and c [3]. Nothing looks at b until a is opened. */
#include "vp-bisect.h"
#include "vp-call-tree.h"

enum {
    ROOT = 0
};

/* Neighbouring buckets of one thread, whose walk from the tree's root has come to `stack`. */
typedef struct {
    guint32 stack; /* VP_NONE before the first frame */
    guint32 from;
    guint32 to;
} Run;

typedef VP_TABLE(Run) Runs;

typedef struct {
    guint32 node;
    guint32 run_count;
} Bud;

/* A stack of unopened nodes, and of their runs in the same order. */
typedef struct {
    VP_TABLE(Bud) buds;
    Runs runs;
} Buds;

typedef struct {
    VpCallTree *tree;
    const VpSelection *selection;
    VP_TABLE(VpCallNode) nodes;
    VpCost *sums;      /* by bucket, and one more: the cost of all before it */
    guint32 *child_of; /* by function or thread: its latest node */
    Buds waiting;
    Runs own;   /* of the node being opened */
    Runs steps; /* those, one frame further */
    VP_TABLE(guint32) scratch;
} Builder;

static VpCost run_cost(const Builder *builder, Run run)
{
    return vp_cost_less(builder->sums[run.to], builder->sums[run.from]);
}

static void mark_buckets(Builder *builder, guint32 node, Run run)
{
    for (guint32 i = run.from; i < run.to; i++)
        builder->tree->bucket_nodes[i] = node;
}

static void end_run(Builder *builder, guint32 node, Run run)
{
    vp_cost_add(&builder->nodes.at[node].self, run_cost(builder, run));
    mark_buckets(builder, node, run);
}

/* The child of `parent` that leads to `target`. It searches from both ends, along the siblings from
 * `child` on and up from the target, as either way may be long. */
static guint32 child_towards(const VpProfile *profile, guint32 parent, guint32 child,
                             guint32 target)
{
    for (guint32 up = target; profile->stack_ends[child] <= target;
         up = profile->stacks.at[up].parent) {
        if (profile->stacks.at[up].parent == parent)
            return up;
        child = profile->stack_ends[child];
    }
    return child;
}

/* The first bucket of the run whose stack is not below `limit`; the first one's is. */
static guint32 split_run(const VpBucket *buckets, Run run, guint32 limit)
{
    if (buckets[run.to - 1].stack < limit)
        return run.to;
    return VP_BISECT(i, run.from + 1, run.to - 1, buckets[i].stack < limit);
}

static void step_to_callees(Builder *builder, guint32 node, Run run)
{
    const VpSelection *selection = builder->selection;
    const VpProfile *profile = selection->profile;
    if (selection->buckets[run.from].stack == run.stack) {
        end_run(builder, node, (Run){run.stack, run.from, run.from + 1});
        run.from++;
    }
    for (guint32 child = run.stack + 1; run.from < run.to; child = profile->stack_ends[child]) {
        child = child_towards(profile, run.stack, child, selection->buckets[run.from].stack);
        Run part = {child, run.from,
                    split_run(selection->buckets, run, profile->stack_ends[child])};
        run.from = part.to;

        VpCall call = profile->calls[child];
        gboolean kept = vp_selection_kept(selection, child) == child;
        gboolean repeats = kept && selection->filter->collapse_recursion &&
                           call.function == builder->nodes.at[node].function;
        if (repeats && !call.inlined)
            builder->nodes.at[node].inlined = FALSE;
        Runs *runs = kept && !repeats ? &builder->steps : &builder->own;
        vp_table_add(*runs, part);
    }
}

static void add_inverted_step(Builder *builder, Run step)
{
    Run *last = builder->steps.len ? &builder->steps.at[builder->steps.len - 1] : NULL;
    if (last && last->stack == step.stack && last->to == step.from)
        last->to = step.to;
    else
        vp_table_add(builder->steps, step);
}

static void step_to_callers(Builder *builder, guint32 node, Run run)
{
    const VpSelection *selection = builder->selection;
    if (run.stack == VP_NONE) {
        for (guint32 i = run.from; i < run.to; i++)
            add_inverted_step(builder, (Run){selection->buckets[i].stack, i, i + 1});
        return;
    }
    run.stack = vp_selection_caller(selection, run.stack);
    if (run.stack == VP_NONE)
        end_run(builder, node, run);
    else
        add_inverted_step(builder, run);
}

static gboolean has_threads_below(const Builder *builder, guint32 node)
{
    return node == ROOT && builder->tree->flags & VP_CALL_TREE_BY_THREAD;
}

/* Turns `own` into the node's self cost and `steps`. */
static void take_steps(Builder *builder, guint32 node)
{
    builder->steps.len = 0;
    for (guint32 i = 0; i < builder->own.len; i++) {
        if (has_threads_below(builder, node))
            vp_table_add(builder->steps, builder->own.at[i]);
        else if (builder->tree->flags & VP_CALL_TREE_INVERTED)
            step_to_callers(builder, node, builder->own.at[i]);
        else
            step_to_callees(builder, node, builder->own.at[i]);
    }
}

/* Adds the step's cost to the child of `parent` that it leads to. Children start at `first`. */
static guint32 add_to_child(Builder *builder, guint32 parent, guint32 first, Run step)
{
    const VpCallNode *above = &builder->nodes.at[parent];
    VpCallNode child = {parent, VP_NONE, VP_NONE, VP_NONE, above->thread, above->depth + 1};
    guint32 key = 0;
    if (has_threads_below(builder, parent)) {
        key = child.thread = builder->selection->buckets[step.from].thread;
    } else {
        VpCall call = builder->selection->profile->calls[step.stack];
        key = child.function = call.function;
        child.inlined = call.inlined;
    }
    if (builder->child_of[key] < first)
        builder->child_of[key] = vp_table_add(builder->nodes, child);
    VpCallNode *node = &builder->nodes.at[builder->child_of[key]];
    node->inlined &= child.inlined;
    vp_cost_add(&node->total, run_cost(builder, step));
    return builder->child_of[key];
}

static int compare_siblings(gconstpointer a, gconstpointer b, gpointer data)
{
    const VpCallTree *tree = data;
    guint32 first = *(const guint32 *)a, second = *(const guint32 *)b;
    int by_cost = VP_COMPARE(tree->nodes[second].total.period, tree->nodes[first].total.period);
    return by_cost
               ? by_cost
               : strcmp(vp_call_tree_node_name(tree, first), vp_call_tree_node_name(tree, second));
}

static void link_children(Builder *builder, guint32 parent, guint32 first)
{
    VpCallTree *tree = builder->tree;
    tree->nodes = builder->nodes.at;
    tree->node_count = builder->nodes.len;
    builder->scratch.len = 0;
    for (guint32 id = first; id < tree->node_count; id++)
        vp_table_add(builder->scratch, id);
    if (builder->scratch.len > 1)
        g_qsort_with_data(builder->scratch.at, (int)builder->scratch.len, sizeof(guint32),
                          compare_siblings, tree);
    guint32 *link = &tree->nodes[parent].first_child;
    for (guint32 i = 0; i < builder->scratch.len; i++) {
        *link = builder->scratch.at[i];
        tree->max_depth = MAX(tree->max_depth, tree->nodes[*link].depth);
        link = &tree->nodes[*link].next_sibling;
    }
}

/* Makes the node's children from `steps`, and leaves them waiting with their runs. */
static void add_children(Builder *builder, guint32 parent)
{
    Buds *waiting = &builder->waiting;
    guint32 first = builder->nodes.len, first_bud = waiting->buds.len, next_run = waiting->runs.len;
    builder->scratch.len = 0;
    for (guint32 i = 0; i < builder->steps.len; i++) {
        guint32 child = add_to_child(builder, parent, first, builder->steps.at[i]);
        guint32 bud = first_bud + child - first;
        if (bud >= waiting->buds.len)
            vp_table_add(waiting->buds, ((Bud){child, 1}));
        else
            waiting->buds.at[bud].run_count++;
        vp_table_add(builder->scratch, bud);
        vp_table_add(waiting->runs, builder->steps.at[i]);
    }

    /* A counting sort, where steps share a child. A child has no sibling yet, so that field is free
     * to hold the place for its next run. */
    if (waiting->buds.len - first_bud < builder->steps.len) {
        for (guint32 bud = first_bud; bud < waiting->buds.len; bud++) {
            builder->nodes.at[waiting->buds.at[bud].node].next_sibling = next_run;
            next_run += waiting->buds.at[bud].run_count;
        }
        for (guint32 i = 0; i < builder->steps.len; i++) {
            VpCallNode *child = &builder->nodes.at[waiting->buds.at[builder->scratch.at[i]].node];
            waiting->runs.at[child->next_sibling++] = builder->steps.at[i];
        }
        for (guint32 id = first; id < builder->nodes.len; id++)
            builder->nodes.at[id].next_sibling = VP_NONE;
    }
    link_children(builder, parent, first);
}

/* Moves the last bud's runs to the end of `to`. */
static Bud pop_bud(Buds *buds, Runs *to)
{
    Bud bud = buds->buds.at[--buds->buds.len];
    buds->runs.len -= bud.run_count;
    for (guint32 i = 0; i < bud.run_count; i++)
        vp_table_add(*to, buds->runs.at[buds->runs.len + i]);
    return bud;
}

static guint32 step_last_bud(Builder *builder)
{
    builder->own.len = 0;
    guint32 node = pop_bud(&builder->waiting, &builder->own).node;
    take_steps(builder, node);
    return node;
}

/* Opens every node that the guide wants. The others go on waiting; returns whether there are any.
 */
static gboolean grow(Builder *builder, VpCallTreeGuide opens, gpointer data)
{
    Buds *waiting = &builder->waiting;
    Buds closed = {0};
    while (waiting->buds.len) {
        if (opens(builder->tree, waiting->buds.at[waiting->buds.len - 1].node, data)) {
            add_children(builder, step_last_bud(builder));
        } else {
            Bud bud = pop_bud(waiting, &closed.runs);
            vp_table_add(closed.buds, bud);
        }
    }
    g_free(waiting->buds.at);
    g_free(waiting->runs.at);
    *waiting = closed;
    return closed.buds.len > 0;
}

static gboolean costs_at_least(const VpCallTree *tree, guint32 node, gpointer period)
{
    return tree->nodes[node].total.period >= *(const guint64 *)period;
}

static void grow_down_to(Builder *builder, guint64 least_period)
{
    builder->tree->cut_period = grow(builder, costs_at_least, &least_period) ? least_period : 0;
}

static gboolean suffices(const VpCallTree *tree, const VpCallTreeDetail *detail)
{
    if (!tree->cut_period)
        return TRUE;
    if (tree->node_count < detail->nodes)
        return FALSE;
    guint32 zoom =
        detail->zoom_tree ? vp_call_tree_match(tree, detail->zoom_tree, detail->zoom_node) : ROOT;
    return (double)tree->cut_period * MAX(detail->pixels, 1) <=
           (double)tree->nodes[zoom].total.period;
}

static void plant(Builder *builder, const VpSelection *selection, VpCallTreeFlags flags)
{
    const VpProfile *profile = selection->profile;
    VpCallTree *tree = g_atomic_rc_box_new0(VpCallTree);
    *builder = (Builder){
        tree,
        selection,
        .sums = g_new(VpCost, selection->bucket_count + 1),
        .child_of = g_new0(guint32, MAX(profile->functions.len, profile->threads.len)),
    };
    VpCallNode root = {VP_NONE, VP_NONE, VP_NONE, VP_NONE, VP_NONE, .total = selection->total};
    vp_table_add(builder->nodes, root);
    *tree = (VpCallTree){vp_selection_ref(selection), flags, builder->nodes.at, 1,
                         .bucket_nodes = g_new(guint32, selection->bucket_count)};

    Runs *runs = &builder->waiting.runs;
    builder->sums[0] = (VpCost){0};
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        builder->sums[i + 1] = builder->sums[i];
        vp_cost_add(&builder->sums[i + 1], selection->buckets[i].cost);
        if (i == 0 || selection->buckets[i].thread != selection->buckets[i - 1].thread)
            vp_table_add(*runs, ((Run){VP_NONE, i, i}));
        runs->at[runs->len - 1].to++;
    }
    vp_table_add(builder->waiting.buds, ((Bud){ROOT, runs->len}));
}

/* What stays closed still gets its self cost. */
static VpCallTree *finish(Builder *builder)
{
    while (builder->waiting.buds.len) {
        guint32 node = step_last_bud(builder);
        for (guint32 i = 0; i < builder->steps.len; i++)
            mark_buckets(builder, node, builder->steps.at[i]);
    }
    g_free(builder->sums);
    g_free(builder->child_of);
    g_free(builder->waiting.buds.at);
    g_free(builder->waiting.runs.at);
    g_free(builder->own.at);
    g_free(builder->steps.at);
    g_free(builder->scratch.at);
    return builder->tree;
}

VpCallTree *vp_call_tree_new_partial(const VpSelection *selection, VpCallTreeFlags flags,
                                     const VpCallTreeDetail *detail)
{
    Builder builder;
    plant(&builder, selection, flags);
    guint64 least_period = detail ? selection->total.period / MAX(detail->nodes / 16, 1) : 0;
    for (grow_down_to(&builder, least_period); detail && !suffices(builder.tree, detail);)
        grow_down_to(&builder, least_period /= 2);
    return finish(&builder);
}

VpCallTree *vp_call_tree_new_guided(const VpSelection *selection, VpCallTreeFlags flags,
                                    VpCallTreeGuide opens, gpointer data)
{
    Builder builder;
    plant(&builder, selection, flags);
    builder.tree->cut_period = grow(&builder, opens, data) ? G_MAXUINT64 : 0;
    return finish(&builder);
}

VpCallTree *vp_call_tree_new(const VpSelection *selection, VpCallTreeFlags flags)
{
    return vp_call_tree_new_partial(selection, flags, NULL);
}
