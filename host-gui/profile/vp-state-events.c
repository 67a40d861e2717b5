#include "vp-state-events.h"

#include "vp-states.h"

#include <linux/perf_event.h>

static const struct {
    const char *name;
    guint32 states;
    const char *meaning;
} EVENTS[] = {
    {"ready", 1 << VP_STATE_READY, "Where threads wait for a core"},
    {"blocked", 1 << VP_STATE_BLOCKED, "Where threads wait for anything else"},
    {"wall", (1 << VP_STATE_COUNT) - 1, "Where all their time goes"},
};

const char *vp_state_label_meaning(const VpProfile *profile, const VpFunction *function)
{
    if (!vp_function_is_state(profile, function))
        return NULL;
    if (g_str_equal(function->name, VP_READY_LABEL))
        return "Time in which the thread could have run, but had no core";
    return g_str_equal(function->name, VP_FAULT_LABEL)
               ? "Time in which the thread waited for a page of memory"
               : "Running time in the kernel, which the CPU samples leave out";
}

static const VpFunction *function_of(const VpProfile *profile, guint32 stack)
{
    return &profile->functions.at[vp_profile_stack_frame(profile, stack)->function];
}

/* A thread of the kernel's own has no other frames, and loses only the scheduler's. */
guint32 vp_stack_of_waiting_call(const VpProfile *profile, guint32 stack)
{
    guint32 below_scheduler = stack;
    for (guint32 at = stack; at != VP_NONE; at = profile->stacks.at[at].parent) {
        const VpFunction *function = function_of(profile, at);
        if (profile->binaries.at[function->binary].kind != VP_BINARY_KERNEL)
            return at;
        if (strstr(function->name, "schedule") && profile->stacks.at[at].parent != VP_NONE)
            below_scheduler = profile->stacks.at[at].parent;
    }
    return below_scheduler;
}

guint32 vp_stack_with_label(const VpProfile *profile, guint32 parent, const char *label)
{
    guint32 end = parent == VP_NONE ? profile->stacks.len : profile->stack_ends[parent];
    for (guint32 child = parent + 1; child < end; child = profile->stack_ends[child]) {
        const VpFunction *function = function_of(profile, child);
        if (g_str_equal(function->name, label) &&
            (vp_function_is_state(profile, function) || vp_function_is_unsampled(function)))
            return child;
    }
    g_return_val_if_reached(parent);
}

static guint32 add_label(VpProfile *profile, const char *name)
{
    VpFunction function = {
        .name = name,
        .binary = vp_profile_binary_for_path(profile, VP_STATE_BINARY, VP_BINARY_UNKNOWN)};
    return vp_profile_add_frame(
        profile, &(VpFrame){.function = vp_profile_add_function(profile, &function)});
}

static void add_labelled_stacks(VpProfile *profile, guint32 waits)
{
    guint32 ready = add_label(profile, VP_READY_LABEL), fault = add_label(profile, VP_FAULT_LABEL);
    vp_profile_add_stack(profile, VP_NONE, add_label(profile, VP_KERNEL_LABEL));
    vp_profile_add_stack(profile, VP_NONE, ready);
    g_autofree guint8 *seen = g_new0(guint8, profile->stacks.len);
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        if (sample->event != waits || seen[sample->stack] || sample->end == VP_WALK_UNSAMPLED)
            continue;
        seen[sample->stack] = TRUE;
        guint32 call = vp_stack_of_waiting_call(profile, sample->stack);
        vp_profile_add_stack(profile, call, ready);
        vp_profile_add_stack(profile, call, fault);
    }
}

void vp_profile_add_state_events(VpProfile *profile)
{
    guint32 waits = vp_profile_wait_event(profile);
    if (waits == VP_NONE || vp_is_state_event_name(profile->events.at[waits].name))
        return;
    gboolean has_waits = FALSE, has_running = FALSE, has_states = vp_profile_has_states(profile);
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        if (!sample->time_ns)
            return;
        has_waits |= sample->event == waits;
        has_running |= vp_event_follows_cpu(&profile->events.at[sample->event]);
    }
    if (!has_waits || !(has_states || has_running))
        return;

    vp_profile_unsampled_stack(profile);
    if (has_states)
        add_labelled_stacks(profile, waits);
    for (gsize i = 0; i < G_N_ELEMENTS(EVENTS); i++) {
        VpEvent event = {EVENTS[i].name,
                         PERF_TYPE_SOFTWARE,
                         PERF_COUNT_SW_DUMMY,
                         .flags = profile->events.at[waits].flags,
                         .unit = VP_UNIT_NANOSECONDS,
                         .shape = VP_SHAPE_INTERVAL,
                         .states = EVENTS[i].states};
        if (has_states || vp_event_is_wall(&event))
            vp_profile_add_event(profile, &event);
    }
}

guint32 vp_profile_recorded_events(const VpProfile *profile)
{
    guint32 count = profile->events.len;
    while (count && (profile->events.at[count - 1].states || profile->events.at[count - 1].heap))
        count--;
    return count;
}

guint32 vp_profile_wall_event(const VpProfile *profile)
{
    guint32 last = profile->events.len - 1;
    return vp_event_is_wall(vp_profile_event(profile, last)) ? last : VP_NONE;
}

const char *vp_state_event_meaning(const VpEvent *event)
{
    for (gsize i = 0; i < G_N_ELEMENTS(EVENTS); i++)
        if (EVENTS[i].states == event->states)
            return EVENTS[i].meaning;
    return NULL;
}

gboolean vp_is_state_event_name(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(EVENTS); i++)
        if (g_str_equal(EVENTS[i].name, name))
            return TRUE;
    return FALSE;
}
