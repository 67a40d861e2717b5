/* The stretches of time in which something was so, such as a thread running. How much of any span
 * they cover takes two binary searches, so drawing costs the same at every zoom. */
#pragma once

#include "vp-span.h"

typedef struct {
    GArray *stretches; /* NULL while there are none */
} VpCoverage;

void vp_coverage_clear(VpCoverage *coverage);

/* Add in order of time. What is covered already counts once. */
void vp_coverage_add(VpCoverage *coverage, VpSpan stretch);

/* How much is covered before `time`. */
double vp_coverage_until(const VpCoverage *coverage, double time);

/* From 0 to 1. */
double vp_coverage_share(const VpCoverage *coverage, VpSpan span);
