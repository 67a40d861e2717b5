/* DWARF call frame information, from .eh_frame and .debug_frame, as rules for the walker. */
#pragma once

#include "vp-dwarf.h"
#include "vp-rule.h"

typedef struct VpCfi VpCfi;

/* Borrows everything, and reads nothing yet. `dwarf` is that of `debug`. */
VpCfi *vp_cfi_new(VpElfFile *code, VpElfFile *debug, VpDwarf *dwarf);
void vp_cfi_free(VpCfi *cfi);

/* False where there is no entry, or one that no rule can express. */
gboolean vp_cfi_rule(VpCfi *cfi, guint64 elf_vaddr, struct vp_rule *rule);

/* The bounds of the entry around an address, which are those of a function. */
gboolean vp_cfi_function(VpCfi *cfi, guint64 elf_vaddr, guint64 *start, guint64 *end);
