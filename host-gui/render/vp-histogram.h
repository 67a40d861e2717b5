/* How long the runs of a zone or tick took. Frozen once made. */
#pragma once

#include "vp-card.h"

typedef struct {
    guint64 runs;
    guint64 late; /* among them */
} VpBin;

typedef struct VpHistogram {
    guint64 budget_ns; /* 0 for none */
    guint64 bin_ns;    /* bin `i` holds durations above `i` times this, up to `i + 1` times */
    guint bin_count;
    VpBin *bins;
    VpBin total;
    guint64 tallest;
} VpHistogram;

/* `durations` are of guint64, as a VpZoneRow has them. */
VpHistogram *vp_histogram_new(const GArray *durations, guint64 budget_ns);
void vp_histogram_free(VpHistogram *histogram);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpHistogram, vp_histogram_free)

VpCard *vp_histogram_card(const VpHistogram *histogram, guint bin);
