/* A late tick is judged by what it has over a usual one of its loop, so a wait or a function that
 * takes long in every tick is not the cause. The cause with the most excess is named, if that is
 * most of the lateness. Three things are consequences, and are set aside first:
 *
 * Preemption of extra work. Had the work not been there, nobody could have interrupted it.
 *
 * The kernel's work. Running that no sample covers, beside new waits for a file or for pages, is
 * taken for the rest of that work.
 *
 * The tick before. One that starts late because that was still running has its verdict. */
#include "vp-explain-private.h"
#include "vp-ledger.h"
#include "vp-loops.h"

#define MOST 0.6
#define LEAST_OF_EXCESS 0.4
#define LEAST_OF_LATENESS 0.5
#define LEAST_SECOND 0.2
#define LEAST_RIVAL 0.2
#define LEAST_SAMPLED 0.5
#define LEAST_TRACED 0.05
#define LEAST_AT_CALLS 0.25
#define LEAST_WAITED 0.15
#define NEW 0.05 /* of a function's time in this tick, a usual tick has less than this */
#define ORDINARY_EXCESS 0.25
#define LEAST_SLOWDOWN 1.1
#define SEVERAL_PERIODS 3
#define NOTEWORTHY_WAIT 0.1 /* of the excess: the same wait in a usual tick */

enum {
    MOST_USUAL_TICKS = 1000,
    LEAST_PUNCTUAL_PART = 10,
    FEWEST_SAMPLES = 2,
    FEWEST_SPARSE_SAMPLES = 4,
};

typedef struct {
    const VpProfile *profile;
    const VpWitness *witness;
    const VpClimate *climate;
    VpLoopTicks of;
    VpLedger ledger;
    double budget_ns; /* or the period */
    double usual_ns;
    double usual_khz; /* 0 if unknown */
} Judge;

static VpInterval time_of(const VpZone *tick)
{
    return (VpInterval){tick->start_ns, tick->start_ns + tick->duration_ns};
}

static const VpAccount *account_at(const Judge *judge, guint32 account)
{
    return &judge->ledger.accounts.at[account];
}

static guint32 key_of(const Judge *judge, guint32 account)
{
    return account == VP_NONE ? VP_NONE : (guint32)account_at(judge, account)->key;
}

static int compare_lengths(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE((*(const VpZone *const *)a)->duration_ns,
                      (*(const VpZone *const *)b)->duration_ns);
}

/* The punctual ticks but for their longest. Where hardly any is punctual, the shortest of all. */
static GPtrArray *choose_usual_ticks(const Judge *judge)
{
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    g_autoptr(GPtrArray) punctual = g_ptr_array_new();
    for (guint32 i = 0; i < judge->of.loop->count; i++) {
        const VpZone *tick = judge->of.ticks[i];
        if (!tick->flags)
            g_ptr_array_add(whole, (gpointer)tick);
        if (!tick->flags && !vp_profile_zone_is_late(judge->profile, tick))
            g_ptr_array_add(punctual, (gpointer)tick);
    }
    gboolean has_punctual = punctual->len * (guint64)LEAST_PUNCTUAL_PART >= whole->len;
    GPtrArray *ticks = g_ptr_array_ref(has_punctual ? punctual : whole);
    g_ptr_array_sort(ticks, compare_lengths);
    g_ptr_array_set_size(ticks,
                         (int)(has_punctual ? ticks->len - ticks->len / 20 : (ticks->len + 3) / 4));
    return ticks;
}

static guint32 find_core(const Judge *judge, const VpZone *tick)
{
    VpSpells spells = vp_states_spells(judge->profile, tick->thread, time_of(tick));
    VpSampleIds ids = vp_witness_samples(judge->witness, tick->thread, time_of(tick));
    return spells.len ? spells.at[spells.len / 2].cpu
           : ids.len  ? judge->profile->samples.at[ids.at[ids.len / 2]].cpu
                      : VP_CPU_UNKNOWN;
}

static void measure_usual_tick(Judge *judge)
{
    g_autoptr(GPtrArray) ticks = choose_usual_ticks(judge);
    guint count = 0, speed_count = 0;
    for (guint i = 0; i < ticks->len; i += 1 + ticks->len / MOST_USUAL_TICKS, count++) {
        const VpZone *tick = ticks->pdata[i];
        vp_ledger_charge(&judge->ledger, tick->thread, time_of(tick));
        judge->usual_ns += (double)tick->duration_ns;
        gint64 khz = vp_climate_khz(judge->climate, find_core(judge, tick), time_of(tick));
        judge->usual_khz += (double)khz;
        speed_count += khz > 0;
    }
    judge->usual_ns /= MAX(count, 1);
    judge->usual_khz /= MAX(speed_count, 1);
    vp_ledger_make_usual(&judge->ledger, MAX(count, 1));
}

/* The time between two ticks, less the `allowed_ns` that the loop was to spend there. That is taken
 * from its own wait first, so that whatever else it did between the ticks is judged. */
static void charge_rest(Judge *judge, guint32 thread, VpInterval time, guint64 allowed_ns)
{
    VpSpells spells = vp_states_spells(judge->profile, thread, time);
    const VpSpell *rest = NULL;
    for (const VpSpell *spell = spells.at; spells.len--; spell++)
        rest = vp_spell_is_idle(judge->profile, spell) ? spell : rest;
    guint64 rest_ns = rest ? MAX(rest->from_ns, time.from_ns) : time.from_ns;
    guint64 taken_ns = rest ? MIN(vp_interval_overlap(time, rest_ns, rest->to_ns), allowed_ns) : 0;
    guint64 before_ns = MIN(allowed_ns - taken_ns, rest_ns - time.from_ns);
    vp_ledger_charge(&judge->ledger, thread, (VpInterval){time.from_ns + before_ns, rest_ns});
    vp_ledger_charge(&judge->ledger, thread,
                     (VpInterval){rest_ns + allowed_ns - before_ns, time.to_ns});
}

/* Returns for how long the tick before still ran after this one was due. */
static double charge_tick(Judge *judge, guint32 index, VpInterval reach)
{
    const VpZone *tick = judge->of.ticks[index];
    VpInterval time = time_of(tick);
    guint64 free_ns =
        index ? MIN(time_of(judge->of.ticks[index - 1]).to_ns, time.from_ns) : reach.from_ns;
    if (vp_profile_kind_is_found(judge->profile, tick->kind)) /* it only rests between them */
        free_ns = MAX(free_ns, reach.from_ns);
    vp_ledger_turn_page(&judge->ledger);
    if (reach.from_ns < time.from_ns)
        charge_rest(judge, tick->thread, (VpInterval){free_ns, time.from_ns},
                    reach.from_ns - MIN(reach.from_ns, free_ns));
    vp_ledger_charge(&judge->ledger, tick->thread, time);
    guint64 period_ns = judge->of.loop->period_ns;
    if (reach.to_ns > time.to_ns)
        charge_rest(judge, tick->thread, (VpInterval){time.to_ns, reach.to_ns},
                    period_ns - MIN(period_ns, tick->duration_ns));
    return (double)(free_ns - MIN(free_ns, reach.from_ns));
}

static gboolean is_new(const VpAccount *function)
{
    return function->usual_ns < NEW * function->tick_ns;
}

/* Of the functions that have most of the extra samples with their callees. */
static const VpAccount *find_innermost(const Judge *judge, gboolean must_be_new)
{
    const VpLedger *ledger = &judge->ledger;
    double least_ns = MOST * vp_ledger_excess(ledger, VP_ACCOUNT_SAMPLED);
    const VpAccount *best = NULL;
    for (guint32 i = 0; i < ledger->touched.len && least_ns > 0; i++) {
        const VpAccount *account = account_at(judge, ledger->touched.at[i]);
        if (account->parent == VP_ACCOUNT_SAMPLED && account->samples >= FEWEST_SAMPLES &&
            vp_ledger_excess(ledger, ledger->touched.at[i]) >= least_ns &&
            (!must_be_new || is_new(account)) &&
            (!best || account->heights / account->samples < best->heights / best->samples))
            best = account;
    }
    return best;
}

/* Whether no function that a usual tick all but lacks has most of the extra samples. */
static gboolean is_usual_work(const Judge *judge)
{
    const VpLedger *ledger = &judge->ledger;
    double least_ns = MOST * vp_ledger_excess(ledger, VP_ACCOUNT_SAMPLED);
    for (guint32 i = 0; i < ledger->touched.len; i++) {
        const VpAccount *account = account_at(judge, ledger->touched.at[i]);
        if (account->parent == VP_ACCOUNT_SAMPLED &&
            vp_ledger_excess(ledger, ledger->touched.at[i]) >= least_ns &&
            account->usual_ns <= NEW * account_at(judge, VP_ACCOUNT_SAMPLED)->usual_ns)
            return FALSE;
    }
    return TRUE;
}

/* The same work on a slower core takes longer by the ratio of the frequencies. */
static gboolean blame_slow_core(const Judge *judge, VpTickVerdict *verdict)
{
    const VpAccount *code = account_at(judge, VP_CAUSE_CODE);
    VpInterval time = verdict->reach;
    if (verdict->may_be_several)
        time.from_ns = time.to_ns = time.from_ns + (time.to_ns - time.from_ns) / 2;
    gint64 khz = vp_climate_khz(judge->climate, code->longest.cpu, time);
    if (!khz || judge->usual_khz < LEAST_SLOWDOWN * (double)khz || code->usual_ns == 0 ||
        verdict->is_usual || (!verdict->may_be_several && find_innermost(judge, TRUE)))
        return FALSE;
    double slow_ns = code->usual_ns * judge->usual_khz / (double)khz;
    /* If every turn overran at that speed, the loop could not have rested between them. */
    if (verdict->may_be_several &&
        judge->usual_ns - code->usual_ns + slow_ns > (double)judge->of.loop->period_ns)
        verdict->excess_ns = (guint64)(code->tick_ns * (1 - (double)khz / judge->usual_khz));
    else if (slow_ns - code->usual_ns < MOST * (double)verdict->excess_ns)
        return FALSE;
    verdict->cause = VP_CAUSE_SLOW_CPU;
    verdict->khz = khz;
    verdict->usual_khz = (gint64)judge->usual_khz;
    return TRUE;
}

static void blame_code(Judge *judge, VpTickVerdict *verdict)
{
    VpLedger *ledger = &judge->ledger;
    const VpAccount *found = find_innermost(judge, FALSE);
    const VpAccount *sampled = account_at(judge, VP_ACCOUNT_SAMPLED);
    double extra_ns = vp_ledger_excess(ledger, VP_ACCOUNT_SAMPLED);
    double extra_samples = extra_ns > 0 ? sampled->samples * extra_ns / sampled->tick_ns : 0;
    gboolean is_sampled =
        extra_ns >= LEAST_SAMPLED * (double)verdict->excess_ns && extra_samples >= FEWEST_SAMPLES;
    /* The rest may be the kernel's, under an event that leaves that out. */
    gboolean is_traced = extra_ns >= LEAST_TRACED * (double)verdict->excess_ns &&
                         extra_samples >= FEWEST_SPARSE_SAMPLES;
    verdict->is_in_calls =
        !is_sampled && is_traced && found && ledger->call_samples >= LEAST_AT_CALLS * extra_samples;
    if (found && (is_sampled || is_traced)) {
        const VpAccount *novel = verdict->is_usual ? NULL : find_innermost(judge, TRUE);
        verdict->function = (guint32)found->key;
        verdict->caller = novel && novel != found ? (guint32)novel->key : VP_NONE;
        /* What is inlined into a function that is new as a whole is a detail of that. */
        guint32 host = verdict->host = found->host;
        if (host != VP_NONE && !verdict->is_usual &&
            is_new(account_at(judge, vp_ledger_find(ledger, VP_ACCOUNT_SAMPLED, host)))) {
            verdict->function = host;
            verdict->caller = verdict->host = VP_NONE;
        }
    }
    verdict->may_be_several = judge->of.loop->may_hide_turns && is_sampled &&
                              is_usual_work(judge) &&
                              extra_ns >= SEVERAL_PERIODS * (double)judge->of.loop->period_ns;
    if (!blame_slow_core(judge, verdict) && !is_sampled && !verdict->is_in_calls) {
        verdict->cause = VP_CAUSE_UNKNOWN;
        verdict->puzzle = VP_PUZZLE_UNSAMPLED;
    }
}

static void blame_thread(const Judge *judge, VpTickVerdict *verdict, guint32 parent,
                         guint32 account)
{
    verdict->other_count = vp_ledger_count_children(&judge->ledger, parent);
    VpStretch longest =
        account == VP_NONE ? (VpStretch){.thread = VP_NONE} : account_at(judge, account)->longest;
    if (longest.thread == VP_NONE ||
        !vp_thread_has_name(&judge->profile->threads.at[longest.thread]))
        return;
    verdict->worst = longest.time;
    verdict->other_thread = longest.thread;
    verdict->other_priority =
        vp_witness_priority(judge->witness, longest.thread, longest.time.to_ns);
    verdict->other = vp_witness_doing(judge->witness, longest.thread, longest.time);
    verdict->root = vp_witness_follow(judge->witness, verdict->other);
}

static void blame_rival(const Judge *judge, VpTickVerdict *verdict)
{
    const VpLedger *ledger = &judge->ledger;
    guint32 rival = vp_ledger_worst_child(ledger, VP_CAUSE_CORE);
    verdict->function = key_of(judge, vp_ledger_worst_child(ledger, rival));
    if (rival != VP_NONE)
        verdict->cpu = account_at(judge, rival)->longest.cpu;
    if (rival != VP_NONE &&
        vp_ledger_excess(ledger, rival) < LEAST_RIVAL * (double)verdict->excess_ns)
        rival = VP_NONE;
    verdict->has_company =
        rival != VP_NONE && 2 * vp_ledger_excess(ledger, rival) < (double)verdict->excess_ns;
    blame_thread(judge, verdict, VP_CAUSE_CORE, rival);
}

static void blame_wait(const Judge *judge, VpTickVerdict *verdict, guint32 factor)
{
    guint32 function = vp_ledger_worst_child(&judge->ledger, factor);
    guint32 reason = vp_ledger_worst_child(&judge->ledger, function);
    verdict->function = key_of(judge, function);
    verdict->reason = key_of(judge, reason);
    if (reason == VP_NONE)
        return;
    verdict->worst = account_at(judge, reason)->longest.time;
    VpSpells wait = vp_states_spells(judge->profile, judge->of.loop->thread, verdict->worst);
    verdict->waits_anyway =
        account_at(judge, function)->usual_ns >= NOTEWORTHY_WAIT * (double)verdict->excess_ns ||
        (wait.len && vp_spell_is_idle(judge->profile, wait.at));
    if (factor == VP_CAUSE_LOCK)
        blame_thread(judge, verdict, reason, vp_ledger_worst_child(&judge->ledger, reason));
}

typedef struct {
    guint32 first, second; /* factors */
    double first_ns, all_ns;
} Ranking;

/* What the turns that a found tick may hide would have run, beyond the first. */
static double measure_hidden_work(const Judge *judge)
{
    const VpLoop *loop = judge->of.loop;
    if (!loop->may_hide_turns || !is_usual_work(judge))
        return 0;
    double length_ns = 0;
    for (guint32 factor = 0; factor < VP_FACTOR_COUNT; factor++)
        length_ns += account_at(judge, factor)->tick_ns;
    return length_ns / (double)loop->period_ns * account_at(judge, VP_CAUSE_CODE)->usual_ns;
}

static void set_consequences_aside(const Judge *judge, double weights[VP_FACTOR_COUNT])
{
    const VpLedger *ledger = &judge->ledger;
    double code_ns = weights[VP_CAUSE_CODE];
    if (code_ns > 0 && !ledger->counts_all &&
        judge->usual_ns + code_ns - measure_hidden_work(judge) > judge->budget_ns) {
        double share = code_ns / account_at(judge, VP_CAUSE_CODE)->tick_ns;
        double moved_ns = MIN(share * ledger->preempted_ns, weights[VP_CAUSE_CORE]);
        weights[VP_CAUSE_CODE] += moved_ns;
        weights[VP_CAUSE_CORE] -= moved_ns;
    }
    /* A wait that is long for certain is as likely to have ended late in its doubt as early. */
    double *doubt_ns = &weights[VP_FACTOR_OF_PUZZLE(VP_PUZZLE_WAKE_UP)];
    for (VpCause cause = 0; cause < VP_CAUSE_UNKNOWN; cause++) {
        double half_ns = MIN(ledger->slices_ns[cause], *doubt_ns) / 2;
        half_ns = weights[cause] >= half_ns ? half_ns : 0;
        weights[cause] += half_ns;
        *doubt_ns -= half_ns;
    }
    VpCause wait =
        weights[VP_CAUSE_IO] > weights[VP_CAUSE_PAGE_FAULT] ? VP_CAUSE_IO : VP_CAUSE_PAGE_FAULT;
    double unsampled_ns = code_ns - MAX(vp_ledger_excess(ledger, VP_ACCOUNT_SAMPLED), 0);
    if (unsampled_ns > LEAST_SAMPLED * code_ns && weights[wait] >= LEAST_WAITED * unsampled_ns) {
        double moved_ns = weights[VP_CAUSE_CODE] * unsampled_ns / code_ns;
        weights[wait] += moved_ns;
        weights[VP_CAUSE_CODE] -= moved_ns;
    }
}

static Ranking rank_factors(const Judge *judge)
{
    const VpLedger *ledger = &judge->ledger;
    double weights[VP_FACTOR_COUNT];
    for (guint32 factor = 0; factor < VP_FACTOR_COUNT; factor++)
        weights[factor] = MAX(vp_ledger_excess(ledger, factor), 0);
    set_consequences_aside(judge, weights);
    Ranking ranking = {0};
    for (guint32 factor = 0; factor < VP_FACTOR_COUNT; factor++) {
        ranking.first = weights[factor] > weights[ranking.first] ? factor : ranking.first;
        ranking.all_ns += weights[factor];
    }
    ranking.first_ns = weights[ranking.first];
    ranking.second = !ranking.first;
    for (guint32 factor = 0; factor < VP_FACTOR_COUNT; factor++)
        if (factor != ranking.first &&
            vp_ledger_excess(ledger, factor) > vp_ledger_excess(ledger, ranking.second))
            ranking.second = factor;
    return ranking;
}

static void give_cause(Judge *judge, VpTickVerdict *verdict, Ranking ranking, double length_ns)
{
    guint32 factor = ranking.first;
    double second_ns = vp_ledger_excess(&judge->ledger, ranking.second);
    double lateness_ns = MIN(length_ns - judge->budget_ns, ranking.all_ns);
    if (ranking.first_ns <= 0 || ranking.first_ns < LEAST_OF_EXCESS * ranking.all_ns ||
        ranking.first_ns < LEAST_OF_LATENESS * lateness_ns) {
        verdict->puzzle = VP_PUZZLE_MIXED;
        verdict->excess_ns = (guint64)ranking.all_ns;
        verdict->second_cause = MIN(factor, VP_CAUSE_UNKNOWN);
        verdict->second_ns = (guint64)MAX(vp_ledger_excess(&judge->ledger, factor), 0);
        return;
    }
    verdict->cause = MIN(factor, VP_CAUSE_UNKNOWN);
    verdict->puzzle = factor - verdict->cause;
    verdict->excess_ns = (guint64)vp_ledger_excess(&judge->ledger, factor);
    verdict->worst = account_at(judge, factor)->longest.time;
    if (second_ns >= LEAST_SECOND * ranking.all_ns) {
        verdict->second_cause = MIN(ranking.second, VP_CAUSE_UNKNOWN);
        verdict->second_ns = (guint64)second_ns;
    }
    if (factor == VP_CAUSE_CODE || verdict->puzzle == VP_PUZZLE_FREE_CORE)
        verdict->cpu = account_at(judge, factor)->longest.cpu;
    if (factor == VP_CAUSE_CODE)
        blame_code(judge, verdict);
    else if (factor == VP_CAUSE_CORE)
        blame_rival(judge, verdict);
    else
        blame_wait(judge, verdict, factor);
    verdict->cpu = verdict->cpu == VP_CPU_UNKNOWN ? VP_NONE : verdict->cpu;
}

/* `before` is the verdict on the tick before, or NULL. */
static VpTickVerdict judge_tick(Judge *judge, guint32 index, const VpTickVerdict *before)
{
    const VpZone *tick = judge->of.ticks[index];
    VpInterval reach = vp_profile_zone_reach(judge->profile, tick);
    const VpDoing nobody = {VP_NONE, VP_STATE_COUNT, VP_NONE, VP_NONE, VP_NONE};
    VpTickVerdict verdict = {.reach = reach,
                             .cause = VP_CAUSE_UNKNOWN,
                             .function = VP_NONE,
                             .caller = VP_NONE,
                             .host = VP_NONE,
                             .reason = VP_NONE,
                             .cpu = VP_NONE,
                             .worst = reach,
                             .other_thread = VP_NONE,
                             .other = nobody,
                             .root = nobody,
                             .priority =
                                 vp_witness_priority(judge->witness, tick->thread, reach.to_ns)};
    double inherited_ns = charge_tick(judge, index, reach);
    double length_ns = (double)(reach.to_ns - reach.from_ns) - inherited_ns;
    double excess_ns = length_ns - judge->usual_ns;
    verdict.is_usual = excess_ns < ORDINARY_EXCESS * judge->usual_ns &&
                       excess_ns < judge->usual_ns - judge->budget_ns;
    judge->ledger.counts_all = verdict.is_usual;
    Ranking ranking = rank_factors(judge);
    if (before && inherited_ns > ranking.first_ns) {
        verdict = *before;
        verdict.is_inherited = TRUE;
    } else {
        give_cause(judge, &verdict, ranking, length_ns);
    }
    verdict.zone = (guint32)(tick - judge->profile->zones.at);
    verdict.reach = reach;
    verdict.split = vp_split_measure(judge->profile, tick->thread, reach);
    return verdict;
}

void vp_judge_loop(const VpWitness *witness, const VpClimate *climate, VpLoopTicks ticks,
                   VpExplainedLoop *loop)
{
    const VpProfile *profile = vp_witness_profile(witness);
    guint64 budget_ns = profile->zone_kinds.at[ticks.loop->kind].budget_ns;
    Judge judge = {profile,
                   witness,
                   climate,
                   ticks,
                   vp_ledger_make(witness),
                   (double)(budget_ns ?: ticks.loop->period_ns)};
    gboolean follows_late = FALSE;
    for (guint32 i = 0; i < ticks.loop->count; i++) {
        const VpZone *tick = ticks.ticks[i];
        gboolean is_late =
            ticks.is_selected[tick - profile->zones.at] && vp_profile_zone_is_late(profile, tick);
        if (is_late && !judge.ledger.knows_usual)
            measure_usual_tick(&judge);
        if (is_late) {
            VpTickVerdict verdict = judge_tick(
                &judge, i, follows_late ? &loop->verdicts.at[loop->verdicts.len - 1] : NULL);
            vp_table_add(loop->verdicts, verdict);
        }
        follows_late = is_late;
    }
    vp_ledger_clear(&judge.ledger);
}
