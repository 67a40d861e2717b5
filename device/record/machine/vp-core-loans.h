/* Cores that are online only because we brought them there. */
#pragma once

#include "vp-alloc.h"

#include <sched.h>

struct vp_core_loan {
    unsigned cpu;
    int watch; /* readable once someone else has said whether the core is to be online */
};

/* Starts zeroed. */
typedef VP_ARRAY(struct vp_core_loan) vp_core_loans;

/* Brings online those of `cores` that are not. Returns 0, or the first refusal's negative errno. */
int vp_core_loans_take(vp_core_loans *loans, const cpu_set_t *cores);
/* Takes each offline again, unless someone else has asked for it since. Leaves `loans` empty. */
void vp_core_loans_return(vp_core_loans *loans);
