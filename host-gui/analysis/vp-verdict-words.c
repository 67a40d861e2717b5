/* Verdicts as sentences. A group's figure is that of its median tick. */
#include "vp-explain-private.h"

#include "vp-stable-name.h"
#include "vp-text.h"

/* Of the blocked time, so much doubt is worth a word. */
#define NOTEWORTHY_DOUBT 0.2

enum {
    MOST_COMPARED = 64
};

void vp_words_add_time(GString *text, guint64 ns)
{
    double ms = (double)ns / 1e6;
    int decimals = ms >= 9.95 ? 0 : ms >= 0.995 ? 1 : 2;
    g_autofree char *number = vp_text_number(ms >= 9999.5 ? ms / 1e3 : ms, decimals, "");
    gsize length = strlen(number) - (g_str_has_suffix(number, ".0") ? 2 : 0);
    g_string_append(g_string_append_len(text, number, (gssize)length), ms >= 9999.5 ? " s" : " ms");
}

void vp_words_add_moment(GString *text, const VpProfile *profile, guint64 time_ns)
{
    g_autofree char *number =
        vp_text_number((double)(time_ns - MIN(time_ns, profile->start_ns)) / 1e9, 3, " s");
    g_string_append(text, number);
}

void vp_words_add_thread(GString *text, const VpProfile *profile, guint32 thread,
                         const VpPriority *priority)
{
    const VpThread *entry = &profile->threads.at[thread];
    if (vp_thread_has_name(entry))
        g_string_append(text, entry->name);
    else
        g_string_append_printf(text, "thread %d", entry->tid);
    g_autofree char *rank = priority ? vp_priority_describe(priority) : NULL;
    if (rank)
        g_string_append_printf(text, " (%s)", rank);
}

char *vp_verdict_function_name(const VpProfile *profile, guint32 function)
{
    if (function == VP_NONE)
        return NULL;
    const char *name = profile->functions.at[function].plain_name;
    g_autofree char *stable = vp_stable_name_strip(name);
    char *brief = vp_text_short_name(stable ?: name);
    if (!strstr(brief, "{lambda"))
        return brief;
    /* One that has its line needs none of those around it. */
    static const char NEEDLESS[] = "\\{lambda[^{}]*\\}::operator\\(\\)::(?=\\{lambda:)"
                                   "|\\{lambda[^{}]*\\}\\K::operator\\(\\)";
    static GRegex *regex;
    if (g_once_init_enter(&regex))
        g_once_init_leave(&regex, g_regex_new(NEEDLESS, G_REGEX_RAW, 0, NULL));
    g_autofree char *whole = brief;
    return g_regex_replace_literal(regex, whole, -1, 0, "", 0, NULL) ?: g_steal_pointer(&whole);
}

void vp_words_add_place(GString *text, const VpProfile *profile, guint32 function)
{
    g_autofree char *name = vp_verdict_function_name(profile, function);
    if (name)
        g_string_append_printf(text, " in %s", name);
}

char *vp_reason_describe(const VpReason *reason)
{
    static const char *const THINGS[VP_REASON_KIND_COUNT] = {
        [VP_REASON_PREEMPTED] = "a core",
        [VP_REASON_SLEEP] = "the end of a sleep",
        [VP_REASON_SLEEP_UNTIL] = "the end of a sleep",
        [VP_REASON_TIMER] = "a timer",
        [VP_REASON_MUTEX] = "a mutex",
        [VP_REASON_CONDITION] = "a condition",
        [VP_REASON_JOIN] = "a thread to end",
        [VP_REASON_FILE] = "a file",
        [VP_REASON_DEVICE] = "a device",
        [VP_REASON_PIPE] = "a pipe",
        [VP_REASON_SOCKET] = "a socket",
        [VP_REASON_POLL] = "input",
        [VP_REASON_PAGE_FAULT] = "a page to be read",
    };
    const char *thing = reason->kind < VP_REASON_KIND_COUNT ? THINGS[reason->kind] : NULL;
    if (!thing && g_str_has_prefix(reason->call, "wait"))
        thing = "a child process to end";
    if (!thing && !*reason->object)
        return *reason->call ? g_strdup_printf("the call %s", reason->call)
                             : g_strdup("something unknown");
    if (thing && reason->kind < VP_REASON_FILE)
        return g_strdup(thing);
    thing = *reason->object ? reason->object : thing;
    return *reason->call ? g_strdup_printf("%s (%s)", thing, reason->call) : g_strdup(thing);
}

void vp_words_add_awaited(GString *text, const VpProfile *profile, guint32 reason, guint32 holder,
                          const char *verb)
{
    if (reason == VP_NONE)
        return;
    enum vp_reason_kind kind = profile->reasons.at[reason].kind;
    g_autofree char *thing = vp_reason_describe(&profile->reasons.at[reason]);
    g_string_append(text, " for ");
    if (holder == VP_NONE) {
        g_string_append(text, thing);
    } else if (kind == VP_REASON_JOIN) {
        vp_words_add_thread(text, profile, holder, NULL);
        g_string_append(text, " to end");
    } else {
        g_string_append_printf(text, "%s that ", thing);
        vp_words_add_thread(text, profile, holder, NULL);
        g_string_append_printf(text, " %s", kind == VP_REASON_CONDITION ? "ended" : verb);
    }
}

static void add_core(GString *text, guint32 cpu)
{
    if (cpu == VP_NONE)
        g_string_append(text, "the core");
    else
        g_string_append_printf(text, "core %u", cpu);
}

static void add_timed(GString *text, const char *before, const VpTickVerdict *verdict,
                      const char *after)
{
    vp_words_add_time(g_string_append(text, before), verdict->excess_ns);
    g_string_append(text, after);
}

static void add_ran(GString *text, const VpProfile *profile, const VpTickVerdict *verdict)
{
    add_timed(text, "ran ", verdict, verdict->is_usual ? "" : " longer than usual");
    if (verdict->cause == VP_CAUSE_SLOW_CPU) {
        g_autofree char *slow = vp_amount_text(VP_UNIT_KILOHERTZ, (double)verdict->khz);
        g_autofree char *usual = vp_amount_text(VP_UNIT_KILOHERTZ, (double)verdict->usual_khz);
        add_core(g_string_append(text, " while "), verdict->cpu);
        g_string_append_printf(text, " was at %s instead of %s", slow, usual);
        return;
    }
    vp_words_add_place(text, profile, verdict->function);
    g_autofree char *caller = vp_verdict_function_name(profile, verdict->caller);
    g_autofree char *host = vp_verdict_function_name(profile, verdict->host);
    if (caller || host)
        g_string_append_printf(text, ", %s %s", caller ? "called from" : "inlined in",
                               caller ?: host);
    if (verdict->is_in_calls)
        g_string_append(text, ", mostly in system calls");
    if (verdict->function == VP_NONE && verdict->cause == VP_CAUSE_CODE)
        g_string_append(text, ", in no one function");
}

static void add_ready(GString *text, const VpProfile *profile, const VpTickVerdict *verdict,
                      gboolean is_plural)
{
    add_timed(text, is_plural ? "were ready for " : "was ready for ", verdict, " while ");
    if (verdict->other_thread != VP_NONE)
        vp_words_add_thread(text, profile, verdict->other_thread, NULL);
    else if (verdict->other_count > 1)
        g_string_append_printf(text, "%u other threads", verdict->other_count);
    else if (verdict->other_count)
        g_string_append(text, "a thread of unknown name");
    else
        g_string_append(text, "no other thread");
    if (verdict->other_thread != VP_NONE && verdict->has_company)
        g_string_append(text, " and others");
    add_core(g_string_append(text, verdict->puzzle ? " was seen on " : " had "), verdict->cpu);
}

static void add_waited(GString *text, const VpProfile *profile, const VpTickVerdict *verdict)
{
    enum vp_reason_kind kind =
        verdict->reason == VP_NONE ? VP_REASON_UNKNOWN : profile->reasons.at[verdict->reason].kind;
    gboolean slept = verdict->cause == VP_CAUSE_SLEEP &&
                     (kind == VP_REASON_SLEEP || kind == VP_REASON_SLEEP_UNTIL);
    if (verdict->cause == VP_CAUSE_PAGE_FAULT && verdict->reason == VP_NONE)
        add_timed(text, "spent ", verdict, " on page faults");
    else
        add_timed(text, slept ? "slept " : "waited ", verdict,
                  (slept || verdict->waits_anyway) && !verdict->is_usual ? " longer than usual"
                                                                         : "");
    vp_words_add_place(text, profile, verdict->function);
    if (slept)
        return;
    vp_words_add_awaited(text, profile, verdict->reason, verdict->other_thread, "held");
    if (verdict->other_thread != VP_NONE && kind == VP_REASON_MUTEX)
        vp_words_add_place(text, profile, verdict->other.function);
    else if (verdict->cause == VP_CAUSE_LOCK && kind == VP_REASON_MUTEX)
        g_string_append(text, " whose holder was not seen");
    else if (verdict->cause == VP_CAUSE_SLEEP && kind != VP_REASON_TIMER && kind != VP_REASON_CALL)
        g_string_append(text, ", until a timeout");
}

/* Of the reasons of no known kind, only that has an object. */
static gboolean is_stop(const VpProfile *profile, const VpTickVerdict *verdict)
{
    return verdict->puzzle == VP_PUZZLE_WAIT && verdict->reason != VP_NONE &&
           profile->reasons.at[verdict->reason].kind == VP_REASON_UNKNOWN &&
           *profile->reasons.at[verdict->reason].object;
}

static void add_verdict(GString *text, const VpProfile *profile, const VpTickVerdict *verdict,
                        gboolean is_plural)
{
    static const char *const PUZZLES[] = {
        [VP_PUZZLE_UNSEEN] = "the thread's state was not recorded",
        [VP_PUZZLE_UNSAMPLED] = "too few samples, as in the kernel or on a stalled machine",
        [VP_PUZZLE_FREE_CORE] = "perhaps interrupts, or a stalled machine",
        [VP_PUZZLE_WAKE_UP] = "the wake-up was not seen, and the core was busy",
        [VP_PUZZLE_WAIT] = "nothing tells what that waits for",
        [VP_PUZZLE_MIXED] = "no one cause has most of that",
    };
    if (verdict->cause == VP_CAUSE_CODE || verdict->cause == VP_CAUSE_SLOW_CPU ||
        verdict->puzzle == VP_PUZZLE_UNSAMPLED)
        add_ran(text, profile, verdict);
    else if (verdict->cause == VP_CAUSE_CORE || verdict->puzzle == VP_PUZZLE_FREE_CORE)
        add_ready(text, profile, verdict, is_plural);
    else if (verdict->puzzle == VP_PUZZLE_UNSEEN || verdict->puzzle == VP_PUZZLE_MIXED)
        add_timed(text, "took ", verdict, verdict->is_usual ? "" : " longer than usual");
    else if (is_stop(profile, verdict))
        add_timed(g_string_append(text, is_plural ? "were" : "was"), " stopped by a signal for ",
                  verdict, "");
    else
        add_waited(text, profile, verdict);
    if (verdict->is_usual)
        g_string_append(text, ", as a usual tick does");
    if (verdict->puzzle && !is_stop(profile, verdict))
        g_string_append_printf(text, "%s; cause unknown: %s",
                               verdict->puzzle == VP_PUZZLE_WAKE_UP ? " or for a core" : "",
                               PUZZLES[verdict->puzzle]);
}

char *vp_verdict_describe(const VpProfile *profile, const VpTickVerdict *verdict)
{
    GString *text =
        g_string_new(verdict->is_inherited ? "was held up by an earlier tick, which " : "");
    add_verdict(text, profile, verdict, FALSE);
    return g_string_free(text, FALSE);
}

void vp_words_add_doing(GString *text, const VpProfile *profile, const VpDoing *doing)
{
    enum vp_reason_kind kind =
        doing->reason == VP_NONE ? VP_REASON_UNKNOWN : profile->reasons.at[doing->reason].kind;
    gboolean slept = kind == VP_REASON_SLEEP || kind == VP_REASON_SLEEP_UNTIL;
    vp_words_add_thread(text, profile, doing->thread, NULL);
    g_string_append(text, doing->state == VP_STATE_RUNNING ? " ran"
                          : doing->state == VP_STATE_READY ? " was ready"
                          : slept                          ? " slept"
                                                           : " waited");
    vp_words_add_place(text, profile, doing->function);
    if (!slept)
        vp_words_add_awaited(text, profile, doing->reason, doing->behind, "held");
    if (doing->state == VP_STATE_READY && doing->behind != VP_NONE) {
        vp_words_add_thread(g_string_append(text, " while "), profile, doing->behind, NULL);
        g_string_append(text, " had its core");
    }
}

static void end_remark(VpVerdictGroup *group, GString *text)
{
    if (text->len)
        g_ptr_array_add(group->remarks, g_strconcat(text->str, ".", NULL));
    g_string_truncate(text, 0);
}

static void remark_on_other(const VpProfile *profile, const VpTickVerdict *verdict,
                            VpVerdictGroup *group)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const VpThread *own = &profile->threads.at[profile->zones.at[verdict->zone].thread];
    const VpThread *other = &profile->threads.at[verdict->other_thread];
    gboolean is_core = verdict->cause == VP_CAUSE_CORE, is_one = TRUE;
    for (guint32 i = 0; i < group->verdicts.len; i++)
        is_one &= group->verdicts.at[i]->other_thread == verdict->other_thread;
    if (verdict->other.state != VP_STATE_COUNT && (!is_core || verdict->other.function != VP_NONE))
        vp_words_add_doing(g_string_append(text, "Meanwhile "), profile, &verdict->other);
    if (text->len && verdict->root.thread != verdict->other.thread &&
        verdict->root.state != VP_STATE_COUNT)
        vp_words_add_doing(g_string_append(text, ", and "), profile, &verdict->root);
    end_remark(group, text);
    if (g_str_has_prefix(other->name, "vicprof-rec"))
        g_string_append(text, "That is the profiler's own recorder");
    else if (other->pid != own->pid && *other->process_name && other->process_name != other->name)
        g_string_printf(text, "That is a thread of %s (%d)", other->process_name, other->pid);
    else if (other->name == own->name)
        g_string_printf(text,
                        is_one ? "That is another thread of the same name (%d)"
                               : "Those are other threads of the same name, such as %d",
                        other->tid);
    end_remark(group, text);
    if (is_core && verdict->priority && verdict->other_priority) {
        g_autofree char *rank = vp_priority_describe(verdict->priority);
        g_string_printf(text, "Priorities: this thread (%s), ", rank);
        vp_words_add_thread(text, profile, verdict->other_thread, verdict->other_priority);
    }
    end_remark(group, text);
}

/* The sentence has the commonest details, and must not pass for true of the other ticks. */
static void remark_on_exceptions(const VpProfile *profile, const VpTickVerdict *typical,
                                 VpVerdictGroup *group)
{
    const VpTickVerdict *elsewhere = NULL, *otherwise = NULL;
    guint elsewheres = 0, otherwises = 0;
    g_autofree char *usual = typical->reason == VP_NONE
                                 ? NULL
                                 : vp_reason_describe(&profile->reasons.at[typical->reason]);
    for (guint32 i = 0; i < group->verdicts.len; i++) {
        const VpTickVerdict *each = group->verdicts.at[i];
        if (typical->cause == VP_CAUSE_LOCK && each->other.function != VP_NONE &&
            typical->other.function != VP_NONE && each->other.function != typical->other.function) {
            elsewhere = elsewhere ?: each;
            elsewheres++;
        }
        if (!usual || each->reason == VP_NONE || each->reason == typical->reason ||
            typical->cause != VP_CAUSE_IO)
            continue;
        g_autofree char *thing = vp_reason_describe(&profile->reasons.at[each->reason]);
        if (!g_str_equal(thing, usual)) {
            otherwise = otherwise ?: each;
            otherwises++;
        }
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (elsewhere) {
        g_string_printf(text, "In %u of these the holder was elsewhere, as", elsewheres);
        vp_words_add_place(text, profile, elsewhere->other.function);
    } else if (otherwise) {
        g_autofree char *thing = vp_reason_describe(&profile->reasons.at[otherwise->reason]);
        g_string_printf(text, "%u of these waited for something else, such as %s", otherwises,
                        thing);
    }
    end_remark(group, text);
}

static void remark_on_rest(const VpProfile *profile, const VpTickVerdict *verdict,
                           VpVerdictGroup *group)
{
    static const char *const SPENT[] = {
        "running", "waiting for a lock", "waiting for a core", "waiting for I/O",
        "asleep",  "on page faults",     "on a slow core",     "for an unknown cause"};
    g_autoptr(GString) text = g_string_new(NULL);
    guint with_second = 0, inherited = 0, unbroken = 0;
    for (guint32 i = 0; i < group->verdicts.len; i++) {
        const VpTickVerdict *each = group->verdicts.at[i];
        with_second += each->second_ns && each->second_cause == verdict->second_cause;
        inherited += each->is_inherited;
        unbroken += each->may_be_several;
    }
    if (verdict->second_ns && 2 * with_second >= group->verdicts.len) {
        g_string_append(text,
                        verdict->puzzle == VP_PUZZLE_MIXED ? "The largest part: " : "Besides: ");
        vp_words_add_time(text, verdict->second_ns);
        g_string_append_printf(text, " %s", SPENT[verdict->second_cause]);
    }
    end_remark(group, text);
    if (verdict->cause != VP_CAUSE_CODE && verdict->cause != VP_CAUSE_UNKNOWN &&
        (double)verdict->split.doubt_ns >= NOTEWORTHY_DOUBT * (double)verdict->excess_ns)
        g_string_append(text, "The wake-up was not seen, but the priorities and the turns on the "
                              "core bound it");
    end_remark(group, text);
    if (inherited)
        g_string_printf(text, "%u of these only started late, while the loop caught up", inherited);
    end_remark(group, text);
    if (unbroken)
        g_string_append(text, "One that long may be several ticks with no wait between them. "
                              "VP_TICK would tell them apart");
    end_remark(group, text);
    VpInterval worst = group->verdicts.at[0]->reach;
    g_string_append(text, group->verdicts.len > 1 ? "The worst took " : "It took ");
    if (worst.from_ns <= profile->start_ns)
        g_string_append(text, "at least ");
    vp_words_add_time(text, worst.to_ns - worst.from_ns);
    vp_words_add_moment(g_string_append(text, ", at "), profile, worst.from_ns);
    end_remark(group, text);
}

static gboolean tells_the_same(const VpTickVerdict *a, const VpTickVerdict *b)
{
    return a->reason == b->reason && a->other.function == b->other.function &&
           a->other.state == b->other.state;
}

static int compare_excesses(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE((*(const VpTickVerdict *const *)a)->excess_ns,
                      (*(const VpTickVerdict *const *)b)->excess_ns);
}

/* One with the commonest details, the median excess, and a core only if all had that one. */
static VpTickVerdict find_typical(const VpVerdictGroup *group)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint32 i = 0; i < group->verdicts.len; i++)
        if (!group->verdicts.at[i]->is_inherited)
            g_ptr_array_add(own, (gpointer)group->verdicts.at[i]);
    if (!own->len)
        return *group->verdicts.at[0];
    g_ptr_array_sort(own, compare_excesses);
    const VpTickVerdict **all = (const VpTickVerdict **)own->pdata;
    VpTickVerdict typical = *all[own->len / 2];
    guint step = 1 + own->len / MOST_COMPARED, most = 0;
    for (guint i = 0; i < own->len; i += step) {
        const VpTickVerdict *candidate = all[(i + own->len / 2) % own->len];
        guint votes = 0;
        for (guint k = 0; k < own->len; k += step)
            votes += tells_the_same(candidate, all[k]);
        if (votes > most)
            typical = *candidate;
        most = MAX(most, votes);
    }
    typical.excess_ns = all[own->len / 2]->excess_ns;
    for (guint i = 0; i < own->len; i++)
        typical.cpu = all[i]->cpu == typical.cpu ? typical.cpu : VP_NONE;
    return typical;
}

void vp_words_describe_group(const VpProfile *profile, const VpClimate *climate,
                             VpVerdictGroup *group)
{
    VpTickVerdict typical = find_typical(group);
    g_autofree char *count = vp_text_count(group->verdicts.len);
    GString *text = g_string_append_c(g_string_new(count), ' ');
    add_verdict(text, profile, &typical, group->verdicts.len > 1);
    group->sentence = g_string_free(text, FALSE);
    group->remarks = g_ptr_array_new_with_free_func(g_free);
    if (typical.other_thread != VP_NONE)
        remark_on_other(profile, &typical, group);
    g_autofree char *heat = typical.cause == VP_CAUSE_SLOW_CPU
                                ? vp_climate_describe_heat(climate, typical.reach.to_ns)
                                : NULL;
    if (heat)
        g_ptr_array_add(group->remarks, g_strdup_printf("Heat: the robot was%s.", heat));
    remark_on_exceptions(profile, &typical, group);
    remark_on_rest(profile, &typical, group);
}

char *vp_words_describe_loop(const VpProfile *profile, const VpExplainedLoop *explained)
{
    const VpLoop *loop = &profile->loops.at[explained->loop];
    const VpZoneKind *kind = &profile->zone_kinds.at[loop->kind];
    GString *text = g_string_new(NULL);
    vp_words_add_thread(text, profile, explained->thread, NULL);
    if (!(kind->flags & VP_ZONE_IS_FOUND) && !g_str_equal(kind->name, text->str))
        g_string_append_printf(text, ", tick %s", kind->name);
    if (loop->period_ns)
        vp_words_add_time(g_string_append(text, ", every "), loop->period_ns);
    guint64 apart_ns =
        MAX(kind->budget_ns, loop->period_ns) - MIN(kind->budget_ns, loop->period_ns);
    if (kind->budget_ns && apart_ns > loop->period_ns / 20)
        vp_words_add_time(g_string_append(text, ", budget "), kind->budget_ns);
    g_autofree char *late = vp_text_count(explained->verdicts.len);
    g_autofree char *all = vp_text_counted(explained->ticks, "tick");
    g_string_append_printf(text, ": %s of %s late", explained->verdicts.len ? late : "none", all);
    return g_string_free(text, FALSE);
}
