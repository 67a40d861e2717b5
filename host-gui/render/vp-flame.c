#include "vp-flame.h"

#include "vp-bisect.h"
#include "vp-state-events.h"
#include "vp-text.h"

#include <math.h>
#include <string.h>

static const VpProfile *profile_of(const VpFlame *flame)
{
    return flame->tree->selection->profile;
}

static guint32 label_count(const VpFlame *flame)
{
    return profile_of(flame)->functions.len + profile_of(flame)->threads.len;
}

/* Of any node but the root. */
static guint32 label_index(const VpFlame *flame, guint32 node)
{
    const VpCallNode *call = &flame->tree->nodes[node];
    return call->function != VP_NONE ? call->function
                                     : profile_of(flame)->functions.len + call->thread;
}

static gboolean is_unfinished(const VpFunction *function)
{
    return function->flags & VP_FUNCTION_LABEL && !vp_function_is_unsampled(function);
}

/* From the stacks, so that the legend and a search are the same however partial the tree is. */
static void survey_stacks(VpFlame *flame)
{
    const VpSelection *selection = flame->tree->selection;
    const VpProfile *profile = selection->profile;
    g_autofree guint8 *stacks = g_new0(guint8, profile->stacks.len);
    g_autofree guint8 *functions = g_new0(guint8, profile->functions.len);
    flame->labels = g_new0(char *, label_count(flame));
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        char **label = &flame->labels[profile->functions.len + bucket->thread];
        if (!*label)
            *label = vp_text_printable(profile->threads.at[bucket->thread].name);
        stacks[bucket->stack] = TRUE;
    }
    for (guint32 id = profile->stacks.len; id-- > 0;) {
        guint32 caller = vp_selection_caller(selection, id);
        functions[profile->calls[id].function] |= stacks[id];
        if (caller != VP_NONE)
            stacks[caller] |= stacks[id];
    }
    for (guint32 function = 0; function < profile->functions.len; function++) {
        if (functions[function]) {
            flame->labels[function] = vp_text_short_name(profile->functions.at[function].name);
            flame->has_unfinished |= is_unfinished(&profile->functions.at[function]);
        }
    }
}

static void survey_nodes(VpFlame *flame)
{
    const VpCallTree *tree = flame->tree;
    flame->plateaus = g_new0(double, tree->max_depth + 1);
    for (guint32 node = 1; node < tree->node_count; node++) {
        const VpCallNode *call = &tree->nodes[node];
        double top = vp_cost_share(call->self, tree->nodes[0].total);
        flame->plateaus[call->depth] += top * top;
        flame->has_inlined |= call->inlined;
    }
}

static int compare_labels(gconstpointer a, gconstpointer b, gpointer data)
{
    const VpFlame *flame = data;
    guint32 first = label_index(flame, *(const guint32 *)a);
    guint32 second = label_index(flame, *(const guint32 *)b);
    int order = strcmp(flame->labels[first], flame->labels[second]);
    return order ? order : VP_COMPARE(first, second);
}

static void place_nodes(VpFlame *flame)
{
    const VpCallNode *nodes = flame->tree->nodes;
    guint32 count = flame->tree->node_count;
    flame->children = g_new0(guint32, count);
    flame->first_child = g_new0(guint32, count + 1);
    flame->offsets = g_new0(guint64, count);
    for (guint32 node = 0; node < count; node++) {
        guint32 *children = &flame->children[flame->first_child[node]];
        guint32 found = 0;
        for (guint32 id = nodes[node].first_child; id != VP_NONE; id = nodes[id].next_sibling)
            children[found++] = id;
        if (found > 1)
            g_qsort_with_data(children, found, sizeof *children, compare_labels, flame);
        flame->first_child[node + 1] = flame->first_child[node] + found;

        guint64 offset = flame->offsets[node];
        for (guint32 i = 0; i < found; i++) {
            flame->offsets[children[i]] = offset;
            offset += nodes[children[i]].total.period;
        }
    }
}

static int compare_shares(gconstpointer a, gconstpointer b, gpointer data)
{
    const double *shares = data;
    return VP_COMPARE(shares[*(const guint32 *)b], shares[*(const guint32 *)a]);
}

static void weigh_functions(VpFlame *flame)
{
    const VpSelection *selection = flame->tree->selection;
    const VpProfile *profile = selection->profile;
    flame->self_shares = g_new0(double, profile->functions.len);
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        flame->self_shares[profile->calls[bucket->stack].function] +=
            vp_cost_share(bucket->cost, selection->total);
    }

    g_autofree double *shares = g_new0(double, profile->binaries.len);
    g_autofree gboolean *listed = g_new0(gboolean, profile->binaries.len);
    flame->binaries = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 i = 0; i < profile->functions.len; i++) {
        const VpFunction *function = &profile->functions.at[i];
        if (!flame->labels[i] || function->flags & VP_FUNCTION_LABEL ||
            vp_function_is_state(profile, function))
            continue;
        shares[function->binary] += flame->self_shares[i];
        if (!listed[function->binary])
            g_array_append_val(flame->binaries, function->binary);
        listed[function->binary] = TRUE;
    }
    g_array_sort_with_data(flame->binaries, compare_shares, shares);
}

VpFlame *vp_flame_new(const VpCallTree *tree, const VpDiff *diff)
{
    VpFlame *flame = g_atomic_rc_box_new0(VpFlame);
    flame->tree = vp_call_tree_ref(tree);
    survey_stacks(flame);
    survey_nodes(flame);
    place_nodes(flame);
    weigh_functions(flame);
    if (diff) {
        flame->diff = vp_diff_ref(diff);
        vp_diff_complete(flame->diff);
        flame->changes = vp_diff_nodes(flame->diff, tree);
    }
    return flame;
}

VpFlame *vp_flame_ref(const VpFlame *flame)
{
    return g_atomic_rc_box_acquire((VpFlame *)flame);
}

static void flame_clear(gpointer data)
{
    VpFlame *flame = data;
    for (guint32 i = 0; i < label_count(flame); i++)
        g_free(flame->labels[i]);
    g_free(flame->labels);
    g_free(flame->children);
    g_free(flame->first_child);
    g_free(flame->offsets);
    g_free(flame->self_shares);
    g_free(flame->plateaus);
    g_free(flame->changes);
    g_array_unref(flame->binaries);
    g_clear_pointer(&flame->diff, vp_diff_unref);
    vp_call_tree_unref(flame->tree);
}

void vp_flame_unref(VpFlame *flame)
{
    g_atomic_rc_box_release_full(flame, flame_clear);
}

VpSpan vp_flame_node_span(const VpFlame *flame, guint32 node)
{
    if (node == 0 || vp_flame_is_empty(flame))
        return (VpSpan){0, 1};
    double whole = flame->tree->nodes[0].total.period;
    guint64 offset = flame->offsets[node];
    return (VpSpan){offset / whole, (offset + flame->tree->nodes[node].total.period) / whole};
}

const VpFunction *vp_flame_node_function(const VpFlame *flame, guint32 node)
{
    guint32 function = flame->tree->nodes[node].function;
    return function == VP_NONE ? NULL : &profile_of(flame)->functions.at[function];
}

VpFrameMark vp_flame_node_mark(const VpFlame *flame, guint32 node)
{
    const VpFunction *function = vp_flame_node_function(flame, node);
    if (function && function->flags & VP_FUNCTION_LABEL)
        return is_unfinished(function) ? VP_MARK_UNFINISHED : VP_MARK_UNSAMPLED;
    return flame->tree->nodes[node].inlined ? VP_MARK_INLINED : VP_MARK_NONE;
}

const char *vp_flame_node_label(const VpFlame *flame, guint32 node)
{
    return node ? flame->labels[label_index(flame, node)] : vp_call_tree_node_name(flame->tree, 0);
}

guint32 vp_flame_seek_child(const VpFlame *flame, guint32 node, double position)
{
    return VP_BISECT(i, flame->first_child[node], flame->first_child[node + 1],
                     vp_flame_node_span(flame, flame->children[i]).to <= position);
}

static char *growth_text(double growth)
{
    if (isinf(growth))
        return g_strdup("new");
    g_autofree char *size = vp_text_share(fabs(growth));
    return g_strconcat(growth < 0 ? "−" : "+", size, NULL);
}

static const char *verdict_text(const VpFlame *flame, guint32 node)
{
    if (vp_flame_node_mark(flame, node) == VP_MARK_UNSAMPLED)
        return "a gap, not code";
    return flame->changes[node].beyond_noise ? "beyond noise" : "within noise";
}

char *vp_flame_node_change(const VpFlame *flame, guint32 node)
{
    const VpDiffNode *change = &flame->changes[node];
    g_autofree char *growth = growth_text(vp_change_growth(change->total));
    return g_strconcat(growth, change->beyond_noise ? NULL : ", ", verdict_text(flame, node), NULL);
}

char *vp_flame_node_place(const VpFlame *flame, guint32 node)
{
    const VpFunction *function = vp_flame_node_function(flame, node);
    if (!function)
        return g_strdup(node ? "Thread" : "");
    if (vp_function_is_unsampled(function))
        return g_strdup(VP_UNSAMPLED_MEANING);
    if (vp_function_is_state(profile_of(flame), function))
        return g_strdup(vp_state_label_meaning(profile_of(flame), function));
    if (is_unfinished(function))
        return g_strdup("The outermost callers of these stacks are unknown");
    GString *place = g_string_new(profile_of(flame)->binaries.at[function->binary].name);
    if (*function->file) {
        g_autofree char *file = g_path_get_basename(function->file);
        g_string_append_printf(place, " · %s", file);
        if (function->line)
            g_string_append_printf(place, ":%u", function->line);
    }
    if (flame->tree->nodes[node].inlined)
        g_string_append(place, " · inlined");
    return g_string_free(place, FALSE);
}

static guint count_shared(const VpCallTree *tree, guint32 node, const VpProfile *profile,
                          guint32 stack)
{
    guint count = 0;
    for (; stack != VP_NONE && tree->nodes[node].function != VP_NONE; count++) {
        if (!g_str_equal(vp_call_tree_node_name(tree, node),
                         vp_profile_stack_function(profile, stack)->name))
            break;
        node = tree->nodes[node].parent;
        stack = profile->stacks.at[stack].parent;
    }
    return count;
}

guint32 vp_flame_find_stack(const VpFlame *flame, const VpProfile *profile, guint32 stack)
{
    const VpCallTree *tree = flame->tree;
    guint32 best = VP_NONE;
    for (guint32 node = 1, most = 0; node < tree->node_count; node++) {
        guint shared = count_shared(tree, node, profile, stack);
        if (shared > most || (shared && shared == most &&
                              tree->nodes[node].total.period > tree->nodes[best].total.period)) {
            most = shared;
            best = node;
        }
    }
    return best;
}

VpCard *vp_flame_node_card(const VpFlame *flame, guint32 node)
{
    const VpCallTree *tree = flame->tree;
    const VpCallNode *call = &tree->nodes[node];
    g_autofree char *place = vp_flame_node_place(flame, node);
    VpCard *card = vp_card_new(vp_call_tree_node_name(tree, node), place);

    if (call->function != VP_NONE && vp_flame_hangs(flame)) {
        gboolean innermost = tree->nodes[call->parent].function == VP_NONE;
        vp_card_add_cost(card, innermost ? "Self" : "By this caller", call->total, tree->selection);
    } else {
        vp_card_add_cost(card, "Total", call->total, tree->selection);
        if (call->function != VP_NONE)
            vp_card_add_cost(card, "Self", call->self, tree->selection);
    }
    if (flame->changes) {
        const VpDiffNode *change = &flame->changes[node];
        vp_card_add(card, "Change", growth_text(vp_change_growth(change->total)),
                    g_strdup(verdict_text(flame, node)));
    }
    return card;
}
