#include "vp-stack-size.h"

#include "vp-rate.h"
#include "vp-time.h"

/* Coroutines change stacks all the time, and a maps file is slow to read. */
#define SEEK_INTERVAL VP_SECOND

enum {
    /* With thousands of threads the file is long and each of them asks, so one reading serves for
     * this many times as long as it took. */
    READS_APART = 20
};

uint32_t vp_stack_size_of(const struct vp_stack_size *sizes, const struct vp_thread *thread)
{
    return sizes->fixed || !thread ? sizes->largest
                                   : VP_MAX(thread->stack_size, VP_FIRST_STACK_SIZE);
}

static bool in_known_stack(const struct vp_thread *thread, uint64_t sp)
{
    return sp >= thread->stack.start && sp < thread->stack.end;
}

static void read_areas(struct vp_process *process)
{
    uint64_t began = vp_time_used(), previous_end = 0;
    VP_AUTO_LINES lines = vp_proc_open_maps(process->entry.id);
    process->areas.count = 0;
    for (struct vp_proc_map map; vp_proc_next_map(&lines, &map); previous_end = map.runtime_end) {
        /* The main stack grows down into the gap below it. */
        uint64_t start = strcmp(map.path, "[stack]") ? map.runtime_start : previous_end;
        if (map.readable)
            *VP_ARRAY_ADD(process->areas) = (struct vp_area){start, map.runtime_end};
    }
    process->areas_good_until = vp_time_now() + READS_APART * (vp_time_used() - began);
}

/* Returns whether it is certain of the outcome. */
static bool seek_stack(struct vp_thread *thread, uint64_t sp)
{
    struct vp_process *process = thread->process;
    bool is_fresh = vp_time_now() >= process->areas_good_until;
    if (is_fresh)
        read_areas(process);
    VP_ARRAY_EACH (area, process->areas) {
        if (sp >= area->start && sp < area->end) {
            thread->stack = *area;
            return true;
        }
    }
    return is_fresh;
}

uint64_t vp_stack_depth(struct vp_thread *thread, uint64_t sp, uint64_t time)
{
    if (!in_known_stack(thread, sp) &&
        (!thread->stack_sought_at || time > thread->stack_sought_at + SEEK_INTERVAL) &&
        seek_stack(thread, sp))
        thread->stack_sought_at = time;
    return in_known_stack(thread, sp) ? thread->stack.end - sp : 0;
}

static bool raise_to(struct vp_stack_size *sizes, struct vp_thread *thread, uint32_t size)
{
    if (size <= vp_stack_size_of(sizes, thread))
        return false;
    thread->stack_size = size;
    sizes->grown |= !sizes->shared || size > sizes->largest;
    sizes->largest = VP_MAX(sizes->largest, size);
    return true;
}

void vp_stack_size_outgrown(struct vp_stack_size *sizes, struct vp_tasks *tasks,
                            struct vp_thread *thread, uint32_t copied, uint64_t depth)
{
    if (sizes->fixed)
        return;
    uint64_t needed = depth ? depth + depth / 8 : 4 * (uint64_t)copied;
    uint32_t size = VP_FIRST_STACK_SIZE;
    while (size < needed && size < VP_MAX_STACK_SIZE)
        size = VP_MIN(2 * size, VP_MAX_STACK_SIZE);

    bool first_time = !thread->stack_size;
    if (!raise_to(sizes, thread, size))
        return;
    /* Short-lived workers end before they gain from this. Their successors inherit the copy of the
     * thread that starts them. */
    struct vp_thread *creator =
        thread->creator ? vp_tasks_find_thread(tasks, thread->creator) : NULL;
    if (creator && (creator->deep_children += first_time) > 1)
        raise_to(sizes, creator, size);
}
