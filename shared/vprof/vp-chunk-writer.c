#include "vp-chunk-writer.h"

#define WRITING true
#include "vp-layouts.h"

enum {
    /* Small enough to be checksummed and sent while it is still in the cache, and that a file cut
     * short loses little. */
    FULL_SECTION_SIZE = 128 << 10
};

void vp_chunk_writer_clear(struct vp_chunk_writer *writer)
{
    for (unsigned type = 0; type < VP_CHUNK_TYPE_END; type++)
        vp_buffer_clear(&writer->sections[type]);
    vp_buffer_clear(&writer->chunks);
}

static void make_chunk(struct vp_chunk_writer *writer, unsigned type, struct vp_buffer *payload)
{
    vp_chunk_write(&writer->chunks, type, payload->bytes, payload->size);
    writer->chunks.failed |= payload->failed;
    payload->size = 0;
}

static void seal_those(struct vp_chunk_writer *writer, unsigned traits)
{
    for (unsigned type = 0; type < VP_CHUNK_TYPE_END; type++) {
        struct vp_buffer *section = &writer->sections[type];
        if ((section->size || section->failed) && KINDS[type].traits == traits)
            make_chunk(writer, type, section);
    }
}

void vp_chunk_writer_seal(struct vp_chunk_writer *writer)
{
    seal_those(writer, DEFINITION);
    seal_those(writer, 0);
    writer->codec = (struct vp_codec){0};
}

/* The entry at `from` has ended its section, and goes before all that was put for it. */
static void seal_with_last(struct vp_chunk_writer *writer, unsigned type, size_t from)
{
    struct vp_buffer *section = &writer->sections[type];
    VP_AUTO_BUFFER payload = {.failed = section->failed};
    if (section->size) {
        vp_buffer_bytes(&payload, section->bytes + from, section->size - from);
        vp_buffer_bytes(&payload, section->bytes, from);
    }
    section->size = 0;
    vp_chunk_writer_seal(writer);
    make_chunk(writer, type, &payload);
}

uint64_t vp_chunk_writer_put(struct vp_chunk_writer *writer, struct vp_entry *entry)
{
    enum vp_chunk_type type = entry->type;
    struct vp_buffer *section = writer->codec.out = &writer->sections[type];
    size_t from = section->size;
    code_entry(&writer->codec, entry);
    writer->size += section->size - from;
    if (entry->is_heading || KINDS[type].traits & SINGLE)
        seal_with_last(writer, type, from);
    else if (section->size >= FULL_SECTION_SIZE && !(KINDS[type].traits & HEADED))
        vp_chunk_writer_seal(writer);
    return writer->counts[type]++;
}
