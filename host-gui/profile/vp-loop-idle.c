/* Every wait that a tick always holds has the loop's rhythm. The loop rests in the one that takes
 * up the slack, else in a sleep, else in the longest. Of two rhythms the faster is the loop's, as
 * the other is something that it does now and then.
 *
 * A compiler may copy the loop's call, and a stack may be unfinished. So waits at other sites count
 * too, if they may be the same call and come in its place:
 *
 *     wake-ups at the site      0   10   20        40   50
 *     at another, at 30         it ends on the beat, and is the idle wait
 *     at another, at 27         it is part of the tick */
#include "vp-loop-idle.h"

#include "vp-id-index.h"

#include <math.h>

#define SAME_PERIOD 0.15
#define ON_THE_BEAT 0.05
#define LEAST_SLACK_NS 100e3
#define LEAST_FITTING 0.8
/* Of what another rhythm has. Retries in a few ticks have less, and a starved loop has more. */
#define LEAST_COVER 0.15
/* With so much of its time in the wait of a function further out, a thread is not in a loop. */
#define MOST_OUTSIDE 0.2

enum {
    LEAST_WAITS = 3
};

/* The waits at one site, or at all sites with the same functions. */
typedef struct {
    VpIdle idle;
    guint32 site;
    guint32 family; /* of a site: the candidate that has it among others */
    guint32 members;
    gboolean is_mixed; /* its members are waits of different sorts */
} Candidate;

typedef struct {
    const VpWaits *waits;
    VP_TABLE(Candidate) all; /* the sites, then the families */
} Search;

static guint32 path_of(const VpWaits *waits, const VpWaitSite *site)
{
    return site->stack == VP_NONE ? 0 : waits->index->paths[site->stack];
}

static gboolean is_same_family(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const Search *search = table;
    const VpWaitSite *a = &search->all.at[id].idle.site, *b = wanted;
    return a->kind == b->kind && path_of(search->waits, a) == path_of(search->waits, b);
}

static gboolean are_alike(const VpRhythm *a, const VpRhythm *b)
{
    return vp_rhythm_drifts(a) == vp_rhythm_drifts(b) &&
           (!vp_rhythm_drifts(a) || fabs(a->rest - b->rest) <= 2 * ON_THE_BEAT * a->rest);
}

static void add_to_family(Search *search, VpIdIndex *by_path, guint32 id)
{
    Candidate member = search->all.at[id];
    const VpWaitSite *site = &member.idle.site;
    guint32 at = vp_id_index_intern(by_path, path_of(search->waits, site), is_same_family, search,
                                    site, search->all.len);
    if (at == search->all.len)
        vp_table_add(search->all, ((Candidate){{.site = *site}, id}));
    Candidate *family = &search->all.at[at];
    search->all.at[id].family = at;
    family->idle.site.waited += family->members++ ? site->waited : 0;
    if (family->idle.rhythm.period && member.idle.rhythm.period)
        family->is_mixed |= !are_alike(&family->idle.rhythm, &member.idle.rhythm);
    else if (member.idle.rhythm.period)
        family->idle.rhythm = member.idle.rhythm;
}

static void list_candidates(Search *search)
{
    const VpWaits *waits = search->waits;
    if (!waits->sites.len)
        return;
    for (guint32 id = 0; id < waits->sites.len; id++)
        vp_table_add(search->all, ((Candidate){{.site = waits->sites.at[id]}, id, VP_NONE}));
    for (guint32 i = 0; i < waits->all.len; i++)
        vp_table_add(search->all.at[waits->all.at[i].site].idle.waits, waits->all.at[i]);
    g_auto(VpIdIndex) by_path = {0};
    for (guint32 id = 0; id < waits->sites.len; id++) {
        VpIdle *idle = &search->all.at[id].idle;
        idle->rhythm = vp_rhythm_find(waits, &idle->waits, idle->site.kind);
        /* A rare one may be anything, and is left to adopt_siblings(). */
        if (idle->site.is_whole && idle->site.count >= 2 * LEAST_WAITS)
            add_to_family(search, &by_path, id);
    }
    for (guint32 i = 0; i < waits->all.len; i++) {
        const Candidate *member = &search->all.at[waits->all.at[i].site];
        Candidate *family = member->family == VP_NONE ? NULL : &search->all.at[member->family];
        if (family && family->members > 1 && !family->is_mixed)
            vp_table_add(family->idle.waits, waits->all.at[i]);
    }
    for (guint32 id = waits->sites.len; id < search->all.len; id++) {
        VpIdle *idle = &search->all.at[id].idle;
        idle->rhythm = vp_rhythm_find(waits, &idle->waits, idle->site.kind);
        /* Unless the whole beats faster than its parts, the others are not the same wait. */
        for (guint32 k = 0; k < waits->sites.len && idle->rhythm.period; k++)
            if (search->all.at[k].family == id &&
                search->all.at[k].idle.waits.len > LEAST_FITTING * idle->waits.len)
                idle->rhythm.period = 0;
    }
}

/* Whether the function in which the stacks part calls a library for the first, with none of the
 * program's own functions between. */
static gboolean is_called_directly(const VpProfile *profile, guint32 stack, guint32 other)
{
    guint32 callee = VP_NONE;
    for (guint32 parent; (parent = profile->stacks.at[stack].parent) != VP_NONE; stack = parent) {
        if (parent <= other && other < profile->stack_ends[parent])
            return callee != VP_NONE && vp_profile_stack_function(profile, callee)->binary !=
                                            vp_profile_stack_function(profile, stack)->binary;
        if (!g_str_has_prefix(vp_profile_stack_function(profile, stack)->name, "std::"))
            callee = stack;
    }
    return FALSE;
}

static gboolean is_further_out(const VpProfile *profile, const VpIdle *outer, const VpIdle *inner)
{
    return outer->site.is_whole && inner->site.is_whole &&
           is_called_directly(profile, outer->site.stack, inner->site.stack) &&
           !is_called_directly(profile, inner->site.stack, outer->site.stack);
}

static int claim_of(const VpIdle *idle)
{
    return idle->rhythm.pacing == VP_PACING_FIXED ? VP_PACING_UNKNOWN : (int)idle->rhythm.pacing;
}

static gboolean is_better(const VpProfile *profile, const VpIdle *one, const VpIdle *other)
{
    if (claim_of(one) != claim_of(other))
        return claim_of(one) > claim_of(other);
    if (fabs(one->rhythm.period - other->rhythm.period) <= SAME_PERIOD * other->rhythm.period)
        return one->site.waited > other->site.waited;
    return one->rhythm.period < other->rhythm.period ? !is_further_out(profile, other, one)
                                                     : is_further_out(profile, one, other);
}

static double span_of(const VpIdle *idle)
{
    return idle->waits.at[idle->waits.len - 1].to - idle->waits.at[0].from;
}

/* As are the steps of a job that a thread takes on now and then. */
static gboolean is_part_of_job(const Search *search, const VpIdle *idle)
{
    for (guint32 id = 0; id < search->waits->sites.len; id++) {
        const VpIdle *outer = &search->all.at[id].idle;
        if (outer->site.waited > MOST_OUTSIDE * span_of(idle) && outer->site.count >= LEAST_WAITS &&
            !outer->rhythm.period && !vp_reason_is_sleep(outer->site.kind) &&
            idle->rhythm.pacing != VP_PACING_SCHEDULE &&
            is_further_out(search->waits->profile, outer, idle))
            return TRUE;
    }
    return FALSE;
}

/* The time for which it kept its rhythm. */
static double cover_of(const VpIdle *idle)
{
    return idle->rhythm.period ? MIN(idle->waits.len * idle->rhythm.period, span_of(idle)) : 0;
}

static Candidate *choose_by_rhythm(const Search *search)
{
    double longest = 0, most_cover = 0;
    for (guint32 id = 0; id < search->all.len; id++) {
        const VpIdle *idle = &search->all.at[id].idle;
        longest = idle->rhythm.period ? MAX(longest, span_of(idle)) : longest;
        most_cover = MAX(most_cover, cover_of(idle));
    }
    Candidate *best = NULL;
    for (guint32 id = 0; id < search->all.len; id++) {
        Candidate *next = &search->all.at[id];
        if (next->idle.rhythm.period && 2 * span_of(&next->idle) >= longest &&
            cover_of(&next->idle) >= LEAST_COVER * most_cover &&
            (!best || is_better(search->waits->profile, &next->idle, &best->idle)))
            best = next;
    }
    return best && !is_part_of_job(search, &best->idle) ? best : NULL;
}

static Candidate *choose_by_time(const Search *search)
{
    Candidate *best = NULL;
    for (guint32 id = 0; id < search->waits->sites.len; id++) {
        Candidate *next = &search->all.at[id];
        if (next->idle.site.count >= LEAST_WAITS &&
            (!best || next->idle.site.waited > best->idle.site.waited))
            best = next;
    }
    if (best)
        best->idle.rhythm = (VpRhythm){0};
    return best;
}

static gboolean may_be_same_call(const VpWaits *waits, const VpWaitSite *a, const VpWaitSite *b)
{
    const VpStack *stacks = waits->profile->stacks.at;
    if (a->kind != b->kind && a->kind != VP_REASON_UNKNOWN && b->kind != VP_REASON_UNKNOWN)
        return FALSE;
    if (a->is_whole && b->is_whole)
        return path_of(waits, a) == path_of(waits, b);
    return a->stack == VP_NONE || b->stack == VP_NONE ||
           stacks[a->stack].frame == stacks[b->stack].frame;
}

/* What is known of a site's waits beside the idle ones. */
typedef struct {
    gboolean is_idle, is_sibling;
    guint32 inside;  /* ticks of the usual length */
    guint32 fitting; /* in the place of an idle wait */
} Standing;

static gboolean fits(const VpRhythm *rhythm, const VpWait *before, const VpWait *wait,
                     gboolean is_inner)
{
    if (!before && !vp_rhythm_drifts(rhythm))
        return !is_inner && wait->woken - wait->from <= rhythm->period;
    double end =
        vp_rhythm_drifts(rhythm) ? wait->from + rhythm->rest : before->woken + rhythm->period;
    double slack = ON_THE_BEAT * rhythm->rest + LEAST_SLACK_NS;
    if (wait->from > end)
        return !is_inner && wait->asleep - wait->from <= rhythm->period + slack;
    return wait->flags & VP_PAUSE_OPEN ? !is_inner && wait->asleep <= end + slack
                                       : wait->asleep <= end + slack && wait->woken >= end - slack;
}

static void count_inside(const VpWaits *waits, const VpIdle *idle, Standing *sites)
{
    for (guint32 i = 0, next = 0; i < waits->all.len; i++) {
        const VpWait *wait = &waits->all.at[i], *at = idle->waits.at;
        if (next < idle->waits.len && at[next].first_spell == wait->first_spell)
            next++;
        else if (next && next < idle->waits.len)
            sites[wait->site].inside +=
                at[next].woken - at[next - 1].woken < 1.5 * idle->rhythm.period;
    }
}

/* The first pass learns which sites nearly always fit, and the second takes all of their waits. */
static VpWaitList adopt_siblings(const VpWaits *waits, const VpIdle *idle)
{
    g_autofree Standing *sites = g_new0(Standing, waits->sites.len);
    for (guint32 i = 0; i < idle->waits.len; i++)
        sites[idle->waits.at[i].site].is_idle = TRUE;
    for (guint32 id = 0; id < waits->sites.len && idle->rhythm.period; id++)
        sites[id].is_sibling = may_be_same_call(waits, &idle->site, &waits->sites.at[id]);
    count_inside(waits, idle, sites);
    VpWaitList list = {0};
    for (int pass = 0; pass < 2; pass++) {
        list.len = 0;
        for (guint32 i = 0; i < waits->all.len; i++) {
            const VpWait *wait = &waits->all.at[i],
                         *last = list.len ? &list.at[list.len - 1] : NULL;
            Standing *site = &sites[wait->site];
            gboolean is_inner = 4 * site->inside > waits->sites.at[wait->site].count;
            gboolean takes_place = site->is_sibling &&
                                   !(is_inner && waits->sites.at[wait->site].is_whole) &&
                                   fits(&idle->rhythm, last, wait, is_inner);
            site->fitting += takes_place;
            if (site->is_idle || takes_place)
                vp_table_add(list, *wait);
        }
        for (guint32 id = 0; id < waits->sites.len; id++)
            sites[id].is_idle |= sites[id].fitting >= LEAST_FITTING * waits->sites.at[id].count;
    }
    return list;
}

VpIdle vp_idle_find(const VpWaits *waits, gboolean needs_rhythm)
{
    Search search = {waits};
    list_candidates(&search);
    const Candidate *best = choose_by_rhythm(&search);
    if (!best && !needs_rhythm)
        best = choose_by_time(&search);
    VpIdle idle = {0};
    if (best)
        idle = (VpIdle){adopt_siblings(waits, &best->idle), best->idle.site, best->idle.rhythm};
    for (guint32 id = 0; id < search.all.len; id++)
        g_free(search.all.at[id].idle.waits.at);
    g_free(search.all.at);
    return idle;
}
