/* Values over time, beside the samples. Starts zeroed but for the stream. */
#pragma once

#include "vp-alloc.h"
#include "vp-stream-writer.h"

struct vp_track {
    struct vp_track_entry entry;
    uint32_t number;
};

struct vp_tracks {
    struct vp_stream_writer *stream;
    VP_ARRAY(struct vp_track) defined;
};

void vp_tracks_clear(struct vp_tracks *tracks);
/* For a watch's new segment. Forgets those of processes that have gone. */
void vp_tracks_keep(struct vp_tracks *tracks);

/* Writes a reading, and before it the track if that is new. */
void vp_tracks_put(struct vp_tracks *tracks, enum vp_track_kind kind, uint32_t index,
                   const char *name, uint64_t time, int64_t value);
