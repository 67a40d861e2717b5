#include "vp-flame-search.h"

#include <string.h>

/* A name matches as it is drawn, too. FALSE if the expression does not compile, or if PCRE gives up
 * on it, which would take as long again for every further name. */
static gboolean try_matching(const VpFlame *flame, const char *expression, GRegexCompileFlags flags,
                             guint8 *matches)
{
    const VpProfile *profile = flame->tree->selection->profile;
    g_autoptr(GError) error = NULL;
    g_autoptr(GRegex) regex = g_regex_new(expression, flags, 0, &error);
    for (guint32 i = 0; !error && i < profile->functions.len; i++) {
        const char *names[] = {profile->functions.at[i].name, flame->labels[i]};
        matches[i] = FALSE;
        for (size_t j = 0; flame->labels[i] && !error && !matches[i] && j < G_N_ELEMENTS(names);
             j++)
            matches[i] = g_regex_match_full(regex, names[j], -1, 0, 0, NULL, &error);
    }
    return !error;
}

/* By function. */
static guint8 *match_functions(const VpFlame *flame, const char *pattern)
{
    guint8 *matches = g_new0(guint8, flame->tree->selection->profile->functions.len);
    g_autofree char *valid = g_utf8_make_valid(pattern, -1);
    g_autofree char *lower = g_utf8_strdown(valid, -1);
    GRegexCompileFlags flags = strcmp(lower, valid) == 0 ? G_REGEX_CASELESS : G_REGEX_DEFAULT;
    if (!try_matching(flame, valid, flags, matches)) {
        g_autofree char *literal = g_regex_escape_string(valid, -1);
        try_matching(flame, literal, flags, matches);
    }
    return matches;
}

/* By stack: how many of its frames match. */
static guint32 *count_in_stacks(const VpSelection *selection, const guint8 *functions)
{
    const VpProfile *profile = selection->profile;
    guint32 *counts = g_new(guint32, profile->stacks.len);
    for (guint32 stack = 0; stack < profile->stacks.len; stack++) {
        guint32 caller = vp_selection_caller(selection, stack);
        counts[stack] =
            (caller == VP_NONE ? 0 : counts[caller]) + functions[profile->calls[stack].function];
    }
    return counts;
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
    if (!pattern || !*pattern)
        return NULL;
    const VpCallTree *tree = flame->tree;
    const VpSelection *selection = tree->selection;
    g_autofree guint8 *functions = match_functions(flame, pattern);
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

    g_autofree guint32 *in_stacks = count_in_stacks(selection, functions);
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
