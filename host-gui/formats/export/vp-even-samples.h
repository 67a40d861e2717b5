/* Periods as numbers of samples that all weigh the same, for formats that can only count. */
#pragma once

#include "vp-sample-cursor.h"

/* Rounds running sums, so that any run of neighbours is right to within one sample. */
typedef struct {
    guint64 period; /* of one */
    guint64 carried;
} VpEvenSamples;

/* Where the selection's samples weigh the same, they stay as they are. Otherwise there are about
 * as many as before, and more if they are too few to give a share to 0.1%. */
VpEvenSamples vp_even_samples_make(const VpSelection *selection);

guint64 vp_even_samples_take(VpEvenSamples *even, guint64 period);

/* For samples in time order: one VpEvenSamples for each of the selection's buckets, which goes on
 * from where the last ends. So each stack, and each function with its callees, gets its share. */
VpEvenSamples *vp_even_samples_share_out(const VpSelection *selection, VpEvenSamples even);
/* How many the cursor's sample becomes: a heavy one several, and of light ones only some remain. */
guint64 vp_even_samples_take_share(VpEvenSamples *shares, const VpSampleCursor *cursor);
