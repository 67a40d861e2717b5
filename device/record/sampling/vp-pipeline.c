#include "vp-pipeline.h"

#include "vp-family.h"
#include "vp-perf.h"
#include "vp-system.h"
#include "vp-time.h"

#include <errno.h>
#include <sys/resource.h>

enum {
    /* Up to here other programs hardly feel events on the cores, and a thread would miss much. */
    HARMLESS_FREQUENCY = 250,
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
    if (!vp_event_choose(&pipeline->choice, pipeline->options, pipeline->stream))
        return false;
    int error = vp_clock_open(&pipeline->clock);
    if (!error)
        error = vp_rings_open(pipeline->rings);
    if (error == -EPERM || error == -ENOMEM)
        vp_stream_writer_notice(
            pipeline->stream, VP_NOTICE_ERROR, "no-memory",
            "The kernel has no room for the recorder's buffers. End other recordings, "
            "or raise kernel.perf_event_mlock_kb with sysctl.");
    else if (error)
        vp_stream_writer_notice(
            pipeline->stream, VP_NOTICE_ERROR, "no-perf-events",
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
    if (!vp_event_set_may_use_cores(pipeline->event_set) || pipeline->options->period == 1)
        return (struct vp_reach){.settled = true};
    bool all_fixed = true;
    for (size_t i = 0; i < pipeline->choice.count && !pipeline->options->period; i++) {
        const struct vp_event *event = &pipeline->choice.events[i];
        all_fixed &= event->off_cpu || vp_event_is_clock(event) || vp_event_is_cycles(event);
    }
    uint64_t frequency = pipeline->options->frequency;
    return (struct vp_reach){.by_cores = all_fixed,
                             .settled = all_fixed && frequency && frequency <= HARMLESS_FREQUENCY};
}

struct vp_pipeline *vp_pipeline_new(const struct vp_options *options,
                                    struct vp_stream_writer *stream)
{
    struct vp_pipeline *pipeline = VP_NEW(struct vp_pipeline);
    *pipeline = (struct vp_pipeline){
        .options = options,
        .stream = stream,
        .rate = vp_rate_make(options, stream),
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
    pipeline->event_set = vp_event_set_new(&pipeline->choice, &pipeline->rate, pipeline->rings,
                                           options->whole_system);
    pipeline->binaries = vp_binaries_new(stream, VP_CAN_WALK);
    pipeline->kernel = vp_kernel_new(stream, pipeline->binaries);
    pipeline->tasks = vp_tasks_new(stream, pipeline->binaries);
    pipeline->unwinder =
        vp_unwinder_new(walks, pipeline->tasks, pipeline->kernel, &pipeline->stack_sizes);
    pipeline->samples = vp_sample_writer_new(stream, !walks);
    struct vp_ring_reader_parts parts = {
        pipeline->rings,   pipeline->event_set, pipeline->tasks,  pipeline->unwinder,
        pipeline->samples, &pipeline->clock,    &pipeline->tally, options->whole_system,
    };
    pipeline->ring_reader = vp_ring_reader_new(parts);
    pipeline->ledger = vp_ledger_new(pipeline->ring_reader, parts, &pipeline->choice);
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
    vp_ring_reader_free(pipeline->ring_reader);
    vp_sample_writer_free(pipeline->samples);
    vp_unwinder_free(pipeline->unwinder);
    vp_tasks_free(pipeline->tasks);
    vp_kernel_free(pipeline->kernel);
    vp_binaries_free(pipeline->binaries);
    vp_event_set_free(pipeline->event_set);
    vp_pmu_release(pipeline->choice.pmu);
    vp_rings_free(pipeline->rings);
    vp_clock_close(&pipeline->clock);
    free(pipeline->family.elders.items);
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
