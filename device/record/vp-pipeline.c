#include "vp-pipeline.h"

#include "vp-perf.h"
#include "vp-system.h"

#include <errno.h>
#include <sys/resource.h>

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

struct vp_pipeline *vp_pipeline_new(const struct vp_options *options, struct vp_sender *sender)
{
    struct vp_pipeline *pipeline = VP_NEW(struct vp_pipeline);
    *pipeline = (struct vp_pipeline){
        .options = options,
        .sender = sender,
        .rate = vp_rate_make(options, sender),
        .stack_sizes = vp_stack_size_make(options->stack_size, options->whole_system),
        .clock.fd = -1,
        .rings = vp_rings_new(vp_system_cpu_count()),
    };
    allow_many_files();
    if (!open_kernel_side(pipeline)) {
        vp_pipeline_free(pipeline);
        return NULL;
    }

    bool walks = vp_unwinder_walks(options);
    pipeline->sampler = vp_sampler_new(&pipeline->choice, &pipeline->rate, pipeline->rings);
    pipeline->binaries = vp_binaries_new(sender, walks);
    pipeline->kernel = vp_kernel_new(sender, pipeline->binaries);
    pipeline->tasks = vp_tasks_new(sender, pipeline->binaries);
    pipeline->unwinder =
        vp_unwinder_new(walks, pipeline->tasks, pipeline->kernel, &pipeline->stack_sizes);
    pipeline->samples = vp_samples_new(sender, !walks);
    pipeline->collector = vp_collector_new(
        (struct vp_collector_parts){pipeline->rings, pipeline->sampler, pipeline->tasks,
                                    pipeline->unwinder, pipeline->samples});
    if (vp_event_choice_has_kernel(&pipeline->choice))
        vp_kernel_load(pipeline->kernel);
    return pipeline;
}

void vp_pipeline_free(struct vp_pipeline *pipeline)
{
    if (!pipeline)
        return;
    vp_collector_free(pipeline->collector);
    vp_samples_free(pipeline->samples);
    vp_unwinder_free(pipeline->unwinder);
    vp_tasks_free(pipeline->tasks);
    vp_kernel_free(pipeline->kernel);
    vp_binaries_free(pipeline->binaries);
    vp_sampler_free(pipeline->sampler);
    vp_rings_free(pipeline->rings);
    vp_clock_close(&pipeline->clock);
    free(pipeline);
}

void vp_pipeline_add_process(struct vp_pipeline *pipeline, int pid, bool before_exec)
{
    struct vp_process *process = vp_tasks_thread(pipeline->tasks, pid, pid)->process;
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
    bool is_first = !process->attached_at;
    process->generation = pipeline->generation;
    process->attached_at = UINT64_MAX;
    int result = 1;
    for (int pass = 0; pass < MAX_PASSES && result > 0; pass++)
        result = attach_threads(pipeline, process->entry.id);
    process->attached_at = vp_clock_now(&pipeline->clock);
    /* The threads that were attached last may have loaded code after the first one's sample. */
    if (is_first) {
        process->maps_in_doubt = true;
        process->maps_read_at = 0;
    }
    vp_collector_drain(pipeline->collector);
    return VP_MIN(result, 0);
}

static struct vp_process *next_unattached(const struct vp_pipeline *pipeline)
{
    struct vp_process *process = NULL;
    do
        process = vp_id_table_next(&pipeline->tasks->processes, process);
    while (process && process->generation == pipeline->generation);
    return process;
}

/* Goes on after an error, and returns the first. */
static int attach_all(struct vp_pipeline *pipeline)
{
    int error = vp_sampler_begin_generation(pipeline->sampler);
    if (pipeline->options->whole_system)
        return error ? error
                     : vp_sampler_attach(pipeline->sampler, VP_WHOLE_SYSTEM,
                                         vp_stack_size_of(&pipeline->stack_sizes, NULL), false);
    for (struct vp_process *process; (process = next_unattached(pipeline));) {
        int result = attach_process(pipeline, process);
        error = error ? error : result;
    }
    return error;
}

bool vp_pipeline_attach(struct vp_pipeline *pipeline)
{
    pipeline->generation++;
    pipeline->stack_sizes.grown = false;
    vp_rate_obey_limit(&pipeline->rate, vp_perf_max_rate());
    vp_rings_open(pipeline->rings);

    int error = attach_all(pipeline);
    while (vp_sampler_retire_one(pipeline->sampler)) {
        vp_collector_drain(pipeline->collector);
        vp_sender_keep_alive(pipeline->sender);
    }

    if (error && pipeline->generation == 1) {
        vp_perf_explain(pipeline->sender, &pipeline->choice.events[0],
                        pipeline->options->whole_system, error);
        return false;
    }
    if (error && !pipeline->said_threads_missed) {
        pipeline->said_threads_missed = true;
        vp_sender_notice(pipeline->sender, VP_NOTICE_WARNING, "threads-missed",
                         "Some threads could not be followed (%s). Record as root, or record the "
                         "whole system.",
                         strerror(-error));
    }
    return true;
}
