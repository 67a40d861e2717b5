/* The source of the heap's samples, and of the tracks that split resident memory. */
#include "vp-heap-source-private.h"
#include "vp-residence.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

#define LAST_PATIENCE (6 * VP_SECOND)

enum {
    /* Reading smaps takes at most this part of the time. */
    RESIDENCE_SHARE = 200,
    MAX_RESIDENCES = 16,
};

static uint32_t present_segment(const struct heap *heap)
{
    const struct vp_history *history = heap->context->stream->history;
    return history && history->has_begun ? vp_history_last_segment(history) : UINT32_MAX;
}

void vp_heap_say(struct heap *heap, enum vp_notice_level level, const char *code, bool once,
                 const char *format, ...)
{
    char text[512];
    size_t alike = 0;
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    for (const struct warning *said = heap->warnings; said < heap->warnings + heap->warning_count;
         said++)
        if (strcmp(said->code, code) == 0 &&
            (once || ++alike == MAX_ALIKE || strcmp(said->text, text) == 0))
            return;
    if (heap->warning_count < MAX_WARNINGS)
        heap->warnings[heap->warning_count++] =
            (struct warning){level, code, vp_strdup(text), present_segment(heap)};
    vp_stream_writer_notice(heap->context->stream, level, code, "%s", text);
}

static void catch_up(void *data, uint64_t time)
{
    vp_heap_read(data, time, UINT64_MAX);
}

static void at_exec(void *data, struct vp_process *process, uint64_t time)
{
    struct heap *heap = data;
    VP_ARRAY_EACH (line, heap->lines) {
        line->channel.replaced_pid = process->entry.id;
        line->channel.replaced_at = time - heap->context->clock.offset;
    }
    catch_up(heap, time);
    struct holder *holder = vp_id_table_find(&heap->holders, process->entry.id);
    if (holder)
        vp_heap_drop_holder(heap, holder, time, VP_FREE_EXEC);
    heap->programs -= process->hooking.is_counted;
    process->hooking = (struct vp_hooking){true, .wanted_since = time, .program_since = time};
}

static void open_all(void *state, struct vp_context *context)
{
    struct heap *heap = state;
    const struct vp_record_request *options = context->options;
    if (!options->heap)
        return;
    heap->context = context;
    heap->distance =
        options->heap == VP_HEAP_AUTOMATIC ? VP_LEAST_AUTOMATIC_DISTANCE : (uint32_t)options->heap;
    heap->credit_ns = MOST_CREDIT;
    heap->elders = context->post ? vp_elders_new(context->tasks, context->samples) : NULL;
    context->tasks->straggler = (struct vp_straggler){catch_up, at_exec, heap};
    vp_binaries_carry(context->binaries, "/memfd:" VP_HOOKS_NAME, "[heap-hooks]",
                      vp_hook_layout().file);
    struct vp_heap_region *region = NULL;
    if (!(heap->detacher = vp_detacher_new()) ||
        (options->command && !(region = vp_hook_files_preload(heap->distance))))
        vp_stream_writer_notice(context->stream, VP_NOTICE_ERROR, "heap-unhooked",
                                "The heap's hooks cannot be prepared: %s.", strerror(errno));
    if (region)
        vp_heap_add_line(heap, region, 0, -1);
}

static void prepare(void *state, struct vp_context *context)
{
    if (context->options->heap && !context->options->command && !context->stream->failed)
        vp_heap_cover_first(state);
}

static void start(void *state, struct vp_context *context)
{
    struct heap *heap = state;
    if (!heap->context)
        return;
    VP_ARRAY_EACH (line, heap->lines)
        __atomic_store_n(&line->channel.region->state, VP_HEAP_ON, __ATOMIC_RELEASE);
    struct vp_proc_stat stat;
    VP_ARRAY_EACH (outsider, context->family.outsiders)
        if (outsider->pid != getpid() && vp_proc_read_stat(outsider->pid, &stat) && !stat.ended)
            vp_heap_say(heap, VP_NOTICE_INFO, "heap-older-children", true,
                        "Children that are older than the recording, such as %s (%d), are not "
                        "recorded. Name them with -p too.",
                        stat.name, outsider->pid);
}

static void put_residence(struct vp_context *context, struct vp_process *process, uint64_t time)
{
    VP_AUTO_LINES lines = vp_lines_open("/proc/%d/smaps", vp_proc_living_thread(process->entry.id));
    struct vp_residence residence = vp_residence_read(&lines);
    const uint64_t parts[] = {residence.heap, residence.stacks, residence.files, residence.rest};
    process->hooking.own_kb = residence.hooks;
    for (size_t i = 0; i < VP_COUNT_OF(parts) && residence.files; i++)
        vp_tracks_put(&context->tracks, VP_TRACK_RESIDENT_HEAP + i, (uint32_t)process->entry.id,
                      process->name, time, (int64_t)parts[i]);
}

/* Of the targets, and of their children from the second look on. */
static void read_residences(struct heap *heap, struct vp_context *context)
{
    uint64_t time = context->end_ns ?: vp_clock_now(&context->clock), began = vp_time_used();
    size_t count = 0;
    VP_EACH_PROCESS (process, context->tasks) {
        bool is_lasting = process->is_target || process->hooking.was_seen;
        process->hooking.was_seen = true;
        if (process->hooking.channel && !process->books.gone && is_lasting &&
            (process->is_target || count++ < MAX_RESIDENCES))
            put_residence(context, process, time);
    }
    VP_AUTO_LINES lines = vp_lines_open("/proc/meminfo");
    const char *available = vp_lines_find(&lines, "MemAvailable:");
    if (available)
        vp_tracks_put(&context->tracks, VP_TRACK_AVAILABLE, 0, "available", time,
                      strtoll(available, NULL, 10));
    heap->next_residence = context->now + VP_MAX(VP_SECOND - VP_TICK_INTERVAL / 2,
                                                 RESIDENCE_SHARE * (vp_time_used() - began));
}

static void warn(struct heap *heap)
{
    if (heap->most_distance > heap->distance && heap->context->options->heap != VP_HEAP_AUTOMATIC)
        vp_heap_say(heap, VP_NOTICE_WARNING, "heap-thinned", true,
                    "The program allocated too much for a sample in every %" PRIu32
                    " bytes, so at times the heap was sampled less. "
                    "The totals allow for that, but are rougher.",
                    heap->distance);
    if (heap->lost)
        vp_heap_say(
            heap, VP_NOTICE_WARNING, "heap-lost", true,
            "The recorder could not take all of the heap's records, so its totals may be wrong. "
            "Give --heap a larger distance, or use a better link.");
}

static void poll_all(void *state, struct vp_context *context)
{
    struct heap *heap = state;
    if (!heap->context)
        return;
    vp_heap_keep_pace(heap, context);
    if (context->is_tick || context->joined_since)
        vp_heap_cover(heap);
    if (!context->is_tick)
        return;
    warn(heap);
    if (context->now >= heap->next_residence && !vp_sample_writer_congested(context->samples))
        read_residences(heap, context);
}

static void keep(void *state, struct vp_context *context)
{
    struct heap *heap = state;
    if (heap->elders)
        vp_elders_keep(heap->elders, context->segment_began_at);
}

static void write_facts(struct heap *heap, struct vp_stream_writer *stream)
{
    warn(heap);
    if (heap->most_distance) {
        vp_stream_writer_info_number(stream, "heap_least_distance", heap->least_distance);
        vp_stream_writer_info_number(stream, "heap_most_distance", heap->most_distance);
    }
    if (heap->longest_stop_ns)
        vp_stream_writer_info_number(stream, "heap_stop_ns", heap->longest_stop_ns);
    if (heap->most_distance > heap->distance && heap->context->options->heap == VP_HEAP_AUTOMATIC)
        vp_stream_writer_notice(stream, VP_NOTICE_INFO, "heap-distance",
                                "To keep the load small, the heap's samples were up to %" PRIu32
                                " KiB apart. The totals allow for that.",
                                heap->most_distance >> 10);
}

static void restate(void *state, struct vp_context *context)
{
    struct heap *heap = state;
    if (!heap->context)
        return;
    write_facts(heap, context->stream);
    if (!heap->elders)
        return;
    for (const struct warning *said = heap->warnings; said < heap->warnings + heap->warning_count;
         said++)
        if (said->segment < context->stream->history->dropped)
            VP_STREAM_PUT(context->stream, VP_CHUNK_NOTICE,
                          .notice = {said->level, said->code, said->text});
    for (const struct holder *holder = NULL; (holder = vp_id_table_next(&heap->holders, holder));)
        vp_elders_restate_live(heap->elders, &holder->blocks, context->event_count);
    vp_elders_restate_ended(heap->elders, context->event_count);
}

/* A free that is left in the ring would be a leak, so the link and writers that are still at work
 * get some time. The hooks tell of nothing new meanwhile. */
static void finish(void *state, struct vp_context *context)
{
    struct heap *heap = state;
    if (!heap->context)
        return;
    VP_ARRAY_EACH (line, heap->lines)
        VP_HEAP_STORE(line->channel.region->state, VP_HEAP_OFF);
    uint64_t end = context->stopped_at + context->clock.offset;
    uint64_t deadline = vp_time_now() + LAST_PATIENCE;
    while (!(vp_heap_read(heap, end, deadline) && vp_heap_read_until(heap) >= end) &&
           vp_time_now() < deadline) {
        do {
            vp_stream_writer_flush(context->stream);
            usleep(BUSY_INTERVAL / 1000);
        } while (vp_sample_writer_lags(context->samples) && vp_time_now() < deadline);
    }
    catch_up(heap, end);
    heap->lost += vp_heap_read_until(heap) < end;
    if (!context->targets_ended)
        read_residences(heap, context);
    vp_heap_cover_last(heap);
    restate(heap, context);
}

static void close_all(void *state, struct vp_context *context)
{
    struct heap *heap = state;
    context->tasks->straggler = (struct vp_straggler){0};
    vp_detacher_finish(heap->detacher);
    while (heap->lines.count)
        vp_heap_close_line(heap, heap->lines.items);
    free(heap->lines.items);
    for (struct holder *holder; (holder = vp_id_table_next(&heap->holders, NULL)); free(holder)) {
        vp_id_table_remove(&heap->holders, &holder->entry);
        vp_blocks_clear(&holder->blocks);
    }
    vp_elders_free(heap->elders);
    for (size_t i = 0; i < heap->warning_count; i++)
        free(heap->warnings[i].text);
}

const struct vp_source vp_heap_source = {
    sizeof(struct heap),
    {[VP_AT_OPEN] = open_all,
     [VP_AT_PREPARE] = prepare,
     [VP_AT_START] = start,
     [VP_AT_POLL] = poll_all,
     [VP_AT_SEGMENT] = keep,
     [VP_AT_CATCH] = restate,
     [VP_AT_FINISH] = finish,
     [VP_AT_CLOSE] = close_all},
};
