#include "vp-allocations.h"

#include "vp-explain-private.h"
#include "vp-heap-events.h"
#include "vp-leaks-private.h"
#include "vp-text.h"
#include "vp-zone-stats.h"

/* Late and punctual ticks differ if their means are so many deviations and this factor apart. */
#define SURE_DEVIATIONS 3
#define NOTEWORTHY_FACTOR 1.5

/* Sums by stack, to be folded into functions. */
typedef struct {
    GHashTable *indexes; /* by stack, plus one */
    VpAllocators *sites;
} Tally;

/* What is needed of a loop until its sentences are written. */
typedef struct {
    VpLoopAllocations result;
    Tally tally;
    double variances[2]; /* of the blocks of punctual and of late ticks */
} Loop;

typedef struct {
    const VpSelection *selection;
    const VpProfile *profile;
    const VpOwner *owners;
    Loop *loops; /* by the profile's */
    Tally short_lived;
} Survey;

static void add_block(VpAllocated *sum, const VpBlock *block)
{
    sum->blocks += vp_block_count(block);
    sum->bytes += (double)block->bytes;
    sum->samples += !(block->flags & VP_BLOCK_PART);
}

static void tally_block(const Survey *survey, Tally *tally, const VpBlock *block)
{
    guint32 stack = vp_block_site(block, survey->profile, survey->owners);
    tally->indexes = tally->indexes ?: g_hash_table_new(NULL, NULL);
    guint32 index = GPOINTER_TO_UINT(g_hash_table_lookup(tally->indexes, GUINT_TO_POINTER(stack)));
    if (!index) {
        VpAllocator site = {survey->profile->calls[stack].function, stack};
        index = vp_table_add(*tally->sites, site) + 1;
        g_hash_table_insert(tally->indexes, GUINT_TO_POINTER(stack), GUINT_TO_POINTER(index));
    }
    add_block(&tally->sites->at[index - 1].sum, block);
}

static int compare_allocators(gconstpointer left, gconstpointer right, gpointer by_function)
{
    const VpAllocator *a = left, *b = right;
    return (by_function ? VP_COMPARE(a->function, b->function) : 0)
               ?: VP_COMPARE(b->sum.blocks, a->sum.blocks);
}

static void add_amount(GString *text, VpAllocated sum, double divisor)
{
    double blocks = sum.blocks / divisor;
    g_autofree char *count = blocks >= 9.95 || fabs(blocks - round(blocks)) < 0.005 * blocks
                                 ? vp_text_counted((guint64)MIN(round(blocks), 1e18), "block")
                                 : vp_text_number(blocks, blocks < 0.995 ? 2 : 1, " blocks");
    g_string_append_printf(text, "%s and ", blocks < 0.005 ? "under 0.01 blocks" : count);
    vp_words_add_bytes(text, sum.bytes / divisor);
}

static void fold(const Survey *survey, Tally *tally, double divisor, const char *unit)
{
    VpAllocators *all = tally->sites;
    g_clear_pointer(&tally->indexes, g_hash_table_unref);
    g_qsort_with_data(all->at, (int)all->len, sizeof *all->at, compare_allocators, all);
    guint32 count = 0;
    for (guint32 i = 0; i < all->len; i++) {
        if (!count || all->at[count - 1].function != all->at[i].function) {
            all->at[count++] = all->at[i];
            continue;
        }
        all->at[count - 1].sum.blocks += all->at[i].sum.blocks;
        all->at[count - 1].sum.bytes += all->at[i].sum.bytes;
        all->at[count - 1].sum.samples += all->at[i].sum.samples;
    }
    all->len = count;
    g_qsort_with_data(all->at, (int)all->len, sizeof *all->at, compare_allocators, NULL);
    for (guint32 i = 0; i < count; i++) {
        all->at[i].place = vp_words_describe_site(survey->profile, all->at[i].stack);
        GString *text = g_string_append(g_string_new(all->at[i].place), ": ");
        add_amount(text, all->at[i].sum, divisor);
        all->at[i].sentence = g_string_free(g_string_append(text, unit), FALSE);
    }
}

static void charge_ticks(const Survey *survey, GPtrArray *open, const VpBlock *block)
{
    for (guint i = open ? open->len : 0; i--;) {
        const VpZone *tick = open->pdata[i];
        if (block->born_ns - tick->start_ns >= tick->duration_ns) {
            g_ptr_array_remove_index_fast(open, i);
            continue;
        }
        Loop *loop = &survey->loops[vp_profile_zone_beat(survey->profile, tick).loop];
        gboolean is_late = vp_profile_zone_is_late(survey->profile, tick);
        add_block(is_late ? &loop->result.late : &loop->result.punctual, block);
        loop->variances[is_late] += pow(vp_block_count(block), 2);
        tally_block(survey, &loop->tally, block);
    }
}

static void begin_tick(const Survey *survey, GPtrArray **open, const VpZone *tick)
{
    const VpProfile *profile = survey->profile;
    if (tick->beat >= profile->beats.len)
        return;
    VpLoopAllocations *loop = &survey->loops[profile->beats.at[tick->beat].loop].result;
    ++*(vp_profile_zone_is_late(profile, tick) ? &loop->late_ticks : &loop->punctual_ticks);
    GPtrArray **ticks = &open[profile->first_names[tick->thread]];
    *ticks = *ticks ?: g_ptr_array_new();
    g_ptr_array_add(*ticks, (gpointer)tick);
}

/* A tick that is selected counts whole, even where it outlasts the time range. */
static void sweep(Survey *survey, VpAllocations *allocations)
{
    const VpSelection *selection = survey->selection;
    const VpProfile *profile = survey->profile;
    g_autoptr(GPtrArray) runs = vp_zone_runs_select(selection);
    g_autofree GPtrArray **open = g_new0(GPtrArray *, profile->threads.len); /* by first name */
    g_autofree gboolean *is_admitted = g_new(gboolean, profile->threads.len);
    for (guint32 id = 0; id < profile->threads.len; id++)
        is_admitted[id] = vp_filter_admits_thread(selection->filter, &profile->threads.at[id]);
    guint next = 0;
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        const VpBlock *block = &profile->blocks.at[i];
        while (next < runs->len && ((const VpZone *)runs->pdata[next])->start_ns <= block->born_ns)
            begin_tick(survey, open, runs->pdata[next++]);
        charge_ticks(survey, open[profile->first_names[block->thread]], block);
        if (!is_admitted[block->thread] || block->born_ns < selection->start_ns ||
            !vp_selection_overlaps(selection, block->born_ns, block->born_ns))
            continue;
        add_block(&allocations->all, block);
        if (!vp_block_is_short_lived(block))
            continue;
        add_block(&allocations->short_lived, block);
        tally_block(survey, &survey->short_lived, block);
    }
    while (next < runs->len)
        begin_tick(survey, open, runs->pdata[next++]);
    for (guint32 id = 0; id < profile->threads.len; id++)
        g_clear_pointer(&open[id], g_ptr_array_unref);
}

static char *compare_ticks(const Loop *loop)
{
    const VpLoopAllocations *of = &loop->result;
    if (!of->late_ticks || !of->punctual_ticks || !of->allocators.len)
        return g_strdup("");
    double lates = (double)of->late_ticks, punctuals = (double)of->punctual_ticks;
    double late = of->late.blocks / lates, punctual = of->punctual.blocks / punctuals;
    /* If they are alike, each tick has the variance that all have on average. */
    double deviation = sqrt((loop->variances[0] + loop->variances[1]) / (lates * punctuals));
    gboolean differ = fabs(late - punctual) >= SURE_DEVIATIONS * deviation &&
                      MAX(late, punctual) >= NOTEWORTHY_FACTOR * MIN(late, punctual) &&
                      (late > punctual ? of->late : of->punctual).samples >= 5;
    if (!differ)
        return g_strdup(
            deviation * SURE_DEVIATIONS <= MAX(late, punctual)
                ? "Late ticks allocate about as often as punctual ones."
                : "There are too few samples to compare late ticks with punctual ones.");
    GString *text = g_string_new("A late tick allocates ");
    add_amount(text, of->late, lates);
    if (of->punctual.samples)
        add_amount(g_string_append(text, ", and a punctual one "), of->punctual, punctuals);
    else
        g_string_append(text, ", and none was sampled in punctual ones");
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static void describe_loop(const Survey *survey, Loop *loop)
{
    const VpProfile *profile = survey->profile;
    VpLoopAllocations *of = &loop->result;
    const VpZoneKind *kind = &profile->zone_kinds.at[profile->loops.at[of->loop].kind];
    double ticks = (double)(of->punctual_ticks + of->late_ticks);
    VpAllocated sum = {of->punctual.blocks + of->late.blocks, of->punctual.bytes + of->late.bytes,
                       of->punctual.samples + of->late.samples};
    fold(survey, &loop->tally, ticks, " a tick");
    GString *text = g_string_new(NULL);
    vp_words_add_thread(text, profile, of->thread, NULL);
    if (!(kind->flags & VP_ZONE_IS_FOUND))
        g_string_append_printf(text, "'s %s", kind->name);
    g_autofree char *count = vp_text_counted(of->punctual_ticks + of->late_ticks, "tick");
    g_autofree char *samples = vp_text_counted(sum.samples, "sample");
    if (sum.samples) {
        add_amount(g_string_append(text, " allocates "), sum, ticks);
        g_string_append_printf(text, " a tick, by %s in %s.", samples, count);
    } else {
        g_string_append_printf(text, " has no sampled allocation in %s.", count);
    }
    of->sentence = g_string_free(text, FALSE);
    of->comparison = compare_ticks(loop);
}

static double blocks_per_tick(const VpLoopAllocations *loop)
{
    return (loop->punctual.blocks + loop->late.blocks) /
           (double)(loop->punctual_ticks + loop->late_ticks);
}

static int compare_loops(gconstpointer a, gconstpointer b, gpointer unused)
{
    return VP_COMPARE(blocks_per_tick(b), blocks_per_tick(a));
}

static char *describe_short_lived(const VpAllocations *allocations)
{
    if (!allocations->short_lived.samples)
        return g_strdup("");
    g_autofree char *share =
        vp_text_share(allocations->short_lived.blocks / MAX(allocations->all.blocks, 1));
    GString *text = g_string_new("Freed within 1 ms: ");
    add_amount(text, allocations->short_lived, 1);
    g_string_append_printf(text, ", or %s of all allocations.", share);
    return g_string_free(text, FALSE);
}

VpAllocations *vp_allocations_new(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    if (!vp_profile_has_heap(profile))
        return NULL;
    VpAllocations *allocations = g_atomic_rc_box_new0(VpAllocations);
    allocations->selection = vp_selection_ref(selection);
    g_autofree VpOwner *owners = vp_owners_find(selection);
    g_autofree guint32 *names = vp_threads_find_latest_names(profile);
    g_autofree Loop *loops = g_new0(Loop, profile->loops.len);
    for (guint32 id = 0; id < profile->loops.len; id++)
        loops[id] = (Loop){{id, names[profile->loops.at[id].thread]},
                           {.sites = &loops[id].result.allocators}};
    Survey survey = {
        selection, profile, owners, loops, {.sites = &allocations->short_lived_allocators}};
    sweep(&survey, allocations);
    for (guint32 id = 0; id < profile->loops.len; id++) {
        if (!loops[id].result.punctual_ticks && !loops[id].result.late_ticks)
            continue;
        describe_loop(&survey, &loops[id]);
        vp_table_add(allocations->loops, loops[id].result);
    }
    g_qsort_with_data(allocations->loops.at, (int)allocations->loops.len, sizeof(VpLoopAllocations),
                      compare_loops, NULL);
    fold(&survey, &survey.short_lived, 1, "");
    allocations->short_lived_sentence = describe_short_lived(allocations);
    return allocations;
}

VpAllocations *vp_allocations_ref(const VpAllocations *allocations)
{
    return g_atomic_rc_box_acquire((VpAllocations *)allocations);
}

static void clear_allocators(VpAllocators *allocators)
{
    for (guint32 i = 0; i < allocators->len; i++) {
        g_free(allocators->at[i].place);
        g_free(allocators->at[i].sentence);
    }
    g_free(allocators->at);
}

static void clear_allocations(gpointer data)
{
    VpAllocations *allocations = data;
    for (guint32 i = 0; i < allocations->loops.len; i++) {
        clear_allocators(&allocations->loops.at[i].allocators);
        g_free(allocations->loops.at[i].sentence);
        g_free(allocations->loops.at[i].comparison);
    }
    g_free(allocations->loops.at);
    clear_allocators(&allocations->short_lived_allocators);
    g_free(allocations->short_lived_sentence);
    vp_selection_unref(allocations->selection);
}

void vp_allocations_unref(VpAllocations *allocations)
{
    g_atomic_rc_box_release_full(allocations, clear_allocations);
}
