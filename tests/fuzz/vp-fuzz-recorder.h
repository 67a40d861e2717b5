/* The recorder's parts of fuzz-robot.c. They return as vp_fuzz_run() does, and set no error. */
#pragma once

#include "vp-fuzz.h"

/* Gives this process a region of zones, writes the input into it, and has the recorder read it. */
gboolean vp_fuzz_zone_region(struct vp_reader input, GError **error);
void vp_fuzz_zone_region_seed(struct vp_buffer *seed);

/* Lines of stat, maps and kallsyms. */
gboolean vp_fuzz_proc_files(struct vp_reader input, GError **error);
