/* What each kind of reading is. A reading is a level: it holds until its track's next. */
#pragma once

#include "vp-amount.h"
#include "vp-kinds.h"

typedef enum {
    VP_LEVEL_ADDS_UP = 1 << 0,     /* the tracks are parts of a whole, as cores' loads are */
    VP_LEVEL_OFTEN_EQUAL = 1 << 1, /* as the frequencies of cores that share a clock */
    VP_LEVEL_NAMED = 1 << 2,       /* a track's name says more than its index */
    VP_LEVEL_NO_ZERO = 1 << 3,     /* zero is no natural floor */
    VP_LEVEL_OF_PROGRAM = 1 << 4,  /* each track measures a thing of its own, in one process */
    VP_LEVEL_LIMIT = 1 << 5,       /* a bound on the readings of another kind */
    VP_LEVEL_LAYER = 1 << 6,       /* a part of resident memory; the parts share one lane */
} VpLevelFlags;

typedef struct {
    const char *name; /* NULL for one that has no lane */
    const char *part; /* what a track's index counts */
    VpUnit unit;
    guint hue; /* which of the palette's series */
    VpLevelFlags flags;
    enum vp_track_kind limited; /* by a VP_LEVEL_LIMIT */
} VpTrackKind;

extern const VpTrackKind VP_TRACK_KINDS[VP_TRACK_KIND_COUNT];
