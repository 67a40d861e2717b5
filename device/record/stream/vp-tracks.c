#include "vp-tracks.h"

void vp_tracks_clear(struct vp_tracks *tracks)
{
    VP_ARRAY_EACH (track, tracks->defined)
        free((char *)track->name);
    free(tracks->defined.items);
}

static size_t number_of(struct vp_tracks *tracks, enum vp_track_kind kind, uint32_t index,
                        const char *name)
{
    VP_ARRAY_EACH (known, tracks->defined)
        if (known->kind == kind && known->index == index && strcmp(known->name, name) == 0)
            return (size_t)(known - tracks->defined.items);

    struct vp_track_entry track = {kind, index, vp_strdup(name)};
    *VP_ARRAY_ADD(tracks->defined) = track;
    return VP_STREAM_PUT(tracks->stream, VP_CHUNK_TRACKS, .track = track);
}

void vp_tracks_put(struct vp_tracks *tracks, enum vp_track_kind kind, uint32_t index,
                   const char *name, uint64_t time, int64_t value)
{
    VP_STREAM_PUT(tracks->stream, VP_CHUNK_READINGS,
                  .reading = {time, value, number_of(tracks, kind, index, name)});
}
