/* The cost of each function name in a selection, with an estimate of its noise. For vp-diff.c. */
#pragma once

#include "vp-selection.h"

typedef struct {
    double self;
    double self_samples;
    double total;
    double total_samples;
    double counting_variance; /* of `total`, were the samples independent */
    double block_variance;    /* of `total`, by how it varies over time; 0 without times */
} VpMeasure;

/* About how many degrees of freedom a block_variance has. */
#define VP_NOISE_DEGREES 16

/* `slots` gives each function's index in the result, which has `slot_count` entries. */
VpMeasure *vp_noise_measure(const VpSelection *selection, const guint32 *slots, guint32 slot_count);
