/* One unit of DWARF: its functions, what was inlined into them, and its lines. Each is read when
 * first asked for. */
#pragma once

#include "vp-line-table.h"

#include <elfutils/libdw.h>

typedef struct VpDwarfUnit VpDwarfUnit;

/* `die` has the line table, and `tree` the functions: for split DWARF, the skeleton and the unit in
 * the .dwo file. `layout`, which is borrowed, tells where code lies. */
VpDwarfUnit *vp_dwarf_unit_new(Dwarf_Die *die, Dwarf_Die *tree, const VpElfFile *layout);
void vp_dwarf_unit_free(VpDwarfUnit *unit);

VpLineTable *vp_dwarf_unit_lines(VpDwarfUnit *unit);

/* Appends to `chain` the Dwarf_Die of the function at an address, then those of the calls inlined
 * there, outermost first; or nothing. Of several functions there it takes `wanted`, unless that is
 * NULL. */
void vp_dwarf_unit_scopes(VpDwarfUnit *unit, guint64 elf_vaddr, const Dwarf_Die *wanted,
                          GArray *chain);

/* Appends the Dwarf_Die of each function that is entered at an address. */
void vp_dwarf_unit_functions_at(VpDwarfUnit *unit, guint64 elf_vaddr, GArray *functions);
/* Of Dwarf_Die: the functions that are defined here but have no address, as they were discarded or
 * folded into others. */
const GArray *vp_dwarf_unit_homeless(VpDwarfUnit *unit);

/* The addresses (guint64) where this unit's out-of-line copies of a function start, or NULL. */
const GArray *vp_dwarf_unit_copies(VpDwarfUnit *unit, Dwarf_Die *origin);

/* What all copies of a function, inlined or not, refer to. */
Dwarf_Die vp_dwarf_origin(Dwarf_Die *die);
/* Where a function is entered, or 0. */
guint64 vp_dwarf_entry(Dwarf_Die *function);
