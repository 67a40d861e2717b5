#include "vp-session.h"

#include "vp-calibration.h"
#include "vp-cores.h"
#include "vp-family.h"
#include "vp-launch.h"
#include "vp-perf.h"
#include "vp-pipeline.h"
#include "vp-priority.h"
#include "vp-sensors.h"
#include "vp-system.h"
#include "vp-targets.h"
#include "vp-time.h"
#include "vp-zone-feed.h"

#include <unistd.h>

/* How often the host gets samples, and the recorder looks around. */
#define TICK (200 * VP_MILLISECOND)
#define SEARCH_INTERVAL (100 * VP_MILLISECOND)
/* How soon a core that returns, short threads or a deep stack are noticed. */
#define GLANCE_INTERVAL (25 * VP_MILLISECOND)
#define PEEK_INTERVAL (10 * VP_MILLISECOND)

enum {
    TICKS_A_SECOND = VP_SECOND / TICK,
    DESCRIPTION_SIZE = 256,
};

struct session {
    const struct vp_options *options;
    struct vp_stream_writer *stream;
    struct vp_control *control;

    struct vp_launch *launch;
    struct vp_targets targets;
    struct vp_pipeline *pipeline;
    struct vp_cores *cores;
    struct vp_tracks tracks;
    struct vp_sensors *sensors;
    struct vp_calibration calibration;
    struct vp_zone_feed *zones;

    /* By vp_time_now(). */
    uint64_t deadline, next_tick, next_glance, next_peek;
    unsigned tick_count;
    uint64_t searched_at; /* for targets, on the samples' clock */
    bool children_live, said_children;
    uint64_t load_measured_at, cpu_time_then;
};

static uint64_t sample_time(const struct session *session)
{
    return vp_clock_now(&session->pipeline->clock);
}

static bool find_targets(struct session *session)
{
    const struct vp_options *options = session->options;
    if (!options->command) {
        vp_targets_search(&session->targets);
        return vp_targets_check_present(&session->targets);
    }
    vp_zone_feed_announce();
    session->launch = vp_launch_new(options, session->stream);
    if (session->launch)
        vp_targets_add(&session->targets, vp_launch_pid(session->launch));
    return session->launch != NULL;
}

static bool await_targets(struct session *session, const char *description)
{
    if (!session->options->wait || session->targets.live.count)
        return true;
    vp_stream_writer_notice(session->stream, VP_NOTICE_INFO, "waiting", "Waiting for %s to start.",
                            description);
    vp_stream_writer_flush(session->stream);
    while (!vp_targets_search(&session->targets)) {
        struct pollfd fds[VP_CONTROL_POLL_COUNT];
        vp_control_wait(session->control, fds, 0, vp_time_now() + SEARCH_INTERVAL);
        vp_stream_writer_keep_alive(session->stream);
        if (vp_control_stop(session->control)) {
            vp_stream_writer_notice(session->stream, VP_NOTICE_ERROR, "no-process",
                                    "Stopped before %s had started, so nothing was recorded.",
                                    description);
            return false;
        }
    }
    return true;
}

static void add_new_targets(struct session *session)
{
    VP_ARRAY_EACH (target, session->targets.live) {
        if (target->is_new) {
            target->is_new = false;
            vp_priority_yield_to(target->last.nice);
            vp_pipeline_add_process(session->pipeline, target->pid, session->launch != NULL);
        }
    }
}

/* Does the slow part before sampling starts, when it cannot make the rings overflow. */
static void index_targets(struct session *session)
{
    if (!session->options->whole_system) {
        add_new_targets(session);
        vp_binaries_prepare(session->pipeline->binaries);
        return;
    }
    vp_id_array pids = vp_proc_list_processes();
    VP_ARRAY_EACH (pid, pids) {
        vp_pipeline_add_process(session->pipeline, *pid, false);
        vp_stream_writer_keep_alive(session->stream);
    }
    free(pids.items);
}

static void read_tracks(struct session *session, const cpu_set_t *online, bool with_temperatures)
{
    if (vp_sample_writer_congested(session->pipeline->samples))
        return;
    uint64_t time = sample_time(session);
    vp_sensors_read_cores(session->sensors, time, online);
    if (with_temperatures)
        vp_sensors_read_temperatures(session->sensors, time);
    VP_ARRAY_EACH (target, session->targets.live)
        vp_tracks_put(&session->tracks, VP_TRACK_MEMORY, (uint32_t)target->pid, target->last.name,
                      time, (int64_t)target->last.resident_kb);
}

static bool start(struct session *session)
{
    const struct vp_options *options = session->options;
    if (options->keep_cores_online && !(session->cores = vp_cores_hold(session->stream)))
        return false;
    index_targets(session);
    vp_clock_calibrate(&session->pipeline->clock);
    vp_perf_maps_poll(vp_binaries_perf_maps(session->pipeline->binaries),
                      &session->pipeline->clock);
    session->sensors = vp_sensors_new(&session->tracks, vp_rings_count(session->pipeline->rings));
    vp_sensors_report_limits(session->sensors);
    vp_pipeline_find_family(session->pipeline);

    uint64_t now = vp_time_now(), start_ns = sample_time(session);
    uint64_t start_unix_ns = vp_time_read(CLOCK_REALTIME);
    session->zones = vp_zone_feed_new(session->pipeline, &session->tracks);
    session->searched_at = start_ns;
    if (!vp_pipeline_start(session->pipeline, start_ns) ||
        (session->launch && !vp_launch_release(session->launch)))
        return false;
    session->deadline = options->duration_ns ? now + options->duration_ns : UINT64_MAX;
    session->next_tick = now + TICK;
    session->next_peek = vp_event_choice_peeks(&session->pipeline->choice) ? now : UINT64_MAX;
    vp_stream_writer_info_number(session->stream, "recorder_start_cpu_ns", vp_time_used());
    vp_stream_writer_info_number(session->stream, "start_ns", start_ns);
    vp_stream_writer_info_number(session->stream, "start_unix_ns", start_unix_ns);
    vp_stream_writer_flush(session->stream);
    return true;
}

/* The first second, in which every stack is new, is not held against the recorder. */
static void watch_own_load(struct session *session)
{
    uint64_t now = vp_time_now(), cpu_time = vp_time_used();
    if (session->load_measured_at) {
        double percent = 100.0 * (double)(cpu_time - session->cpu_time_then) /
                         (double)(now - session->load_measured_at);
        session->pipeline->must_renew |= vp_rate_obey_ceiling(
            &session->pipeline->rate, percent, session->options->cpu_ceiling_percent);
    }
    session->load_measured_at = now;
    session->cpu_time_then = cpu_time;
}

static void every_second(struct session *session)
{
    struct vp_pipeline *pipeline = session->pipeline;
    vp_clock_calibrate(&pipeline->clock);
    vp_ledger_write(pipeline->ledger);
    if (session->launch)
        vp_launch_reap(session->launch, pipeline->tasks);
    vp_tasks_sweep(pipeline->tasks);
    pipeline->must_renew |= vp_rate_obey_limit(&pipeline->rate, vp_perf_max_rate());
    watch_own_load(session);
}

/* A program that forks away has ended, and its work has only begun. */
static void watch_children(struct session *session)
{
    vp_ring_reader_drain(session->pipeline->ring_reader);
    vp_id_array pids = vp_family_list_living(session->pipeline->tasks, session->launch);
    /* One may have started another and ended since that drain, or while records were lost. */
    if (!pids.count) {
        vp_ring_reader_drain(session->pipeline->ring_reader);
        vp_family_search(&session->pipeline->family, session->pipeline->tasks, false);
        pids = vp_family_list_living(session->pipeline->tasks, session->launch);
    }
    session->children_live = pids.count > 0;
    if (session->children_live && !session->said_children)
        vp_stream_writer_notice(
            session->stream, VP_NOTICE_INFO, "children-followed",
            "The program has ended, but has left %zu running. The recording goes on "
            "until %s too.",
            pids.count, pids.count == 1 ? "that process ends" : "those processes end");
    session->said_children |= session->children_live;
    free(pids.items);
}

static void watch_targets(struct session *session)
{
    uint64_t since = session->searched_at;
    session->searched_at = sample_time(session);
    vp_targets_update(&session->targets);
    if (!vp_targets_awaited(&session->targets)) {
        if (!session->targets.live.count && !session->options->whole_system)
            watch_children(session);
        return;
    }
    if (!vp_targets_search(&session->targets))
        return;
    VP_ARRAY_EACH (target, session->targets.live)
        if (target->is_new)
            vp_stream_writer_notice(session->stream, VP_NOTICE_INFO, "target-started",
                                    "%s (%d) started during the recording.", target->last.name,
                                    target->pid);
    add_new_targets(session);
    vp_pipeline_miss(session->pipeline, since);
}

/* Everything that is polled rather than waited for has its place here. */
static void tick(struct session *session)
{
    struct vp_pipeline *pipeline = session->pipeline;
    cpu_set_t online;
    if (session->cores)
        vp_cores_keep(session->cores);
    vp_system_online_cpus(&online);
    vp_pipeline_check_cores(pipeline);
    watch_targets(session);
    read_tracks(session, &online, session->tick_count % TICKS_A_SECOND == 0);
    if (++session->tick_count % TICKS_A_SECOND == 0)
        every_second(session);

    vp_sample_writer_write_losses(pipeline->samples);
    vp_stream_writer_flush(session->stream);
    vp_stream_writer_keep_alive(session->stream);
    if (vp_sample_writer_overwhelmed(pipeline->samples))
        vp_stream_writer_notice(session->stream, VP_NOTICE_ERROR, "link-stalled",
                                "The recording ended early, as the link took nothing for too long. "
                                "Record on the robot with --output, or use a better link.");
}

/* At uneven times, so as not to keep step with a thread's loop. */
static void peek(struct session *session)
{
    struct vp_pipeline *pipeline = session->pipeline;
    vp_ring_reader_peek(pipeline->ring_reader);
    uint64_t interval = PEEK_INTERVAL * pipeline->rate.wait_stride;
    session->next_peek = vp_time_now() + interval * 3 / 4 + (uint64_t)random() % (interval / 2);
}

static bool targets_ended(const struct session *session)
{
    return !session->options->whole_system && !session->targets.live.count &&
           !session->children_live && !vp_targets_awaited(&session->targets);
}

static void sample_until_stopped(struct session *session)
{
    struct vp_pipeline *pipeline = session->pipeline;
    size_t ring_count = vp_rings_count(pipeline->rings);
    VP_AUTO_FREE struct pollfd *fds = vp_alloc(ring_count + 1 + VP_CONTROL_POLL_COUNT, sizeof *fds);

    while (!targets_ended(session) && !vp_stream_writer_failed(session->stream)) {
        vp_rings_prepare_poll(pipeline->rings, fds);
        fds[ring_count] =
            (struct pollfd){session->launch ? vp_launch_output_fd(session->launch) : -1, POLLIN};
        uint64_t due = VP_MIN(VP_MIN(session->next_tick, session->next_glance),
                              vp_zone_feed_deadline(session->zones));
        due = VP_MIN(due, VP_MIN(session->next_peek, session->deadline));
        vp_control_wait(session->control, fds, ring_count + 1, due);
        uint64_t now = vp_time_now();
        if (now >= session->deadline || vp_control_stop(session->control))
            return;

        vp_ring_reader_drain(pipeline->ring_reader);
        vp_perf_maps_poll(vp_binaries_perf_maps(pipeline->binaries), &pipeline->clock);
        if (now >= session->next_peek)
            peek(session);
        vp_zone_feed_poll(session->zones, now);
        if (!vp_sample_writer_congested(pipeline->samples))
            vp_calibration_poll(&session->calibration, &session->tracks, &pipeline->clock, now);
        if (session->launch && (fds[ring_count].revents || now >= session->next_tick))
            vp_launch_relay(session->launch);
        if (now >= session->next_tick) {
            session->next_tick = VP_MAX(session->next_tick + TICK, now + TICK / 2);
            tick(session);
        }
        if (now >= session->next_glance || pipeline->must_renew) {
            session->next_glance = now + GLANCE_INTERVAL;
            vp_pipeline_keep_up(pipeline);
        }
    }
}

static void write_costs(struct session *session)
{
    struct vp_stream_writer *stream = session->stream;
    struct vp_cpu_time used = vp_ledger_total(session->pipeline->ledger);
    vp_stream_writer_info_number(stream, "target_user_ns", (uint64_t)VP_MAX(used.user_ns, 0));
    vp_stream_writer_info_number(stream, "target_system_ns", (uint64_t)VP_MAX(used.system_ns, 0));
    vp_stream_writer_info_number(stream, "stack_size", session->pipeline->stack_sizes.largest);
    vp_stream_writer_info_number(stream, "recorder_cpu_ns", vp_time_used());
    /* getrusage() would give the peak of the program that started us, if that was higher. */
    int64_t peak_kb = vp_proc_status_number(getpid(), "VmHWM");
    if (peak_kb >= 0)
        vp_stream_writer_info_number(stream, "recorder_max_rss_kb", (uint64_t)peak_kb);

    vp_stream_writer_flush(stream);
    const struct vp_send_queue *queue = vp_stream_writer_queue(stream);
    vp_stream_writer_info_number(stream, "link_bytes",
                                 queue->total_sent + vp_send_queue_backlog(queue));
}

/* A host that is still there, or back, must not take this for the recording that it asked for. */
static void report_cut(struct session *session)
{
    enum vp_stop stop = vp_control_stop(session->control);
    if (session->options->heartbeat && stop >= VP_STOP_SIGNAL)
        vp_stream_writer_notice(
            session->stream, VP_NOTICE_WARNING, "cut-short",
            "The recording ended early, as %s. What was recorded until then is kept.",
            stop == VP_STOP_SIGNAL ? "the recorder was told to end by a signal on the robot"
                                   : "the robot stopped hearing from this computer");
}

static void finish(struct session *session)
{
    struct vp_pipeline *pipeline = session->pipeline;
    vp_ledger_write(pipeline->ledger);
    vp_event_set_stop(pipeline->event_set);
    uint64_t stopped = vp_time_now(), end_ns = sample_time(session);
    if (!targets_ended(session)) {
        cpu_set_t online;
        vp_system_online_cpus(&online);
        vp_targets_update(&session->targets);
        read_tracks(session, &online, true);
    }
    vp_ring_reader_finish(pipeline->ring_reader, end_ns);
    vp_zone_feed_finish(session->zones, stopped);
    vp_sample_writer_write_losses(pipeline->samples);
    vp_perf_maps_finish(vp_binaries_perf_maps(pipeline->binaries), &pipeline->clock);

    /* The end of a target is noticed only at the next tick. */
    uint64_t last_time = vp_ring_reader_last_time(pipeline->ring_reader);
    vp_stream_writer_info_number(session->stream, "end_ns",
                                 targets_ended(session) && last_time ? last_time : end_ns);
    write_costs(session);
}

static void record(struct session *session)
{
    char description[DESCRIPTION_SIZE];
    /* A host tells of its own command line. */
    if (session->options->output) {
        vp_options_describe_command(session->options, description, sizeof description);
        vp_stream_writer_info(session->stream, "cmdline", description);
    }
    vp_options_describe_target(session->options, description, sizeof description);
    vp_stream_writer_info(session->stream, "target", description);
    vp_stream_writer_flush(session->stream);
    if (!find_targets(session))
        return;
    vp_priority_step_back();
    session->pipeline = vp_pipeline_new(session->options, session->stream);
    if (!session->pipeline || !await_targets(session, description) || !start(session))
        return;
    sample_until_stopped(session);
    finish(session);
    report_cut(session);
}

void vp_session_run(const struct vp_options *options, struct vp_stream_writer *stream,
                    struct vp_control *control)
{
    struct session session = {
        .options = options,
        .stream = stream,
        .control = control,
        .targets = {.options = options, .stream = stream},
        .tracks.stream = stream,
    };
    record(&session);
    vp_zone_feed_free(session.zones);
    vp_cores_release(session.cores);
    vp_launch_finish(session.launch, session.pipeline ? session.pipeline->tasks : NULL);
    vp_sensors_free(session.sensors);
    vp_tracks_clear(&session.tracks);
    vp_pipeline_free(session.pipeline);
    vp_targets_clear(&session.targets);
}
