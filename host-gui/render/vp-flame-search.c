#include "vp-flame-search.h"

#include "vp-search.h"

/* By function. */
static guint8 *match_functions(const VpFlame *flame, VpSearch *rule)
{
    const VpProfile *profile = flame->tree->selection->profile;
    guint8 *matches = g_new(guint8, profile->functions.len);
    for (guint32 i = 0; i < profile->functions.len; i++)
        matches[i] = flame->labels[i] && vp_search_finds_function(
                                             rule, profile->functions.at[i].name, flame->labels[i]);
    return matches;
}

static void mark_beyond(VpFlameSearch *search, const VpCallTree *tree, guint32 node)
{
    for (; node != VP_NONE && !(search->nodes[node] & VP_MATCH_BEYOND);
         node = tree->nodes[node].parent)
        search->nodes[node] |= VP_MATCH_BEYOND;
}

/* The share comes from the stacks, as the tree may be partial. A stack with more matches than the
 * way to its last node has some in the part that was left out. */
VpFlameSearch *vp_flame_search_new(const VpFlame *flame, const char *pattern)
{
    g_autoptr(VpSearch) rule = vp_search_new(pattern);
    if (!rule)
        return NULL;
    const VpCallTree *tree = flame->tree;
    const VpSelection *selection = tree->selection;
    g_autofree guint8 *functions = match_functions(flame, rule);
    VpFlameSearch *search = g_new(VpFlameSearch, 1);
    search->nodes = g_new0(guint8, tree->node_count);

    g_autofree guint32 *on_way = g_new0(guint32, tree->node_count);
    for (guint32 node = 1; node < tree->node_count; node++) {
        const VpCallNode *call = &tree->nodes[node];
        on_way[node] = on_way[call->parent];
        if (call->function != VP_NONE && functions[call->function]) {
            on_way[node]++;
            search->nodes[node] |= VP_MATCH_HERE;
            mark_beyond(search, tree, call->parent);
        }
    }

    g_autofree guint32 *in_stacks = vp_search_count_in_stacks(selection, functions);
    VpCost matched = {0};
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        guint32 count = in_stacks[selection->buckets[i].stack];
        if (count)
            vp_cost_add(&matched, selection->buckets[i].cost);
        if (count > on_way[tree->bucket_nodes[i]])
            mark_beyond(search, tree, tree->bucket_nodes[i]);
    }
    search->share = vp_cost_share(matched, selection->total);
    return search;
}

void vp_flame_search_free(VpFlameSearch *search)
{
    g_free(search->nodes);
    g_free(search);
}
