/* The formats of other tools. A recogniser sees at most the first megabyte. An importer returns a
 * finished profile, or NULL with the input's error set. Formats that hold names have a reader for
 * vp_named_stacks_import() instead. */
#pragma once

#include "vp-named-stacks.h"

gboolean vp_perfdata_recognise(struct vp_reader head);
VpProfile *vp_perfdata_import(VpInput *input);

gboolean vp_trace_recognise(struct vp_reader head);
void vp_trace_read(VpNamedStacks *stacks);

gboolean vp_script_recognise(struct vp_reader head);
void vp_script_read(VpNamedStacks *stacks);

gboolean vp_folded_recognise(struct vp_reader head);
void vp_folded_read(VpNamedStacks *stacks);

gboolean vp_pprof_recognise(struct vp_reader head);
void vp_pprof_read(VpNamedStacks *stacks);
