/* The source of samples and waits: the kernel's events, their rings, and the accounts that they are
 * held against. It also keeps the context's tasks and perf maps up to date, and sets the clock. */
#include "vp-cpu-private.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* How soon a core that returns, short threads or a deep stack are noticed. */
#define GLANCE_INTERVAL (25 * VP_MILLISECOND)
#define WATCH_GLANCE_INTERVAL (100 * VP_MILLISECOND)
#define PEEK_INTERVAL (10 * VP_MILLISECOND)

enum {
    /* Up to here other programs hardly feel events on the cores, and a thread would miss much. */
    HARMLESS_FREQUENCY = 250,
    /* Up to here a watch does with small rings. */
    LIGHT_FREQUENCY = 1000,
};

/* There is a descriptor for each thread, core and event. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool open_kernel_side(struct sampling *sampling, struct vp_context *context)
{
    if (!vp_event_choose(&sampling->choice, context->options, context->stream))
        return false;
    if (sampling->choice.wait_event >= 0)
        vp_rings_add_for_switches(sampling->rings);
    int error = vp_clock_open(&context->clock);
    if (!error)
        error = vp_rings_open(sampling->rings);
    if (error == -EPERM || error == -ENOMEM)
        vp_stream_writer_notice(
            context->stream, VP_NOTICE_ERROR, "no-memory",
            "The kernel has no room for the recorder's buffers. End other recordings, "
            "or raise kernel.perf_event_mlock_kb with sysctl.");
    else if (error)
        vp_stream_writer_notice(
            context->stream, VP_NOTICE_ERROR, "no-perf-events",
            "This kernel's perf events do not work as those of Linux 3.18 or later "
            "do (%s), so it cannot be recorded.",
            strerror(-error));
    return !error;
}

/* A rate that the kernel must find would be found for other programs' events, so the cores get
 * such an event only once there are short threads. And no thread is too short for a period of 1. */
static struct vp_reach first_reach(const struct sampling *sampling,
                                   const struct vp_record_request *options)
{
    if (options->whole_system || sampling->choice.pmu)
        return (struct vp_reach){.by_cores = true, .settled = true};
    if (!sampling->choice.may_use_cores || options->period == 1)
        return (struct vp_reach){.settled = true};
    bool all_fixed = true;
    for (size_t i = 0; i < sampling->choice.count && !options->period; i++) {
        const struct vp_event *event = &sampling->choice.events[i];
        all_fixed &= event->off_cpu || vp_event_is_clock(event) || vp_event_is_cycles(event);
    }
    uint64_t frequency = options->frequency_hz;
    return (struct vp_reach){.by_cores = all_fixed,
                             .settled = all_fixed && frequency && frequency <= HARMLESS_FREQUENCY};
}

static void prepare(void *state, struct vp_context *context)
{
    const struct vp_record_request *options = context->options;
    struct sampling *sampling = state;
    sampling->context = context;
    sampling->rate = vp_rate_make(options, context->stream);
    sampling->stack_sizes.fixed = options->stack_size;
    sampling->stack_sizes.largest = options->stack_size ?: VP_FIRST_STACK_SIZE;
    sampling->rings =
        vp_rings_new(vp_system_cpu_count(), options->is_watch && options->frequency_hz &&
                                                options->frequency_hz <= LIGHT_FREQUENCY);
    sampling->tally.cores = vp_alloc(vp_rings_count(sampling->rings), sizeof(struct vp_core_tally));
    allow_many_files();
    if (!open_kernel_side(sampling, context))
        return;

    sampling->event_set = vp_event_set_new(&sampling->choice, &sampling->rate, sampling->rings,
                                           options->whole_system);
    sampling->kernel = vp_kernel_new(context->stream, context->binaries);
    context->event_count = (unsigned)sampling->choice.count;
    context->unwinder = sampling->unwinder =
        vp_unwinder_new(context->walks, context->tasks, sampling->kernel, &sampling->stack_sizes);
    if (sampling->choice.wait_event >= 0)
        sampling->follower = vp_follower_new((struct vp_follower_parts){
            context->tasks, context->samples, sampling->kernel, &context->clock,
            vp_rings_count(sampling->rings), context->triggers});
    context->has_states = sampling->follower != NULL;
    sampling->parts = (struct vp_ring_reader_parts){
        sampling->rings,       &sampling->choice,  sampling->event_set, context->tasks,
        sampling->unwinder,    context->samples,   &context->clock,     &sampling->tally,
        options->whole_system, sampling->follower,
    };
    sampling->ring_reader = vp_ring_reader_new(sampling->parts);
    sampling->ledger = vp_ledger_new(sampling->ring_reader, sampling->parts);
    sampling->reach = first_reach(sampling, options);
    sampling->next_peek =
        sampling->choice.events[sampling->choice.count - 1].peeked ? 0 : UINT64_MAX;
    sampling->next_look = UINT64_MAX;
    sampling->storm_limit = sampling->follower ? vp_storm_find_limit() : 0;
    if (sampling->choice.has_chains)
        vp_kernel_load(sampling->kernel);
    vp_chains_prepare(sampling);
    vp_endings_prepare(sampling);
}

static void start(void *state, struct vp_context *context)
{
    struct sampling *sampling = state;
    sampling->window_began_at = context->now;
    if (sampling->follower)
        vp_follower_start(sampling->follower, context->start_ns);
    vp_upkeep_start(state, context);
    if (sampling->follower)
        vp_follower_settle(sampling->follower);
}

static void peek(struct sampling *sampling)
{
    vp_ring_reader_peek(sampling->ring_reader);
    sampling->next_peek = vp_rate_next_look(&sampling->rate, PEEK_INTERVAL);
}

/* The first second, in which every stack is new, is not held against the recorder. */
static void watch_own_load(struct sampling *sampling, unsigned ceiling_percent)
{
    uint64_t now = vp_time_now(), cpu_time = vp_time_used();
    if (sampling->load_measured_at) {
        double percent = 100.0 * (double)(cpu_time - sampling->cpu_time_then) /
                         (double)(now - sampling->load_measured_at);
        sampling->must_renew |= vp_rate_obey_ceiling(&sampling->rate, percent, ceiling_percent);
        if (sampling->context->post)
            sampling->must_renew |= vp_rate_recover(&sampling->rate, percent, ceiling_percent);
    }
    sampling->load_measured_at = now;
    sampling->cpu_time_then = cpu_time;
}

static void write_accounts(struct sampling *sampling, struct vp_context *context, bool is_full)
{
    context->accounted_at = context->now;
    if (is_full && sampling->follower)
        vp_rings_elicit_runners(sampling->rings);
    uint64_t accounted_until = vp_ledger_write(sampling->ledger);
    vp_rings_end_eliciting(sampling->rings);
    if (is_full) {
        vp_ring_reader_cut_waits(sampling->ring_reader, accounted_until);
        vp_tasks_await_straggler(context->tasks, accounted_until);
        vp_sample_writer_begin_segment(context->samples, accounted_until);
        context->segment_began_at = accounted_until;
    }
    if (is_full && context->post) {
        vp_stream_writer_flush(context->stream);
        vp_sources_run(context, VP_AT_SEGMENT);
    }
}

static void every_second(struct sampling *sampling, struct vp_context *context)
{
    vp_clock_calibrate(&context->clock);
    bool is_full =
        vp_sample_writer_segment_is_full(context->samples) || context->now >= context->segment_due;
    if (is_full || context->now >= context->accounted_at + context->accounts_interval)
        write_accounts(sampling, context, is_full);
    sampling->must_renew |= vp_rate_obey_limit(&sampling->rate, vp_perf_max_rate());
    watch_own_load(sampling, context->options->cpu_ceiling_percent);
}

/* With waits the next poll is often too near for samples to fill an eighth of a ring. But only a
 * lone clock's pace is certain. */
static bool samples_may_pile_up(const struct sampling *sampling, uint64_t time)
{
    uint64_t bytes_a_second = sampling->rate.frequency * sampling->stack_sizes.largest;
    return sampling->choice.wait_event != 1 || !vp_event_is_clock(&sampling->choice.events[0]) ||
           !bytes_a_second || time > GLANCE_INTERVAL ||
           bytes_a_second * time > vp_rings_size(sampling->rings) / 8 * VP_SECOND;
}

/* Each costs the kernel about 400 instructions a poll. */
static void wake_on_rings(const struct sampling *sampling, bool of_switches)
{
    for (unsigned cpu = 0; cpu < vp_rings_count(sampling->rings); cpu++)
        *VP_ARRAY_ADD(sampling->context->wake_on) =
            (struct pollfd){vp_rings_fd(sampling->rings, cpu, of_switches), POLLIN};
}

static void poll_all(void *state, struct vp_context *context)
{
    struct sampling *sampling = state;
    vp_ring_reader_drain(sampling->ring_reader);
    if (sampling->follower) {
        uint64_t now = vp_time_now();
        uint64_t within =
            vp_follower_poll(sampling->follower, now + context->clock.offset, context->is_tick);
        vp_storms_watch(sampling, now);
        vp_chains_watch(sampling, now);
        context->wake_at =
            VP_MIN(context->wake_at, VP_MIN(context->now + within, sampling->next_look));
    }
    vp_endings_poll(sampling);
    vp_perf_maps_poll(vp_binaries_perf_maps(context->binaries), &context->clock);
    if (context->now >= sampling->next_peek)
        peek(sampling);
    if (context->joined_since)
        vp_upkeep_miss(sampling, context->joined_since);
    if (context->is_tick)
        vp_upkeep_check_cores(sampling);
    if (context->is_tick && context->tick == VP_TICKS_A_SECOND - 1)
        every_second(sampling, context);
    if (context->now >= sampling->next_glance || sampling->must_renew) {
        sampling->next_glance =
            context->now + (context->post ? WATCH_GLANCE_INTERVAL : GLANCE_INTERVAL);
        vp_upkeep_glance(sampling);
    }
    context->wake_at = VP_MIN(context->wake_at, sampling->next_peek);
    if (!context->post)
        context->wake_at = VP_MIN(context->wake_at, sampling->next_glance);
    if (samples_may_pile_up(sampling, context->wake_at - context->now))
        wake_on_rings(sampling, false);
    if (sampling->follower)
        wake_on_rings(sampling, true);
}

static void keep(void *state, struct vp_context *context)
{
    struct sampling *sampling = state;
    if (sampling->follower)
        vp_follower_keep(sampling->follower);
}

static void finish(void *state, struct vp_context *context)
{
    struct sampling *sampling = state;
    vp_ledger_write(sampling->ledger);
    if (sampling->storm.rages)
        vp_storms_look(sampling);
    if (sampling->follower)
        vp_rings_elicit_runners(sampling->rings);
    uint64_t whole_until = vp_clock_now(&context->clock);
    vp_ring_reader_drain(sampling->ring_reader);
    prctl(PR_TASK_PERF_EVENTS_DISABLE); /* all at once */
    context->stopped_at = vp_time_now();
    context->end_ns = vp_clock_now(&context->clock);
    if (sampling->follower && context->end_ns > whole_until + VP_SLOW_CHANGE / 4)
        vp_follower_stop(sampling->follower, whole_until);
    vp_ring_reader_finish(sampling->ring_reader, context->end_ns);
    vp_endings_look(sampling);
    vp_perf_maps_finish(vp_binaries_perf_maps(context->binaries), &context->clock);
    /* The end of a target is noticed only at the next tick. */
    if (context->targets_ended && sampling->tally.last_time)
        context->end_ns = sampling->tally.last_time;

    if (context->post)
        return;
    struct vp_stream_writer *stream = context->stream;
    struct vp_cpu_time used = vp_ledger_total(sampling->ledger);
    vp_stream_writer_info_number(stream, "target_user_ns", (uint64_t)VP_MAX(used.user_ns, 0));
    vp_stream_writer_info_number(stream, "target_system_ns", (uint64_t)VP_MAX(used.system_ns, 0));
    vp_stream_writer_info_number(stream, "stack_size", sampling->stack_sizes.largest);
}

static void close_all(void *state, struct vp_context *context)
{
    struct sampling *sampling = state;
    free(sampling->ledger);
    free(sampling->ring_reader);
    vp_unwinder_free(sampling->unwinder);
    vp_follower_free(sampling->follower);
    vp_kernel_free(sampling->kernel);
    vp_event_set_free(sampling->event_set);
    if (sampling->last_faults)
        vp_fd_close(&sampling->exits_fd);
    vp_last_faults_free(sampling->last_faults);
    vp_pmu_release(sampling->choice.pmu);
    vp_rings_free(sampling->rings);
    vp_clock_close(&context->clock);
    free(sampling->tally.cores);
}

const struct vp_source vp_cpu_source = {
    sizeof(struct sampling),
    {[VP_AT_PREPARE] = prepare,
     [VP_AT_START] = start,
     [VP_AT_POLL] = poll_all,
     [VP_AT_SEGMENT] = keep,
     [VP_AT_FINISH] = finish,
     [VP_AT_CLOSE] = close_all},
};
