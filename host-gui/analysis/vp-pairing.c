/* An equal number proves nothing: put a lambda in front, and #2 is what #1 was. Nor may all of them
 * be summed, or one that became dearer would hide among the others. So each step pairs some of
 * those that the earlier ones have left:
 *
 * 1. those that alone have their caller and callee, on both sides;
 * 2. all by their order, if both sides have the same names, or the same few;
 * 3. those that keep their order and account for most of the cost, as a diff of text would;
 * 4. the rest, which have moved, by their rank in cost. */
#include "vp-pairing.h"

#include "vp-table.h"

#include <math.h>

enum {
    /* One with fewer may be there on one side only, by chance. */
    SURE_SAMPLES = 5,
    FEW = 8,
    MOST_ALIGNED = 1024,
};

static VpSibling *at(const GPtrArray *list, guint index)
{
    return list->pdata[index];
}

static void join(VpSibling *old, VpSibling *new)
{
    old->partner = new;
    new->partner = old;
}

static int compare_order(gconstpointer a, gconstpointer b)
{
    return strcmp((*(VpSibling *const *)a)->order, (*(VpSibling *const *)b)->order);
}

static int compare_shares(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE((*(VpSibling *const *)b)->share, (*(VpSibling *const *)a)->share)
               ?: compare_order(a, b);
}

/* The dearest first. */
static GPtrArray *list_single(const GPtrArray *all, double least_samples)
{
    GPtrArray *single = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (!at(all, i)->partner && at(all, i)->samples >= least_samples)
            g_ptr_array_add(single, at(all, i));
    g_ptr_array_sort(single, compare_shares);
    return single;
}

/* To the one that has them, or NULL for several. */
static GHashTable *index_surroundings(const GPtrArray *list)
{
    GHashTable *index = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < list->len; i++) {
        gpointer key = GUINT_TO_POINTER(at(list, i)->surroundings);
        g_hash_table_insert(index, key, g_hash_table_contains(index, key) ? NULL : at(list, i));
    }
    return index;
}

static void pair_by_surroundings(GPtrArray *before, GPtrArray *after)
{
    g_autoptr(GHashTable) olds = index_surroundings(before);
    g_autoptr(GHashTable) news = index_surroundings(after);
    for (guint i = 0; i < before->len; i++) {
        gpointer key = GUINT_TO_POINTER(at(before, i)->surroundings);
        if (g_hash_table_lookup(olds, key) && g_hash_table_lookup(news, key))
            join(at(before, i), g_hash_table_lookup(news, key));
    }
}

static void pair_by_rank(GPtrArray *before, GPtrArray *after)
{
    for (guint i = 0; i < MIN(before->len, after->len); i++)
        join(at(before, i), at(after, i));
}

static void pair_by_order(GPtrArray *before, GPtrArray *after)
{
    if (before->len != after->len)
        return;
    g_ptr_array_sort(before, compare_order);
    g_ptr_array_sort(after, compare_order);
    for (guint i = 0; before->len > FEW && i < before->len; i++)
        if (!g_str_equal(at(before, i)->name, at(after, i)->name))
            return;
    pair_by_rank(before, after);
}

/* The cost that both have, and less the more they differ. An equal name breaks a tie. */
static float likeness(const VpSibling *a, const VpSibling *b)
{
    double least = MIN(a->share, b->share);
    return (float)(least * sqrt(least / MAX(a->share, b->share)) *
                   (g_str_equal(a->name, b->name) ? 1.25 : 1));
}

/* Code that has moved may have been aligned with whatever small function lay on its way. */
static void part_unlike(const GPtrArray *before)
{
    for (guint i = 0; i < before->len; i++) {
        VpSibling *old = at(before, i), *new = old->partner;
        if (new &&MAX(old->share, new->share) > 2 * MIN(old->share, new->share))
            old->partner = new->partner = NULL;
    }
}

static void pair_by_alignment(GPtrArray *before, GPtrArray *after)
{
    g_ptr_array_set_size(before, (int)MIN(before->len, MOST_ALIGNED));
    g_ptr_array_set_size(after, (int)MIN(after->len, MOST_ALIGNED));
    g_ptr_array_sort(before, compare_order);
    g_ptr_array_sort(after, compare_order);
    guint width = after->len + 1;
    g_autofree float *best = g_new0(float, (before->len + 1) * width);
    for (guint i = 1; i <= before->len; i++) {
        for (guint k = 1; k <= after->len; k++) {
            float *cell = &best[i * width + k], *above = cell - width;
            *cell = fmaxf(fmaxf(cell[-1], *above),
                          above[-1] + likeness(at(before, i - 1), at(after, k - 1)));
        }
    }
    for (guint i = before->len, k = after->len; i && k;) {
        const float *cell = &best[i * width + k];
        if (*cell == cell[-1])
            k--;
        else if (*cell == *(cell - width))
            i--;
        else
            join(at(before, --i), at(after, --k));
    }
    part_unlike(before);
}

void vp_pair_siblings(const GPtrArray *before, const GPtrArray *after)
{
    static const struct {
        void (*pair)(GPtrArray *before, GPtrArray *after);
        double least_samples;
    } STEPS[] = {
        {pair_by_surroundings, SURE_SAMPLES},
        {pair_by_order, SURE_SAMPLES},
        {pair_by_alignment, 0},
        {pair_by_rank, 0},
    };
    for (guint i = 0; i < G_N_ELEMENTS(STEPS); i++) {
        g_autoptr(GPtrArray) olds = list_single(before, STEPS[i].least_samples);
        g_autoptr(GPtrArray) news = list_single(after, STEPS[i].least_samples);
        STEPS[i].pair(olds, news);
    }
}
