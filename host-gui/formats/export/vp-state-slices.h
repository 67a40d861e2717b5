/* The recorded states of a selection's threads, for formats that show time. Of the filter, only the
 * threads, time range, zone and ticks apply. */
#pragma once

#include "vp-witness.h"

typedef struct {
    VpInterval time; /* the part of the spell that passes */
    const VpSpell *spell;
} VpStateSlice;

typedef struct {
    VP_TABLE(VpStateSlice) list; /* by the first name of their thread, then by time */
    VpWitness *witness;
    VpShares shares;
} VpStateSlices;

/* None for a profile without states. */
VpStateSlices vp_state_slices_make(const VpSelection *selection);
void vp_state_slices_clear(VpStateSlices *slices);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpStateSlices, vp_state_slices_clear)

/* Appends members of a JSON object: "state", and those of "core", "reason", "call", "function",
 * "holder" and "doubt_ms" that are known. A ready slice's holder is the core's. */
void vp_state_slices_append_facts(VpStateSlices *slices, const VpStateSlice *slice, GString *out);
