/* Makes a watch of a recording: paces its segments, trims its ring, and saves its catches. It also
 * pulls the triggers for CPU and memory.
 *
 * A catch is saved by a copy of this process, which has the ring as it was at that moment. So a
 * slow disk never keeps the recorder from its work. */
#include "vp-catch.h"
#include "vp-held-files.h"
#include "vp-source.h"
#include "vp-trigger.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Reading them is a seventh of what a watch does. */
#define ACCOUNTS_INTERVAL (3 * VP_SECOND - VP_TICK_INTERVAL)

enum {
    /* A catch holds up to one segment more than was asked for. */
    SEGMENTS = 10,
};

struct watch {
    uint64_t last_ns;
    uint64_t measured_at; /* on the samples' clock */
    uint64_t catches;
    pid_t saver; /* or 0 */
    int outcome_fd;
};

static void prepare(void *state, struct vp_context *context)
{
    struct watch *watch = state;
    watch->last_ns = (uint64_t)(context->options->last_s * VP_SECOND);
    if (context->post && vp_triggers_choice(context->triggers)->late && !context->has_states)
        vp_stream_writer_notice(
            context->stream, VP_NOTICE_WARNING, "no-states",
            "Only ticks that VP_TICK marks can be seen to be late, as this user "
            "may not record thread states. Watch as root.");
}

static void schedule_segment(const struct watch *watch, struct vp_context *context)
{
    context->segment_due = context->now + watch->last_ns / SEGMENTS - VP_TICK_INTERVAL;
}

static void start(void *state, struct vp_context *context)
{
    struct watch *watch = state;
    if (!context->post)
        return;
    vp_stream_writer_flush(context->stream);
    context->stream->history->has_begun = true;
    watch->measured_at = context->start_ns;
    const struct vp_trigger_choice *choice = vp_triggers_choice(context->triggers);
    context->accounts_interval =
        choice->cpu_percent + choice->memory_mb > 0 ? 0 : ACCOUNTS_INTERVAL;
    schedule_segment(watch, context);
}

/* The accounts have just been read. */
static void check_bounds(struct watch *watch, struct vp_context *context, uint64_t now)
{
    const struct vp_trigger_choice *choice = vp_triggers_choice(context->triggers);
    uint64_t since = watch->measured_at;
    watch->measured_at = now;
    VP_EACH_PROCESS (process, context->tasks) {
        struct vp_levels *levels = &process->levels;
        int pid = process->entry.id;
        if (pid <= 0 || pid == getpid() || process->is_stranger || process->books.gone)
            continue;
        int64_t percent = 100 * levels->unseen_cpu_ns / (int64_t)VP_MAX(now - since, 1);
        levels->unseen_cpu_ns = 0;
        vp_triggers_bound(
            context->triggers,
            (struct vp_trigger_entry){VP_TRIGGER_CPU, since, now, pid, 0, percent, process->name},
            choice->cpu_percent, &levels->is_busy);
        vp_triggers_bound(context->triggers,
                          (struct vp_trigger_entry){VP_TRIGGER_MEMORY, now, now, pid, 0,
                                                    (int64_t)levels->resident_kb, process->name},
                          1024 * choice->memory_mb, &levels->is_large);
    }
}

static void save_here(struct vp_context *context, const struct vp_batch *batch, int watcher,
                      struct vp_outcome *outcome)
{
    vp_held_files_offer(context->stream, watcher);
    vp_sample_writer_write_losses(context->samples);
    vp_stream_writer_flush(context->stream);
    uint64_t age = vp_growth(context->end_ns, vp_clock_now(&context->clock));
    struct vp_catch facts = {batch->entries, batch->count, context->start_ns, context->end_ns,
                             vp_time_read(CLOCK_REALTIME) - age};
    vp_post_save(context->post, batch, &facts, outcome);
}

static _Noreturn void run_saver(struct vp_context *context, const struct vp_batch *batch,
                                int watcher, int outcome_fd)
{
    prctl(PR_SET_NAME, "vicprof-catch");
    context->stream->is_mute = true;
    context->end_ns = context->segment_began_at;
    context->stopped_at = context->end_ns - context->clock.offset;
    context->triggers = NULL; /* they are the watch's, which will meet them too */
    vp_sources_run(context, VP_AT_CATCH);
    struct vp_outcome outcome;
    save_here(context, batch, watcher, &outcome);
    _exit(write(outcome_fd, &outcome, sizeof outcome) != sizeof outcome);
}

/* Without memory for the copy, it is tried again a second later. */
static void start_saver(struct watch *watch, struct vp_context *context)
{
    const struct vp_batch *batch = vp_triggers_batch(context->triggers);
    int ends[2], watcher = getpid();
    if (pipe2(ends, O_CLOEXEC))
        return;
    pid_t saver = fork();
    if (saver == 0)
        run_saver(context, batch, watcher, ends[1]);
    close(ends[1]);
    if (saver < 0) {
        close(ends[0]);
        return;
    }
    watch->saver = saver;
    watch->outcome_fd = ends[0];
    vp_post_expect(context->post, batch);
    vp_triggers_settle(context->triggers, context->segment_began_at);
}

static void take_outcome(struct watch *watch, struct vp_context *context,
                         const struct vp_outcome *outcome)
{
    vp_post_report(context->post, outcome);
    watch->catches += !outcome->error || !context->options->detach;
    context->is_done = context->options->count && watch->catches >= context->options->count;
}

static void await_saver(struct watch *watch, struct vp_context *context, int options)
{
    if (!watch->saver || waitpid(watch->saver, NULL, options) == 0)
        return;
    struct vp_outcome outcome;
    if (read(watch->outcome_fd, &outcome, sizeof outcome) != sizeof outcome)
        outcome = (struct vp_outcome){-ECANCELED};
    vp_fd_close(&watch->outcome_fd);
    watch->saver = 0;
    take_outcome(watch, context, &outcome);
}

static bool is_catch_due(const struct watch *watch, const struct vp_context *context, uint64_t now)
{
    return !watch->saver && !context->is_done && now >= vp_triggers_due(context->triggers);
}

static void poll_all(void *state, struct vp_context *context)
{
    struct watch *watch = state;
    if (!context->post || !context->is_tick)
        return;
    await_saver(watch, context, WNOHANG);
    uint64_t now = context->now + context->clock.offset;
    if (context->accounted_at == context->now)
        check_bounds(watch, context, now);
    if (is_catch_due(watch, context, now + VP_TICK_INTERVAL))
        context->segment_due = 0;
}

static void at_segment(void *state, struct vp_context *context)
{
    struct watch *watch = state;
    uint64_t now = context->segment_began_at;
    vp_tasks_restate(context->tasks, now, watch->last_ns);
    vp_tracks_keep(&context->tracks);
    struct vp_history *history = context->stream->history;
    vp_history_trim(history, vp_triggers_needed_from(context->triggers, now), SIZE_MAX);
    /* A trigger that waits must not drop out of a full ring. */
    if (vp_history_size(history) > context->options->ring_size) {
        uint64_t from = history->segments.items[0].from_ns ?: context->start_ns;
        vp_triggers_hurry(context->triggers, from + (now - from) * 3 / 4);
    }
    if (is_catch_due(watch, context, now))
        start_saver(watch, context);
    vp_history_trim(history, 0, context->options->ring_size);
    schedule_segment(watch, context);
}

/* What has been pulled is saved now, without its moment. */
static void finish(void *state, struct vp_context *context)
{
    struct watch *watch = state;
    if (!context->post)
        return;
    await_saver(watch, context, 0);
    if (context->is_done || vp_triggers_due(context->triggers) == UINT64_MAX)
        return;
    const struct vp_batch *batch = vp_triggers_batch(context->triggers);
    struct vp_outcome outcome;
    for (size_t i = 0; i < batch->count; i++)
        context->end_ns = VP_MAX(context->end_ns, batch->entries[i].to_ns);
    vp_post_expect(context->post, batch);
    save_here(context, batch, getpid(), &outcome);
    take_outcome(watch, context, &outcome);
}

const struct vp_source vp_watch_source = {
    sizeof(struct watch),
    {[VP_AT_PREPARE] = prepare,
     [VP_AT_START] = start,
     [VP_AT_POLL] = poll_all,
     [VP_AT_SEGMENT] = at_segment,
     [VP_AT_FINISH] = finish},
};
