/* A watch's ring: the latest segments of a stream, and the definitions that they rest on. */
#pragma once

#include "vp-alloc.h"
#include "vp-codec.h"

struct vp_segment {
    uint64_t from_ns; /* 0 for the first */
    struct vp_buffer chunks;
};

struct vp_definition {
    uint32_t number;
    uint32_t segment; /* the latest that may refer to it */
    uint32_t size;
    uint32_t copy_plus_one; /* for vp_catch_encode() */
    uint8_t *chunks;        /* its own entry, then those that say more of it */
};

/* Starts zeroed. */
struct vp_history {
    struct vp_buffer opening; /* the facts and notices that hold for good */
    bool has_begun;           /* until then, all notices are of that sort */
    VP_ARRAY(struct vp_segment) segments;
    uint32_t dropped;                                          /* segments */
    uint32_t counts[VP_CHUNK_TYPE_END];                        /* of the definitions so far */
    VP_ARRAY(struct vp_definition) defined[VP_CHUNK_TYPE_END]; /* by type, then by number */
};

void vp_history_clear(struct vp_history *history);

/* Whole chunks of the stream, in its order. */
void vp_history_take(struct vp_history *history, struct vp_reader chunks);

/* A definition goes with the segment in which it was made, unless it is kept for each later one.
 * The number of a PERF_MAP is its pid. */
void vp_history_keep(struct vp_history *history, enum vp_chunk_type type, uint32_t number);

/* Drops the segments that end by `time_ns`, and more while all take over `size` bytes. The last two
 * stay. To be called once all that is still in use has been kept for the last. */
void vp_history_trim(struct vp_history *history, uint64_t time_ns, size_t size);

/* Counted from the first that there ever was. */
uint32_t vp_history_last_segment(const struct vp_history *history);
/* NULL if it has gone. */
struct vp_definition *vp_history_find(struct vp_history *history, enum vp_chunk_type type,
                                      uint32_t number);
/* Of the segments and definitions. */
size_t vp_history_size(const struct vp_history *history);
