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

VpFlameSearch *vp_flame_search_new(const VpFlame *flame, const char *pattern)
{
    if (!pattern || !*pattern)
        return NULL;
    const VpCallTree *tree = flame->tree;
    g_autofree guint8 *functions = match_functions(flame, pattern);
    g_autofree guint8 *counted = g_new0(guint8, tree->node_count);
    VpFlameSearch *search = g_new(VpFlameSearch, 1);
    search->nodes = g_new0(guint8, tree->node_count);

    VpCost matched = {0};
    for (guint32 node = 1; node < tree->node_count; node++) {
        const VpCallNode *call = &tree->nodes[node];
        counted[node] = counted[call->parent];
        if (call->function == VP_NONE || !functions[call->function])
            continue;
        if (!counted[node])
            vp_cost_add(&matched, call->total);
        counted[node] = TRUE;
        search->nodes[node] |= VP_MATCH_HERE;
        for (guint32 up = call->parent; up != VP_NONE && !(search->nodes[up] & VP_MATCH_BEYOND);
             up = tree->nodes[up].parent)
            search->nodes[up] |= VP_MATCH_BEYOND;
    }
    search->share = vp_cost_share(matched, tree->nodes[0].total);
    return search;
}

void vp_flame_search_free(VpFlameSearch *search)
{
    g_free(search->nodes);
    g_free(search);
}
