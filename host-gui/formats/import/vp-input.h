/* One run of one importer: its bytes, its progress, and the first thing that went wrong. */
#pragma once

#include "vp-import.h"
#include "vp-memory.h"
#include "vp-reader.h"
#include "vp-resolver.h"

typedef struct {
    GBytes *content;
    struct vp_reader bytes; /* all of the content */
    const VpImportOptions *options;
    GCancellable *cancellable;

    /* The importer keeps these up, for messages. A line is named if there is one. */
    guint64 offset;
    guint64 line;

    gboolean cut_short; /* the content ends early; what it holds is still given */
    GError *error;
    guint64 weight; /* of the samples so far: their periods or counts */
    guint64 work;   /* bytes since the last pause */
    VpMemoryGauge memory;
    const VpResolver *resolver; /* where the samples go to one; else NULL */
} VpInput;

/* Says why the input is refused, unless an earlier call has. Returns FALSE. */
gboolean vp_input_fail(VpInput *input, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Counts `size` bytes as read. Now and then it reports progress, releases mapped pages and notices
 * a cancellation. FALSE once there is an error. */
gboolean vp_input_advance(VpInput *input, gsize size);

/* Fails if `count` is over one of vp-limits.h. `things` is a plural such as "samples". */
gboolean vp_input_within(VpInput *input, guint64 count, guint64 limit, const char *things);

/* Counts a weight, and fails if the sum of all overflows. */
gboolean vp_input_weigh(VpInput *input, guint64 weight);

/* Adds a sample, unless the profile has outgrown a limit or the memory. */
gboolean vp_input_add_sample(VpInput *input, VpProfile *profile, const VpSample *sample);
gboolean vp_input_add_loss(VpInput *input, VpProfile *profile, const VpLoss *loss);

/* Gives the resolver the kernel symbols that the user named, if any. */
void vp_input_add_kallsyms(const VpInput *input, VpResolver *resolver);
