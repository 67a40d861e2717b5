#define WRITING false
#include "vp-layouts.h"

unsigned vp_chunk_traits(uint32_t type)
{
    return type < VP_CHUNK_TYPE_END ? KINDS[type].traits : 0;
}

void vp_codec_clear(struct vp_codec *codec)
{
    vp_buffer_clear(&codec->lists[0]);
    vp_buffer_clear(&codec->lists[1]);
}

static bool has_read_entry(struct vp_codec *codec)
{
    if (codec->chunk.payload.failed && !codec->problem)
        codec->problem = "an entry is cut short";
    return !codec->problem;
}

__attribute__((noinline)) static bool read_any(struct vp_codec *codec, struct vp_entry *entry)
{
    uint32_t type = codec->chunk.type;
    if (!type || type >= VP_CHUNK_TYPE_END || (codec->has_begun && KINDS[type].traits & SINGLE))
        return false;
    memset(entry, 0, sizeof *entry);
    entry->type = type;
    entry->is_heading = !codec->has_begun && KINDS[type].traits & HEADED;
    codec->has_begun = true;
    code_entry(codec, entry);
    return has_read_entry(codec);
}

/* Nodes and samples are most of a file. Each sets all its fields, so they
 * need none of read_any()'s preparation. */
__attribute__((flatten)) bool vp_codec_read(struct vp_codec *codec, struct vp_entry *entry)
{
    if (!vp_reader_left(&codec->chunk.payload))
        return false;
    if (codec->chunk.type == VP_CHUNK_NODES)
        code_node(codec, &entry->node);
    else if (codec->chunk.type == VP_CHUNK_SAMPLES)
        code_sample(codec, &entry->sample);
    else
        return read_any(codec, entry);
    entry->type = codec->chunk.type;
    entry->is_heading = false;
    return has_read_entry(codec);
}
