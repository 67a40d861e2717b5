/* What `vicprof explain` says of the heap. The text is empty for a profile without one. */
#pragma once

#include "vp-json.h"
#include "vp-selection.h"

void vp_heap_report_append_leaks(GString *out, const VpSelection *selection);
void vp_heap_report_append_allocations(GString *out, const VpSelection *selection);
/* NULL for a profile without one. */
JsonObject *vp_heap_report_new_verdict(const VpSelection *selection);
/* Sets the member "heap" to that with the allocations, or to null for a profile without one. */
void vp_heap_report_set_json(JsonObject *root, const VpSelection *selection);
