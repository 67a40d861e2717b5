/* A source file or a function's machine code, with the cost of each line: what `annotate` prints
 * and the Source page shows. Making one reads files. Frozen once made. */
#pragma once

#include "vp-costs.h"
#include "vp-disassembly.h"
#include "vp-recorded-sources.h"

typedef struct {
    const char *text;  /* NULL for a source line that is known only by its cost */
    guint source_line; /* in the listing's own file, from 1; 0 if unknown */
    gboolean is_note;  /* no code: the name of a source line, above its instructions */
    const VpInstruction *instruction; /* or NULL */
    VpCost self;
    VpCost total;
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
    const char *compile_path; /* may be NULL for machine code */
    VpSourceText source;
    VpDisassembly *code; /* NULL for source */
    GArray *lines; /* of VpListingLine. Of source: its text's, then those that cost beyond it */
    guint text_lines;

    /* Only of the two that are ready for a window. */
    VpListingState state;
    char *problem; /* why it is not shown, or why to doubt it; else NULL */
    char *heading; /* the file's name, or the instruction set */
    GString *text;
    GArray *hot_lines; /* of guint, from 0: the function's lines that cost, the dearest first */
} VpListing;

/* Takes the text. `costs` is of VpLineCost, and may have other files' too. */
VpListing *vp_listing_of_file(const VpSelection *selection, const char *compile_path,
                              VpSourceText source, const GArray *costs);
/* The code around the entry `around` of `costs`, which is of VpAddressCost and loses all that lie
 * in it. */
VpListing *vp_listing_of_code(const VpSelection *selection, const char *compile_path,
                              VpImage *image, GArray *costs, guint around, GError **error);

/* The one to list until the user picks one: the dearest that is code. VP_NONE without samples. */
guint32 vp_listing_choose_function(const VpSelection *selection);
/* Ready for a window: the file with the function's dearest line. With `trusts_newer`, the user
 * vouches for a file that is newer than the build. */
VpListing *vp_listing_new_source(const VpSelection *selection, guint32 function,
                                 VpSourceFinder *finder, gboolean trusts_newer,
                                 GCancellable *cancellable);
/* Likewise. For a function that is only inlined, this is the code around its hottest copy. */
VpListing *vp_listing_new_assembly(const VpSelection *selection, guint32 function);
void vp_listing_free(VpListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpListing, vp_listing_free)

static inline VpListingLine *vp_listing_line(const VpListing *listing, guint index)
{
    return &g_array_index(listing->lines, VpListingLine, index);
}

static inline gboolean vp_listing_line_costs(const VpListingLine *line)
{
    return line->total.samples || line->total.period;
}
