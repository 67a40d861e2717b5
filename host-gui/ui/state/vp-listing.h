/* A function's source file or machine code, with the cost of each line. Making one reads files, so
 * a window leaves that to a worker. Frozen once made. */
#pragma once

#include "vp-selection.h"
#include "vp-source-finder.h"

typedef struct {
    VpCost self;
    VpCost total;
    guint source_line; /* in the function's own file, from 1; 0 if unknown */
    gboolean is_note;  /* no code, such as the name of a source line above its instructions */
} VpListingLine;

typedef enum {
    VP_LISTING_SHOWN,
    VP_LISTING_NO_DEBUG_INFO, /* a symbol folder may help */
    VP_LISTING_NO_CODE,       /* a label, such as [unsampled] */
    VP_LISTING_NO_FILE,       /* the user may know where it is */
    VP_LISTING_CHANGED,       /* the file is not the one that was compiled */
    VP_LISTING_NEWER,         /* and this one may not be */
} VpListingState;

typedef struct {
    VpSelection *selection;
    VpListingState state;
    char *problem; /* why it is not shown, or why to doubt it; else NULL */
    char *heading; /* the file's name, or the instruction set */
    GString *text;
    GArray *lines;     /* of VpListingLine */
    GArray *hot_lines; /* of guint, from 0: the function's lines that cost, the dearest first */

    /* Of source; each may be NULL. */
    const char *compile_path;
    char *local_path;
} VpListing;

/* With `trusts_newer`, the user vouches for a file that is newer than the build. */
VpListing *vp_listing_new_source(const VpSelection *selection, guint32 function,
                                 VpSourceFinder *finder, gboolean trusts_newer,
                                 GCancellable *cancellable);
/* For a function that is only inlined, this is the code around its hottest copy. */
VpListing *vp_listing_new_assembly(const VpSelection *selection, guint32 function);
void vp_listing_free(VpListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpListing, vp_listing_free)

static inline const VpListingLine *vp_listing_line(const VpListing *listing, guint index)
{
    return &g_array_index(listing->lines, VpListingLine, index);
}
