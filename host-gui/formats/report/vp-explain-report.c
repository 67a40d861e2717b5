#include "vp-explain-report.h"

#include "vp-columns.h"
#include "vp-explain-json.h"
#include "vp-heap-report.h"
#include "vp-text.h"
#include "vp-trigger.h"

#include <inttypes.h>
#include <math.h>

/* The JSON has them all. */
enum {
    MOST_LOCKS = 10,
    MOST_PARTIES = 5,
    MOST_TRIGGERS = 6,
    MOST_FRAMES = 32,
};

/* Threads of a pool share their name. */
static void append_loop(GString *out, const VpExplanation *explanation, const VpExplainedLoop *loop,
                        GHashTable *names)
{
    const VpThread *thread = &explanation->selection->profile->threads.at[loop->thread];
    if (g_hash_table_lookup(names, thread->name))
        vp_append_line(out, "%s (tid %d)", loop->headline, thread->tid);
    else
        vp_append_line(out, "%s", loop->headline);
    for (guint32 i = 0; i < loop->groups.len; i++) {
        const VpVerdictGroup *group = &loop->groups.at[i];
        vp_append_line(out, "  %s", group->sentence);
        for (guint k = 0; k < group->remarks->len; k++)
            vp_append_line(out, "      %s", (const char *)group->remarks->pdata[k]);
    }
}

static void add_parties(VpColumns *table, const VpProfile *profile, const char *role,
                        const VpLockParties *parties)
{
    for (guint32 i = 0; i < MIN(parties->len, MOST_PARTIES); i++) {
        const VpLockParty *party = &parties->at[i];
        g_autofree char *function = vp_verdict_function_name(profile, party->function);
        vp_columns_add(table, "%.1f|%" PRIu64 "|", (double)party->time_ns / 1e6, party->waits);
        if (party->thread == VP_NONE)
            vp_columns_add(table, "  %s not seen", role);
        else
            vp_columns_add(table, "  %s %s (%d)%s%s", role, profile->threads.at[party->thread].name,
                           profile->threads.at[party->thread].tid, function ? " in " : "",
                           function ?: "");
    }
    if (parties->len > MOST_PARTIES)
        vp_columns_add(table, "|||  and %u more", parties->len - MOST_PARTIES);
}

static void append_locks(GString *out, const VpLocks *locks)
{
    g_autoptr(VpColumns) table = vp_columns_new("rrrl", "Waited ms|Waits|Longest ms|Lock");
    for (guint32 i = 0; i < MIN(locks->locks.len, MOST_LOCKS); i++) {
        const VpLock *lock = &locks->locks.at[i];
        vp_columns_add(table, "%.1f|%" PRIu64 "|%.1f|%s", (double)lock->time_ns / 1e6, lock->waits,
                       (double)lock->longest.time_ns / 1e6, lock->name);
        add_parties(table, locks->selection->profile, "waiter", &lock->waiters);
        add_parties(table, locks->selection->profile, "holder", &lock->holders);
    }
    vp_columns_append(table, out);
    if (locks->locks.len > MOST_LOCKS)
        vp_append_line(out, "--json has %u more.", locks->locks.len - MOST_LOCKS);
}

static void append_stack(GString *out, const VpProfile *profile, guint32 stack)
{
    for (guint count = 0; stack != VP_NONE && count <= MOST_FRAMES;
         stack = profile->stacks.at[stack].parent) {
        g_autofree char *frame = vp_last_frame_describe(profile, stack, TRUE);
        if (frame)
            vp_append_line(out, "      %s", count++ < MOST_FRAMES ? frame : "…");
    }
}

static void append_triggers(GString *out, const VpExplanation *explanation)
{
    for (guint32 i = 0; i < MIN(explanation->triggers.len, MOST_TRIGGERS); i++) {
        const VpExplainedTrigger *explained = &explanation->triggers.at[i];
        guint64 at_ns = explained->reach.from_ns - explanation->selection->profile->start_ns;
        vp_append_line(out, "%s at %.3f s: %s", i ? "Also" : "Caught", (double)at_ns / 1e9,
                       explained->sentence);
        if (*explained->finding)
            vp_append_line(out, "  %s", explained->finding);
        append_stack(out, explanation->selection->profile, explained->last_stack);
    }
    if (explanation->triggers.len > MOST_TRIGGERS)
        vp_append_line(out, "--json has %u more.", explanation->triggers.len - MOST_TRIGGERS);
    if (explanation->triggers.len && explanation->alarms.len)
        g_string_append_c(out, '\n');
}

static void append_alarms(GString *out, const VpAlarms *alarms)
{
    guint minor = 0;
    for (guint32 i = 0; i < alarms->len; i++) {
        minor += alarms->at[i].is_minor;
        if (!alarms->at[i].is_minor)
            vp_append_line(out, "%s", alarms->at[i].sentence);
    }
    if (!minor)
        return;
    g_autofree char *more = vp_text_counted(minor, "more priority inversion");
    vp_append_line(out, "--json has %s.", more);
}

void vp_explain_report_append(GString *out, const VpExplanation *explanation, const VpLocks *locks)
{
    append_triggers(out, explanation);
    append_alarms(out, &explanation->alarms);
    vp_heap_report_append_leaks(out, explanation->selection);
    /* By name, whether it has come more than once. */
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    const VpExplainedLoop *loops = explanation->loops.at;
    for (guint32 i = 0; i < explanation->loops.len; i++) {
        const char *name = explanation->selection->profile->threads.at[loops[i].thread].name;
        g_hash_table_insert(names, (gpointer)name,
                            GINT_TO_POINTER(g_hash_table_contains(names, name)));
    }
    for (guint32 i = 0; i < explanation->loops.len; i++) {
        if (out->len && (!i || loops[i - 1].groups.len))
            g_string_append_c(out, '\n');
        append_loop(out, explanation, &loops[i], names);
    }
    vp_heap_report_append_allocations(out, explanation->selection);
    if (locks->locks.len)
        append_locks(g_string_append(out, out->len ? "\n" : ""), locks);
}

static void set_ms(JsonObject *object, const char *key, guint64 ns, gboolean is_known)
{
    vp_json_set_number(object, key, is_known ? (double)ns / 1e6 : NAN);
}

static void set_span(JsonObject *object, const VpProfile *profile, VpInterval time)
{
    vp_json_set_number(object, "start_s",
                       (double)(time.from_ns - MIN(time.from_ns, profile->start_ns)) / 1e9);
    set_ms(object, "duration_ms", time.to_ns - time.from_ns, TRUE);
}

static void add_verdict(JsonArray *list, const VpProfile *profile, const VpTickVerdict *verdict)
{
    JsonObject *object = vp_json_add_element(list);
    const VpSplit *split = &verdict->split;
    const VpReason *reason =
        verdict->reason == VP_NONE ? NULL : &profile->reasons.at[verdict->reason];
    set_span(object, profile, verdict->reach);
    set_ms(object, "running_ms", split->state_ns[VP_STATE_RUNNING], split->is_whole);
    set_ms(object, "ready_ms", split->state_ns[VP_STATE_READY], split->is_whole);
    set_ms(object, "blocked_ms", split->state_ns[VP_STATE_BLOCKED], split->is_whole);
    set_ms(object, "doubt_ms", split->doubt_ns, split->is_whole);
    vp_json_set_text(object, "cause", vp_cause_name(verdict->cause));
    set_ms(object, "excess_ms", verdict->excess_ns, TRUE);
    vp_json_set_function(object, "function", profile, verdict->function);
    vp_json_set_text(object, "call", reason ? reason->call : NULL);
    vp_json_set_text(object, "object", reason ? reason->object : NULL);
    vp_json_set_id(object, "core", verdict->cpu, verdict->cpu != VP_NONE);
    vp_json_take_text(object, "priority",
                      verdict->priority ? vp_priority_describe(verdict->priority) : NULL);
    vp_json_set_thread(object, "other_thread", "other_tid", profile, verdict->other_thread);
    vp_json_set_function(object, "other_function", profile, verdict->other.function);
    vp_json_set_text(object, "other_state",
                     verdict->other.state < VP_STATE_COUNT ? vp_state_name(verdict->other.state)
                                                           : NULL);
    vp_json_take_text(object, "other_priority",
                      verdict->other_priority ? vp_priority_describe(verdict->other_priority)
                                              : NULL);
    vp_json_set_thread(object, "third_thread", "third_tid", profile, verdict->other.behind);
    vp_json_set_text(object, "second_cause",
                     verdict->second_ns ? vp_cause_name(verdict->second_cause) : NULL);
    set_ms(object, "second_ms", verdict->second_ns, verdict->second_ns > 0);
    json_object_set_boolean_member(object, "inherited", verdict->is_inherited);
    vp_json_take_text(object, "verdict", vp_verdict_describe(profile, verdict));
}

static void add_loop(JsonArray *list, const VpProfile *profile, const VpExplainedLoop *explained)
{
    const VpLoop *loop = &profile->loops.at[explained->loop];
    const VpZoneKind *kind = &profile->zone_kinds.at[loop->kind];
    gboolean is_found = kind->flags & VP_ZONE_IS_FOUND;
    JsonObject *object = vp_json_add_element(list);
    vp_json_set_thread(object, "thread", "tid", profile, explained->thread);
    vp_json_set_text(object, "process", profile->threads.at[explained->thread].process_name);
    json_object_set_int_member(object, "pid", profile->threads.at[explained->thread].pid);
    vp_json_set_text(object, "source", is_found ? "waits" : "zones");
    vp_json_set_text(object, "zone", is_found ? NULL : kind->name);
    set_ms(object, "period_ms", loop->period_ns, loop->period_ns > 0);
    set_ms(object, "jitter_ms", explained->jitter_ns, loop->period_ns > 0);
    set_ms(object, "budget_ms", kind->budget_ns, kind->budget_ns > 0);
    vp_json_set_count(object, "ticks", explained->ticks);
    JsonArray *late = vp_json_add_array(object, "late");
    for (guint32 i = 0; i < explained->verdicts.len; i++)
        add_verdict(late, profile, &explained->verdicts.at[i]);
}

static void add_alarm(JsonArray *list, const VpProfile *profile, const VpAlarm *alarm)
{
    JsonObject *object = vp_json_add_element(list);
    vp_json_set_text(object, "kind", vp_alarm_kind_name(alarm->kind));
    set_span(object, profile, alarm->time);
    JsonArray *threads = vp_json_add_array(object, "threads");
    for (guint32 i = 0; i < alarm->threads.len; i++)
        vp_json_set_thread(vp_json_add_element(threads), "thread", "tid", profile,
                           alarm->threads.at[i]);
    vp_json_set_text(object, "text", alarm->sentence);
}

static void add_trigger(JsonArray *list, const VpProfile *profile,
                        const VpExplainedTrigger *explained)
{
    const VpTrigger *trigger = explained->trigger;
    gboolean is_exit = trigger->kind == VP_TRIGGER_EXIT;
    JsonObject *object = vp_json_add_element(list);
    vp_json_set_text(object, "kind", vp_trigger_kind_name(trigger->kind));
    set_span(object, profile, explained->reach);
    vp_json_set_text(object, "subject", trigger->subject);
    vp_json_set_id(object, "pid", trigger->pid, trigger->pid != 0);
    vp_json_set_thread(object, "thread", "tid", profile, explained->thread);
    vp_json_set_id(object, "signal", trigger->value, vp_trigger_is_ending(trigger) && !is_exit);
    vp_json_set_id(object, "status", trigger->value, is_exit && trigger->value >= 0);
    vp_json_set_text(object, "cause",
                     explained->verdict ? vp_cause_name(explained->verdict->cause) : NULL);
    vp_json_set_function(object, "function", profile, explained->function);
    vp_json_set_count(object, "repeats", trigger->repeats);
    vp_json_set_text(object, "text", explained->sentence);
    vp_json_set_text(object, "finding", explained->finding);
    JsonArray *frames = vp_json_add_array(object, "last_stack");
    for (guint32 stack = explained->last_stack; stack != VP_NONE;
         stack = profile->stacks.at[stack].parent) {
        const VpFrame *frame = vp_profile_stack_frame(profile, stack);
        if (vp_profile_function_is_kernel(profile, frame->function))
            continue;
        JsonObject *each = vp_json_add_element(frames);
        vp_json_set_function(each, "function", profile, frame->function);
        vp_json_set_text(each, "file", frame->file);
        vp_json_set_id(each, "line", frame->line, frame->line != 0);
    }
}

static void add_json_parties(JsonArray *list, const VpProfile *profile,
                             const VpLockParties *parties)
{
    for (guint32 i = 0; i < parties->len; i++) {
        JsonObject *object = vp_json_add_element(list);
        vp_json_set_thread(object, "thread", "tid", profile, parties->at[i].thread);
        vp_json_set_function(object, "function", profile, parties->at[i].function);
        vp_json_set_count(object, "waits", parties->at[i].waits);
        set_ms(object, "waited_ms", parties->at[i].time_ns, TRUE);
    }
}

static void add_lock(JsonArray *list, const VpProfile *profile, const VpLock *lock)
{
    JsonObject *object = vp_json_add_element(list);
    vp_json_set_text(object, "name", lock->name);
    json_object_set_int_member(object, "pid", profile->reasons.at[lock->reason].pid);
    vp_json_set_count(object, "waits", lock->waits);
    set_ms(object, "waited_ms", lock->time_ns, TRUE);
    set_ms(object, "longest_ms", lock->longest.time_ns, TRUE);
    add_json_parties(vp_json_add_array(object, "waiters"), profile, &lock->waiters);
    add_json_parties(vp_json_add_array(object, "holders"), profile, &lock->holders);
}

void vp_explain_report_append_json(GString *out, const VpExplanation *explanation,
                                   const VpLocks *locks)
{
    const VpProfile *profile = explanation->selection->profile;
    JsonObject *root = json_object_new();
    JsonArray *list = vp_json_add_array(root, "loops");
    for (guint32 i = 0; i < explanation->loops.len; i++)
        add_loop(list, profile, &explanation->loops.at[i]);
    list = vp_json_add_array(root, "triggers");
    for (guint32 i = 0; i < explanation->triggers.len; i++)
        add_trigger(list, profile, &explanation->triggers.at[i]);
    list = vp_json_add_array(root, "alarms");
    for (guint32 i = 0; i < explanation->alarms.len; i++)
        add_alarm(list, profile, &explanation->alarms.at[i]);
    list = vp_json_add_array(root, "locks");
    for (guint32 i = 0; i < locks->locks.len; i++)
        add_lock(list, profile, &locks->locks.at[i]);
    vp_heap_report_set_json(root, explanation->selection);
    list = vp_json_add_array(root, "warnings");
    for (guint i = 0; i < explanation->warnings->len; i++)
        json_array_add_string_element(list, explanation->warnings->pdata[i]);
    vp_json_append_object(out, root);
}
