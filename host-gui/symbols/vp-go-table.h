/* The table of functions, lines and frame sizes (pclntab) that even a stripped Go program keeps for
 * its own stack traces. The layouts of Go 1.2, 1.16, 1.18 and 1.20 onwards. */
#pragma once

#include "vp-elf-file.h"
#include "vp-rule.h"

typedef struct VpGoTable VpGoTable;

/* NULL for a program that is not Go, and with a line in `remarks` if its table cannot be read.
 * Borrows the file. */
VpGoTable *vp_go_table_find(const VpElfFile *file, GString *remarks);
/* From the table's own bytes, which it borrows. `text` is where the code starts. */
VpGoTable *vp_go_table_new(struct vp_reader bytes, guint64 text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpGoTable, g_free)

typedef struct {
    guint64 start;
    guint64 end;
    const char *name;
    const char *file; /* with `line`, of the address that was looked up; may be empty */
    guint line;
} VpGoPlace;

gboolean vp_go_table_lookup(const VpGoTable *table, guint64 elf_vaddr, VpGoPlace *place);
gboolean vp_go_table_rule(const VpGoTable *table, enum vp_arch arch, guint64 elf_vaddr,
                          struct vp_rule *rule);
