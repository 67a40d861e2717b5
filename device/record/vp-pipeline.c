#include "vp-pipeline.h"

#include "vp-family.h"
#include "vp-perf.h"
#include "vp-system.h"
#include "vp-time.h"

#include <errno.h>
#include <sys/resource.h>

/* The least time between two renewals for larger stacks, and between two searches of /proc. */
#define RENEWAL_INTERVAL (100 * VP_MILLISECOND)
#define SEARCH_INTERVAL (200 * VP_MILLISECOND)

enum {
    /* A thread that starts during a pass may have missed its creator's attachment. */
    MAX_PASSES = 4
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

static bool open_kernel_side(struct vp_pipeline *pipeline)
{
    if (!vp_event_choose(&pipeline->choice, pipeline->options, pipeline->sender))
        return false;
    int error = vp_clock_open(&pipeline->clock);
    if (!error)
        error = vp_rings_open(pipeline->rings);
    if (error == -EPERM || error == -ENOMEM)
        vp_sender_notice(pipeline->sender, VP_NOTICE_ERROR, "no-memory",
                         "The kernel has no room for the recorder's buffers. End other recordings, "
                         "or raise kernel.perf_event_mlock_kb with sysctl.");
    else if (error)
        vp_sender_notice(pipeline->sender, VP_NOTICE_ERROR, "no-perf-events",
                         "This kernel's perf events do not work as those of Linux 3.18 or later "
                         "do (%s), so it cannot be recorded.",
                         strerror(-error));
    return !error;
}

/* A rate that the kernel must find would be found for other programs' events, so the cores get
 * such an event only once there are short threads. And no thread is too short for a period of 1. */
static struct vp_reach first_reach(const struct vp_pipeline *pipeline)
{
    if (pipeline->options->whole_system || pipeline->choice.pmu)
        return (struct vp_reach){.by_cores = true, .settled = true};
    if (!vp_sampler_may_use_cores(pipeline->sampler) || pipeline->options->period == 1)
        return (struct vp_reach){.settled = true};
    bool all_fixed = true;
    for (size_t i = 0; i < pipeline->choice.count && !pipeline->options->period; i++) {
        const struct vp_event *event = &pipeline->choice.events[i];
        all_fixed &= event->off_cpu || vp_event_is_clock(event) || vp_event_is_cycles(event);
    }
    return (struct vp_reach){.by_cores = all_fixed};
}

struct vp_pipeline *vp_pipeline_new(const struct vp_options *options, struct vp_sender *sender)
{
    struct vp_pipeline *pipeline = VP_NEW(struct vp_pipeline);
    *pipeline = (struct vp_pipeline){
        .options = options,
        .sender = sender,
        .rate = vp_rate_make(options, sender),
        .stack_sizes = vp_stack_size_make(options->stack_size),
        .clock.fd = -1,
        .rings = vp_rings_new(vp_system_cpu_count()),
    };
    pipeline->tally.cores = vp_alloc(vp_rings_count(pipeline->rings), sizeof(struct vp_core_tally));
    allow_many_files();
    if (!open_kernel_side(pipeline)) {
        vp_pipeline_free(pipeline);
        return NULL;
    }

    bool walks = vp_unwinder_walks(options);
    pipeline->sampler =
        vp_sampler_new(&pipeline->choice, &pipeline->rate, pipeline->rings, options->whole_system);
    pipeline->binaries = vp_binaries_new(sender, walks);
    pipeline->kernel = vp_kernel_new(sender, pipeline->binaries);
    pipeline->tasks = vp_tasks_new(sender, pipeline->binaries);
    pipeline->unwinder =
        vp_unwinder_new(walks, pipeline->tasks, pipeline->kernel, &pipeline->stack_sizes);
    pipeline->samples = vp_samples_new(sender, !walks);
    struct vp_collector_parts parts = {
        pipeline->rings,   pipeline->sampler, pipeline->tasks,  pipeline->unwinder,
        pipeline->samples, &pipeline->clock,  &pipeline->tally, options->whole_system,
    };
    pipeline->collector = vp_collector_new(parts);
    pipeline->ledger = vp_ledger_new(pipeline->collector, parts, &pipeline->choice);
    pipeline->reach = first_reach(pipeline);
    if (vp_event_choice_has_kernel(&pipeline->choice))
        vp_kernel_load(pipeline->kernel);
    return pipeline;
}

void vp_pipeline_free(struct vp_pipeline *pipeline)
{
    if (!pipeline)
        return;
    vp_ledger_free(pipeline->ledger);
    vp_collector_free(pipeline->collector);
    vp_samples_free(pipeline->samples);
    vp_unwinder_free(pipeline->unwinder);
    vp_tasks_free(pipeline->tasks);
    vp_kernel_free(pipeline->kernel);
    vp_binaries_free(pipeline->binaries);
    vp_sampler_free(pipeline->sampler);
    vp_pmu_release(pipeline->choice.pmu);
    vp_rings_free(pipeline->rings);
    vp_clock_close(&pipeline->clock);
    free(pipeline->tally.cores);
    free(pipeline);
}

void vp_pipeline_add_process(struct vp_pipeline *pipeline, int pid, bool before_exec)
{
    struct vp_process *process = vp_tasks_thread(pipeline->tasks, pid, pid)->process;
    process->before_exec = before_exec;
    vp_tasks_list_threads(pipeline->tasks, pid);
    struct vp_proc_stat stat;
    process->books.has_past =
        pipeline->generation && !process->books.own.all_ns && vp_proc_read_stat(pid, &stat) &&
        vp_proc_ticks_to_ns(vp_growth(stat.started, vp_family_now())) > VP_SECOND;
    /* Its maps stay in doubt, as it may load more before it is attached. */
    if (!before_exec)
        vp_tasks_read_maps(pipeline->tasks, vp_clock_now(&pipeline->clock), process);
}

/* Attaches to the threads that lack it. Returns how many those were, or a negative errno. */
static int attach_threads(struct vp_pipeline *pipeline, int pid)
{
    bool at_exec = pipeline->options->command && pipeline->generation == 1;
    vp_id_array tids = vp_proc_list_threads(pid);
    int count = 0, error = 0;
    for (size_t i = 0; i < tids.count && !error; i++) {
        struct vp_thread *thread = vp_tasks_thread(pipeline->tasks, pid, tids.items[i]);
        if (thread->generation == pipeline->generation || thread->sweeps_since_end)
            continue;
        thread->generation = pipeline->generation;
        if (!vp_sampler_uses_cores(pipeline->sampler))
            vp_tasks_keep_apart(thread);
        error = vp_sampler_attach(pipeline->sampler, tids.items[i],
                                  vp_stack_size_of(&pipeline->stack_sizes, thread), at_exec);
        vp_collector_drain(pipeline->collector);
        vp_sender_keep_alive(pipeline->sender);
        count++;
    }
    free(tids.items);
    return error ? error : count;
}

static int attach_process(struct vp_pipeline *pipeline, struct vp_process *process)
{
    process->generation = pipeline->generation;
    process->attached_at = UINT64_MAX;
    int result = 1;
    for (int pass = 0; pass < MAX_PASSES && result > 0; pass++)
        result = attach_threads(pipeline, process->entry.id);
    process->attached_at = vp_clock_now(&pipeline->clock);
    vp_collector_drain(pipeline->collector);
    return VP_MIN(result, 0);
}

static struct vp_process *next_unattached(const struct vp_pipeline *pipeline)
{
    struct vp_process *process = NULL;
    do
        process = vp_id_table_next(&pipeline->tasks->processes, process);
    while (process && (process->generation == pipeline->generation || process->books.gone));
    return process;
}

/* Goes on after an error, and returns the first. */
static int attach_all(struct vp_pipeline *pipeline)
{
    struct vp_sampler *sampler = pipeline->sampler;
    int error = vp_sampler_begin_generation(sampler, pipeline->reach.by_cores,
                                            pipeline->tasks->thread_count);
    pipeline->stack_sizes.shared = !vp_sampler_uses_threads(sampler);
    if (!error && vp_sampler_uses_cores(sampler))
        error = vp_sampler_attach(sampler, VP_ALL_CORES,
                                  vp_stack_size_of(&pipeline->stack_sizes, NULL), false);
    for (struct vp_process *process;
         vp_sampler_uses_threads(sampler) && (process = next_unattached(pipeline));) {
        int result = attach_process(pipeline, process);
        error = error ? error : result;
    }
    return error;
}

static int attach(struct vp_pipeline *pipeline)
{
    pipeline->generation++;
    pipeline->must_renew = pipeline->stack_sizes.grown = false;
    vp_rate_obey_limit(&pipeline->rate, vp_perf_max_rate());
    vp_rings_open(pipeline->rings);

    int error = attach_all(pipeline);
    pipeline->checked_at = pipeline->looked_at = vp_clock_now(&pipeline->clock);
    while (vp_sampler_retire_one(pipeline->sampler)) {
        vp_collector_drain(pipeline->collector);
        vp_sender_keep_alive(pipeline->sender);
    }
    pipeline->renewed_at = vp_time_now();
    return error;
}

/* Learns from /proc what no record has told: threads, children and waits. */
static void search(struct vp_pipeline *pipeline, uint64_t since)
{
    if (vp_family_search(pipeline->tasks, pipeline->started, pipeline->options->whole_system) &&
        vp_sampler_uses_cores(pipeline->sampler))
        vp_samples_lose(pipeline->samples, VP_LOSS_UNWATCHED, since, vp_clock_now(&pipeline->clock),
                        1);
    if (vp_sampler_wait_event(pipeline->sampler) >= 0)
        vp_collector_find_sleepers(pipeline->collector, pipeline->searched_at ? 0 : since);
    pipeline->searched_at = vp_time_now();
}

bool vp_pipeline_start(struct vp_pipeline *pipeline, uint64_t time)
{
    pipeline->started = vp_family_now();
    pipeline->misses_threads = !vp_pmu_rearm(pipeline->choice.pmu);
    int error = attach(pipeline);
    if (error) {
        vp_perf_explain(pipeline->sender, &pipeline->choice.events[0],
                        pipeline->options->whole_system, error);
        return false;
    }
    /* The targets may have loaded code since they were indexed, or while they were attached. */
    const struct vp_id_table *processes = &pipeline->tasks->processes;
    for (struct vp_process *process = NULL; (process = vp_id_table_next(processes, process));) {
        process->maps_in_doubt = true;
        process->maps_read_at = 0;
    }
    search(pipeline, time);
    vp_ledger_open(pipeline->ledger, vp_family_list_outsiders(pipeline->tasks));
    return true;
}

/* Fragile counters reach other cores only after all events have been closed. */
static bool rearm_counters(struct vp_pipeline *pipeline)
{
    if (!pipeline->choice.pmu)
        return true;
    vp_pipeline_miss(pipeline, vp_clock_now(&pipeline->clock));
    vp_sampler_retire_all(pipeline->sampler);
    vp_collector_drain(pipeline->collector);
    return vp_pmu_rearm(pipeline->choice.pmu);
}

static void renew(struct vp_pipeline *pipeline)
{
    bool rearmed = rearm_counters(pipeline);
    int error = attach(pipeline);
    uint64_t since = pipeline->unwatched_since;
    pipeline->unwatched_since = 0;
    if (since) {
        vp_samples_lose(pipeline->samples, VP_LOSS_UNWATCHED, since, pipeline->looked_at, 1);
        vp_collector_miss_records(pipeline->collector, since);
    }
    pipeline->misses_threads = error || !rearmed;
    if (error && !pipeline->said_threads_missed) {
        pipeline->said_threads_missed = true;
        vp_sender_notice(pipeline->sender, VP_NOTICE_WARNING, "threads-missed",
                         "Some threads could not be followed (%s). Record as root, or record the "
                         "whole system.",
                         strerror(-error));
    }
}

void vp_pipeline_miss(struct vp_pipeline *pipeline, uint64_t since)
{
    uint64_t earlier = pipeline->unwatched_since;
    pipeline->unwatched_since = earlier ? VP_MIN(earlier, since) : since;
    pipeline->must_renew = true;
}

/* A core that is missed now came online after `since`. */
static void look_at_cores(struct vp_pipeline *pipeline, uint64_t since)
{
    cpu_set_t online;
    pipeline->looked_at = vp_clock_now(&pipeline->clock);
    vp_system_online_cpus(&online);
    for (unsigned cpu = 0; cpu < vp_rings_count(pipeline->rings); cpu++)
        pipeline->tally.cores[cpu].was_offline |= !CPU_ISSET(cpu, &online);
    if (vp_sampler_misses_core(pipeline->sampler, &online) ||
        vp_pmu_misses_core(pipeline->choice.pmu, &online))
        vp_pipeline_miss(pipeline, since);
}

void vp_pipeline_check_cores(struct vp_pipeline *pipeline)
{
    uint64_t since = pipeline->checked_at;
    look_at_cores(pipeline, pipeline->looked_at);
    pipeline->checked_at = pipeline->looked_at;
    if (pipeline->misses_threads)
        vp_samples_lose(pipeline->samples, VP_LOSS_UNWATCHED, since, pipeline->checked_at, 1);
    if (pipeline->must_renew)
        return;
    vp_sampler_check_cores(pipeline->sampler);
    look_at_cores(pipeline, since);
}

void vp_pipeline_keep_up(struct vp_pipeline *pipeline)
{
    uint64_t now = vp_time_now();
    struct vp_reach_facts facts = {
        now,
        pipeline->tally.samples,
        pipeline->tasks->thread_count,
        pipeline->tally.ended_threads,
        vp_sampler_is_crowd(pipeline->sampler, pipeline->tasks->thread_count),
    };
    if (vp_reach_update(&pipeline->reach, &facts)) {
        vp_ledger_write(pipeline->ledger); /* a stretch is sampled one way or the other */
        pipeline->must_renew = true;
    }
    uint64_t detached_at = vp_collector_take_detached(pipeline->collector);
    if (detached_at)
        vp_pipeline_miss(pipeline, detached_at);
    look_at_cores(pipeline, pipeline->looked_at);
    if (pipeline->must_renew ||
        (pipeline->stack_sizes.grown && now >= pipeline->renewed_at + RENEWAL_INTERVAL))
        renew(pipeline);
    if (now >= pipeline->searched_at + SEARCH_INTERVAL) {
        uint64_t since = vp_collector_take_missed(pipeline->collector);
        if (since)
            search(pipeline, since);
    }
}
