/* For a watch: which processes have ended, how, and in which thread.
 *
 * The host takes that thread's latest sample for its last stack. Where a process has several
 * threads, the one that crashes waits for the others, which gives a sample at the very place. Else
 * the fault that killed it is written as one more sample, of the least weight. */
#include "vp-cpu-private.h"

#include "vp-exits.h"

#include <signal.h>
#include <sys/wait.h>

/* A wake-up at each exit is what saves a fault from being written over, but it is not free. */
#define WAKE_UP_INTERVAL (100 * VP_MILLISECOND)
#define WAKE_UP_BURST (10 * WAKE_UP_INTERVAL)
/* A fault from longer before the end says nothing of it. */
#define LONGEST_DYING VP_SECOND

static void write_last_fault(struct sampling *sampling, struct vp_process *process)
{
    struct vp_ending *ending = &process->ending;
    struct vp_record record;
    if (!ending->has_fault &&
        vp_last_faults_find(sampling->last_faults, process->entry.id, ending->tid, &record) &&
        record.time + LONGEST_DYING > vp_clock_now(&sampling->context->clock)) {
        ending->has_fault = true;
        ending->tid = vp_ring_reader_add_fault(sampling->ring_reader, &record);
    }
}

static bool is_bad_access(int status)
{
    return WIFSIGNALED(status) && (WTERMSIG(status) == SIGSEGV || WTERMSIG(status) == SIGBUS);
}

/* All threads but the one that called exit() are ended by a signal. */
static void take_exit(struct sampling *sampling, const struct vp_exit *exit)
{
    struct vp_thread *thread = vp_tasks_find_thread(sampling->context->tasks, exit->tid);
    if (!thread || thread->process->is_stranger)
        return;
    struct vp_process *process = thread->process;
    struct vp_ending *ending = &process->ending;
    if (exit->status || (exit->tid == process->entry.id && !ending->has_status)) {
        ending->status = exit->status;
        ending->has_status = true;
    }
    if (exit->dumps_core) {
        ending->tid = exit->tid;
        /* Linux 3.18 gives only the main thread's status, which may have left long before. */
        ending->has_status = ending->status != 0;
    } else if (!exit->was_signalled) {
        ending->quitter = exit->tid;
    }
    if ((exit->dumps_core || process->thread_count == 1) && is_bad_access(exit->status))
        write_last_fault(sampling, process);
}

static bool take_exits(struct sampling *sampling)
{
    bool any = false;
    for (struct vp_exit exit; vp_exits_take(sampling->exits_fd, &exit); any = true)
        take_exit(sampling, &exit);
    return any;
}

static struct vp_trigger_entry describe(struct sampling *sampling, struct vp_process *process)
{
    const struct vp_ending *ending = &process->ending;
    int pid = process->entry.id, signal = WTERMSIG(ending->status);
    struct vp_trigger_entry trigger = {VP_TRIGGER_EXIT, .pid = pid, .value = -1,
                                       .subject = process->name};
    if (!ending->has_status || is_bad_access(ending->status))
        write_last_fault(sampling, process);
    if (ending->has_status && WIFSIGNALED(ending->status)) {
        trigger.kind = vp_trigger_signal_is_crash(signal) ? VP_TRIGGER_CRASH : VP_TRIGGER_KILLED;
        trigger.value = signal;
    } else if (ending->has_status) {
        trigger.value = WEXITSTATUS(ending->status);
        trigger.tid = ending->quitter;
    }
    if ((ending->has_status ? signal == SIGKILL : process->is_target) &&
        vp_exits_was_for_memory(pid, vp_clock_now(&sampling->context->clock))) {
        trigger.kind = VP_TRIGGER_OUT_OF_MEMORY;
        trigger.value = SIGKILL;
    }
    trigger.tid = trigger.tid ?: ending->tid;
    return trigger;
}

/* Without the kernel's statistics, a parent still learns how its command has ended. */
static void ask_as_parent(struct vp_process *process)
{
    siginfo_t child = {0};
    if (waitid(P_PID, (id_t)process->entry.id, &child, WEXITED | WNOHANG | WNOWAIT) ||
        !child.si_pid)
        return;
    process->ending.has_status = true;
    process->ending.status =
        child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0) : child.si_status;
}

/* Children, and the processes of a whole system, end all day. Only their misfortunes count. And a
 * command is meant to end. */
static void notice_end(struct sampling *sampling, struct vp_process *process)
{
    struct vp_context *context = sampling->context;
    const struct vp_ending *ending = &process->ending;
    process->ending.is_noticed = true;
    context->target_has_ended |= process->is_target;
    if (process->is_target && context->options->command) {
        ask_as_parent(process);
        if (ending->has_status && !ending->status)
            return;
    }
    if (!process->is_target && !(ending->has_status && WIFSIGNALED(ending->status)))
        return;
    struct vp_trigger_entry trigger = describe(sampling, process);
    trigger.from_ns = trigger.to_ns = ending->time ?: vp_clock_now(&context->clock);
    if (process->is_target || trigger.kind <= VP_TRIGGER_CRASH)
        vp_triggers_pull(context->triggers, trigger);
}

void vp_endings_look(struct sampling *sampling)
{
    struct vp_tasks *tasks = sampling->context->tasks;
    if (!sampling->last_faults)
        return;
    take_exits(sampling);
    VP_EACH_PROCESS (process, tasks) {
        int pid = process->entry.id;
        const struct vp_thread *main = vp_tasks_find_thread(tasks, pid);
        struct vp_proc_stat stat;
        if (pid <= 0 || process->ending.is_noticed || process->is_stranger ||
            (main && !main->sweeps_since_end) || (vp_proc_read_stat(pid, &stat) && !stat.ended))
            continue;
        take_exits(sampling);
        vp_ring_reader_drain(sampling->ring_reader);
        notice_end(sampling, process);
    }
}

void vp_endings_prepare(struct sampling *sampling)
{
    struct vp_context *context = sampling->context;
    if (!context->triggers || !vp_triggers_choice(context->triggers)->exit)
        return;
    sampling->last_faults = vp_last_faults_new(vp_rings_count(sampling->rings));
    vp_event_set_add_faults(sampling->event_set, sampling->last_faults);
    sampling->exits_fd = vp_exits_open();
    if (sampling->exits_fd < 0 && !context->options->command)
        vp_stream_writer_notice(context->stream, VP_NOTICE_WARNING, "no-exit-status",
                                "The watch will see that a process ends, but not by which signal. "
                                "That takes root, outside a container, and CONFIG_TASKSTATS.");
}

void vp_endings_poll(struct sampling *sampling)
{
    struct vp_context *context = sampling->context;
    if (!sampling->last_faults)
        return;
    vp_event_set_switch_faults(sampling->event_set,
                               vp_last_faults_are_affordable(sampling->last_faults, context->now));
    bool may_wake = sampling->exits_paid_until < context->now + WAKE_UP_BURST;
    if (take_exits(sampling) && may_wake)
        sampling->exits_paid_until =
            VP_MAX(sampling->exits_paid_until, context->now) + WAKE_UP_INTERVAL;
    if (context->is_tick)
        vp_endings_look(sampling);
    if (may_wake && sampling->exits_fd >= 0)
        *VP_ARRAY_ADD(context->wake_on) = (struct pollfd){sampling->exits_fd, POLLIN};
}
