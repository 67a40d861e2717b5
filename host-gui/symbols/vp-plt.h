/* The stubs through which a binary calls other libraries. They have no symbols, so each is decoded
 * to find the slot that it jumps through, whose relocation has the name. */
#pragma once

#include "vp-elf-file.h"

typedef struct {
    guint64 elf_vaddr;
    guint size;
    gboolean starts_in_thumb; /* with four bytes that switch to ARM */
    const char *name;         /* of the function that it calls; the file owns it */
    guint64 resolver;         /* without a name: the local function that picks one (an ifunc) */
} VpPltStub;

/* An array of VpPltStub. */
GArray *vp_plt_read(const VpElfFile *file);
