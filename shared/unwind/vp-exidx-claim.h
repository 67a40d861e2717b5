/* Whether an exidx entry describes the function at an address that lies under it. */
#pragma once

#include "vp-exidx.h"

enum vp_exidx_claim {
    /* No other function has opened a frame since the entry's start. */
    VP_EXIDX_OWN,
    /* The registers that the entry names have been pushed, but the frame may be of another size. */
    VP_EXIDX_ALIKE,
    VP_EXIDX_FOREIGN,
};

/* `rule` is the entry's, and `thumb` the mode of the code at the address. */
enum vp_exidx_claim vp_exidx_claim(const struct vp_elf *elf, const struct vp_exidx_entry *entry,
                                   const struct vp_rule *rule, uint32_t elf_vaddr, bool thumb);
