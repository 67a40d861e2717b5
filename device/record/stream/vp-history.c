/* A stream numbers its threads, binaries and so on from its start, and a day of short processes
 * defines millions. So definitions are taken out of the stream, and each is marked with the latest
 * segment at whose start its owner still knew its number. No later segment can refer to it.
 *
 *     segment       7        8         9
 *     thread 512    defined  kept      (ended)      it goes when segment 8 has gone
 *
 * Mappings and priorities have no numbers. They stay in their segment, and are stated anew in each.
 */
#include "vp-history.h"

#include "vp-bisect.h"

enum {
    /* Of one process. The oldest lines go first, which may lose a name but gives no wrong one. */
    MOST_PERF_MAP = 512 << 10,
    MOST_OPENING = 64 << 10,
};

void vp_history_clear(struct vp_history *history)
{
    vp_buffer_clear(&history->opening);
    VP_ARRAY_EACH (segment, history->segments)
        vp_buffer_clear(&segment->chunks);
    free(history->segments.items);
    for (unsigned type = 0; type < VP_CHUNK_TYPE_END; type++) {
        VP_ARRAY_EACH (definition, history->defined[type])
            free(definition->chunks);
        free(history->defined[type].items);
    }
}

uint32_t vp_history_last_segment(const struct vp_history *history)
{
    return history->dropped + (uint32_t)VP_MAX(history->segments.count, 1) - 1;
}

static size_t place_of(const struct vp_history *history, enum vp_chunk_type type, uint32_t number)
{
    const struct vp_definition *items = history->defined[type].items;
    return VP_BISECT(i, 0, history->defined[type].count, items[i].number < number);
}

struct vp_definition *vp_history_find(struct vp_history *history, enum vp_chunk_type type,
                                      uint32_t number)
{
    size_t at = place_of(history, type, number);
    struct vp_definition *items = history->defined[type].items;
    return at < history->defined[type].count && items[at].number == number ? &items[at] : NULL;
}

void vp_history_keep(struct vp_history *history, enum vp_chunk_type type, uint32_t number)
{
    struct vp_definition *definition = vp_history_find(history, type, number);
    if (definition)
        definition->segment = vp_history_last_segment(history);
}

static struct vp_definition *find_or_add(struct vp_history *history, enum vp_chunk_type type,
                                         uint32_t number)
{
    struct vp_definition *definition = vp_history_find(history, type, number);
    if (!definition) {
        size_t at = place_of(history, type, number);
        const struct vp_definition *last = VP_ARRAY_ADD(history->defined[type]);
        definition = &history->defined[type].items[at];
        memmove(definition + 1, definition, (size_t)(last - definition) * sizeof *definition);
        *definition = (struct vp_definition){number};
    }
    definition->segment = vp_history_last_segment(history);
    return definition;
}

static void *resize(void *bytes, size_t size)
{
    bytes = realloc(bytes, size);
    if (!bytes)
        vp_out_of_memory();
    return bytes;
}

static void append(struct vp_definition *definition, enum vp_chunk_type type,
                   struct vp_reader entry)
{
    if (!definition)
        return;
    size_t size = definition->size + VP_CHUNK_HEADER_SIZE + vp_reader_left(&entry);
    struct vp_buffer exact = {resize(definition->chunks, size), definition->size, size};
    vp_chunk_write(&exact, type, entry.at, vp_reader_left(&entry));
    definition->chunks = exact.bytes;
    definition->size = (uint32_t)size;
}

static void drop_oldest_lines(struct vp_definition *map)
{
    struct vp_reader rest = vp_reader_make(map->chunks, map->size);
    for (struct vp_chunk chunk;
         vp_reader_left(&rest) > MOST_PERF_MAP / 2 && vp_chunk_next_own(&rest, &chunk);)
        ;
    map->size = (uint32_t)vp_reader_left(&rest);
    memmove(map->chunks, rest.at, map->size);
}

static void take_definition(struct vp_history *history, const struct vp_entry *entry,
                            struct vp_reader bytes)
{
    enum vp_chunk_type type = entry->type;
    struct vp_definition *definition;
    switch (type) {
    case VP_CHUNK_EVENTS:
        definition = find_or_add(history, type, (uint32_t)entry->event.number);
        definition->size = 0;
        break;
    case VP_CHUNK_PERF_MAP:
        definition = find_or_add(history, type, (uint32_t)entry->perf_map.pid);
        if (definition->size > MOST_PERF_MAP)
            drop_oldest_lines(definition);
        break;
    case VP_CHUNK_BINARY_BYTES:
    case VP_CHUNK_LAYOUTS:
    case VP_CHUNK_SYMBOLS:
    case VP_CHUNK_HELD:
        definition = vp_history_find(history, VP_CHUNK_BINARIES, entry->detail.binary);
        break;
    default:
        definition = find_or_add(history, type, history->counts[type]++);
    }
    append(definition, type, bytes);
}

static void take_definitions(struct vp_history *history, struct vp_chunk chunk)
{
    VP_AUTO_CODEC codec = {chunk};
    const uint8_t *from = chunk.payload.at;
    for (struct vp_entry entry; vp_codec_read(&codec, &entry); from = codec.chunk.payload.at)
        take_definition(history, &entry,
                        vp_reader_make(from, (size_t)(codec.chunk.payload.at - from)));
}

static void begin_segment(struct vp_history *history, struct vp_chunk boundary)
{
    struct vp_buffer *ended = &history->segments.items[history->segments.count - 1].chunks;
    if (ended->size)
        ended->bytes = resize(ended->bytes, ended->capacity = ended->size);
    VP_AUTO_CODEC codec = {boundary};
    struct vp_entry entry;
    vp_codec_read(&codec, &entry);
    *VP_ARRAY_ADD(history->segments) = (struct vp_segment){entry.boundary.time_ns};
}

/* Where a chunk goes as it is, or NULL. */
static struct vp_buffer *sort_chunk(struct vp_history *history, struct vp_chunk chunk)
{
    bool is_opening =
        chunk.type == VP_CHUNK_INFO || (chunk.type == VP_CHUNK_NOTICE && !history->has_begun);
    if (is_opening)
        return history->opening.size < MOST_OPENING ? &history->opening : NULL;
    if (chunk.type == VP_CHUNK_SEGMENT) {
        begin_segment(history, chunk);
    } else if (vp_chunk_traits(chunk.type) & VP_CHUNK_IS_DEFINITION &&
               chunk.type != VP_CHUNK_NOTICE && chunk.type != VP_CHUNK_SPACES &&
               chunk.type != VP_CHUNK_PRIORITIES) {
        take_definitions(history, chunk);
        return NULL;
    }
    return &history->segments.items[history->segments.count - 1].chunks;
}

void vp_history_take(struct vp_history *history, struct vp_reader chunks)
{
    if (!history->segments.items)
        *VP_ARRAY_ADD(history->segments) = (struct vp_segment){0};
    const uint8_t *from = chunks.at;
    for (struct vp_chunk chunk; vp_chunk_next_own(&chunks, &chunk); from = chunks.at) {
        struct vp_buffer *place = sort_chunk(history, chunk);
        if (place)
            vp_buffer_bytes(place, from, (size_t)(chunks.at - from));
        if (place && place->failed)
            vp_out_of_memory();
    }
}

size_t vp_history_size(const struct vp_history *history)
{
    size_t size = 0;
    VP_ARRAY_EACH (segment, history->segments)
        size += segment->chunks.size;
    for (unsigned type = 0; type < VP_CHUNK_TYPE_END; type++)
        VP_ARRAY_EACH (definition, history->defined[type])
            size += definition->size;
    return size;
}

/* One that was made just before a boundary may be used just after it, so each outlasts its segment
 * by one. */
static void drop_definitions(struct vp_history *history, enum vp_chunk_type type)
{
    size_t kept = 0;
    VP_ARRAY_EACH (definition, history->defined[type]) {
        if (definition->segment + 1 >= history->dropped || type == VP_CHUNK_EVENTS)
            history->defined[type].items[kept++] = *definition;
        else
            free(definition->chunks);
    }
    history->defined[type].count = kept;
}

void vp_history_trim(struct vp_history *history, uint64_t time_ns, size_t size)
{
    struct vp_segment *segments = history->segments.items;
    while (history->segments.count > 2 &&
           (segments[1].from_ns <= time_ns || vp_history_size(history) > size)) {
        vp_buffer_clear(&segments[0].chunks);
        memmove(segments, segments + 1, --history->segments.count * sizeof *segments);
        history->dropped++;
        for (unsigned type = 0; type < VP_CHUNK_TYPE_END; type++)
            drop_definitions(history, type);
    }
}
