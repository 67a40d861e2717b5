/* The samples of `ready`, `blocked` or `wall`. For vp-selection.c. */
#pragma once

#include "vp-selection.h"

/* What a filter says of threads and stacks. */
typedef struct {
    guint8 *threads; /* by thread */
    guint8 *leaves;  /* by function; NULL if any may be the innermost */
} VpAdmission;

/* `stack` is one that the selection keeps, or VP_NONE. */
static inline gboolean vp_admits(const VpAdmission *admission, const VpProfile *profile,
                                 guint32 thread, guint32 stack)
{
    return admission->threads[thread] && stack != VP_NONE &&
           (!admission->leaves || admission->leaves[profile->calls[stack].function]);
}

/* Makes its pieces, picks, buckets and sums. */
void vp_selection_fill_from_states(VpSelection *selection, const VpAdmission *admission);
