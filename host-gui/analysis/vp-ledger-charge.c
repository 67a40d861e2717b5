/* Which account a stretch of a thread's time belongs to. Under its cause, a wait is kept by
 * function, reason and holder, and a wait for a core by the rival's name and then by function.
 *
 * Where the wake-up was not seen, the scheduler's rules narrow it. Going back from the moment when
 * the thread got its core, it cannot have been ready
 *
 *     while a thread ran that it would have displaced at once,
 *     for longer than an equal is given the core, which is one slice or a few short turns, or
 *     while its lock was still seen in other hands.
 *
 * What is left stays in doubt, but for two cases. A wait that usually ends in time, on a core that
 * a stronger thread kept until this one got it, is for that core: however early it woke, it could
 * not have run. And a wait that a usual tick lacks is given the slices of equals that may follow
 * it, as it would not have met those otherwise. */
#include "vp-ledger.h"

#include "vp-loops.h"

#include <math.h>

#define SLICE_NS 4e6
#define STRONGER 3.0
#define CROWDED 0.85

enum {
    MOST_DOUBTED_TURNS = 512,
    MOST_CROWDED_TURNS = 8192,
    MOST_TURNS_OF_EQUAL = 3,
    MOST_RIVALS = 32,
};

static double length_of(VpInterval time)
{
    return (double)(time.to_ns - time.from_ns);
}

static guint32 add_child(VpLedger *ledger, guint32 parent, guint64 key, double ns,
                         VpStretch stretch)
{
    return vp_ledger_add(ledger, vp_ledger_find(ledger, parent, key), ns, stretch);
}

static gboolean is_any_of(const char *call, const char *const *calls)
{
    for (; *calls; calls++)
        if (g_str_has_prefix(call, *calls))
            return TRUE;
    return FALSE;
}

static guint32 factor_of_call(const char *call, gboolean is_rest)
{
    static const char *const IO[] = {"read", "write", "ioctl", "splice", "sendfile", "close", NULL};
    static const char *const CHILD[] = {"wait", "vfork", NULL};
    static const char *const SLEEP[] = {"pause", "rt_sigsuspend", "rt_sigtimedwait", NULL};
    if (is_any_of(call, CHILD))
        return is_rest ? VP_CAUSE_IO : VP_CAUSE_LOCK;
    if (is_any_of(call, SLEEP))
        return VP_CAUSE_SLEEP;
    return is_any_of(call, IO) ? VP_CAUSE_IO : VP_FACTOR_OF_PUZZLE(VP_PUZZLE_WAIT);
}

static guint32 factor_of_wait(const VpProfile *profile, const VpSpell *spell, gboolean is_rest)
{
    static const char *const FILE_LOCKS[] = {"flock", "fcntl", NULL};
    const VpReason *reason = vp_spell_reason(profile, spell);
    gboolean timed_out = profile->pauses.at[spell->pause].flags & VP_PAUSE_TIMED_OUT;
    switch (reason->kind) {
    case VP_REASON_SLEEP:
    case VP_REASON_SLEEP_UNTIL:
    case VP_REASON_TIMER:
        return VP_CAUSE_SLEEP;
    case VP_REASON_MUTEX:
    case VP_REASON_JOIN:
        return VP_CAUSE_LOCK;
    case VP_REASON_CONDITION:
        return timed_out ? VP_CAUSE_SLEEP : is_rest ? VP_CAUSE_IO : VP_CAUSE_LOCK;
    case VP_REASON_POLL:
        return timed_out ? VP_CAUSE_SLEEP : VP_CAUSE_IO;
    case VP_REASON_FILE:
        return is_any_of(reason->call, FILE_LOCKS) ? VP_CAUSE_LOCK : VP_CAUSE_IO;
    case VP_REASON_DEVICE:
    case VP_REASON_PIPE:
    case VP_REASON_SOCKET:
        return VP_CAUSE_IO;
    case VP_REASON_PAGE_FAULT:
        return VP_CAUSE_PAGE_FAULT;
    default:
        return factor_of_call(reason->call, is_rest);
    }
}

static void charge_wait(VpLedger *ledger, guint32 factor, const VpSpell *spell, VpShare share)
{
    const VpWitness *witness = ledger->witness;
    double ns = length_of(share.time);
    VpStretch stretch = {share.time, share.thread, spell->cpu};
    guint32 account = vp_ledger_add(ledger, factor, ns, stretch);
    account = add_child(ledger, account, vp_witness_function(witness, spell->stack), ns, stretch);
    account = add_child(ledger, account, vp_spell_reason_id(vp_witness_profile(witness), spell), ns,
                        stretch);
    add_child(ledger, account, share.thread, ns, stretch);
}

/* Rivals with one name are one: a pool of workers, or a command that a script runs often. */
static void charge_rival(VpLedger *ledger, const VpSpell *spell, guint32 cpu, VpShare share)
{
    const char *name = vp_witness_profile(ledger->witness)->threads.at[share.thread].name;
    double ns = length_of(share.time);
    VpStretch stretch = {share.time, share.thread, cpu};
    guint32 account = vp_ledger_add(ledger, VP_CAUSE_CORE, ns, stretch);
    account = add_child(ledger, account, (guintptr)name, ns, stretch);
    add_child(ledger, account, vp_witness_function(ledger->witness, spell->stack), ns, stretch);
}

static void charge_ready(VpLedger *ledger, const VpSpell *spell, VpInterval time)
{
    const VpProfile *profile = vp_witness_profile(ledger->witness);
    guint32 cpu = vp_witness_core(ledger->witness, spell);
    vp_witness_rivals(ledger->witness, spell, time, &ledger->shares);
    for (guint32 i = 0; i < ledger->shares.len; i++) {
        VpShare share = ledger->shares.at[i];
        if (share.thread == VP_NONE) {
            charge_wait(ledger, VP_FACTOR_OF_PUZZLE(VP_PUZZLE_FREE_CORE), spell, share);
            continue;
        }
        charge_rival(ledger, spell, cpu, share);
        if (vp_spell_reason(profile, spell)->kind == VP_REASON_PREEMPTED)
            ledger->preempted_ns += length_of(share.time);
    }
}

/* Whether the thread had to wait for the end of that rival's turn, and did not cut it short. */
static gboolean has_waited_out(const VpProfile *profile, const VpSpell *spell, const VpTurn *rival)
{
    if (spell->to_ns < profile->pauses.at[spell->pause].to_ns)
        return TRUE;
    VpTurns next = vp_states_turns(profile, spell->cpu, (VpInterval){spell->to_ns, G_MAXUINT64});
    return next.len < 2 ||
           profile->first_names[next.at[1].thread] != profile->first_names[rival->thread] ||
           next.at[1].from_ns > next.at[0].to_ns;
}

/* What a rival has had of the core, in the time that may have been spent ready. */
typedef struct {
    guint32 thread;
    guint turns;
    double time_ns;
} Rival;

/* For how long more a thread that is ready may be passed over for this one. */
static double allowance_of(const Rival *rival, double advantage)
{
    if (!isfinite(advantage))
        return INFINITY;
    if (advantage < STRONGER && rival->turns >= MOST_TURNS_OF_EQUAL)
        return 0;
    return MAX(SLICE_NS * MAX(advantage, 1) - rival->time_ns, 0);
}

/* Threads with such an advantage may leave the others so little of a core that any of those is
 * passed over for long. */
static gboolean is_crowded(const VpWitness *witness, const VpSpell *spell, VpInterval time,
                           double least_advantage)
{
    const VpPriority *own = vp_witness_priority(witness, spell->thread, spell->to_ns);
    VpTurns turns = vp_states_turns(vp_witness_profile(witness), spell->cpu,
                                    (VpInterval){time.from_ns, spell->to_ns});
    double crowded_ns = 0;
    for (guint32 i = 0; i < turns.len && turns.len <= MOST_CROWDED_TURNS; i++) {
        const VpTurn *turn = &turns.at[i];
        double advantage = vp_priority_advantage(
            vp_witness_priority(witness, vp_witness_thread(witness, turn->thread), turn->to_ns),
            own);
        if (advantage == 0)
            return FALSE;
        if (advantage >= least_advantage)
            crowded_ns += (double)vp_interval_overlap(time, turn->from_ns, turn->to_ns);
    }
    return time.from_ns < time.to_ns && crowded_ns >= CROWDED * length_of(time);
}

static void charge_crowd(VpLedger *ledger, const VpSpell *spell, VpInterval time)
{
    VpTurns turns = vp_states_turns(vp_witness_profile(ledger->witness), spell->cpu, time);
    for (const VpTurn *turn = turns.at; turns.len--; turn++)
        charge_rival(ledger, spell, spell->cpu,
                     (VpShare){{MAX(turn->from_ns, time.from_ns), MIN(turn->to_ns, time.to_ns)},
                               vp_witness_thread(ledger->witness, turn->thread)});
}

/* Charges the end of a wait that may have been spent ready, and returns where that begins. */
static guint64 charge_doubt(VpLedger *ledger, const VpSpell *spell, VpInterval time, guint32 factor)
{
    const VpWitness *witness = ledger->witness;
    const VpProfile *profile = vp_witness_profile(witness);
    const VpPriority *own = vp_witness_priority(witness, spell->thread, spell->to_ns);
    guint32 place = vp_ledger_find(ledger, factor, vp_witness_function(witness, spell->stack));
    guint32 holder = vp_witness_holders(witness, spell, time, &ledger->shares);
    gboolean is_expected = vp_spell_is_idle(profile, spell) ||
                           (factor != VP_CAUSE_LOCK && ledger->accounts.at[place].usual_ns > 0);
    VpInterval doubt = {MAX(spell->to_ns - spell->doubt_ns, time.from_ns), spell->to_ns};
    doubt.from_ns = MAX(doubt.from_ns, vp_witness_held_until(witness, spell));
    VpInterval at_stake = {doubt.from_ns, time.to_ns};
    if (is_expected && is_crowded(witness, spell, at_stake, INFINITY)) {
        charge_crowd(ledger, spell, at_stake);
        return doubt.from_ns;
    }
    gboolean has_no_bound = is_expected && is_crowded(witness, spell, at_stake, STRONGER);
    VpTurns turns = vp_states_turns(profile, spell->cpu, doubt);
    Rival rivals[MOST_RIVALS] = {0};
    gboolean only_stronger =
        TRUE; /* a nice value alone proves nothing once an equal has come between */
    for (guint32 back = 1;
         back <= MIN(turns.len, MOST_DOUBTED_TURNS) && doubt.from_ns < doubt.to_ns; back++) {
        const VpTurn *turn = &turns.at[turns.len - back];
        guint32 thread = vp_witness_thread(witness, turn->thread);
        double advantage =
            vp_priority_advantage(vp_witness_priority(witness, thread, turn->to_ns), own);
        if (advantage == 0 || thread == holder)
            return MIN(doubt.to_ns, time.to_ns);
        only_stronger &= !(advantage < STRONGER);
        Rival *rival = rivals;
        while (rival->turns && rival->thread != thread && rival < rivals + MOST_RIVALS - 1)
            rival++;
        VpInterval part = {CLAMP(turn->from_ns, doubt.from_ns, doubt.to_ns), doubt.to_ns};
        if (!has_no_bound && length_of(part) > allowance_of(rival, advantage))
            doubt.from_ns = part.from_ns = part.to_ns - (guint64)allowance_of(rival, advantage);
        *rival = (Rival){thread, rival->turns + 1, rival->time_ns + length_of(part)};
        doubt.to_ns = part.from_ns;
        VpShare share = {{MIN(part.from_ns, time.to_ns), MIN(part.to_ns, time.to_ns)}, thread};
        if (advantage < STRONGER && !is_expected) {
            charge_wait(ledger, factor, spell, (VpShare){share.time, holder});
        } else if (advantage >= STRONGER && is_expected &&
                   (isinf(advantage) || (only_stronger && has_waited_out(profile, spell, turn)))) {
            charge_rival(ledger, spell, spell->cpu, share);
        } else {
            charge_wait(ledger, VP_FACTOR_OF_PUZZLE(VP_PUZZLE_WAKE_UP), spell, share);
            ledger->slices_ns[factor] += advantage < STRONGER ? length_of(share.time) : 0;
        }
    }
    doubt.to_ns = MIN(doubt.to_ns, time.to_ns);
    /* Where the core is not known, the wait never ended. */
    if (spell->cpu == VP_CPU_UNKNOWN || doubt.from_ns >= doubt.to_ns)
        return doubt.to_ns;
    charge_wait(ledger, VP_FACTOR_OF_PUZZLE(VP_PUZZLE_WAKE_UP), spell, (VpShare){doubt, VP_NONE});
    return doubt.from_ns;
}

static void charge_blocked(VpLedger *ledger, const VpSpell *spell, VpInterval time)
{
    const VpWitness *witness = ledger->witness;
    gboolean is_rest = vp_spell_is_idle(vp_witness_profile(witness), spell);
    guint32 factor = factor_of_wait(vp_witness_profile(witness), spell, is_rest);
    if (spell->doubt_ns && ledger->knows_usual)
        time.to_ns = charge_doubt(ledger, spell, time, factor);
    vp_witness_holders(witness, spell, time, &ledger->shares);
    for (guint32 i = 0; i < ledger->shares.len; i++)
        charge_wait(ledger, factor, spell, ledger->shares.at[i]);
}

static gboolean is_in_page_fault(const VpProfile *profile, guint32 stack)
{
    static const char *const HANDLERS[] = {
        "handle_mm_fault",    "do_page_fault",      "exc_page_fault",
        "asm_exc_page_fault", "do_user_addr_fault", "do_DataAbort",
        "do_mem_abort",       "__dabt_usr",         NULL};
    for (;
         stack != VP_NONE && vp_profile_function_is_kernel(profile, profile->calls[stack].function);
         stack = profile->stacks.at[stack].parent)
        if (g_strv_contains(HANDLERS, vp_profile_stack_function(profile, stack)->plain_name))
            return TRUE;
    return FALSE;
}

/* A stripped C library names the functions that wrap system calls, as they are exported. */
static gboolean may_be_at_system_call(const VpProfile *profile, const VpOwner *owners,
                                      guint32 stack)
{
    static const char *const OTHERS[] = {"mem", "str", "alloc", "free", "::"};
    const VpFunction *function = vp_profile_stack_function(profile, stack);
    if (profile->binaries.at[function->binary].kind == VP_BINARY_PROVIDED)
        return TRUE;
    for (guint i = 0; i < G_N_ELEMENTS(OTHERS); i++)
        if (strstr(function->name, OTHERS[i]))
            return FALSE;
    return !function->flags && owners[stack].function != profile->calls[stack].function;
}

static void charge_function(VpLedger *ledger, guint32 function, double ns, guint height,
                            guint32 host)
{
    guint32 id = vp_ledger_find(ledger, VP_ACCOUNT_SAMPLED, function);
    VpAccount *account = &ledger->accounts.at[id];
    if (account->last_sample == ledger->sample_count) /* it is recursive */
        return;
    account->last_sample = ledger->sample_count;
    account->samples++;
    account->heights += height;
    account->host = host;
    vp_ledger_add(ledger, id, ns, (VpStretch){0});
}

/* Each of the program's own functions on the stack gets the time. */
static void charge_sample(VpLedger *ledger, const VpSample *sample, double ns)
{
    const VpProfile *profile = vp_witness_profile(ledger->witness);
    const VpOwner *owners = vp_witness_owners(ledger->witness);
    ledger->sample_count++;
    ledger->call_samples += may_be_at_system_call(profile, owners, sample->stack);
    ledger->accounts.at[vp_ledger_add(ledger, VP_ACCOUNT_SAMPLED, ns, (VpStretch){0})].samples++;
    guint32 place = owners[sample->stack].place;
    if (place == VP_NONE)
        charge_function(ledger, vp_witness_function(ledger->witness, sample->stack), ns, 0,
                        VP_NONE);
    for (guint height = 0; place != VP_NONE; height++) {
        VpCall call = profile->calls[place];
        charge_function(ledger, call.function, ns, height,
                        call.inlined ? owners[place].host : VP_NONE);
        place = profile->stacks.at[place].parent;
        place = place == VP_NONE ? VP_NONE : owners[place].place;
    }
}

/* Where no state is known, the samples are all that shows the thread running. */
static void charge_samples(VpLedger *ledger, guint32 thread, VpInterval time, double running_ns,
                           double unseen_ns, VpStretch longest)
{
    const VpProfile *profile = vp_witness_profile(ledger->witness);
    VpSampleIds ids = vp_witness_samples(ledger->witness, thread, time);
    double sampled_ns = 0, faults_ns = 0;
    for (guint32 i = 0; i < ids.len; i++) {
        const VpSample *sample = &profile->samples.at[ids.at[i]];
        double ns = vp_witness_sample_ns(ledger->witness, sample);
        sampled_ns += ns;
        if (running_ns == 0)
            longest = (VpStretch){time, VP_NONE, sample->cpu};
        if (!is_in_page_fault(profile, sample->stack)) {
            charge_sample(ledger, sample, ns);
            continue;
        }
        faults_ns += ns;
        add_child(ledger, vp_ledger_add(ledger, VP_CAUSE_PAGE_FAULT, ns, longest),
                  vp_witness_function(ledger->witness, sample->stack), ns, longest);
    }
    double shown_ns = CLAMP(sampled_ns - running_ns, 0, unseen_ns);
    vp_ledger_add(ledger, VP_CAUSE_CODE, MAX(running_ns + shown_ns - faults_ns, 0), longest);
    vp_ledger_add(ledger, VP_FACTOR_OF_PUZZLE(VP_PUZZLE_UNSEEN), unseen_ns - shown_ns,
                  (VpStretch){time, VP_NONE, VP_CPU_UNKNOWN});
}

void vp_ledger_charge(VpLedger *ledger, guint32 thread, VpInterval time)
{
    if (time.from_ns >= time.to_ns)
        return;
    VpSpells spells = vp_states_spells(vp_witness_profile(ledger->witness), thread, time);
    VpStretch longest = {0};
    double running_ns = 0, unseen_ns = length_of(time);
    for (const VpSpell *spell = spells.at; spells.len--; spell++) {
        VpInterval part = {MAX(time.from_ns, spell->from_ns), MIN(time.to_ns, spell->to_ns)};
        unseen_ns -= length_of(part);
        if (spell->state == VP_STATE_READY) {
            charge_ready(ledger, spell, part);
        } else if (spell->state == VP_STATE_BLOCKED) {
            charge_blocked(ledger, spell, part);
        } else {
            running_ns += length_of(part);
            if (length_of(part) > length_of(longest.time))
                longest = (VpStretch){part, VP_NONE, spell->cpu};
        }
    }
    charge_samples(ledger, thread, time, running_ns, MAX(unseen_ns, 0), longest);
}
