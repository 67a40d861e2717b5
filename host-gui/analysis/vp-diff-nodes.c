/* Matches the nodes of a call tree with the other side of a diff, by the names on their way. */
#include "vp-diff.h"

#include "vp-id-index.h"

/* A path of names from the root. Nodes that share one, such as threads of one name, are summed. */
typedef struct {
    guint32 parent;
    guint32 name;
    gboolean goes_on; /* in the tree that is shown */
} Path;

typedef struct {
    VP_TABLE(Path) all;
    VpIdIndex index;
    GHashTable *names; /* to their numbers, which begin with the indexes of VpDiff.functions */
} Paths;

static void paths_clear(Paths *paths)
{
    g_free(paths->all.at);
    vp_id_index_clear(&paths->index);
    g_hash_table_unref(paths->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Paths, paths_clear)

static guint32 number_name(Paths *paths, const char *name)
{
    gpointer number;
    if (!g_hash_table_lookup_extended(paths->names, name, NULL, &number)) {
        number = GUINT_TO_POINTER(g_hash_table_size(paths->names));
        g_hash_table_insert(paths->names, (gpointer)name, number);
    }
    return GPOINTER_TO_UINT(number);
}

static gboolean same_path(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const Path *a = (const Path *)table + id, *b = wanted;
    return a->parent == b->parent && a->name == b->name;
}

static guint32 intern_path(Paths *paths, Path path)
{
    guint32 id = vp_id_index_intern(&paths->index, vp_id_hash(path.parent, path.name), same_path,
                                    paths->all.at, &path, paths->all.len);
    return id < paths->all.len ? id : vp_table_add(paths->all, path);
}

/* Follows a tree as it grows. */
typedef struct {
    Paths *paths;
    guint32 *names;            /* by function */
    VP_TABLE(guint32) path_of; /* by node */
} Tracer;

static Tracer tracer_make(const VpDiff *diff, Paths *paths, const VpProfile *profile)
{
    Tracer tracer = {paths, g_new(guint32, profile->functions.len)};
    for (guint32 i = 0; i < profile->functions.len; i++)
        tracer.names[i] = number_name(paths, vp_diff_name(diff, profile, i));
    return tracer;
}

static void tracer_clear(Tracer *tracer)
{
    g_free(tracer->names);
    g_free(tracer->path_of.at);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tracer, tracer_clear)

static void trace_new_nodes(Tracer *tracer, const VpCallTree *tree)
{
    for (guint32 i = tracer->path_of.len; i < tree->node_count; i++) {
        const VpCallNode *node = &tree->nodes[i];
        Path path = {i ? tracer->path_of.at[node->parent] : VP_NONE,
                     node->function != VP_NONE
                         ? tracer->names[node->function]
                         : number_name(tracer->paths, vp_call_tree_node_name(tree, i))};
        guint32 id = intern_path(tracer->paths, path);
        vp_table_add(tracer->path_of, id);
    }
}

static gboolean goes_on(const VpCallTree *tree, guint32 node, gpointer data)
{
    Tracer *tracer = data;
    trace_new_nodes(tracer, tree);
    return tracer->paths->all.at[tracer->path_of.at[node]].goes_on;
}

/* Adds the tree's costs to its side of `sums`, which has the first `count` paths. */
static void add_costs(const VpDiff *diff, gboolean is_after, const VpCallTree *tree,
                      const Tracer *tracer, VpDiffNode *sums, guint32 count)
{
    double scale = is_after ? diff->scale.after : diff->scale.before;
    for (guint32 i = 0; i < tree->node_count; i++) {
        if (tracer->path_of.at[i] >= count)
            continue;
        VpDiffNode *sum = &sums[tracer->path_of.at[i]];
        *(is_after ? &sum->self.after : &sum->self.before) +=
            (double)tree->nodes[i].self.period * scale;
        *(is_after ? &sum->total.after : &sum->total.before) +=
            (double)tree->nodes[i].total.period * scale;
    }
}

static void add_side(const VpDiff *diff, gboolean is_after, VpCallTreeFlags flags, Paths *paths,
                     VpDiffNode *sums, guint32 count)
{
    const VpSelection *side = is_after ? diff->weighed : diff->before;
    g_auto(Tracer) tracer = tracer_make(diff, paths, side->profile);
    g_autoptr(VpCallTree) tree = vp_call_tree_new_guided(side, flags, goes_on, &tracer);
    add_costs(diff, is_after, tree, &tracer, sums, count);
}

/* Whether its function changed beyond noise, and the same way. */
static gboolean stands_out(const VpDiff *diff, guint32 name, VpChange total)
{
    if (name >= diff->functions->len)
        return FALSE;
    const VpDiffFinding *finding = &g_array_index(diff->functions, VpDiffFunction, name).finding;
    return finding->beyond_noise && finding->score * (total.after - total.before) > 0;
}

VpDiffNode *vp_diff_nodes(const VpDiff *diff, const VpCallTree *tree)
{
    g_auto(Paths) paths = {.names = g_hash_table_new(g_str_hash, g_str_equal)};
    for (guint i = 0; i < diff->functions->len; i++)
        number_name(&paths, g_array_index(diff->functions, VpDiffFunction, i).name);
    g_auto(Tracer) shown = tracer_make(diff, &paths, tree->selection->profile);
    trace_new_nodes(&shown, tree);
    guint32 count = paths.all.len;
    for (guint32 id = 1; id < count; id++)
        paths.all.at[paths.all.at[id].parent].goes_on = TRUE;

    /* Of two nodes with one path, a partial tree may have opened only one. */
    g_autofree VpDiffNode *sums = g_new0(VpDiffNode, count);
    gboolean shows_after = tree->selection == diff->after;
    if ((tree->cut_period && count < tree->node_count) ||
        (shows_after && diff->weighed != diff->after))
        add_side(diff, shows_after, tree->flags, &paths, sums, count);
    else
        add_costs(diff, shows_after, tree, &shown, sums, count);
    add_side(diff, !shows_after, tree->flags, &paths, sums, count);

    VpDiffNode *nodes = g_new(VpDiffNode, tree->node_count);
    for (guint32 i = 0; i < tree->node_count; i++) {
        guint32 path = shown.path_of.at[i];
        nodes[i] = sums[path];
        nodes[i].beyond_noise = tree->nodes[i].function != VP_NONE &&
                                stands_out(diff, paths.all.at[path].name, nodes[i].total);
    }
    return nodes;
}
