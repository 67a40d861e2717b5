#include "vp-tracks.h"

void vp_tracks_clear(struct vp_tracks *tracks)
{
    VP_ARRAY_EACH (track, tracks->defined)
        free(track->name);
    free(tracks->defined.items);
}

static size_t number_of(struct vp_tracks *tracks, enum vp_track_kind kind, uint32_t index,
                        const char *name)
{
    VP_ARRAY_EACH (track, tracks->defined)
        if (track->kind == kind && track->index == index && strcmp(track->name, name) == 0)
            return (size_t)(track - tracks->defined.items);

    struct vp_buffer *section = vp_stream_writer_section(tracks->stream, VP_CHUNK_TRACKS);
    vp_buffer_varint(section, kind);
    vp_buffer_varint(section, index);
    vp_buffer_cstr(section, name);
    *VP_ARRAY_ADD(tracks->defined) = (struct vp_track){kind, index, vp_strdup(name)};
    return tracks->defined.count - 1;
}

void vp_tracks_put(struct vp_tracks *tracks, enum vp_track_kind kind, uint32_t index,
                   const char *name, uint64_t time, int64_t value)
{
    size_t number = number_of(tracks, kind, index, name);
    struct vp_buffer *section = vp_stream_writer_section(tracks->stream, VP_CHUNK_READINGS);
    uint64_t previous_time = section->size ? tracks->previous_time : 0;
    vp_buffer_varint(section, number);
    vp_buffer_zigzag(section, (int64_t)(time - previous_time));
    vp_buffer_zigzag(section, value);
    tracks->previous_time = time;
}
