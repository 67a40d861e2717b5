/* ARM's exception tables, as in the Exception Handling ABI for the Arm Architecture (EHABI).
 * They describe a function's body only: not its prologue or epilogues. */
#pragma once

#include "vp-elf.h"
#include "vp-rule.h"

/* An entry starts at a function but may span several: linkers merge equal neighbours, and old ones
 * mark no end before a function that has no entry. */
struct vp_exidx_entry {
    uint32_t start;
    uint32_t end;
    uint32_t content_addr; /* of the entry's second word; 0 before the first entry */
};

/* Never fails: without a table the entry spans all addresses and has no rule. */
struct vp_exidx_entry vp_exidx_find(const struct vp_elf *elf, uint32_t elf_vaddr);
/* False for "cannot unwind", "refuse to unwind" and damaged entries. */
bool vp_exidx_rule(const struct vp_elf *elf, const struct vp_exidx_entry *entry,
                   struct vp_rule *rule);
/* Whether the entry names a personality routine, so that its function may have landing pads. */
bool vp_exidx_has_handlers(const struct vp_elf *elf, const struct vp_exidx_entry *entry);
