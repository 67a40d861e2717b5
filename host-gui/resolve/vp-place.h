/* What an address is called. */
#pragma once

#include "vp-image.h"

/* The numbers are stored in .vprof files. */
typedef enum {
    VP_PLACE_UNNAMED = 1 << 0,
    VP_PLACE_THUMB = 1 << 1,
    VP_PLACE_ALL_INLINED = 1 << 2, /* the first frame too */
    VP_PLACE_MADE_UP = 1 << 3,     /* the offset only tells this place from others */
    VP_PLACE_FOLDED = 1 << 4,      /* see VP_FUNCTION_FOLDED */
} VpPlaceFlags;

/* Above VP_NAMES_DEBUG: names that no file could improve on. Stored in .vprof files. */
enum {
    VP_NAMES_FINAL = 4
};

/* The frames at an address, from the real function to the innermost inlined one. */
typedef struct {
    guint64 elf_vaddr;
    guint flags;
    guint frame_count;
    const VpImageFrame *frames;
} VpPlace;

/* The flags of a frame, and of a stored place, have its variant (vp-kinds.h) from this bit up. */
enum {
    VP_VARIANT_SHIFT = 8
};

static inline guint32 vp_frame_variant(struct vp_walk_frame frame)
{
    return frame.flags >> VP_VARIANT_SHIFT;
}

/* The byte that names a frame. A return address may already lie in the next line or function. */
static inline guint64 vp_frame_byte(struct vp_walk_frame frame)
{
    return frame.file_offset - (frame.flags & VP_WALK_AFTER_CALL && frame.file_offset ? 1 : 0);
}

typedef struct vp_call_site VpCallSite;
