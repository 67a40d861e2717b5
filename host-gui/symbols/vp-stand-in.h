/* A made-up ELF file that holds only names, for tools that read them from nothing else. */
#pragma once

#include "vp-arch.h"

#include <glib.h>

/* Marks one. It has only the functions that one recording hit, so we take no names from it. */
#define VP_STAND_IN_SECTION ".vicprof.stand-in"

typedef struct {
    guint64 elf_vaddr;
    guint64 size;
    const char *raw_name;
} VpStandInSymbol;

typedef struct {
    enum vp_arch arch;
    const char *build_id; /* hex, or empty */
    /* The file whose debug file it is to be. If that is empty, it stands for the binary itself: */
    const char *code_path;
    guint64 first_vaddr; /* where the file's first byte is loaded */
    guint64 bias;        /* the code's elf_vaddr less its file_offset */

    const VpStandInSymbol *symbols; /* by address; at least one */
    guint symbol_count;
} VpStandIn;

GBytes *vp_stand_in_write(const VpStandIn *stand_in);
