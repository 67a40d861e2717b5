/* The parts of an interval that pass a filter's time range, zone and ticks. For vp-selection.c.
 *
 *   interval     |--------------------|
 *   time range       |-----------------------|
 *   zone's runs  |-------|    |---|      |---|
 *   pieces           |---|    |---|
 */
#pragma once

#include "vp-selection.h"
#include "vp-zone-cover.h"

/* Adds them to the selection's pieces, in time order. Only the first has the interval's count. Ask
 * in time order. `cover` may be NULL. */
void vp_interval_clip(VpSelection *selection, VpZoneCover *cover, const VpSample *interval);
