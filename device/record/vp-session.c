#include "vp-session.h"

#include "vp-cores.h"
#include "vp-launch.h"
#include "vp-priority.h"
#include "vp-source.h"

#include <unistd.h>

#define SEARCH_INTERVAL (100 * VP_MILLISECOND)
/* A watch looks for a process only once a second when none has ended for this long. */
#define EAGER_SEARCH_TIME (10 * VP_SECOND)

enum {
    DESCRIPTION_SIZE = 256
};

struct session {
    struct vp_context *context;
    struct vp_control *control;
    struct vp_launch *launch;
    struct vp_cores *cores;

    uint64_t deadline, next_tick; /* by vp_time_now() */
    size_t target_count;
    uint64_t eager_until; /* likewise */
    uint64_t searched_at; /* for targets, on the samples' clock */
    bool children_live, said_children;
};

/* False after an error, which has been reported. */
static bool run_sources(struct vp_context *context, enum vp_moment moment)
{
    vp_sources_run(context, moment);
    return !context->stream->failed;
}

static bool find_targets(struct session *session)
{
    struct vp_context *context = session->context;
    if (!context->options->command) {
        vp_targets_search(&context->targets);
        return vp_targets_check_present(&context->targets);
    }
    session->launch = vp_launch_new(context->options, context->stream);
    if (session->launch)
        vp_targets_add(&context->targets, vp_launch_pid(session->launch), 0);
    return session->launch != NULL;
}

static bool await_targets(struct session *session, const char *description)
{
    struct vp_context *context = session->context;
    if (!context->options->wait || context->targets.live.count)
        return true;
    vp_stream_writer_notice(context->stream, VP_NOTICE_INFO, "waiting", "Waiting for %s to start.",
                            description);
    vp_stream_writer_flush(context->stream);
    /* A watch takes a start as it does a restart. */
    while (!context->post && !vp_targets_search(&context->targets)) {
        struct pollfd fds[VP_CONTROL_POLL_COUNT];
        vp_control_wait(session->control, fds, 0, vp_time_now() + SEARCH_INTERVAL);
        vp_stream_writer_keep_alive(context->stream);
        if (vp_control_stop(session->control)) {
            vp_stream_writer_notice(context->stream, VP_NOTICE_ERROR, "no-process",
                                    "Stopped before %s had started, so nothing was recorded.",
                                    description);
            return false;
        }
    }
    return true;
}

/* Unless it is a command that has yet to execute, this also defines what it has mapped. */
static void add_process(struct vp_context *context, int pid)
{
    struct vp_process *process = vp_tasks_thread(context->tasks, pid, pid)->process;
    process->before_exec = context->options->command != NULL;
    vp_tasks_list_threads(context->tasks, pid);
    struct vp_proc_stat stat;
    process->books.has_past =
        context->start_ns && !process->books.own.all_ns && vp_proc_read_stat(pid, &stat) &&
        vp_proc_ticks_to_ns(vp_growth(stat.started, vp_family_now())) > VP_SECOND;
    /* Its maps stay in doubt, as it may load more before it is attached. */
    if (!process->before_exec)
        vp_tasks_read_maps(context->tasks, vp_clock_now(&context->clock), process);
}

static void add_new_targets(struct vp_context *context)
{
    VP_ARRAY_EACH (target, context->targets.live) {
        if (!target->is_new)
            continue;
        if (context->start_ns)
            vp_stream_writer_notice(context->stream, VP_NOTICE_INFO, "target-started",
                                    "%s (%d) started during the recording.", target->last.name,
                                    target->pid);
        target->is_new = false;
        vp_priority_yield_to(target->last.nice);
        add_process(context, target->pid);
        vp_tasks_thread(context->tasks, target->pid, target->pid)->process->is_target = true;
    }
}

/* Does the slow part before sampling starts, when it cannot make the rings overflow. */
static void index_targets(struct vp_context *context)
{
    if (!context->options->whole_system) {
        add_new_targets(context);
        vp_binaries_prepare(context->binaries);
        return;
    }
    vp_id_array pids = vp_proc_list_processes();
    VP_ARRAY_EACH (pid, pids) {
        add_process(context, *pid);
        vp_stream_writer_keep_alive(context->stream);
    }
    free(pids.items);
}

static bool start(struct session *session)
{
    struct vp_context *context = session->context;
    const struct vp_record_request *options = context->options;
    if (options->keep_cores_online && !(session->cores = vp_cores_hold(context->stream)))
        return false;
    index_targets(context);
    vp_clock_calibrate(&context->clock);
    vp_perf_maps_poll(vp_binaries_perf_maps(context->binaries), &context->clock);
    context->family = vp_family_begin(context->tasks, options->processes != NULL);

    context->started_at = context->now = vp_time_now();
    context->start_ns = session->searched_at = context->now + context->clock.offset;
    uint64_t start_unix_ns = vp_time_read(CLOCK_REALTIME);
    if (!run_sources(context, VP_AT_START) ||
        (session->launch && !vp_launch_release(session->launch)))
        return false;
    uint64_t duration_ns = (uint64_t)(options->duration_s * VP_SECOND);
    session->deadline = duration_ns ? context->now + duration_ns : UINT64_MAX;
    session->next_tick = context->now + VP_TICK_INTERVAL;
    vp_post_go_on_duty(context->post);
    if (context->post)
        return true;
    vp_stream_writer_info_number(context->stream, "recorder_start_cpu_ns", vp_time_used());
    vp_stream_writer_info_number(context->stream, "start_ns", context->start_ns);
    vp_stream_writer_info_number(context->stream, "start_unix_ns", start_unix_ns);
    vp_stream_writer_flush(context->stream);
    return true;
}

static void poll_sources(struct session *session)
{
    struct vp_context *context = session->context;
    context->wake_at = VP_MIN(session->next_tick, session->deadline);
    context->wake_on.count = 0;
    vp_sources_run(context, VP_AT_POLL);
    context->is_tick = false;
    context->joined_since = 0;
}

/* A program that forks away has ended, and its work has only begun. */
static void watch_children(struct session *session)
{
    struct vp_context *context = session->context;
    poll_sources(session);
    vp_id_array pids = vp_family_list_living(context->tasks, session->launch);
    /* One may have started another and ended since that poll, or while records were lost. */
    if (!pids.count) {
        poll_sources(session);
        vp_family_search(&context->family, context->tasks, false);
        pids = vp_family_list_living(context->tasks, session->launch);
    }
    session->children_live = pids.count > 0;
    if (session->children_live && !session->said_children)
        vp_stream_writer_notice(
            context->stream, VP_NOTICE_INFO, "children-followed",
            "The program has ended, but has left %zu running. The recording goes on "
            "until %s too.",
            pids.count, pids.count == 1 ? "that process ends" : "those processes end");
    session->said_children |= session->children_live;
    free(pids.items);
}

static bool has_no_target(const struct vp_context *context)
{
    return !context->options->whole_system && !context->targets.live.count &&
           !vp_targets_awaited(&context->targets);
}

static void watch_targets(struct session *session)
{
    struct vp_context *context = session->context;
    if (context->targets.live.count < session->target_count)
        session->eager_until = context->now + EAGER_SEARCH_TIME;
    session->target_count = context->targets.live.count;
    if (context->post && context->tick && context->now > session->eager_until &&
        vp_targets_awaited(&context->targets))
        return;
    uint64_t since = session->searched_at;
    session->searched_at = vp_clock_now(&context->clock);
    if (vp_targets_awaited(&context->targets) && vp_targets_search(&context->targets)) {
        add_new_targets(context);
        context->joined_since = since;
        poll_sources(session);
    } else if (has_no_target(context)) {
        watch_children(session);
        context->targets_ended = !session->children_live;
    }
}

/* How often the host gets samples, and the recorder looks around. */
static void tick(struct session *session)
{
    struct vp_context *context = session->context;
    session->next_tick =
        VP_MAX(session->next_tick + VP_TICK_INTERVAL, context->now + VP_TICK_INTERVAL / 2);
    if (session->cores)
        vp_cores_keep(session->cores);
    if (!context->post || context->tick == 0 || context->target_has_ended)
        vp_targets_update(&context->targets);
    context->target_has_ended = false;
    context->is_tick = true;
    poll_sources(session);
    watch_targets(session);
    context->tick = (context->tick + 1) % VP_TICKS_A_SECOND;
    /* What has ended is in the accounts by now. */
    if (context->accounted_at == context->now) {
        if (session->launch)
            vp_launch_reap(session->launch, context->tasks);
        vp_tasks_sweep(context->tasks);
    }

    vp_sample_writer_write_losses(context->samples);
    if (!context->post || context->tick == 0)
        vp_stream_writer_flush(context->stream);
    vp_stream_writer_keep_alive(context->stream);
    if (vp_sample_writer_overwhelmed(context->samples))
        vp_stream_writer_notice(context->stream, VP_NOTICE_ERROR, "link-stalled",
                                "The recording ended early, as the link took nothing for too long. "
                                "Record on the robot with --output, or use a better link.");
}

/* Returns whether the command has printed something. */
static bool sleep_until_needed(struct session *session)
{
    struct vp_context *context = session->context;
    size_t output = context->wake_on.count;
    *VP_ARRAY_ADD(context->wake_on) =
        (struct pollfd){session->launch ? vp_launch_output_fd(session->launch) : -1, POLLIN};
    for (int i = 0; i < VP_CONTROL_POLL_COUNT; i++)
        (void)VP_ARRAY_ADD(context->wake_on);
    vp_control_wait(session->control, context->wake_on.items, output + 1, context->wake_at);
    context->now = vp_time_now();
    uint64_t time = context->now + context->clock.offset;
    for (enum vp_trigger_kind kind; vp_control_take_trigger(session->control, &kind);)
        vp_triggers_pull(context->triggers,
                         (struct vp_trigger_entry){kind, time, time, .subject = ""});
    return context->wake_on.items[output].revents;
}

static void record_until_stopped(struct session *session)
{
    struct vp_context *context = session->context;
    context->targets_ended = has_no_target(context);
    while (!context->targets_ended && !context->is_done && !context->stream->failed) {
        bool has_output = sleep_until_needed(session);
        if (context->now >= session->deadline || vp_control_stop(session->control))
            return;
        bool is_tick = context->now >= session->next_tick;
        if (session->launch && (has_output || is_tick))
            vp_launch_relay(session->launch);
        if (is_tick)
            tick(session);
        else
            poll_sources(session);
    }
}

static void write_costs(struct vp_stream_writer *stream)
{
    vp_stream_writer_info_number(stream, "recorder_cpu_ns", vp_time_used());
    /* getrusage() would give the peak of the program that started us, if that was higher. */
    int64_t peak_kb = vp_proc_status_number(getpid(), "VmHWM:");
    if (peak_kb >= 0)
        vp_stream_writer_info_number(stream, "recorder_max_rss_kb", (uint64_t)peak_kb);

    vp_stream_writer_flush(stream);
    const struct vp_send_queue *queue = &stream->queue;
    vp_stream_writer_info_number(stream, "link_bytes",
                                 queue->total_sent + vp_send_queue_backlog(queue));
}

/* A host that is still there, or back, must not take this for the recording that it asked for. */
static void report_cut(struct session *session)
{
    enum vp_stop stop = vp_control_stop(session->control);
    if (session->context->options->heartbeat && stop >= VP_STOP_SIGNAL)
        vp_stream_writer_notice(
            session->context->stream, VP_NOTICE_WARNING, "cut-short",
            "The recording ended early, as %s. What was recorded until then is kept.",
            stop == VP_STOP_SIGNAL ? "the recorder was told to end by a signal on the robot"
                                   : "the robot stopped hearing from this computer");
}

static void finish(struct session *session)
{
    struct vp_context *context = session->context;
    vp_targets_update(&context->targets);
    context->targets_ended = has_no_target(context) && !session->children_live;
    vp_sources_run(context, VP_AT_FINISH);
    if (context->post)
        return;
    vp_sample_writer_write_losses(context->samples);
    vp_stream_writer_info_number(context->stream, "end_ns", context->end_ns);
    write_costs(context->stream);
    report_cut(session);
}

void vp_session_run(const struct vp_options *options, struct vp_stream_writer *stream,
                    struct vp_control *control)
{
    char description[DESCRIPTION_SIZE];
    /* A host tells of its own command line. */
    if (options->request.output || options->request.is_watch) {
        vp_options_describe_command(options, description, sizeof description);
        vp_stream_writer_info(stream, "cmdline", description);
    }
    vp_options_describe_target(options, description, sizeof description);
    vp_stream_writer_info(stream, "target", description);
    vp_stream_writer_flush(stream);

    const struct vp_record_request *request = &options->request;
    struct vp_post *post = request->is_watch ? vp_post_take(request, stream, description) : NULL;
    if (stream->failed)
        return;
    struct session session = {vp_sources_new(request, stream), control};
    session.context->post = post;
    if (post)
        session.context->triggers =
            vp_triggers_new(options->triggers, (uint64_t)(request->last_s * VP_SECOND));
    bool found = run_sources(session.context, VP_AT_OPEN) && find_targets(&session);
    vp_priority_step_back(request->is_watch);
    if (found && run_sources(session.context, VP_AT_PREPARE) &&
        await_targets(&session, description) && start(&session)) {
        record_until_stopped(&session);
        finish(&session);
    }
    vp_cores_release(session.cores);
    vp_launch_finish(session.launch, session.context->tasks);
    vp_sources_free(session.context);
    vp_post_leave(post);
}
