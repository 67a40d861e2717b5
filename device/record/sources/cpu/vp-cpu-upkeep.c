/* Puts the events on their targets, and keeps them there while threads, cores and stacks change.
 *
 * Each change is a renewal: a new generation of events is opened while the old one still samples,
 * and only then is that closed. So there is no gap, unless the counters are fragile, and the ring
 * reader counts only a thread's newest events. Opening is slow, so the rings are drained after each
 * thread. Time in which something ran without events is a loss. After it, as after lost records,
 * /proc is searched for the threads, children and waits that no record has told of. */
#include "vp-cpu-private.h"

/* The least time between two renewals for larger stacks, and between two searches of /proc. */
#define RENEWAL_INTERVAL (100 * VP_MILLISECOND)
#define SEARCH_INTERVAL (200 * VP_MILLISECOND)

enum {
    /* A thread that starts during a pass may have missed its creator's attachment. */
    MAX_PASSES = 4
};

/* Attaches to the threads that lack it. Returns how many those were, or a negative errno. */
static int attach_threads(struct sampling *sampling, int pid)
{
    bool at_exec = sampling->context->options->command && sampling->generation == 1;
    vp_id_array tids = vp_proc_list_threads(pid);
    int count = 0, error = 0;
    for (size_t i = 0; i < tids.count && !error; i++) {
        struct vp_thread *thread = vp_tasks_thread(sampling->context->tasks, pid, tids.items[i]);
        if (thread->generation == sampling->generation || thread->sweeps_since_end)
            continue;
        thread->generation = sampling->generation;
        if (!vp_event_set_uses_cores(sampling->event_set))
            vp_tasks_keep_apart(thread);
        struct vp_attachment attachment = {tids.items[i],
                                           vp_stack_size_of(&sampling->stack_sizes, thread),
                                           at_exec, thread->storm.is_given_up};
        error = vp_event_set_attach(sampling->event_set, attachment);
        thread->storm.has_own_event = !error && !attachment.lacks_waits;
        vp_ring_reader_drain(sampling->ring_reader);
        vp_stream_writer_keep_alive(sampling->context->stream);
        count++;
    }
    free(tids.items);
    return error ? error : count;
}

static int attach_process(struct sampling *sampling, struct vp_process *process)
{
    process->generation = sampling->generation;
    process->attached_at = UINT64_MAX;
    int result = 1;
    for (int pass = 0; pass < MAX_PASSES && result > 0; pass++)
        result = attach_threads(sampling, process->entry.id);
    process->attached_at = vp_clock_now(&sampling->context->clock);
    vp_ring_reader_drain(sampling->ring_reader);
    return VP_MIN(result, 0);
}

static struct vp_process *next_unattached(const struct sampling *sampling)
{
    VP_EACH_PROCESS (process, sampling->context->tasks)
        if (process->generation != sampling->generation && !process->books.gone)
            return process;
    return NULL;
}

/* Goes on after an error, and returns the first. */
static int attach_all(struct sampling *sampling)
{
    struct vp_event_set *event_set = sampling->event_set;
    struct vp_generation generation = {sampling->reach.by_cores, sampling->storm.rages,
                                       sampling->context->tasks->thread_count,
                                       vp_stack_size_of(&sampling->stack_sizes, NULL)};
    int error = vp_event_set_begin_generation(event_set, generation);
    sampling->stack_sizes.shared = !vp_event_set_uses_threads(event_set);
    for (struct vp_process *process;
         vp_event_set_uses_threads(event_set) && (process = next_unattached(sampling));) {
        int result = attach_process(sampling, process);
        error = error ? error : result;
    }
    return error;
}

static int attach(struct sampling *sampling)
{
    sampling->generation++;
    sampling->must_renew = sampling->stack_sizes.grown = false;
    vp_rate_obey_limit(&sampling->rate, vp_perf_max_rate());
    vp_rings_open(sampling->rings);

    int error = attach_all(sampling);
    vp_storms_renewed(sampling);
    sampling->checked_at = sampling->looked_at = vp_clock_now(&sampling->context->clock);
    while (vp_event_set_retire_one(sampling->event_set)) {
        vp_ring_reader_drain(sampling->ring_reader);
        vp_stream_writer_keep_alive(sampling->context->stream);
    }
    sampling->renewed_at = vp_time_now();
    /* Meanwhile all was counted twice, and by events that are gone. */
    sampling->tally.followed_load = 0;
    return error;
}

/* Learns from /proc what no record has told: threads, children and waits. */
static void search(struct sampling *sampling, uint64_t since)
{
    struct vp_context *context = sampling->context;
    if (vp_family_search(&context->family, context->tasks, context->options->whole_system) &&
        vp_event_set_uses_cores(sampling->event_set))
        vp_sample_writer_lose(context->samples, VP_LOSS_UNWATCHED, since,
                              vp_clock_now(&context->clock), 1);
    if (sampling->choice.wait_event >= 0)
        vp_ring_reader_find_sleepers(sampling->ring_reader, sampling->searched_at ? 0 : since);
    sampling->searched_at = vp_time_now();
}

void vp_upkeep_start(void *state, struct vp_context *context)
{
    struct sampling *sampling = state;
    sampling->misses_threads = !vp_pmu_rearm(sampling->choice.pmu);
    int error = attach(sampling);
    if (error) {
        vp_perf_explain(context->stream, &sampling->choice.events[0],
                        context->options->whole_system, error);
        return;
    }
    /* The targets may have loaded code since they were indexed, or while they were attached. */
    VP_EACH_PROCESS (process, context->tasks) {
        process->maps_in_doubt = true;
        process->maps_read_at = 0;
    }
    search(sampling, context->start_ns);
    vp_ledger_open(sampling->ledger, &context->family.outsiders);
}

/* Fragile counters reach other cores only after all events have been closed. */
static bool rearm_counters(struct sampling *sampling)
{
    if (!sampling->choice.pmu)
        return true;
    vp_upkeep_miss(sampling, vp_clock_now(&sampling->context->clock));
    vp_event_set_retire_all(sampling->event_set);
    vp_ring_reader_drain(sampling->ring_reader);
    return vp_pmu_rearm(sampling->choice.pmu);
}

static void renew(struct sampling *sampling)
{
    bool rearmed = rearm_counters(sampling);
    int error = attach(sampling);
    uint64_t since = sampling->unwatched_since;
    sampling->unwatched_since = 0;
    if (since) {
        vp_sample_writer_lose(sampling->context->samples, VP_LOSS_UNWATCHED, since,
                              sampling->looked_at, 1);
        vp_ring_reader_miss_records(sampling->ring_reader, since);
    }
    sampling->misses_threads = error || !rearmed;
    if (error && !sampling->said_threads_missed) {
        sampling->said_threads_missed = true;
        vp_stream_writer_notice(
            sampling->context->stream, VP_NOTICE_WARNING, "threads-missed",
            "Some threads could not be followed (%s). Record as root, or record the "
            "whole system.",
            strerror(-error));
    }
}

void vp_upkeep_miss(struct sampling *sampling, uint64_t since)
{
    sampling->unwatched_since = VP_MIN(sampling->unwatched_since ?: since, since);
    sampling->must_renew = true;
}

/* A core that is missed now came online after `since`. */
static void look_at_cores(struct sampling *sampling, uint64_t since)
{
    cpu_set_t online;
    sampling->looked_at = vp_clock_now(&sampling->context->clock);
    vp_system_online_cpus(&online);
    for (unsigned cpu = 0; cpu < vp_rings_count(sampling->rings); cpu++)
        sampling->tally.cores[cpu].was_offline |= !CPU_ISSET(cpu, &online);
    if (vp_event_set_misses_core(sampling->event_set, &online) ||
        vp_pmu_misses_core(sampling->choice.pmu, &online))
        vp_upkeep_miss(sampling, since);
}

void vp_upkeep_check_cores(struct sampling *sampling)
{
    uint64_t since = sampling->checked_at;
    look_at_cores(sampling, sampling->looked_at);
    sampling->checked_at = sampling->looked_at;
    if (sampling->misses_threads)
        vp_sample_writer_lose(sampling->context->samples, VP_LOSS_UNWATCHED, since,
                              sampling->checked_at, 1);
    if (sampling->must_renew)
        return;
    vp_event_set_check_cores(sampling->event_set);
    look_at_cores(sampling, since);
}

void vp_upkeep_glance(struct sampling *sampling)
{
    uint64_t now = vp_time_now();
    struct vp_tally *tally = &sampling->tally;
    size_t threads = sampling->context->tasks->thread_count;
    struct vp_reach_facts facts = {now,
                                   tally->samples,
                                   threads,
                                   tally->ended_threads,
                                   vp_event_set_is_crowd(sampling->event_set, threads),
                                   sampling->targets_storm};
    if (vp_reach_update(&sampling->reach, &facts)) {
        vp_ledger_write(sampling->ledger); /* a stretch is sampled one way or the other */
        sampling->must_renew = true;
    }
    if (tally->detached_at)
        vp_upkeep_miss(sampling, tally->detached_at);
    tally->detached_at = 0;
    look_at_cores(sampling, sampling->looked_at);
    if (sampling->must_renew ||
        (sampling->stack_sizes.grown && now >= sampling->renewed_at + RENEWAL_INTERVAL))
        renew(sampling);
    uint64_t since = tally->missed_since;
    if (since && now >= sampling->searched_at + SEARCH_INTERVAL) {
        tally->missed_since = 0;
        search(sampling, since);
    }
}
