/* Qualified names, such as ns::Type::method, for functions that have no linkage name. DWARF leads
 * only from parents to children, so the children of each scope on the way are listed once. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

typedef struct VpDwarfNames VpDwarfNames;

VpDwarfNames *vp_dwarf_names_new(void);
void vp_dwarf_names_free(VpDwarfNames *names);

/* Empty for a function without any name. */
char *vp_dwarf_names_qualify(VpDwarfNames *names, Dwarf_Die *function);
