#include "vp-tracks.h"

#include <errno.h>
#include <signal.h>

void vp_tracks_clear(struct vp_tracks *tracks)
{
    VP_ARRAY_EACH (track, tracks->defined)
        free((char *)track->entry.name);
    free(tracks->defined.items);
}

void vp_tracks_keep(struct vp_tracks *tracks)
{
    size_t kept = 0;
    VP_ARRAY_EACH (track, tracks->defined) {
        const struct vp_track_entry *entry = &track->entry;
        vp_history_keep(tracks->stream->history, VP_CHUNK_TRACKS, track->number);
        bool has_pid =
            entry->kind == VP_TRACK_MEMORY || entry->kind == VP_TRACK_COUNTER ||
            (entry->kind >= VP_TRACK_RESIDENT_HEAP && entry->kind <= VP_TRACK_RESIDENT_REST);
        if (has_pid && entry->index && kill((pid_t)entry->index, 0) && errno == ESRCH)
            free((char *)entry->name);
        else
            tracks->defined.items[kept++] = *track;
    }
    tracks->defined.count = kept;
}

static size_t number_of(struct vp_tracks *tracks, enum vp_track_kind kind, uint32_t index,
                        const char *name)
{
    VP_ARRAY_EACH (known, tracks->defined)
        if (known->entry.kind == kind && known->entry.index == index &&
            strcmp(known->entry.name, name) == 0)
            return known->number;

    struct vp_track_entry track = {kind, index, vp_strdup(name)};
    uint32_t number = VP_STREAM_PUT(tracks->stream, VP_CHUNK_TRACKS, .track = track);
    *VP_ARRAY_ADD(tracks->defined) = (struct vp_track){track, number};
    return number;
}

void vp_tracks_put(struct vp_tracks *tracks, enum vp_track_kind kind, uint32_t index,
                   const char *name, uint64_t time, int64_t value)
{
    VP_STREAM_PUT(tracks->stream, VP_CHUNK_READINGS,
                  .reading = {time, value, number_of(tracks, kind, index, name)});
}
