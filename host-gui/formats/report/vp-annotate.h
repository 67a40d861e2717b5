/* Source and instructions with their share of the cost. */
#pragma once

#include "vp-listing.h"

typedef struct {
    const VpSelection *selection;
    VpRecordedSources *sources;
    VpSourceFinder *finder;
    gboolean trusts_newer; /* sources */
    GPtrArray *warnings;   /* gets sentences, which it must free */
    GCancellable *cancellable;
} VpAnnotator;

/* Copies each sampled source file into `folder`, its lines prefixed with a C comment of their
 * shares, and writes `folder`/summary. Counts the files. */
gboolean vp_annotate_tree(const VpAnnotator *annotator, const char *folder, guint *file_count,
                          GError **error);

/* One function, for a terminal. */
gboolean vp_annotate_source(const VpAnnotator *annotator, const VpFunctionCost *cost, GString *out,
                            GError **error);
gboolean vp_annotate_instructions(const VpAnnotator *annotator, const VpFunctionCost *cost,
                                  GString *out, GError **error);

/* A file that the compiler named. Warns of its problem, if it has one. */
VpListing *vp_annotator_list(const VpAnnotator *annotator, const char *compile_path,
                             const GArray *costs);
