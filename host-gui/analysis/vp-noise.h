/* The cost of each function name in a selection, with an estimate of its noise. For comparisons. */
#pragma once

#include "vp-selection.h"

typedef struct {
    double self;
    double total;
    double total_samples;
    double counting_variance; /* of `total`, were the samples independent */
    double block_variance;    /* of `total`, by how it varies over time; 0 without times */
    gboolean has_blocks;
} VpMeasure;

/* About how many degrees of freedom a block_variance has. */
#define VP_NOISE_DEGREES 16

/* `slots` gives each function's index in the result, which has `slot_count` entries and one more
 * for the whole selection. */
VpMeasure *vp_noise_measure(const VpSelection *selection, const guint32 *slots, guint32 slot_count);

/* A difference as a normal score, where its variance is an estimate with those degrees of freedom,
 * which may be INFINITY. */
double vp_noise_score(double difference, double variance, double degrees);
/* Whether a score stands out among so many, of which any may do so by chance at that rate. */
gboolean vp_noise_is_beyond(double score, guint tested, double false_alarm_rate);
