/* Which functions are the program's own, and so the ones to change: not the kernel's, nor the C and
 * C++ libraries', even where those are linked or inlined into the program. */
#pragma once

#include "vp-selection.h"

/* Of a stack, among the program's own functions that the filter keeps. Each may be VP_NONE. */
typedef struct {
    guint32 function; /* the innermost */
    guint32 host;     /* the innermost that is not inlined */
    /* The stack of the innermost that says what is being done. A helper that is inlined into
     * several functions does not: it is a part of each. */
    guint32 place;
} VpOwner;

gboolean vp_binary_is_of_system(const VpProfile *profile, const VpBinary *binary);

/* By stack. Free it with g_free(). */
VpOwner *vp_owners_find(const VpSelection *selection);
/* Its `place`, else its innermost frame outside the kernel, if that is known code; else VP_NONE. */
guint32 vp_owners_place(const VpProfile *profile, const VpOwner *owners, guint32 stack);
