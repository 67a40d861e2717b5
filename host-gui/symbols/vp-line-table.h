/* One unit's DWARF line table, versions 2 to 5.
 *
 * libdw has a reader, but it hides the checksums of source files, and it mixes the rows of
 * functions that the linker discarded with those of the code that lies at their address. */
#pragma once

#include "vp-elf-file.h"

typedef struct VpLineTable VpLineTable;

enum {
    VP_MD5_SIZE = 16
};

/* The sections that tables draw on. */
typedef struct {
    struct vp_reader line;
    struct vp_reader line_str;
    struct vp_reader str;
} VpLineSections;

/* Reads the header at `offset`. A damaged table is a short or empty one. Borrows the sections'
 * bytes and `compile_dir`, which may be NULL. */
VpLineTable *vp_line_table_new(const VpLineSections *sections, guint64 offset,
                               const char *compile_dir);
void vp_line_table_free(VpLineTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpLineTable, vp_line_table_free)

/* The whole path of a file by its number, or empty. The table owns it. */
const char *vp_line_table_path(VpLineTable *table, guint64 file);
/* The checksum that the compiler noted for a path, or NULL. */
const guint8 *vp_line_table_md5(VpLineTable *table, const char *path);

/* Sets the frame's `file` and `line` if a row holds the address. `layout` tells where code lies.
 * Functions that were folded into one each have rows for it; `function`, which may be NULL, says
 * whose are wanted. */
void vp_line_table_lookup(VpLineTable *table, const VpElfFile *layout, guint64 elf_vaddr,
                          const VpImageFrame *function, VpImageFrame *frame);
/* The file of the function that is entered at an address, even where it opens with inlined code; or
 * empty. */
const char *vp_line_table_opening_path(VpLineTable *table, const VpElfFile *layout, guint64 entry);
