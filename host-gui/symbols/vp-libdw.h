/* Opens a file with libdw, first adjusting our private mapping of it where libdw needs that. */
#pragma once

#include "vp-elf-file.h"

#include <elfutils/libdw.h>

/* NULL if the file has no DWARF that libdw can read. */
Dwarf *vp_libdw_begin(const VpElfFile *file);

/* The .dwo file that a skeleton unit names, or NULL. */
const char *vp_libdw_dwo_name(Dwarf_Die *unit);

/* Like dwarf_child(), but also for a skeleton unit whose children were hidden from libdw. */
gboolean vp_libdw_first_child(Dwarf_Die *parent, Dwarf_Die *child);
