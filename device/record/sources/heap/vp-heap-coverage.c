/* Sees that each recorded program has hooks, or that the user hears why not. A fork has its
 * parent's. A new program in a launched command loads them itself; any other is attached to once it
 * has lived for a moment. */
#include "vp-heap-source-private.h"

#include <errno.h>
#include <unistd.h>

#define TIME_TO_LOAD (100 * VP_MILLISECOND)
/* For a process whose loader is at work, or whose threads do not stop. */
#define PATIENCE (5 * VP_SECOND)
#define RETRY_TIME (20 * VP_MILLISECOND)

enum {
    MAX_LINES = 16
};

void vp_heap_add_line(struct heap *heap, struct vp_heap_region *region, int pid, int lock_fd)
{
    *VP_ARRAY_ADD(heap->lines) = (struct line){
        ++heap->line_count, {region}, pid, lock_fd, .read_until = heap->context->start_ns};
}

void vp_heap_close_line(struct heap *heap, struct line *line)
{
    vp_hook_files_release_region(line->channel.region);
    vp_fd_close(&line->lock_fd);
    VP_ARRAY_REMOVE(heap->lines, line - heap->lines.items);
}

static void note_refusal(struct heap *heap, struct vp_process *process, const char *why)
{
    process->hooking.wanted_since = 0;
    snprintf(heap->last_refusal, sizeof heap->last_refusal, "The heap of %s cannot be recorded: %s",
             process->name, why);
}

static void warn_of_refusal(struct heap *heap)
{
    vp_heap_say(heap, VP_NOTICE_WARNING, "heap-unhooked", false, "%s", heap->last_refusal);
}

static void fail_for_refusal(struct heap *heap)
{
    vp_stream_writer_notice(heap->context->stream, VP_NOTICE_ERROR, "heap-unhooked", "%s",
                            heap->last_refusal);
}

void vp_heap_greet(struct heap *heap, struct vp_process *process, enum vp_heap_obstacle obstacle)
{
    heap->programs += !obstacle && process->hooking.wanted_since;
    process->hooking.wanted_since = 0;
    process->hooking.is_counted = !obstacle;
    if (obstacle) {
        process->hooking.channel = 0;
        note_refusal(heap, process, vp_attach_explain(obstacle));
        warn_of_refusal(heap);
    }
}

/* Returns as vp_attach(), and notes a refusal unless it is to be tried again. */
static int attach(struct heap *heap, struct vp_process *process, bool may_retry)
{
    const struct vp_context *context = heap->context;
    struct vp_heap_attachment attachment = {
        process->entry.id, heap->distance, context->options->heap_real_time,
        .longest_stop_ns = heap->longest_stop_ns,
        .refusal = "at most 16 processes can be attached to at once."};
    vp_detacher_add(heap->detacher, attachment.pid);
    int error = heap->lines.count < MAX_LINES ? vp_attach(&attachment) : -EMFILE;
    heap->longest_stop_ns = attachment.longest_stop_ns;
    if (error == -EALREADY || error == -ESRCH || (error == -EAGAIN && may_retry))
        return error;
    if (error) {
        note_refusal(heap, process, attachment.refusal);
        return error;
    }
    vp_heap_add_line(heap, attachment.region, attachment.pid, attachment.lock_fd);
    if (context->start_ns)
        VP_HEAP_STORE(attachment.region->state, VP_HEAP_ON);
    process->hooking = (struct vp_hooking){true, true, heap->line_count,
                                           .door_distance = attachment.door_distance};
    heap->programs++;
    vp_heap_say(heap, VP_NOTICE_INFO, "heap-attached", false,
                "Blocks that %s allocated before the recorder attached to it are not seen.",
                process->name);
    return 0;
}

void vp_heap_cover_first(struct heap *heap)
{
    struct vp_context *context = heap->context;
    size_t left = context->targets.live.count;
    VP_ARRAY_EACH (target, context->targets.live) {
        struct vp_process *process =
            vp_tasks_thread(context->tasks, target->pid, target->pid)->process;
        process->hooking.is_known = true;
        uint64_t deadline = vp_time_now() + PATIENCE;
        int error;
        for (bool may_retry = true;
             (error = attach(heap, process, may_retry)) == -EAGAIN && may_retry;
             may_retry = vp_time_now() < deadline) {
            vp_stream_writer_keep_alive(context->stream);
            usleep(RETRY_TIME / 1000);
        }
        if (error == -ESRCH)
            note_refusal(heap, process, "it has ended.");
        if (--left == 0 && !heap->programs)
            fail_for_refusal(heap);
        else if (error && error != -EALREADY)
            warn_of_refusal(heap);
    }
}

/* A running process may start many short commands, which hold nothing for long. */
static void miss(struct heap *heap, struct vp_process *process)
{
    if (heap->context->options->command || process->is_target) {
        note_refusal(heap, process,
                     "it ended without having loaded the hooks. It may be linked statically, be a "
                     "Go or setuid program, or have been started without the command's environment "
                     "and descriptors.");
        warn_of_refusal(heap);
    } else {
        process->hooking.wanted_since = 0;
        vp_heap_say(heap, VP_NOTICE_INFO, "heap-child-missed", true,
                    "Programs that were started during the recording, such as %s, ended before "
                    "they could be attached to.",
                    process->name);
    }
}

/* Whether the process has ended, and has no record left in a ring. `gone_by` starts as 0. */
static bool is_over(const struct heap *heap, int pid, uint64_t *gone_by, uint64_t read_until)
{
    struct vp_proc_stat stat;
    if (!*gone_by && (!vp_proc_read_stat(pid, &stat) || stat.ended))
        *gone_by = vp_clock_now(&heap->context->clock);
    return *gone_by && *gone_by <= read_until;
}

static void drop_ended(struct heap *heap, uint64_t time)
{
    struct holder *next = vp_id_table_next(&heap->holders, NULL);
    for (struct holder *holder; (holder = next);) {
        next = vp_id_table_next(&heap->holders, holder);
        const struct vp_process *process =
            vp_tasks_find_process(heap->context->tasks, holder->entry.id);
        uint64_t ended_at = process ? process->ending.time : 0;
        if (is_over(heap, holder->entry.id, &holder->gone_by, time))
            vp_heap_drop_holder(heap, holder, ended_at ?: holder->gone_by, VP_FREE_EXIT);
    }
}

static bool is_in_use(const struct heap *heap, const struct line *line)
{
    VP_EACH_PROCESS (process, heap->context->tasks)
        if (process->hooking.channel == line->number)
            return true;
    return !line->pid || vp_channel_backlog(&line->channel);
}

void vp_heap_cover(struct heap *heap)
{
    uint64_t time =
        VP_MIN(vp_heap_read_until(heap), heap->context->now + heap->context->clock.offset);
    drop_ended(heap, time);
    for (size_t i = heap->lines.count; i--;) {
        struct line *line = &heap->lines.items[i];
        if (!is_in_use(heap, line))
            vp_heap_close_line(heap, line);
        else if (line->pid && ++line->ticks == 2)
            vp_attach_again(line->pid);
    }
    bool has_tried = false;
    VP_EACH_PROCESS (process, heap->context->tasks) {
        struct vp_hooking *hooking = &process->hooking;
        if (process->is_target && !hooking->is_known && !process->before_exec)
            *hooking = (struct vp_hooking){true, .wanted_since = time - TIME_TO_LOAD};
        if (!hooking->wanted_since)
            continue;
        if (is_over(heap, process->entry.id, &hooking->gone_by, time)) {
            miss(heap, process);
        } else if (!has_tried && !hooking->gone_by &&
                   time >= hooking->wanted_since + TIME_TO_LOAD) {
            has_tried = true;
            int error = attach(heap, process, time < hooking->wanted_since + PATIENCE);
            if (error == -EALREADY)
                hooking->wanted_since = 0;
            else if (error && !hooking->wanted_since)
                warn_of_refusal(heap);
        }
    }
}

void vp_heap_cover_last(struct heap *heap)
{
    struct vp_context *context = heap->context;
    drop_ended(heap, UINT64_MAX);
    VP_EACH_PROCESS (process, context->tasks) {
        if (!process->hooking.wanted_since)
            continue;
        if (is_over(heap, process->entry.id, &process->hooking.gone_by, UINT64_MAX)) {
            miss(heap, process);
        } else if (process->is_target) {
            note_refusal(heap, process,
                         "the recording ended before it had hooks. Record for longer.");
            warn_of_refusal(heap);
        }
    }
    if (!heap->programs && heap->last_refusal[0] && !context->post)
        fail_for_refusal(heap);
}
