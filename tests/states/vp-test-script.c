#include "vp-test-script.h"

enum {
    EVENT_CPU,
    EVENT_OFF_CPU
};

#define SAMPLE_NS ((guint64)(VP_SCRIPT_SAMPLE_MS * 1e6))

struct VpScript {
    VpProfile *profile;
    GPtrArray *actors;
    GHashTable *stacks, *reasons; /* ids by their text */
};

VpScript *vp_script_new(void)
{
    VpScript *script = g_new(VpScript, 1);
    *script = (VpScript){vp_profile_new(), g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    VpEvent event = {"cpu-clock", .type = 1, .period = SAMPLE_NS,
                     .flags = VP_EVENT_USER | VP_EVENT_KERNEL, .unit = VP_UNIT_NANOSECONDS};
    vp_profile_add_event(script->profile, &event);
    event.name = "off-cpu";
    event.config = 3;
    event.period = 1;
    event.shape = VP_SHAPE_INTERVAL;
    vp_profile_add_event(script->profile, &event);
    return script;
}

VpProfile *vp_script_profile(VpScript *script)
{
    return script->profile;
}

VpProfile *vp_script_finish(VpScript *script)
{
    VpProfile *profile = script->profile;
    double end_ms = 0;
    for (guint i = 0; i < script->actors->len; i++)
        end_ms = MAX(end_ms, ((VpActor *)script->actors->pdata[i])->now_ms);
    if (!vp_profile_get_info(profile, "start_ns")) {
        vp_profile_set_info_number(profile, "start_ns", vp_script_ns(0));
        vp_profile_set_info_number(profile, "end_ns", vp_script_ns(end_ms));
    }
    vp_profile_finish(profile);
    g_ptr_array_unref(script->actors);
    g_hash_table_unref(script->stacks);
    g_hash_table_unref(script->reasons);
    g_free(script);
    return profile;
}

static VpActor *add_actor(VpScript *script, const char *name, gboolean is_stranger)
{
    guint number = script->actors->len;
    gint32 tid = VP_SCRIPT_PID + (gint32)number;
    VpThread thread = {is_stranger ? 1000 + tid : VP_SCRIPT_PID, is_stranger ? 1000 + tid : tid,
                       name, is_stranger ? name : "program"};
    VpActor *actor = g_new(VpActor, 1);
    *actor = (VpActor){script, vp_profile_add_thread(script->profile, &thread), .cpu = number,
                       .is_stranger = is_stranger};
    g_ptr_array_add(script->actors, actor);
    return actor;
}

VpActor *vp_script_thread(VpScript *script, const char *name)
{
    return add_actor(script, name, FALSE);
}

VpActor *vp_script_stranger(VpScript *script, const char *name)
{
    return add_actor(script, name, TRUE);
}

static guint32 add_frame(VpProfile *profile, char *text, gboolean is_innermost)
{
    gboolean is_kernel = g_str_has_prefix(text, "kernel:");
    const char *path = is_kernel                         ? "[kernel.kallsyms]"
                       : g_str_has_prefix(text, "libc:") ? "/lib/libc.so.6"
                                                         : "/opt/program";
    char *name = path[1] == 'o' ? text : strchr(text, ':') + 1, *place = strchr(name, '+');
    if (place)
        *place++ = '\0';
    VpFunction function = {name,
                           .binary = vp_profile_binary_for_path(
                               profile, path, is_kernel ? VP_BINARY_KERNEL : VP_BINARY_FILE),
                           .file_offset = 0x1000 + 0x100 * (guint64)(g_str_hash(name) % 0xfffff)};
    VpFrame frame = {
        vp_profile_add_function(profile, &function), is_innermost ? 0 : VP_FRAME_AFTER_CALL,
        function.file_offset + 4 + (place ? 4 * g_ascii_strtoull(place, NULL, 10) : 0)};
    frame.elf_vaddr = frame.file_offset;
    return vp_profile_add_frame(profile, &frame);
}

guint32 vp_script_stack(VpScript *script, const char *text)
{
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(script->stacks, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    VpProfile *profile = script->profile;
    g_auto(GStrv) frames = g_strsplit(text, ";", -1);
    guint32 stack = VP_NONE;
    for (char **frame = frames; *frame; frame++)
        stack = g_str_equal(*frame, "?")
                    ? vp_profile_unfinished_root(profile)
                    : vp_profile_add_stack(profile, stack, add_frame(profile, *frame, !frame[1]));
    g_hash_table_insert(script->stacks, g_strdup(text), GUINT_TO_POINTER(stack));
    return stack;
}

static guint32 find_reason(VpScript *script, const VpScriptWait *wait)
{
    VpReason reason = {wait->kind, VP_SCRIPT_PID, wait->address, wait->call ?: "",
                       wait->object ?: ""};
    g_autofree char *text = g_strdup_printf("%d %" G_GUINT64_FORMAT " %s %s", wait->kind,
                                            wait->address, reason.call, reason.object);
    gpointer known = NULL;
    if (!g_hash_table_lookup_extended(script->reasons, text, NULL, &known)) {
        known = GUINT_TO_POINTER(vp_profile_add_reason(script->profile, &reason));
        g_hash_table_insert(script->reasons, g_steal_pointer(&text), known);
    }
    return GPOINTER_TO_UINT(known);
}

static void add_sample(VpActor *actor, guint16 event, guint64 time_ns, guint64 period_ns,
                       const char *stack)
{
    VpSample sample = {time_ns,
                       period_ns,
                       1,
                       actor->thread,
                       vp_script_stack(actor->script, stack),
                       event,
                       (guint16)actor->cpu,
                       stack[0] == '?' ? VP_WALK_NO_RULE : VP_WALK_WHOLE};
    vp_profile_add_sample(actor->script->profile, &sample);
}

void vp_actor_rename(VpActor *actor, const char *name)
{
    VpThread thread = actor->script->profile->threads.at[actor->thread];
    thread.name = name;
    actor->thread = vp_profile_add_thread(actor->script->profile, &thread);
}

void vp_actor_set_priority(VpActor *actor, guint32 policy, gint32 level)
{
    VpPriority priority = {vp_script_ns(actor->now_ms), actor->thread, policy, level};
    vp_table_add(actor->script->profile->priorities, priority);
}

void vp_actor_run(VpActor *actor, double length_ms, const char *stack)
{
    VpProfile *profile = actor->script->profile;
    VpTurn turn = {vp_script_ns(actor->now_ms), vp_script_ns(actor->now_ms + length_ms),
                   actor->thread, actor->cpu};
    actor->now_ms += length_ms;
    VpTurn *last = profile->turns.len ? &profile->turns.at[profile->turns.len - 1] : NULL;
    if (last && last->thread == turn.thread && last->cpu == turn.cpu && last->to_ns == turn.from_ns)
        last->to_ns = turn.to_ns;
    else
        vp_table_add(profile->turns, turn);
    for (guint64 time_ns = turn.from_ns + SAMPLE_NS - actor->unsampled_ns - 1;
         time_ns < turn.to_ns && !actor->is_stranger; time_ns += SAMPLE_NS)
        add_sample(actor, EVENT_CPU, time_ns, SAMPLE_NS, stack);
    actor->unsampled_ns = (actor->unsampled_ns + turn.to_ns - turn.from_ns) % SAMPLE_NS;
}

void vp_actor_wait_as(VpActor *actor, double length_ms, const char *stack, VpScriptWait wait)
{
    VpProfile *profile = actor->script->profile;
    double woken_ms = actor->now_ms + length_ms;
    VpPause pause = {vp_script_ns(actor->now_ms),
                     vp_script_ns(woken_ms + wait.ready_ms),
                     vp_script_ns(woken_ms - MIN(wait.doubt_ms, length_ms)),
                     vp_script_ns(woken_ms),
                     actor->thread,
                     find_reason(actor->script, &wait),
                     wait.flags};
    vp_table_add(profile->pauses, pause);
    add_sample(actor, EVENT_OFF_CPU, pause.from_ns, pause.to_ns - pause.from_ns, stack);
    if (wait.holder) {
        VpHold hold = {vp_script_ns(woken_ms - length_ms / 2), actor->thread, wait.holder->thread};
        vp_table_add(profile->holds, hold);
    }
    if (wait.rival) {
        wait.rival->cpu = actor->cpu;
        wait.rival->now_ms = woken_ms - wait.doubt_ms;
        vp_actor_run(wait.rival, wait.doubt_ms + wait.ready_ms, wait.rival_stack ?: "main");
    }
    actor->now_ms = woken_ms + wait.ready_ms;
}

void vp_actor_preempt(VpActor *actor, double length_ms, const char *stack, VpActor *rival,
                      const char *rival_stack)
{
    vp_actor_wait(actor, 0, stack, VP_REASON_PREEMPTED, .ready_ms = length_ms, .rival = rival,
                  .rival_stack = rival_stack);
}

void vp_actor_sleep(VpActor *actor, double length_ms, const char *stack)
{
    vp_actor_wait(actor, length_ms, stack, VP_REASON_SLEEP, "nanosleep",
                  .flags = VP_PAUSE_TIMED_OUT);
}

void vp_actor_sleep_until(VpActor *actor, double time_ms, const char *stack)
{
    if (time_ms > actor->now_ms)
        vp_actor_wait(actor, time_ms - actor->now_ms, stack, VP_REASON_SLEEP_UNTIL,
                      "clock_nanosleep", .flags = VP_PAUSE_TIMED_OUT);
}

void vp_actor_mark_tick(VpActor *actor, const char *name, double budget_ms, double from_ms)
{
    VpProfile *profile = actor->script->profile;
    VpZoneKind kind = {name, VP_ZONE_IS_TICK, (guint64)(budget_ms * 1e6)};
    VpZone zone = {vp_script_ns(from_ms), vp_script_ns(actor->now_ms) - vp_script_ns(from_ms),
                   .kind = vp_profile_add_zone_kind(profile, &kind), .thread = actor->thread};
    vp_profile_add_zone(profile, &zone);
}
