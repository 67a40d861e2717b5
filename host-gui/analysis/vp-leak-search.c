/* Which of a process's blocks are judged together. A leak must be kept apart from a cache that
 * shares its allocating wrapper, and yet be found when no one of its stacks has enough samples. So
 * each stack is judged alone first. Those that this leaves open are pooled by function, and what is
 * open then, under the function that leads to most of it. */
#include "vp-leaks-private.h"

/* Of what is weighed, a common caller leads to this part. */
#define COMMON_PART 0.8

enum {
    /* Samples. */
    LEAST_OF_A_CANDIDATE = 4,
    ENOUGH_TO_STAND_ALONE = 30,
};

/* The blocks of one stack, up to the program's own innermost function. */
typedef struct {
    VpGrowth growth;
    VpBlocks blocks;
    double late_bytes; /* that are kept, and were not allocated at the start */
    gboolean is_open;
} Site;

typedef VP_TABLE(Site *) Pool;

typedef struct {
    VpLeaks *leaks;
    const VpProfile *profile;
    const VpOwner *owners;
    const VpHeapProcess *process;
    double distance, bound, caution;
    VP_TABLE(Site) sites; /* by function */
    GHashTable *rows;     /* by function and trend: the index of a growth, plus one */
} Search;

static int compare_sites(gconstpointer left, gconstpointer right, gpointer unused)
{
    const VpGrowth *a = &((const Site *)left)->growth, *b = &((const Site *)right)->growth;
    return VP_COMPARE(a->function, b->function) ?: VP_COMPARE(a->stack, b->stack);
}

static void sort_into_sites(Search *search)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL); /* plus one */
    for (guint32 i = 0; i < search->process->blocks.len; i++) {
        const VpBlock *block = search->process->blocks.at[i];
        guint32 stack = vp_block_site(block, search->profile, search->owners);
        guint32 index = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, GUINT_TO_POINTER(stack)));
        if (!index) {
            Site site = {{.stack = stack, .function = search->profile->calls[stack].function}};
            index = vp_table_add(search->sites, site) + 1;
            g_hash_table_insert(indexes, GUINT_TO_POINTER(stack), GUINT_TO_POINTER(index));
        }
        vp_table_add(search->sites.at[index - 1].blocks, block);
    }
    g_qsort_with_data(search->sites.at, (int)search->sites.len, sizeof(Site), compare_sites, NULL);
}

static double weight_of(const VpGrowth *growth)
{
    return growth->trend == VP_TREND_STEADY  ? growth->bytes_per_minute
           : growth->trend == VP_TREND_CHURN ? growth->allocated_bytes
                                             : growth->peak_bytes;
}

static void merge(VpGrowth *sum, const VpGrowth *part)
{
    VpGrowth rest = *part;
    if (weight_of(part) > weight_of(sum)) {
        rest = *sum;
        *sum = *part;
    }
    sum->stacks += rest.stacks;
    sum->bytes_per_minute += rest.bytes_per_minute;
    sum->error_per_minute = hypot(sum->error_per_minute, rest.error_per_minute);
    sum->live_bytes += rest.live_bytes;
    sum->grown_bytes += rest.grown_bytes;
    sum->peak_bytes += rest.peak_bytes;
    sum->allocated_bytes += rest.allocated_bytes;
    sum->samples += rest.samples;
    sum->doubt = sum->doubt ?: rest.doubt;
}

static void add_growth(Search *search, const VpGrowth *growth, const VpBlocks *blocks)
{
    if (growth->trend != VP_TREND_STEADY && !search->process->is_brief)
        search->bound =
            MAX(search->bound, vp_growth_bound(search->process, blocks, search->distance));
    if (growth->turns_over &&
        (growth->trend == VP_TREND_BOUNDED || growth->trend == VP_TREND_CHURN))
        search->bound = MAX(search->bound, vp_growth_bound_backlog(search->process, blocks));
    gpointer key = GSIZE_TO_POINTER(
        ((gsize)growth->function * 2 + !!growth->is_under) * (VP_TREND_CHURN + 1) + growth->trend);
    guint32 row = GPOINTER_TO_UINT(g_hash_table_lookup(search->rows, key));
    if (row)
        merge(&search->leaks->growths.at[row - 1], growth);
    else
        g_hash_table_insert(search->rows, key,
                            GUINT_TO_POINTER(vp_table_add(search->leaks->growths, *growth) + 1));
}

static void add_brief_site(Search *search, Site *site)
{
    VpGrowth *growth = &site->growth;
    for (guint32 i = 0; i < site->blocks.len; i++) {
        const VpBlock *block = site->blocks.at[i];
        growth->allocated_bytes += (double)block->bytes;
        if (vp_block_freed_ns(block) != VP_STILL_LIVE && block->ending != VP_FREE_EXEC)
            continue;
        growth->peak_bytes = growth->live_bytes += (double)block->bytes;
        growth->samples++;
    }
    growth->trend = growth->samples ? VP_TREND_EXITED : VP_TREND_CHURN;
    growth->thread = site->blocks.at[0]->thread;
    growth->time = search->process->time;
    growth->stacks = 1;
    growth->has_ended = TRUE;
    add_growth(search, growth, &site->blocks);
}

/* Among many stacks that keep blocks, one will look steady by chance, so each must show more. */
static void weigh_sites(Search *search)
{
    const VpHeapProcess *process = search->process;
    VpInterval known = {MIN(process->oldest_ns, process->time.from_ns), process->time.to_ns};
    VpInterval late = {vp_span_point_ns(known, VP_CURVE_STEPS / 8),
                       vp_span_point_ns(known, VP_CURVE_STEPS - 1)};
    guint32 candidates = 0;
    for (guint32 i = 0; i < search->sites.len; i++) {
        Site *site = &search->sites.at[i];
        guint32 samples = 0;
        for (guint32 k = 0; k < site->blocks.len; k++) {
            const VpBlock *block = site->blocks.at[k];
            if (!vp_block_is_kept(block, process) || block->born_ns < late.from_ns ||
                block->born_ns > late.to_ns)
                continue;
            site->late_bytes += (double)block->bytes;
            samples++;
        }
        candidates += samples >= LEAST_OF_A_CANDIDATE;
    }
    search->caution = sqrt(log(MAX(candidates / 2.0, 1)) / 2);
}

/* Afterwards it has only the blocks that a pool needs. */
static void judge_site(Search *search, Site *site)
{
    const VpHeapProcess *process = search->process;
    VpGrowth *growth = &site->growth, named = *growth;
    vp_growth_judge(growth, process, &site->blocks, search->caution);
    growth->function = named.function;
    growth->stack = named.stack;
    growth->stacks = 1;
    growth->thread = site->blocks.at[site->blocks.len - 1]->thread;
    site->is_open =
        growth->trend == VP_TREND_CHURN ||
        (growth->trend == VP_TREND_BOUNDED && growth->samples < pow(2 + search->caution, 2)) ||
        (growth->trend == VP_TREND_STEADY && !growth->is_resized) ||
        (growth->trend == VP_TREND_UNCLEAR && growth->samples < ENOUGH_TO_STAND_ALONE);
    if (!site->is_open)
        add_growth(search, growth, &site->blocks);
    guint32 count = 0;
    for (guint32 i = 0; i < site->blocks.len; i++) {
        const VpBlock *block = site->blocks.at[i];
        if (vp_block_lasts(block, process))
            site->blocks.at[count++] = block;
    }
    site->blocks.len = count;
}

/* The caller frees `blocks`. */
static VpGrowth judge_pool(const Search *search, const Pool *pool, VpBlocks *blocks, double caution)
{
    const Site *chief = pool->at[0];
    double allocated = 0;
    guint32 stacks = 0;
    gboolean has_unseen_frees = FALSE;
    for (guint32 i = 0; i < pool->len; i++) {
        const Site *site = pool->at[i];
        for (guint32 k = 0; k < site->blocks.len; k++)
            vp_table_add(*blocks, site->blocks.at[k]);
        if ((VP_COMPARE(site->late_bytes, chief->late_bytes)
                 ?: VP_COMPARE(site->growth.allocated_bytes, chief->growth.allocated_bytes)) > 0)
            chief = site;
        allocated += site->growth.allocated_bytes;
        stacks += site->late_bytes > 0;
        has_unseen_frees |= site->growth.doubt == VP_DOUBT_FREES;
    }
    VpGrowth growth = chief->growth;
    if (pool->len == 1)
        return growth;
    vp_growth_judge(&growth, search->process, blocks, caution);
    growth.function = chief->growth.function;
    growth.stack = chief->growth.stack;
    growth.thread = chief->growth.thread;
    growth.stacks = growth.trend == VP_TREND_STEADY ? MAX(stacks, 1) : pool->len;
    growth.allocated_bytes = allocated;
    if (has_unseen_frees && growth.trend == VP_TREND_STEADY)
        growth.doubt = VP_DOUBT_FREES;
    return growth;
}

/* Closes the sites if their trend is `gravest` or graver. `under` is their common caller, if any.
 */
static gboolean settle(Search *search, const Pool *pool, VpTrend gravest, guint32 under)
{
    if (!pool->len)
        return FALSE;
    VpBlocks blocks = {0};
    VpGrowth growth = judge_pool(search, pool, &blocks, under == VP_NONE ? search->caution : 0);
    if (under != VP_NONE && search->profile->calls[under].function != growth.function) {
        growth.is_under = TRUE;
        growth.stack = under;
        growth.function = search->profile->calls[under].function;
    }
    gboolean is_settled = growth.trend <= gravest;
    if (is_settled)
        add_growth(search, &growth, &blocks);
    for (guint32 i = 0; is_settled && i < pool->len; i++)
        pool->at[i]->is_open = FALSE;
    g_free(blocks.at);
    return is_settled;
}

static void settle_functions(Search *search, VpTrend gravest)
{
    Pool pool = {0};
    for (guint32 i = 0; i < search->sites.len; i++) {
        Site *site = &search->sites.at[i];
        if (site->is_open)
            vp_table_add(pool, site);
        if (i + 1 < search->sites.len && site[1].growth.function == site->growth.function)
            continue;
        settle(search, &pool, gravest, VP_NONE);
        for (guint32 k = 0; k < pool.len; k++)
            if (pool.at[k]->is_open && pool.at[k]->growth.trend == VP_TREND_STEADY)
                settle(search, &(Pool){&pool.at[k], 1}, gravest, VP_NONE);
        pool.len = 0;
    }
    g_free(pool.at);
}

static guint32 caller_of(const VpProfile *profile, const VpOwner *owners, guint32 place)
{
    guint32 parent = profile->stacks.at[place].parent;
    return parent == VP_NONE ? VP_NONE : owners[parent].place;
}

typedef struct {
    double weight;
    guint32 stack, depth;
    guint32 counted; /* the stack that last added to it, plus one */
} Caller;

guint32 vp_find_common_caller(const VpProfile *profile, const VpOwner *owners,
                              const VpWeighedStacks *stacks)
{
    g_autoptr(GHashTable) callers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double whole = 0;
    for (guint32 i = 0; i < stacks->len; i++)
        whole += stacks->at[i].weight;
    const Caller *best = NULL;
    for (guint32 i = 0; i < stacks->len; i++) {
        guint32 innermost = owners[stacks->at[i].stack].place, depth = 0;
        for (guint32 at = innermost; at != VP_NONE; at = caller_of(profile, owners, at))
            depth++;
        for (guint32 at = innermost; at != VP_NONE; at = caller_of(profile, owners, at), depth--) {
            gpointer key = GUINT_TO_POINTER(profile->calls[at].function);
            Caller *caller = g_hash_table_lookup(callers, key);
            if (!caller) {
                caller = g_memdup2(&(Caller){0, at, depth}, sizeof *caller);
                g_hash_table_insert(callers, key, caller);
            }
            caller->weight += caller->counted == i + 1 ? 0 : stacks->at[i].weight;
            caller->counted = i + 1;
            if (caller->weight >= COMMON_PART * whole && (!best || caller->depth > best->depth))
                best = caller;
        }
    }
    return best ? best->stack : VP_NONE;
}

static gboolean passes_through(const Search *search, guint32 stack, guint32 function)
{
    for (; stack != VP_NONE; stack = search->profile->stacks.at[stack].parent)
        if (search->profile->calls[stack].function == function)
            return TRUE;
    return FALSE;
}

static void settle_spread(Search *search)
{
    VpWeighedStacks late = {0};
    for (guint32 i = 0; i < search->sites.len; i++) {
        const Site *site = &search->sites.at[i];
        if (site->is_open && site->late_bytes > 0)
            vp_table_add(late, ((VpWeighedStack){site->growth.stack, site->late_bytes}));
    }
    guint32 under = vp_find_common_caller(search->profile, search->owners, &late);
    Pool pool = {0};
    VpBlocks blocks = {0};
    for (guint32 i = 0; i < search->sites.len; i++) {
        Site *site = &search->sites.at[i];
        if (!site->is_open)
            continue;
        for (guint32 k = 0; k < site->blocks.len; k++)
            vp_table_add(blocks, site->blocks.at[k]);
        if (under == VP_NONE ||
            passes_through(search, site->growth.stack, search->profile->calls[under].function))
            vp_table_add(pool, site);
    }
    if (late.len < 2 || !settle(search, &pool, VP_TREND_UNCLEAR, under))
        search->bound =
            MAX(search->bound, vp_growth_bound(search->process, &blocks, search->distance));
    g_free(blocks.at);
    g_free(pool.at);
    g_free(late.at);
}

double vp_leaks_search(VpLeaks *leaks, const VpOwner *owners, const VpHeapProcess *process,
                       double distance)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    Search search = {leaks, leaks->selection->profile, owners, process, distance, .rows = rows};
    sort_into_sites(&search);
    weigh_sites(&search);
    for (guint32 i = 0; i < search.sites.len; i++)
        (process->is_brief ? add_brief_site : judge_site)(&search, &search.sites.at[i]);
    if (!process->is_brief) {
        settle_functions(&search, VP_TREND_STEADY);
        settle_spread(&search);
        settle_functions(&search, VP_TREND_CHURN);
    }
    for (guint32 i = 0; i < search.sites.len; i++)
        g_free(search.sites.at[i].blocks.at);
    g_free(search.sites.at);
    return search.bound;
}
