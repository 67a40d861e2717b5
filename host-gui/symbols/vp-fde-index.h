/* The address ranges of a section's frame description entries, which libdw does not tell. */
#pragma once

#include "vp-elf-file.h"
#include "vp-ranges.h"

/* Of ".eh_frame" or ".debug_frame". Of entries with one start, searches prefer the longest. */
VpRanges *vp_fde_index_new(const VpElfFile *file, const char *section_name);
