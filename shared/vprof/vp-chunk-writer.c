#include "vp-chunk-writer.h"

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
        if ((section->size || section->failed) && vp_chunk_traits(type) == traits)
            make_chunk(writer, type, section);
    }
}

void vp_chunk_writer_seal(struct vp_chunk_writer *writer)
{
    seal_those(writer, VP_CHUNK_IS_DEFINITION);
    seal_those(writer, 0);
    writer->codec = (struct vp_codec){0};
}

static void put_last(struct vp_chunk_writer *writer, struct vp_entry *entry)
{
    struct vp_buffer *section = &writer->sections[entry->type];
    VP_AUTO_BUFFER payload = {.failed = section->failed};
    vp_chunk_writer_seal(writer);
    vp_codec_write(&writer->codec, entry, &payload);
    writer->size += payload.size;
    vp_buffer_bytes(&payload, section->bytes, section->size);
    section->size = 0;
    make_chunk(writer, entry->type, &payload);
}

uint64_t vp_chunk_writer_put(struct vp_chunk_writer *writer, struct vp_entry *entry)
{
    unsigned traits = vp_chunk_traits(entry->type);
    if (entry->is_heading || traits & VP_CHUNK_IS_SINGLE) {
        put_last(writer, entry);
    } else {
        struct vp_buffer *section = &writer->sections[entry->type];
        size_t size_before = section->size;
        vp_codec_write(&writer->codec, entry, section);
        writer->size += section->size - size_before;
        if (section->size >= FULL_SECTION_SIZE && !(traits & VP_CHUNK_HAS_HEADING))
            vp_chunk_writer_seal(writer);
    }
    return writer->counts[entry->type]++;
}
