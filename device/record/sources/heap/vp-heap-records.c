/* Turns the hooks' records into samples, blocks and frees. */
#include "vp-heap-source-private.h"
#include "vp-system.h"
#include "vp-unwinder.h"

#include <linux/perf_event.h>
#include <unistd.h>

enum {
    RECORDS_A_LOOK = 64, /* at the clock and the link */
};

/* For the parts of mappings that end together. */
struct ending {
    struct heap *heap;
    struct holder *holder;
    uint64_t time;
    enum vp_free_kind kind;
};

bool vp_heap_define_event(struct heap *heap)
{
    const struct vp_context *context = heap->context;
    if (heap->has_event || !context->stream->chunks.counts[VP_CHUNK_EVENTS])
        return heap->has_event;
    VP_STREAM_PUT(
        context->stream, VP_CHUNK_EVENTS,
        .event = {context->event_count, "heap-allocated", PERF_TYPE_SOFTWARE,
                  VP_EVENT_HEAP | VP_EVENT_USER, PERF_COUNT_SW_DUMMY,
                  .period = context->options->heap == VP_HEAP_AUTOMATIC ? 0 : heap->distance});
    return heap->has_event = true;
}

static void end_block(void *data, const struct vp_block *block, int pieces_left)
{
    const struct ending *ending = data;
    struct heap *heap = ending->heap;
    uint64_t time = VP_MAX(ending->time, block->born_at);
    bool is_part = block->is_part && ending->kind == VP_FREE_WHOLE;
    VP_STREAM_PUT_OFTEN(heap->context->stream, VP_CHUNK_FREES, free,
                        (struct vp_free_entry){block->sample, time,
                                               is_part ? VP_FREE_PART : ending->kind, block->size});
    heap->block_count += (size_t)pieces_left - 1;
    if (heap->elders)
        vp_elders_bury(heap->elders, block, pieces_left, time, ending->kind);
    struct holder *holder = ending->holder;
    if (block->is_mapped)
        holder->unmapped[holder->unmap_count++ % RECENT_UNMAPS] =
            (__typeof__(*holder->unmapped)){block->runtime_addr, block->scale};
}

void vp_heap_drop_holder(struct heap *heap, struct holder *holder, uint64_t time,
                         enum vp_free_kind kind)
{
    for (const struct vp_block *block = NULL; (block = vp_blocks_next(&holder->blocks, block));)
        end_block(&(struct ending){heap, holder, time, kind}, block, 0);
    vp_blocks_clear(&holder->blocks);
    vp_id_table_remove(&heap->holders, &holder->entry);
    free(holder);
}

static void take_free(struct ending ending, uintptr_t runtime_addr)
{
    struct vp_block block;
    if (!ending.holder || !vp_blocks_take(&ending.holder->blocks, runtime_addr, &block))
        return;
    end_block(&ending, &block, 0);
    if (ending.kind == VP_FREE_UNSEEN && !ending.heap->lost)
        vp_heap_say(ending.heap, VP_NOTICE_WARNING, "heap-frees-unseen", true,
                    "The program frees some blocks past the hooks, as through an address of free() "
                    "that it took before the attach. Such a block seems to live until its memory "
                    "is used again. Launch the program as a command to see them all.");
}

static uintptr_t in_pages(uintptr_t size)
{
    return (size + (uintptr_t)getpagesize() - 1) & -(uintptr_t)getpagesize();
}

static void take_unmap(struct ending ending, uintptr_t from, uintptr_t size)
{
    if (!ending.holder)
        return;
    for (unsigned i = 0; i < RECENT_UNMAPS; i++)
        if (ending.holder->unmapped[i].runtime_addr == from)
            ending.holder->unmapped[i].runtime_addr = 0;
    vp_blocks_unmap(&ending.holder->blocks, from, from + VP_MIN(in_pages(size), ~from), end_block,
                    &ending);
}

/* 0 if the old mapping was not sampled, as a file's is not. */
static float scale_of_moved(const struct holder *holder, uintptr_t old_addr)
{
    for (unsigned i = 1; holder && old_addr && i <= RECENT_UNMAPS; i++)
        if (holder->unmapped[(holder->unmap_count - i) % RECENT_UNMAPS].runtime_addr == old_addr)
            return holder->unmapped[(holder->unmap_count - i) % RECENT_UNMAPS].scale;
    return 0;
}

static void walk(struct heap *heap, const struct vp_channel_record *record,
                 struct vp_thread *thread, struct vp_sample *sample)
{
    static const uint8_t KEPT[] = {VP_HEAP_KEPT_REGISTERS};
    const struct vp_heap_caller *caller = &record->sample->caller;
    bool is_thumb = VP_NATIVE_ARCH == VP_ARCH_ARM && caller->pc & 1;
    struct vp_walk_state state = {VP_NATIVE_ARCH,
                                  VP_WALK_AFTER_CALL | (is_thumb ? VP_WALK_THUMB : 0),
                                  caller->pc - is_thumb, 1U << VP_HEAP_SP_REGISTER};
    for (size_t i = 0; i < VP_COUNT_OF(KEPT); i++) {
        state.regs[KEPT[i]] = caller->kept[i];
        state.known |= 1U << KEPT[i];
    }
    size_t size = VP_MIN(record->length - sizeof *record->sample, VP_HEAP_MAX_STACK);
    size_t copied = VP_HEAP_LOAD(record->sample->stack_size);
    size = VP_MIN(size, copied);
    struct vp_walk_stack stack = {state.regs[VP_HEAP_SP_REGISTER] = caller->sp,
                                  (const uint8_t *)(record->sample + 1), size,
                                  size == VP_HEAP_MAX_STACK};
    vp_unwinder_walk_call(heap->context->unwinder, thread, &state, stack, sample);
}

/* False if the link had no room for it. */
static bool write_block(struct heap *heap, const struct vp_channel_record *record,
                        struct vp_block *block)
{
    struct vp_context *context = heap->context;
    struct vp_thread *thread =
        vp_tasks_thread(context->tasks, record->head.pid, record->sample->tid);
    struct vp_sample sample = {block->born_at, vp_block_bytes(block), context->event_count,
                               UINT16_MAX};
    walk(heap, record, thread, &sample);
    if (!vp_sample_writer_add(context->samples, vp_tasks_thread_number(context->tasks, thread),
                              &sample))
        return false;
    block->sample = context->stream->chunks.counts[VP_CHUNK_SAMPLES] - 1;
    struct vp_walk_space space = vp_unwinder_space(context->unwinder, thread->process);
    const struct vp_skeleton *skeleton =
        sample.state ? vp_sample_writer_leave_walk(context->samples, &sample, &space,
                                                   thread->process->space_id)
                     : NULL;
    VP_STREAM_PUT_OFTEN(context->stream, VP_CHUNK_BLOCKS, block,
                        (struct vp_block_entry){block->sample, block->size,
                                                block->is_mapped ? VP_BLOCK_MAPPED : 0});
    if (heap->elders)
        vp_elders_adopt(heap->elders, block, thread, &sample, skeleton);
    return true;
}

static void take_sample(struct ending ending, const struct vp_channel_record *record)
{
    struct heap *heap = ending.heap;
    uint32_t distance = record->sample->distance;
    struct vp_block block = {record->head.runtime_addr, record->head.size, .born_at = ending.time,
                             1, .is_mapped = record->kind != VP_HEAP_ALLOCATED};
    if (record->kind == VP_HEAP_REMAPPED)
        block.scale = scale_of_moved(ending.holder, record->sample->old_addr);
    else if (block.size)
        block.scale = (float)((double)vp_spacing_weigh(block.size, distance) / (double)block.size);
    vp_spacing_count(&heap->spacing, vp_block_bytes(&block), distance, record->length);
    heap->spacing.mappings += block.is_mapped ? block.scale : 0;
    if (block.is_mapped) {
        block.size = in_pages(block.size);
        take_unmap(ending, block.runtime_addr, block.size);
    } else {
        take_free((struct ending){heap, ending.holder, ending.time, VP_FREE_UNSEEN},
                  block.runtime_addr);
    }
    if (!block.is_mapped || distance > 1) {
        heap->least_distance = VP_MIN(heap->least_distance ?: distance, distance);
        heap->most_distance = VP_MAX(heap->most_distance, distance);
    }
    if (block.scale < 1 || !block.runtime_addr || block.size > ~block.runtime_addr ||
        (block.is_mapped && !block.size) || record->sample->tid <= 0)
        return;
    if (heap->block_count + vp_elders_count(heap->elders) >= VP_HEAP_MAX_BLOCKS ||
        !write_block(heap, record, &block)) {
        heap->lost++;
        return;
    }
    if (!ending.holder) {
        ending.holder = VP_NEW(struct holder);
        vp_id_table_add(&heap->holders, &ending.holder->entry, record->head.pid);
    }
    vp_blocks_add(&ending.holder->blocks, &block);
    heap->block_count++;
}

/* One that is not known was forked before the kernel's records began, or while they were lost. If
 * it has ended too, it is taken for a child of the process that was attached to. But the id of one
 * in a namespace of its own means a stranger here. */
static struct vp_process *find_writer(struct heap *heap, const struct line *line, int pid,
                                      uint64_t time)
{
    struct vp_tasks *tasks = heap->context->tasks;
    struct vp_process *process = vp_tasks_find_process(tasks, pid);
    const struct vp_process *root = vp_tasks_find_process(tasks, line->pid);
    if (process && root && process != root && !process->space.mappings.count)
        vp_tasks_inherit_maps(tasks, time, process, root);
    if (process || pid <= 0)
        return process;
    struct vp_proc_stat stat;
    bool exists = vp_proc_read_stat(pid, &stat);
    const struct vp_thread *parent = vp_tasks_find_thread(tasks, exists ? stat.parent : line->pid);
    if (!parent || parent->entry.id <= 0)
        return NULL;
    vp_tasks_fork(tasks, time, pid, pid, parent);
    if (!exists || stat.ended)
        vp_tasks_exit(vp_tasks_find_thread(tasks, pid));
    return vp_tasks_find_process(tasks, pid);
}

static void take_record(struct heap *heap, const struct line *line,
                        const struct vp_channel_record *record, uint64_t time)
{
    const struct vp_heap_record *head = &record->head;
    struct ending ending = {heap, vp_id_table_find(&heap->holders, head->pid), time};
    struct vp_process *process = NULL;
    if (record->sample || record->kind == VP_HEAP_HELLO) {
        /* One that was held up past its program's end could neither be walked nor freed. */
        if (!(process = find_writer(heap, line, head->pid, time)) ||
            time < process->hooking.program_since) {
            heap->lost++;
            return;
        }
        process->hooking.channel = line->number;
    }
    if (record->kind == VP_HEAP_HELLO)
        vp_heap_greet(heap, process, (enum vp_heap_obstacle)head->size);
    else if (record->kind == VP_HEAP_UNMAPPED)
        take_unmap(ending, head->runtime_addr, head->size);
    else if (record->sample)
        take_sample(ending, record);
    else
        take_free((struct ending){heap, ending.holder, time,
                                  record->kind == VP_HEAP_FREED ? VP_FREE_WHOLE : VP_FREE_UNSEEN},
                  head->runtime_addr);
}

static bool read_line(struct heap *heap, struct line *line, uint64_t until, uint64_t deadline)
{
    struct vp_context *context = heap->context;
    struct vp_heap_region *region = line->channel.region;
    uint64_t now = vp_time_now();
    bool is_late = false, is_later = false;
    heap->lost += __atomic_exchange_n(&region->lost_blocks, 0, __ATOMIC_RELAXED);
    heap->lost += __atomic_exchange_n(&region->lost_frees, 0, __ATOMIC_RELAXED);
    struct vp_channel_record record;
    for (unsigned count = 1; !is_late && vp_channel_peek(&line->channel, now, &record); count++) {
        /* No honest record is from a second hence. */
        uint64_t time = record.head.time_ns + context->clock.offset;
        if ((is_later = time >= until && record.head.time_ns < now + VP_SECOND))
            break;
        take_record(heap, line, &record, VP_MAX(VP_MIN(time, until), context->start_ns));
        vp_channel_take(&line->channel, &record);
        line->read_until = VP_MAX(line->read_until, VP_MIN(time, until));
        is_late = count % RECORDS_A_LOOK == 0 && deadline != UINT64_MAX &&
                  (vp_time_now() > deadline || vp_sample_writer_lags(context->samples));
    }
    if (is_later || !vp_channel_backlog(&line->channel))
        line->read_until = VP_MAX(line->read_until, until);
    vp_channel_release(&line->channel);
    return !is_late;
}

bool vp_heap_read(struct heap *heap, uint64_t time, uint64_t deadline)
{
    if (heap->is_reading)
        return false;
    heap->is_reading = true;
    bool took_all = vp_heap_define_event(heap);
    VP_ARRAY_EACH (line, heap->lines)
        took_all &= heap->has_event && read_line(heap, line, time, deadline);
    heap->is_reading = false;
    return took_all;
}

uint64_t vp_heap_read_until(const struct heap *heap)
{
    uint64_t time = UINT64_MAX;
    VP_ARRAY_EACH (line, heap->lines)
        time = VP_MIN(time, line->read_until);
    return time;
}
