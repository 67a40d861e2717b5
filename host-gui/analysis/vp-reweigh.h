/* Selections whose samples count for more or less than their periods. */
#pragma once

#include "vp-selection.h"

/* Is asked in time order. Returns the factor for the sample's period; 0 leaves the sample out. */
typedef double (*VpWeightFunc)(const VpSample *sample, gpointer data);

/* What passes the filter, weighed. Its `event` is the one given. */
VpSelection *vp_selection_new_weighed(const VpProfile *profile, const VpFilter *filter,
                                      guint32 event, VpWeightFunc weight, gpointer data);
