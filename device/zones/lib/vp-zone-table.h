/* Reads the tallies of a region, which may be another process's. */
#pragma once

#include "vp-zone-tally.h"

/* A table for each thread, one for all together, and what was dropped. */
void vp_zone_table_print(const struct vp_zone_region *region, FILE *out);
struct vp_zone_summary vp_zone_table_find(const struct vp_zone_region *region, const char *name);

/* Prints at most `size` bytes, with '?' for those that would control a terminal. */
void vp_zone_print_text(FILE *out, const char *text, size_t size);
