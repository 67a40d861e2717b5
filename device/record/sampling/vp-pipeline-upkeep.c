/* Puts the pipeline's events on their targets, and keeps them there while threads, cores and stacks
 * change. */
#include "vp-family.h"
#include "vp-pipeline.h"
#include "vp-time.h"

/* The least time between two renewals for larger stacks, and between two searches of /proc. */
#define RENEWAL_INTERVAL (100 * VP_MILLISECOND)
#define SEARCH_INTERVAL (200 * VP_MILLISECOND)

enum {
    /* A thread that starts during a pass may have missed its creator's attachment. */
    MAX_PASSES = 4
};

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
        if (!vp_event_set_uses_cores(pipeline->event_set))
            vp_tasks_keep_apart(thread);
        error = vp_event_set_attach(pipeline->event_set, tids.items[i],
                                    vp_stack_size_of(&pipeline->stack_sizes, thread), at_exec);
        vp_ring_reader_drain(pipeline->ring_reader);
        vp_stream_writer_keep_alive(pipeline->stream);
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
    vp_ring_reader_drain(pipeline->ring_reader);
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
    struct vp_event_set *event_set = pipeline->event_set;
    int error = vp_event_set_begin_generation(event_set, pipeline->reach.by_cores,
                                              pipeline->tasks->thread_count);
    pipeline->stack_sizes.shared = !vp_event_set_uses_threads(event_set);
    if (!error && vp_event_set_uses_cores(event_set))
        error = vp_event_set_attach(event_set, VP_ALL_CORES,
                                    vp_stack_size_of(&pipeline->stack_sizes, NULL), false);
    for (struct vp_process *process;
         vp_event_set_uses_threads(event_set) && (process = next_unattached(pipeline));) {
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
    while (vp_event_set_retire_one(pipeline->event_set)) {
        vp_ring_reader_drain(pipeline->ring_reader);
        vp_stream_writer_keep_alive(pipeline->stream);
    }
    pipeline->renewed_at = vp_time_now();
    return error;
}

/* Learns from /proc what no record has told: threads, children and waits. */
static void search(struct vp_pipeline *pipeline, uint64_t since)
{
    if (vp_family_search(&pipeline->family, pipeline->tasks, pipeline->options->whole_system) &&
        vp_event_set_uses_cores(pipeline->event_set))
        vp_sample_writer_lose(pipeline->samples, VP_LOSS_UNWATCHED, since,
                              vp_clock_now(&pipeline->clock), 1);
    if (vp_event_set_wait_event(pipeline->event_set) >= 0)
        vp_ring_reader_find_sleepers(pipeline->ring_reader, pipeline->searched_at ? 0 : since);
    pipeline->searched_at = vp_time_now();
}

void vp_pipeline_find_family(struct vp_pipeline *pipeline)
{
    pipeline->family = vp_family_begin();
    if (!pipeline->options->process_count)
        return;
    vp_ledger_watch_outsiders(pipeline->ledger,
                              vp_family_list_outsiders(&pipeline->family, pipeline->tasks));
    vp_family_search(&pipeline->family, pipeline->tasks, false);
}

bool vp_pipeline_start(struct vp_pipeline *pipeline, uint64_t time)
{
    pipeline->misses_threads = !vp_pmu_rearm(pipeline->choice.pmu);
    int error = attach(pipeline);
    if (error) {
        vp_perf_explain(pipeline->stream, &pipeline->choice.events[0],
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
    vp_ledger_open(pipeline->ledger);
    return true;
}

/* Fragile counters reach other cores only after all events have been closed. */
static bool rearm_counters(struct vp_pipeline *pipeline)
{
    if (!pipeline->choice.pmu)
        return true;
    vp_pipeline_miss(pipeline, vp_clock_now(&pipeline->clock));
    vp_event_set_retire_all(pipeline->event_set);
    vp_ring_reader_drain(pipeline->ring_reader);
    return vp_pmu_rearm(pipeline->choice.pmu);
}

static void renew(struct vp_pipeline *pipeline)
{
    bool rearmed = rearm_counters(pipeline);
    int error = attach(pipeline);
    uint64_t since = pipeline->unwatched_since;
    pipeline->unwatched_since = 0;
    if (since) {
        vp_sample_writer_lose(pipeline->samples, VP_LOSS_UNWATCHED, since, pipeline->looked_at, 1);
        vp_ring_reader_miss_records(pipeline->ring_reader, since);
    }
    pipeline->misses_threads = error || !rearmed;
    if (error && !pipeline->said_threads_missed) {
        pipeline->said_threads_missed = true;
        vp_stream_writer_notice(
            pipeline->stream, VP_NOTICE_WARNING, "threads-missed",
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
    if (vp_event_set_misses_core(pipeline->event_set, &online) ||
        vp_pmu_misses_core(pipeline->choice.pmu, &online))
        vp_pipeline_miss(pipeline, since);
}

void vp_pipeline_check_cores(struct vp_pipeline *pipeline)
{
    uint64_t since = pipeline->checked_at;
    look_at_cores(pipeline, pipeline->looked_at);
    pipeline->checked_at = pipeline->looked_at;
    if (pipeline->misses_threads)
        vp_sample_writer_lose(pipeline->samples, VP_LOSS_UNWATCHED, since, pipeline->checked_at, 1);
    if (pipeline->must_renew)
        return;
    vp_event_set_check_cores(pipeline->event_set);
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
        vp_event_set_is_crowd(pipeline->event_set, pipeline->tasks->thread_count),
    };
    if (vp_reach_update(&pipeline->reach, &facts)) {
        vp_ledger_write(pipeline->ledger); /* a stretch is sampled one way or the other */
        pipeline->must_renew = true;
    }
    uint64_t detached_at = vp_ring_reader_take_detached(pipeline->ring_reader);
    if (detached_at)
        vp_pipeline_miss(pipeline, detached_at);
    look_at_cores(pipeline, pipeline->looked_at);
    if (pipeline->must_renew ||
        (pipeline->stack_sizes.grown && now >= pipeline->renewed_at + RENEWAL_INTERVAL))
        renew(pipeline);
    if (now >= pipeline->searched_at + SEARCH_INTERVAL) {
        uint64_t since = vp_ring_reader_take_missed(pipeline->ring_reader);
        if (since)
            search(pipeline, since);
    }
}
