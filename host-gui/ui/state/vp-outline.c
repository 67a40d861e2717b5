#include "vp-outline.h"

#include "vp-search.h"

enum {
    ROOT = 0,
    MOST_FINDS_UNFOLDED = 100,
};

/* A fold is a path of names that has been unfolded at some time. Unlike a node, it outlasts the
 * tree and the profile. */
struct VpOutline {
    VpSelection *selection;
    VpCallTreeFlags flags;
    gboolean is_first;
    GHashTable *folds;       /* from fold_key() to its number */
    GByteArray *is_unfolded; /* by fold */
    guint32 *stack_matches;  /* by stack: how many of its frames do; NULL without a search */

    VpCallTree *tree;
    VP_TABLE(guint32) node_folds; /* VP_NONE for a node that has none */
    guint8 *shown;                /* by node; NULL without a search */
};

VpOutline *vp_outline_new(const VpSelection *selection, VpCallTreeFlags flags,
                          const VpOutline *earlier)
{
    VpOutline *outline = g_new0(VpOutline, 1);
    outline->selection = vp_selection_ref(selection);
    outline->flags = flags;
    outline->is_first = !earlier;
    outline->folds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    outline->is_unfolded = g_byte_array_new();
    if (!earlier) {
        g_byte_array_append(outline->is_unfolded, &(guint8){TRUE}, 1);
        return outline;
    }
    g_byte_array_append(outline->is_unfolded, earlier->is_unfolded->data,
                        earlier->is_unfolded->len);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, earlier->folds);
    for (gpointer key, fold; g_hash_table_iter_next(&iter, &key, &fold);)
        g_hash_table_insert(outline->folds, g_strdup(key), fold);
    return outline;
}

void vp_outline_free(VpOutline *outline)
{
    vp_selection_unref(outline->selection);
    g_hash_table_unref(outline->folds);
    g_byte_array_unref(outline->is_unfolded);
    g_free(outline->stack_matches);
    g_clear_pointer(&outline->tree, vp_call_tree_unref);
    g_free(outline->node_folds.at);
    g_free(outline->shown);
    g_free(outline);
}

static char *fold_key(const VpOutline *outline, guint32 parent_fold, guint32 function)
{
    const VpProfile *profile = outline->selection->profile;
    const VpFunction *named = &profile->functions.at[function];
    return g_strdup_printf("%u %s %s", parent_fold, profile->binaries.at[named->binary].name,
                           named->raw_name);
}

static guint32 find_fold(const VpOutline *outline, guint32 parent_fold, guint32 function)
{
    if (parent_fold == VP_NONE)
        return VP_NONE;
    g_autofree char *key = fold_key(outline, parent_fold, function);
    return GPOINTER_TO_UINT(g_hash_table_lookup(outline->folds, key)) ?: VP_NONE;
}

static guint32 unfold_child(VpOutline *outline, guint32 parent_fold, guint32 function)
{
    guint32 fold = find_fold(outline, parent_fold, function);
    if (fold == VP_NONE) {
        fold = outline->is_unfolded->len;
        g_byte_array_set_size(outline->is_unfolded, fold + 1);
        g_hash_table_insert(outline->folds, fold_key(outline, parent_fold, function),
                            GUINT_TO_POINTER(fold));
    }
    outline->is_unfolded->data[fold] = TRUE;
    return fold;
}

static void unfold_node(VpOutline *outline, guint32 node)
{
    const VpCallNode *call = &outline->tree->nodes[node];
    outline->node_folds.at[node] =
        unfold_child(outline, outline->node_folds.at[call->parent], call->function);
}

gboolean vp_outline_is_unfolded(const VpOutline *outline, guint32 node)
{
    guint32 fold = outline->node_folds.at[node];
    return fold != VP_NONE && outline->is_unfolded->data[fold];
}

/* Dearest children are opened too, so that unfolding can follow a hot path or a chain. */
static gboolean opens(const VpCallTree *tree, guint32 node, gpointer data)
{
    VpOutline *outline = data;
    for (guint32 id = outline->node_folds.len; id < tree->node_count; id++) {
        const VpCallNode *call = &tree->nodes[id];
        guint32 fold =
            id ? find_fold(outline, outline->node_folds.at[call->parent], call->function) : ROOT;
        vp_table_add(outline->node_folds, fold);
    }
    if (vp_outline_is_unfolded(outline, node))
        return TRUE;
    return tree->nodes[tree->nodes[node].parent].first_child == node;
}

static void grow(VpOutline *outline)
{
    g_clear_pointer(&outline->tree, vp_call_tree_unref);
    outline->node_folds.len = 0;
    const VpCallTree *tree = outline->tree =
        vp_call_tree_new_guided(outline->selection, outline->flags, opens, outline);
    if (!outline->stack_matches)
        return;
    g_free(outline->shown);
    outline->shown = g_new0(guint8, tree->node_count);
    for (guint32 i = 0; i < tree->selection->bucket_count; i++)
        outline->shown[tree->bucket_nodes[i]] |=
            outline->stack_matches[tree->selection->buckets[i].stack] > 0;
    for (guint32 node = tree->node_count; node-- > 1;)
        outline->shown[tree->nodes[node].parent] |= outline->shown[node];
}

/* From the tree's root to just before the first match on a stack that has one. */
static void unfold_to_find(VpOutline *outline, guint32 stack, const guint8 *found)
{
    const VpSelection *selection = outline->selection;
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (; stack != VP_NONE; stack = vp_selection_caller(selection, stack))
        g_array_append_vals(functions, &(guint32){selection->profile->calls[stack].function}, 1);
    for (guint32 i = 0, fold = ROOT; i < functions->len; i++) {
        guint32 function =
            g_array_index(functions, guint32,
                          outline->flags & VP_CALL_TREE_INVERTED ? i : functions->len - 1 - i);
        if (found[function])
            break;
        fold = unfold_child(outline, fold, function);
    }
}

static void unfold_dearest_finds(VpOutline *outline, const guint8 *found)
{
    const VpSelection *selection = outline->selection;
    const VpBucket *dearest[MOST_FINDS_UNFOLDED + 1];
    guint count = 0;
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        if (!outline->stack_matches[bucket->stack])
            continue;
        guint place = count;
        for (; place > 0 && dearest[place - 1]->cost.period < bucket->cost.period; place--)
            dearest[place] = dearest[place - 1];
        dearest[place] = bucket;
        count = MIN(count + 1, MOST_FINDS_UNFOLDED);
    }
    for (guint i = 0; i < count; i++)
        unfold_to_find(outline, dearest[i]->stack, found);
}

static void unfold_hottest_path(VpOutline *outline)
{
    const VpCallNode *nodes = outline->tree->nodes;
    for (guint32 node = ROOT; nodes[node].first_child != VP_NONE; node = nodes[node].first_child) {
        if (nodes[nodes[node].first_child].total.period < nodes[node].self.period)
            break;
        if (node != ROOT)
            unfold_node(outline, node);
    }
}

void vp_outline_fill(VpOutline *outline, const guint8 *found)
{
    if (found)
        outline->stack_matches = vp_search_count_in_stacks(outline->selection, found);
    if (found && outline->is_first)
        unfold_dearest_finds(outline, found);
    grow(outline);
    if (!found && outline->is_first && !(outline->flags & VP_CALL_TREE_INVERTED))
        unfold_hottest_path(outline);
}

const VpCallTree *vp_outline_get_tree(const VpOutline *outline)
{
    return outline->tree;
}

gboolean vp_outline_shows(const VpOutline *outline, guint32 node)
{
    return !outline->shown || outline->shown[node];
}

void vp_outline_set_unfolded(VpOutline *outline, guint32 node, gboolean unfolded)
{
    unfold_node(outline, node);
    guint32 fold = outline->node_folds.at[node];
    outline->is_unfolded->data[fold] = unfolded;
    if (!unfolded)
        return;
    grow(outline);

    const VpCallNode *nodes = outline->tree->nodes;
    for (node = ROOT; outline->node_folds.at[node] != fold;)
        node++;
    while ((node = nodes[node].first_child) != VP_NONE && nodes[node].next_sibling == VP_NONE)
        unfold_node(outline, node);
}
