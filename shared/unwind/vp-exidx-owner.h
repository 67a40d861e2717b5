/* Whether an exidx entry describes the function at an address that lies under it. */
#pragma once

#include "vp-arm-rules.h"
#include "vp-exidx.h"

/* True if no other function has opened a frame since the entry's start, and the prologue is over.
 * `thumb` is the mode of the code at the address. */
bool vp_exidx_is_own(const struct vp_elf *elf, const struct vp_exidx_entry *entry,
                     uint32_t elf_vaddr, bool thumb);
/* Whether the prologue before a call builds just the frame that an entry's rule undoes, and nothing
 * on the way adds to it. The parts of the function where that is so go to `before_returns` if they
 * end at a return address, else to the query's sink. */
bool vp_exidx_fits_function(const struct vp_rule *rule, const struct vp_arm_query *query,
                            const struct vp_arm_sink *before_returns);
