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

bool vp_codec_read(struct vp_codec *codec, struct vp_entry *entry)
{
    uint32_t type = codec->chunk.type;
    if (!vp_reader_left(&codec->chunk.payload) || !type || type >= VP_CHUNK_TYPE_END ||
        (codec->has_begun && KINDS[type].traits & SINGLE))
        return false;
    memset(entry, 0, sizeof *entry);
    entry->type = type;
    entry->is_heading = !codec->has_begun && KINDS[type].traits & HEADED;
    codec->has_begun = true;
    code_entry(codec, entry);
    if (codec->chunk.payload.failed && !codec->problem)
        codec->problem = "an entry is cut short";
    return !codec->problem;
}
