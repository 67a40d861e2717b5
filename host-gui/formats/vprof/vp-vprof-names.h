/* Folds a selection's frames back into addresses, each with its run of inlined frames, and writes
 * their names. */
#pragma once

#include "vp-selection.h"
#include "vp-vprof-writer.h"

typedef struct VpVprofNames VpVprofNames;

/* Borrows the selection. */
VpVprofNames *vp_vprof_names_new(const VpSelection *selection);
void vp_vprof_names_free(VpVprofNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpVprofNames, vp_vprof_names_free)

/* If a run ends at `stack`, gives its address and the stack that calls it, which may be VP_NONE.
 * Runs end at the innermost frame of each sample, and at each such caller. */
gboolean vp_vprof_names_address(const VpVprofNames *names, guint32 stack,
                                struct vp_walk_frame *address, guint32 *caller);

/* Pass NULL as `binary_numbers` for a new file. For an appendix it gives the stream's number for
 * each of the profile's binaries, and made-up addresses are left out: the stream has its own. */
void vp_vprof_names_write(const VpVprofNames *names, const guint32 *binary_numbers,
                          VpVprofWriter *writer);
