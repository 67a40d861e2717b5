/* A binary's DWARF. Nothing is read before the first question, and then only the units hit.
 * Addresses are the code file's. */
#pragma once

#include "vp-elf-symbols.h"

#include <elfutils/libdw.h>

typedef struct VpDwarf VpDwarf;

/* Borrows everything. `shared` is the file that dwz split off `debug`, or NULL. */
VpDwarf *vp_dwarf_new(const VpElfFile *code, VpElfFile *debug, VpElfFile *shared,
                      VpElfSymbols *symbols);
void vp_dwarf_free(VpDwarf *dwarf);

/* libdw's handle, or NULL if the file has no DWARF that it can read. */
Dwarf *vp_dwarf_handle(VpDwarf *dwarf);

/* Whether it describes any code. */
gboolean vp_dwarf_is_usable(VpDwarf *dwarf);

/* Appends VpImageFrame, outermost first: none if no unit holds the address, and one without a raw
 * name if only its line is known. Sets no `name`, and `function_offset` to an elf_vaddr. */
void vp_dwarf_lookup(VpDwarf *dwarf, guint64 elf_vaddr, GArray *frames);

/* For a function that only a symbol names: like vp_symbol_functions_describe(), but the lines tell
 * its whole path, and that a header's function is one. */
void vp_dwarf_describe_symbol(VpDwarf *dwarf, const VpElfSymbol *symbol, VpImageFrame *frame);

/* Of VpFolded, by name: the functions whose code holds an address. NULL unless there are several.
 * This and the next also work from symbols alone. */
const GArray *vp_dwarf_fold_at(VpDwarf *dwarf, guint64 elf_vaddr);
/* In place of vp_dwarf_lookup() for such code. Where none of the functions is `variant`, it appends
 * one frame whose `name` tells of them all, and gives false. */
gboolean vp_dwarf_lookup_variant(VpDwarf *dwarf, guint64 elf_vaddr, guint32 variant,
                                 GArray *frames);
/* See vp_image_choose_variant(). */
guint32 vp_dwarf_choose_variant(VpDwarf *dwarf, guint64 elf_vaddr, VpDwarf *caller,
                                guint64 call_vaddr, guint32 caller_variant);

/* In hex, the checksum of a source file of the unit that holds an address, or NULL. */
char *vp_dwarf_source_md5(VpDwarf *dwarf, guint64 elf_vaddr, const char *path);

/* Appends a line for each thing that has been missed so far. */
void vp_dwarf_append_remarks(const VpDwarf *dwarf, GString *remarks);
