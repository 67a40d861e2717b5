/* What decides where perf and Hotspot load an ELF file, and where they look for its names. */
#pragma once

#include <glib.h>

typedef struct {
    gboolean is_fixed;    /* it is found only at the addresses that it was linked for */
    guint64 start_vaddr;  /* of its first segment */
    guint64 end_vaddr;    /* of its last */
    gboolean has_symbols; /* a full table of its own; a stand-in's does not count */
    gboolean is_stand_in;
    gboolean is_prelinked;
    char *build_id;
    char *debuglink; /* without folders; NULL if it has none */
} VpElfOutline;

/* All zero for a file that cannot be read. */
VpElfOutline vp_elf_outline_read(const char *path);
void vp_elf_outline_clear(VpElfOutline *outline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpElfOutline, vp_elf_outline_clear)
