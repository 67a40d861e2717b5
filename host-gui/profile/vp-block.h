/* A sampled block of the heap. A finished profile keeps these apart from its samples, so that
 * nothing takes one for time on a CPU. Selections of the heap's events make samples of them. */
#pragma once

#include "vp-kinds.h"

#include <glib.h>

/* The `ended_ns` of a block that lives on. */
#define VP_STILL_LIVE G_MAXUINT64
#define VP_SHORT_LIFE_NS 1000000

/* Beside enum vp_block_flag: the recording saw its birth, so its span reaches back to that. */
#define VP_BLOCK_WITNESSED (1 << 7)

typedef struct {
    guint64 born_ns;    /* may lie before the profile's start */
    guint64 ended_ns;   /* or VP_STILL_LIVE */
    guint64 size;       /* that was asked for */
    guint64 bytes;      /* that it stands for */
    guint32 thread;     /* that allocated it */
    guint32 stack;      /* vp_profile_finish() drops the frames of `operator new` from it */
    guint32 full_stack; /* with those frames, once finished */
    guint8 ending;      /* enum vp_free_kind, if it has ended */
    guint8 flags;
    guint8 walk_end; /* enum vp_walk_end */
} VpBlock;

/* How many blocks it stands for. */
static inline double vp_block_count(const VpBlock *block)
{
    if (block->flags & VP_BLOCK_PART)
        return 0;
    return block->size ? (double)block->bytes / (double)block->size : 1;
}

/* When the program gave it back, or VP_STILL_LIVE. What a process holds at its end was never freed.
 */
static inline guint64 vp_block_freed_ns(const VpBlock *block)
{
    return block->ending == VP_FREE_EXIT ? VP_STILL_LIVE : block->ended_ns;
}

static inline gboolean vp_block_is_short_lived(const VpBlock *block)
{
    return block->ended_ns != VP_STILL_LIVE && block->ending != VP_FREE_EXIT &&
           block->ending != VP_FREE_EXEC && block->ended_ns - block->born_ns <= VP_SHORT_LIFE_NS;
}
