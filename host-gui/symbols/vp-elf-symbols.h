/* The functions that a binary's symbol tables name: .symtab, .dynsym, MiniDebugInfo and the PLT. */
#pragma once

#include "vp-elf-file.h"

typedef struct VpElfSymbols VpElfSymbols;

typedef struct {
    guint64 start; /* an elf_vaddr, without the Thumb bit */
    guint64 end;
    const char *name;   /* raw, without a version */
    const char *file;   /* the source file that a local symbol is listed under, else empty */
    guint unit;         /* tells such files apart, whatever their names; 0 without one */
    gboolean secondary; /* weak, or with a version: how libraries write their aliases */
    gboolean is_vague;  /* it has no size, and the local functions behind it have been stripped */
} VpElfSymbol;

/* What the bytes at an address of an ARM or AArch64 file are. */
typedef enum {
    VP_CONTENT_UNKNOWN,
    VP_CONTENT_CODE, /* and not Thumb */
    VP_CONTENT_THUMB,
    VP_CONTENT_DATA,
} VpContent;

/* Borrows the files, which may be the same one. Reads nothing yet. */
VpElfSymbols *vp_elf_symbols_new(VpElfFile *code, VpElfFile *debug);
void vp_elf_symbols_free(VpElfSymbols *symbols);

gboolean vp_elf_symbols_lookup(VpElfSymbols *symbols, guint64 elf_vaddr, VpElfSymbol *symbol);
/* Of const VpElfSymbol *: the functions that start at an address, the best name first. */
GPtrArray *vp_elf_symbols_at(VpElfSymbols *symbols, guint64 elf_vaddr);
/* Likewise all functions and labels, in the order of their tables. */
const GPtrArray *vp_elf_symbols_all(VpElfSymbols *symbols);
/* The first function that starts after an address, or NULL. */
const VpElfSymbol *vp_elf_symbols_next(VpElfSymbols *symbols, guint64 elf_vaddr);
/* The gap between named functions that holds an address which has no name. */
void vp_elf_symbols_gap(VpElfSymbols *symbols, guint64 elf_vaddr, guint64 *start, guint64 *end);
/* Scans for any kind of symbol. */
gboolean vp_elf_symbols_find(VpElfSymbols *symbols, const char *name, guint64 *elf_vaddr);

/* From the mapping symbols ($a, $t, $x, $d), else from the Thumb bit of the function's symbol. */
VpContent vp_elf_symbols_content(VpElfSymbols *symbols, guint64 elf_vaddr);
