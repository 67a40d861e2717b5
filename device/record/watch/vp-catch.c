/* Each entry of the ring is read and written again. Threads, binaries and so on are defined as they
 * are first met, so the file numbers them from 0 and holds only those that it uses. */
#include "vp-catch.h"

#include "vp-chunk-writer.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    HINTS = 256
};

struct copy {
    struct vp_history *history;
    struct vp_chunk_writer writer;
    struct vp_definitions definitions;
    VP_ARRAY(struct vp_zone_kind_entry) zone_kinds;
    uint32_t unknown_plus_one[VP_CHUNK_TYPE_END];
    struct hint {
        uint32_t type, number, copy;
    } hints[HINTS];
};

static uint32_t put_definition(struct copy *copy, struct vp_entry *entry)
{
    if (entry->type == VP_CHUNK_ZONE_KINDS) {
        *VP_ARRAY_ADD(copy->zone_kinds) = entry->zone_kind;
        copy->definitions.zone_kinds = copy->zone_kinds.items;
    }
    return (uint32_t)vp_chunk_writer_put(&copy->writer, entry);
}

/* Returns its number in the file. */
static uint32_t copy_definition(struct copy *copy, enum vp_chunk_type type,
                                const struct vp_definition *definition)
{
    uint32_t number = (uint32_t)copy->writer.counts[type];
    struct vp_reader chunks = vp_reader_make(definition->chunks, definition->size);
    for (struct vp_chunk chunk; vp_chunk_next_own(&chunks, &chunk);) {
        VP_AUTO_CODEC codec = {chunk};
        struct vp_entry entry;
        vp_codec_read(&codec, &entry);
        if (chunk.type != type)
            entry.detail.binary = number;
        put_definition(copy, &entry);
    }
    return number;
}

/* Should an owner have failed to keep one, the file must still open. */
static uint32_t define_unknown(struct copy *copy, enum vp_chunk_type type)
{
    static const char NAME[] = "[unknown]";
    struct vp_entry entry = {type};
    if (type == VP_CHUNK_THREADS)
        entry.thread = (struct vp_thread_entry){-1, -1, NAME, NAME};
    else if (type == VP_CHUNK_BINARIES)
        entry.binary = (struct vp_binary_entry){VP_BINARY_UNKNOWN, .path = NAME};
    if (!copy->unknown_plus_one[type])
        copy->unknown_plus_one[type] = put_definition(copy, &entry) + 1;
    return copy->unknown_plus_one[type] - 1;
}

static uint32_t find_copy(struct copy *copy, enum vp_chunk_type type, uint32_t number)
{
    struct vp_definition *definition = vp_history_find(copy->history, type, number);
    if (!definition)
        return define_unknown(copy, type);
    if (!definition->copy_plus_one)
        definition->copy_plus_one = copy_definition(copy, type, definition) + 1;
    return definition->copy_plus_one - 1;
}

static uint32_t look_up(void *data, enum vp_chunk_type type, uint32_t number)
{
    struct copy *copy = data;
    struct hint *hint = &copy->hints[(number + 41 * type) % HINTS];
    if (hint->type != type || hint->number != number)
        *hint = (struct hint){type, number, find_copy(copy, type, number)};
    return hint->copy;
}

/* A writer takes the heading last, by when the codec has used its lists for the other entries. */
static void copy_accounts(struct copy *copy, struct vp_chunk chunk)
{
    VP_AUTO_CODEC first = {chunk};
    VP_AUTO_CODEC rest = {chunk, &copy->definitions};
    struct vp_entry heading, entry;
    if (!vp_codec_read(&first, &heading))
        return;
    while (vp_codec_read(&rest, &entry))
        if (!entry.is_heading)
            vp_chunk_writer_put(&copy->writer, &entry);
    vp_chunk_writer_put(&copy->writer, &heading);
}

/* Returns whether it belongs in the file. A zone or a counter reaches the ring only some time after
 * it began. Mappings that were stated anew have the time 0, and only the first segment needs them.
 */
static bool fit(const struct copy *copy, struct vp_entry *entry, bool is_first_segment)
{
    uint64_t start_ns = copy->history->segments.items[0].from_ns;
    struct vp_zone_entry *zone = &entry->zone;
    if (entry->type == VP_CHUNK_SPACES)
        return entry->space.time_ns || is_first_segment;
    if (entry->type == VP_CHUNK_READINGS)
        return entry->reading.time_ns >= start_ns;
    if ((entry->type != VP_CHUNK_ZONES && entry->type != VP_CHUNK_CUT_ZONES) ||
        zone->start_ns >= start_ns)
        return true;
    uint64_t before = start_ns - zone->start_ns;
    entry->type = VP_CHUNK_CUT_ZONES;
    zone->flags |= VP_RUN_BEGAN_EARLIER;
    zone->start_ns = start_ns;
    zone->duration_ns = vp_growth(before, zone->duration_ns);
    zone->cpu_ns = vp_growth(before, zone->cpu_ns);
    return zone->duration_ns > 0;
}

static void copy_chunk(struct copy *copy, struct vp_chunk chunk, bool is_first_segment)
{
    if (chunk.type == VP_CHUNK_ACCOUNTS) {
        copy_accounts(copy, chunk);
        return;
    }
    if (chunk.type == VP_CHUNK_RESET)
        VP_PUT(&copy->writer, VP_CHUNK_RESET);
    VP_AUTO_CODEC codec = {chunk, &copy->definitions};
    for (struct vp_entry entry; vp_codec_read(&codec, &entry);)
        if (fit(copy, &entry, is_first_segment))
            vp_chunk_writer_put(&copy->writer, &entry);
}

static void copy_chunks(struct copy *copy, const struct vp_buffer *buffer, bool is_first_segment)
{
    struct vp_reader chunks = vp_reader_make(buffer->bytes, buffer->size);
    for (struct vp_chunk chunk; vp_chunk_next_own(&chunks, &chunk);)
        copy_chunk(copy, chunk, is_first_segment);
}

static void put_number(struct copy *copy, const char *key, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    VP_PUT(&copy->writer, VP_CHUNK_INFO, .info = {key, text});
}

/* The calendar may have been set since the watch began, so the start is reckoned from the end. */
static void put_span(struct copy *copy, const struct vp_catch *facts)
{
    uint64_t start_ns = copy->history->segments.items[0].from_ns ?: facts->start_ns;
    put_number(copy, "start_ns", start_ns);
    put_number(copy, "end_ns", facts->end_ns);
    put_number(copy, "start_unix_ns", facts->end_unix_ns - (facts->end_ns - start_ns));
    put_number(copy, "watched_ns", facts->end_ns - facts->start_ns);
}

struct vp_buffer vp_catch_encode(struct vp_history *history, const struct vp_catch *facts)
{
    struct copy copy = {history};
    copy.definitions = (struct vp_definitions){
        .of[VP_CHUNK_EVENTS].count = UINT32_MAX,
        .of[VP_CHUNK_NODES].count = UINT32_MAX,
        .look_up = look_up,
        .data = &copy,
    };
    for (unsigned type = 0; type < VP_CHUNK_TYPE_END; type++)
        VP_ARRAY_EACH (definition, history->defined[type])
            definition->copy_plus_one = 0;

    /* First in the file, where a listing finds them. */
    VP_PUT(&copy.writer, VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    for (size_t i = 0; i < facts->trigger_count; i++)
        VP_PUT(&copy.writer, VP_CHUNK_TRIGGERS, .trigger = facts->triggers[i]);
    vp_chunk_writer_seal(&copy.writer);
    copy_chunks(&copy, &history->opening, true);
    put_span(&copy, facts);
    VP_ARRAY_EACH (event, history->defined[VP_CHUNK_EVENTS])
        copy_definition(&copy, VP_CHUNK_EVENTS, event);
    VP_ARRAY_EACH (map, history->defined[VP_CHUNK_PERF_MAP])
        copy_definition(&copy, VP_CHUNK_PERF_MAP, map);
    VP_ARRAY_EACH (segment, history->segments)
        copy_chunks(&copy, &segment->chunks, segment == history->segments.items);
    VP_PUT(&copy.writer, VP_CHUNK_END, .status = 0);

    struct vp_buffer file = copy.writer.chunks;
    copy.writer.chunks = (struct vp_buffer){0};
    vp_chunk_writer_clear(&copy.writer);
    free(copy.zone_kinds.items);
    return file;
}
