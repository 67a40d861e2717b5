/* The events `ready`, `blocked` and `wall`. They have no samples in the profile: a selection makes
 * theirs from the threads' lives. The first two share out the waits, and `wall` adds running time.
 */
#pragma once

#include "vp-profile.h"

/* Frames that are no code, in a binary of their own. */
#define VP_STATE_BINARY "[state]"
#define VP_READY_LABEL "[ready]"
#define VP_FAULT_LABEL "[page fault]"
#define VP_KERNEL_LABEL "[kernel]"

/* For vp_profile_finish(), while stacks can still be added. Waits without states give only `wall`.
 */
void vp_profile_add_state_events(VpProfile *profile);

/* How many events come before those and the heap's, and so may have samples. */
guint32 vp_profile_recorded_events(const VpProfile *profile);
/* VP_NONE if it has none. */
guint32 vp_profile_wall_event(const VpProfile *profile);
/* What a state event stands for, as a phrase; NULL for a recorded one. */
const char *vp_state_event_meaning(const VpEvent *event);
/* Whether some profiles have a state event of that name. */
gboolean vp_is_state_event_name(const char *name);

/* Whether it has a thread's whole life. Its pictures hide the idle wait unless told otherwise. */
static inline gboolean vp_event_is_wall(const VpEvent *event)
{
    return (event->states & 1 << VP_STATE_RUNNING) != 0;
}

static inline gboolean vp_event_can_hide_idle(const VpEvent *event)
{
    return (event->states & 1 << VP_STATE_BLOCKED) != 0;
}

static inline gboolean vp_function_is_state(const VpProfile *profile, const VpFunction *function)
{
    return g_str_equal(profile->binaries.at[function->binary].path, VP_STATE_BINARY);
}

/* What one of those labels stands for, as a phrase; NULL for any other function. */
const char *vp_state_label_meaning(const VpProfile *profile, const VpFunction *function);

/* A wait's stack as far as the call that waited. */
guint32 vp_stack_of_waiting_call(const VpProfile *profile, guint32 stack);
/* In a finished profile with these events: [unsampled], [kernel] or [ready] under VP_NONE, or
 * [ready] or [page fault] under the stack of a waiting call. */
guint32 vp_stack_with_label(const VpProfile *profile, guint32 parent, const char *label);
