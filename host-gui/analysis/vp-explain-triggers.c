/* What a catch was made for, joined to what the recording shows there. */
#include "vp-explain-private.h"

#include "vp-bisect.h"
#include "vp-leaks.h"
#include "vp-trigger.h"

#include <signal.h>

/* A stack that has lost its callers, as a dying thread's does, yields to one so little earlier. */
#define DYING_NS 100000000
/* The balance may have added to a weight of 1. */
#define LEAST_USUAL_PERIOD 10

char *vp_last_frame_describe(const VpProfile *profile, guint32 stack, gboolean with_folder)
{
    const VpFrame *frame = vp_profile_stack_frame(profile, stack);
    if (vp_profile_function_is_kernel(profile, frame->function))
        return NULL;
    g_autofree char *name = vp_verdict_function_name(profile, frame->function);
    const char *slash = with_folder ? NULL : strrchr(frame->file, '/');
    const VpBinary *binary = &profile->binaries.at[profile->functions.at[frame->function].binary];
    return frame->line
               ? g_strdup_printf("%s  %s:%u", name, slash ? slash + 1 : frame->file, frame->line)
               : g_strdup_printf("%s  %s", name, binary->name);
}

static gboolean is_running_code(const VpProfile *profile, const VpSample *sample)
{
    return sample->count && !vp_profile_sample_lasts(profile, sample);
}

static guint32 count_samples_until(const VpProfile *profile, guint64 time_ns)
{
    return VP_BISECT(i, 0, profile->samples.len, profile->samples.at[i].time_ns <= time_ns);
}

static guint32 find_thread(const VpExplanation *explanation, gint32 pid, gint32 tid)
{
    const VpProfile *profile = explanation->selection->profile;
    for (guint32 id = profile->threads.len; id--;)
        if (profile->threads.at[id].pid == pid && profile->threads.at[id].tid == tid)
            return vp_witness_thread(explanation->witness, id);
    return VP_NONE;
}

/* Where the recorder could not tell, it is the one that ran last, else the main one. */
static guint32 find_dying_thread(const VpExplanation *explanation, const VpTrigger *trigger)
{
    const VpProfile *profile = explanation->selection->profile;
    for (guint32 i = trigger->tid ? 0 : count_samples_until(profile, trigger->to_ns); i--;) {
        const VpSample *sample = &profile->samples.at[i];
        if (sample->time_ns + DYING_NS < trigger->to_ns)
            break;
        if (profile->threads.at[sample->thread].pid == trigger->pid &&
            is_running_code(profile, sample))
            return vp_witness_thread(explanation->witness, sample->thread);
    }
    return find_thread(explanation, trigger->pid, trigger->tid ?: trigger->pid);
}

static gboolean has_callers(const VpProfile *profile, guint32 stack)
{
    guint count = 0;
    for (; stack != VP_NONE && count < 2; stack = profile->stacks.at[stack].parent) {
        guint32 function = profile->calls[stack].function;
        count += !profile->calls[stack].inlined &&
                 !vp_profile_function_is_kernel(profile, function) &&
                 !(profile->functions.at[function].flags & VP_FUNCTION_LABEL);
    }
    return count == 2;
}

static guint64 seen_until(const VpProfile *profile, const VpSample *sample)
{
    return sample->time_ns + (vp_profile_sample_lasts(profile, sample) ? sample->period : 0);
}

/* The recorder gives it the least weight. */
static gboolean is_fatal_fault(const VpProfile *profile, const VpSample *sample)
{
    return !vp_profile_sample_lasts(profile, sample) && sample->period < LEAST_USUAL_PERIOD;
}

static const VpSample *find_last_sample(const VpProfile *profile, guint32 thread, guint64 time_ns)
{
    const VpSample *last = NULL;
    for (guint32 i = count_samples_until(profile, time_ns); thread != VP_NONE && i--;) {
        const VpSample *sample = &profile->samples.at[i];
        if (!sample->count || profile->first_names[sample->thread] != profile->first_names[thread])
            continue;
        if (last && seen_until(profile, sample) + DYING_NS < last->time_ns)
            break;
        if (has_callers(profile, sample->stack) || is_fatal_fault(profile, sample))
            return sample;
        last = last ?: sample;
    }
    return last;
}

/* Whether the recorder can have seen the crash itself: as a fault, or as a wait for the other
 * threads. */
static gboolean leaves_trace(const VpProfile *profile, const VpTrigger *crash)
{
    gboolean leaves = crash->value == SIGSEGV || crash->value == SIGBUS;
    for (guint32 id = 0; id < profile->threads.len; id++)
        leaves |=
            profile->threads.at[id].pid == crash->pid && profile->threads.at[id].tid != crash->pid;
    return leaves;
}

/* Whether it is the fault that the recorder kept, or a wait that the program did not ask for. Any
 * other is of some time before the crash. */
static gboolean is_at_crash(const VpExplanation *explanation, const VpExplainedTrigger *explained,
                            const VpSample *last)
{
    const VpProfile *profile = explanation->selection->profile;
    if (!vp_profile_sample_lasts(profile, last))
        return is_fatal_fault(profile, last);
    VpDoing doing = vp_witness_doing(explanation->witness, explained->thread,
                                     (VpInterval){last->time_ns, seen_until(profile, last)});
    enum vp_reason_kind kind =
        doing.reason == VP_NONE ? VP_REASON_UNKNOWN : profile->reasons.at[doing.reason].kind;
    return last->time_ns + DYING_NS > explained->trigger->to_ns &&
           (kind <= VP_REASON_PREEMPTED || kind >= VP_REASON_PAGE_FAULT);
}

/* A call through a null pointer is its caller's fault. */
static guint32 skip_no_code(const VpProfile *profile, guint32 stack)
{
    for (guint32 at = stack; at != VP_NONE; at = profile->stacks.at[at].parent) {
        guint32 function = vp_profile_stack_frame(profile, at)->function;
        if (!vp_profile_function_is_kernel(profile, function) &&
            profile->binaries.at[profile->functions.at[function].binary].kind != VP_BINARY_UNKNOWN)
            return at;
    }
    return stack;
}

static void explain_ending(const VpExplanation *explanation, VpExplainedTrigger *explained,
                           GString *finding, GString *cause)
{
    const VpProfile *profile = explanation->selection->profile;
    const VpTrigger *trigger = explained->trigger;
    explained->thread = find_dying_thread(explanation, trigger);
    const VpSample *last = find_last_sample(profile, explained->thread, trigger->to_ns);
    g_string_append_printf(cause, " (%s %" G_GINT64_FORMAT ")",
                           trigger->kind == VP_TRIGGER_EXIT ? "status" : "signal", trigger->value);
    if (!last)
        return;
    explained->last_stack = last->stack;
    explained->function =
        vp_witness_function(explanation->witness, skip_no_code(profile, last->stack));
    vp_words_add_thread(g_string_append(finding, "Its thread "), profile, explained->thread, NULL);
    g_string_append(finding, " was last seen");
    vp_words_add_place(finding, profile, explained->function);
    g_string_append(finding, ", ");
    vp_words_add_time(finding, trigger->to_ns - MIN(seen_until(profile, last), trigger->to_ns));
    g_string_append(finding, " before the end.");
    /* Where a process was when another killed it is chance. */
    if (trigger->kind == VP_TRIGGER_CRASH && leaves_trace(profile, trigger) &&
        is_at_crash(explanation, explained, last))
        vp_words_add_place(cause, profile, explained->function);
}

/* The one that has most of the trigger's time. */
static const VpTickVerdict *find_verdict(const VpExplanation *explanation, const VpTrigger *trigger)
{
    const VpProfile *profile = explanation->selection->profile;
    const VpTickVerdict *found = NULL;
    guint64 most_ns = 0;
    for (guint32 i = 0; i < explanation->loops.len; i++) {
        const VpExplainedLoop *loop = &explanation->loops.at[i];
        if (profile->threads.at[loop->thread].tid != trigger->tid)
            continue;
        for (guint32 k = 0; k < loop->verdicts.len; k++) {
            const VpTickVerdict *verdict = &loop->verdicts.at[k];
            guint64 shared_ns =
                vp_interval_overlap(verdict->reach, trigger->from_ns, trigger->to_ns);
            shared_ns = verdict->is_inherited ? MIN(shared_ns, 1) : shared_ns;
            found = shared_ns > most_ns ? verdict : found;
            most_ns = MAX(most_ns, shared_ns);
        }
    }
    return found;
}

static const VpAlarm *find_deadlock(const VpExplanation *explanation, gint32 tid)
{
    const VpProfile *profile = explanation->selection->profile;
    for (guint32 i = 0; i < explanation->alarms.len; i++) {
        const VpAlarm *alarm = &explanation->alarms.at[i];
        for (guint32 k = 0; alarm->kind == VP_ALARM_DEADLOCK && k < alarm->threads.len; k++)
            if (profile->threads.at[alarm->threads.at[k]].tid == tid)
                return alarm;
    }
    return NULL;
}

/* Too few ticks may be left in a catch for their loop to be found. */
static void tell_doing(const VpExplanation *explanation, VpExplainedTrigger *explained,
                       GString *finding, GString *cause)
{
    const VpProfile *profile = explanation->selection->profile;
    VpDoing doing = vp_witness_doing(explanation->witness, explained->thread, explained->reach);
    if (doing.state == VP_STATE_COUNT)
        return;
    explained->function = doing.function;
    g_string_append(finding, "No late tick is found there. Meanwhile ");
    vp_words_add_doing(finding, profile, &doing);
    g_string_append_c(finding, '.');
    g_string_append_printf(cause, ", %s", vp_state_name(doing.state));
    vp_words_add_place(cause, profile, doing.function);
}

static void explain_lateness(const VpExplanation *explanation, VpExplainedTrigger *explained,
                             GString *finding, GString *cause)
{
    const VpProfile *profile = explanation->selection->profile;
    const VpTrigger *trigger = explained->trigger;
    const VpTickVerdict *verdict = explained->verdict = find_verdict(explanation, trigger);
    const VpAlarm *deadlock =
        trigger->kind == VP_TRIGGER_STALL ? find_deadlock(explanation, trigger->tid) : NULL;
    if (verdict) {
        explained->reach = verdict->reach;
        explained->function = vp_verdict_blamed_function(verdict);
    }
    if (deadlock) {
        g_string_append(finding, deadlock->sentence);
        g_string_append(cause, ", deadlock");
    } else if (verdict) {
        g_autofree char *sentence = vp_verdict_describe(profile, verdict);
        g_string_append_printf(finding, "It %s.", sentence);
        g_string_append_printf(cause, ", %s", vp_cause_name(verdict->cause));
    } else if (explained->thread != VP_NONE) {
        tell_doing(explanation, explained, finding, cause);
        return;
    }
    vp_words_add_place(cause, profile, explained->function);
    if (verdict && verdict->other_thread != VP_NONE)
        vp_words_add_thread(g_string_append(cause, ", behind "), profile, verdict->other_thread,
                            NULL);
}

/* By function: whether it is seen to call several, the kernel's apart. */
static gboolean *find_branching(const VpProfile *profile)
{
    gboolean *branches = g_new0(gboolean, profile->functions.len);
    g_autofree guint32 *callees = g_new0(guint32, profile->functions.len); /* plus one */
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent, callee = profile->calls[id].function;
        if (parent == VP_NONE || vp_profile_function_is_kernel(profile, callee))
            continue;
        guint32 caller = profile->calls[parent].function;
        branches[caller] |= callees[caller] && callees[caller] != callee + 1;
        callees[caller] = callee + 1;
    }
    return branches;
}

/* What is inlined into a function that calls nothing else is a detail of that. It may well be a
 * helper whose other callers this catch does not show. */
static guint32 busy_function(const VpWitness *witness, const gboolean *branches, guint32 stack)
{
    const VpProfile *profile = vp_witness_profile(witness);
    const VpOwner *owners = vp_witness_owners(witness);
    for (guint32 place = owners[stack].place; place != VP_NONE && profile->calls[place].inlined;) {
        guint32 parent = profile->stacks.at[place].parent;
        place = parent == VP_NONE ? VP_NONE : owners[parent].place;
        if (place == VP_NONE || branches[profile->calls[place].function])
            break;
        stack = place;
    }
    return vp_witness_function(witness, stack);
}

/* Names the program's own function that has most of the process's samples meanwhile. */
static void explain_load(const VpExplanation *explanation, VpExplainedTrigger *explained,
                         GString *finding, GString *cause)
{
    const VpProfile *profile = explanation->selection->profile;
    const VpTrigger *trigger = explained->trigger;
    g_autofree guint32 *counts = g_new0(guint32, profile->functions.len);
    g_autofree gboolean *branches = find_branching(profile);
    guint32 all = 0, most = 0, end = count_samples_until(profile, trigger->to_ns);
    for (guint32 i = count_samples_until(profile, trigger->from_ns); i < end; i++) {
        const VpSample *sample = &profile->samples.at[i];
        if (profile->threads.at[sample->thread].pid != trigger->pid ||
            !is_running_code(profile, sample))
            continue;
        guint32 function = busy_function(explanation->witness, branches, sample->stack);
        all++;
        if (function != VP_NONE && ++counts[function] > most) {
            most = counts[function];
            explained->function = function;
            explained->thread = vp_witness_thread(explanation->witness, sample->thread);
        }
    }
    if (!most)
        return;
    g_string_append_printf(finding, "Of its %u samples meanwhile, %u are", all, most);
    vp_words_add_place(finding, profile, explained->function);
    g_string_append_c(finding, '.');
    vp_words_add_place(cause, profile, explained->function);
}

static double growth_in_catch(const VpSelection *selection, const VpGrowth *growth)
{
    return growth->trend == VP_TREND_STEADY
               ? MAX(growth->bytes_per_minute * (double)selection->duration_ns / 60e9,
                     growth->grown_bytes)
               : growth->grown_bytes;
}

/* Names what took the process over the limit: the function that grew most meanwhile, unless that is
 * little beside what a leak has piled up. Where none grew, it is the one that holds most. */
static void explain_memory(const VpLeaks *leaks, VpExplainedTrigger *explained, GString *finding,
                           GString *cause)
{
    const VpProfile *profile = leaks->selection->profile;
    const VpGrowth *chief = NULL;
    double most = 0;
    for (guint32 i = 0; i < leaks->growths.len; i++) {
        const VpGrowth *growth = &leaks->growths.at[i];
        double score = MAX(growth_in_catch(leaks->selection, growth),
                           growth->live_bytes * (growth->trend == VP_TREND_STEADY ? 0.1 : 1e-6));
        if (profile->threads.at[growth->thread].pid == explained->trigger->pid && score > most &&
            growth->trend != VP_TREND_SEEMING && growth->trend != VP_TREND_CHURN) {
            chief = growth;
            most = score;
        }
    }
    g_string_append_printf(finding, "%s%s", finding->len ? " " : "",
                           chief ? chief->sentence : "No sampled block explains its memory.");
    if (!chief)
        return;
    explained->function = chief->function;
    vp_words_add_place(cause, profile, chief->function);
}

static gboolean is_about_memory(const VpTrigger *trigger)
{
    return trigger->kind == VP_TRIGGER_MEMORY || trigger->kind == VP_TRIGGER_OUT_OF_MEMORY;
}

/* `leaks` may be NULL. */
static VpExplainedTrigger explain_trigger(const VpExplanation *explanation, const VpLeaks *leaks,
                                          const VpTrigger *trigger)
{
    const VpProfile *profile = explanation->selection->profile;
    VpExplainedTrigger explained = {
        trigger,
        .reach = {MAX(trigger->from_ns, profile->start_ns), MAX(trigger->to_ns, profile->start_ns)},
        .thread = trigger->tid ? find_thread(explanation, trigger->pid, trigger->tid) : VP_NONE,
        .function = VP_NONE, .last_stack = VP_NONE};
    GString *finding = g_string_new(NULL), *cause = g_string_new(trigger->subject);
    g_string_append_printf(cause, "%s%s", cause->len ? ": " : "",
                           vp_trigger_kind_name(trigger->kind));
    if (vp_trigger_is_ending(trigger))
        explain_ending(explanation, &explained, finding, cause);
    else if (trigger->kind == VP_TRIGGER_LATE || trigger->kind == VP_TRIGGER_STALL)
        explain_lateness(explanation, &explained, finding, cause);
    else if (trigger->kind == VP_TRIGGER_CPU)
        explain_load(explanation, &explained, finding, cause);
    if (leaks && is_about_memory(trigger))
        explain_memory(leaks, &explained, finding, cause);

    char text[VP_TRIGGER_TEXT_SIZE];
    g_autofree char *valid = g_utf8_make_valid(vp_trigger_describe(trigger, text), -1);
    GString *sentence = g_string_append_c(g_string_new(valid), '.');
    if (trigger->repeats)
        g_string_append_printf(sentence, " %" G_GUINT64_FORMAT " more like it %s not listed.",
                               trigger->repeats, trigger->repeats == 1 ? "is" : "are");
    explained.sentence = g_string_free(sentence, FALSE);
    explained.finding = g_string_free(finding, FALSE);
    explained.cause = g_string_free(cause, FALSE);
    return explained;
}

void vp_explain_triggers(VpExplanation *explanation)
{
    const VpSelection *selection = explanation->selection;
    const VpTrigger *triggers = selection->profile->triggers.at;
    guint32 count = selection->profile->triggers.len;
    const VpTrigger *chief = vp_trigger_find_chief(triggers, count);
    g_autoptr(VpLeaks) leaks = NULL;
    for (guint32 i = 0; i < count && !leaks; i++)
        leaks = is_about_memory(&triggers[i]) ? vp_leaks_new(selection) : NULL;
    for (guint32 i = 0; i <= count && chief; i++) {
        const VpTrigger *trigger = i ? &triggers[i - 1] : chief;
        if ((!i || trigger != chief) &&
            vp_selection_overlaps(selection, trigger->from_ns, trigger->to_ns))
            vp_table_add(explanation->triggers, explain_trigger(explanation, leaks, trigger));
    }
}
