/* The address ranges of a section's frame description entries, which libdw does not tell. */
#pragma once

#include "vp-elf-file.h"
#include "vp-ranges.h"

/* Of ".eh_frame" or ".debug_frame". Of entries with one start, searches prefer the longest.
 *
 * Linkers leave the .debug_frame entries of discarded functions at address 0, and libdw would
 * answer from one that is long enough to reach real code. Those are left out, and given the length
 * 0 in the file's private mapping. */
VpRanges *vp_fde_index_new(const VpElfFile *file, const char *section_name);
