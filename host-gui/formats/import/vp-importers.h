/* The formats of other tools. A recogniser sees at most the first megabyte. An importer returns a
 * finished profile, or NULL with the input's error set. */
#pragma once

#include "vp-input.h"

gboolean vp_perfdata_recognise(struct vp_reader head);
VpProfile *vp_perfdata_import(VpInput *input);

gboolean vp_trace_recognise(struct vp_reader head);
VpProfile *vp_trace_import(VpInput *input);

gboolean vp_script_recognise(struct vp_reader head);
VpProfile *vp_script_import(VpInput *input);

gboolean vp_folded_recognise(struct vp_reader head);
VpProfile *vp_folded_import(VpInput *input);

gboolean vp_pprof_recognise(struct vp_reader head);
VpProfile *vp_pprof_import(VpInput *input);
