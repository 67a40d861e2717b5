/* Scripts what threads do over time, and makes of it the profile that `record --off-cpu` would.
 *
 *     VpScript *script = vp_script_new();
 *     VpActor *anim = vp_script_thread(script, "anim"), *log = vp_script_thread(script, "log");
 *     vp_actor_run(anim, 2, "main;draw");
 *     vp_actor_wait(anim, 40, "main;draw;libc:lock", VP_REASON_MUTEX, .address = 8, .holder = log);
 *     vp_actor_sleep_until(anim, 66, "main;libc:clock_nanosleep");
 *     g_autoptr(VpProfile) profile = vp_script_finish(script);
 *
 * Times are milliseconds from the recording's start. Each thread has a clock of its own, which its
 * steps advance; the script must not put two threads on one core at once. A thread ends with its
 * last step, unless that is an open wait, and the recording ends with the last of all.
 *
 * A stack names its frames from the outermost on. "libc:read" and "kernel:schedule" are not the
 * program's own, "draw+2" is another place in draw, and a first frame "?" makes it unfinished. */
#pragma once

#include "vp-states.h"

typedef struct VpScript VpScript;

/* A script may set the last three between steps. */
typedef struct {
    VpScript *script;
    guint32 thread; /* under its latest name */
    guint64 unsampled_ns;
    double now_ms;
    guint32 cpu;          /* at first, each thread has a core to itself */
    gboolean is_stranger; /* it is not recorded, so it has only turns */
} VpActor;

typedef struct {
    enum vp_reason_kind kind;
    const char *call, *object;
    guint64 address;
    const VpActor *holder; /* seen in the middle of the wait */
    guint32 flags;         /* enum vp_pause_flag */
    double doubt_ms;       /* the wake-up is only known to lie in so much of the wait's end */
    double ready_ms;       /* that follow the wake-up, */
    VpActor *rival;        /* in which this one has the core, if any, */
    const char *rival_stack;
} VpScriptWait;

#define VP_SCRIPT_SAMPLE_MS 0.25
#define VP_SCRIPT_PID 100

/* The profile's time for a script's. */
static inline guint64 vp_script_ns(double time_ms)
{
    return (guint64)((1000 + time_ms) * 1e6 + 0.5);
}

VpScript *vp_script_new(void);
/* Not finished yet: for losses, readings and zones. */
VpProfile *vp_script_profile(VpScript *script);
/* For blocks of the heap. */
guint32 vp_script_stack(VpScript *script, const char *text);
/* Frees the script and its threads. */
VpProfile *vp_script_finish(VpScript *script);

/* Of the process "program". The tids count up from VP_SCRIPT_PID. */
VpActor *vp_script_thread(VpScript *script, const char *name);
/* Of another process, which is not recorded. */
VpActor *vp_script_stranger(VpScript *script, const char *name);

void vp_actor_rename(VpActor *actor, const char *name);
void vp_actor_set_priority(VpActor *actor, guint32 policy, gint32 level);
void vp_actor_run(VpActor *actor, double length_ms, const char *stack);
/* It is blocked for the length, and then ready for the wait's `ready_ms`. A rival's clock is set to
 * the end of that. */
void vp_actor_wait_as(VpActor *actor, double length_ms, const char *stack, VpScriptWait wait);
#define vp_actor_wait(actor, length_ms, stack, ...)                                                \
    vp_actor_wait_as(actor, length_ms, stack, (VpScriptWait){__VA_ARGS__})
void vp_actor_preempt(VpActor *actor, double length_ms, const char *stack, VpActor *rival,
                      const char *rival_stack);
void vp_actor_sleep(VpActor *actor, double length_ms, const char *stack);
/* Does nothing if that time has passed. */
void vp_actor_sleep_until(VpActor *actor, double time_ms, const char *stack);
/* Adds a run of a tick zone, from then until now. */
void vp_actor_mark_tick(VpActor *actor, const char *name, double budget_ms, double from_ms);
