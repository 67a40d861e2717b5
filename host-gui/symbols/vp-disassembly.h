/* The instructions of one function. Once made it needs no image, and any thread may read it. */
#pragma once

#include "vp-image.h"

/* Strings are valid UTF-8 and never NULL. */
typedef struct {
    guint64 file_offset;
    guint64 elf_vaddr;
    guint size;
    const char *bytes; /* in hex, grouped as objdump does */
    const char *text;  /* "bl 0x1234"; ".word 0x00000010" for data */
    gboolean is_data;
    gboolean has_target;   /* a branch or call to a fixed address */
    guint64 target_offset; /* its file offset */
    const char *target;    /* "memcpy@plt", "main+0x1c", or empty */
    const char *file;      /* of the innermost inlined frame */
    guint line;
    const char *outer_file; /* of the function itself: the line where that frame was inlined */
    guint outer_line;
} VpInstruction;

typedef struct {
    const char *mode;     /* "ARM", "Thumb", "AArch64", "x86-64" or "x86" */
    GArray *instructions; /* of VpInstruction, by address */
    GStringChunk *strings;
} VpDisassembly;

/* Of the function around `file_offset`. `thumb` is what the caller knows from a stack walk; it
 * counts only where the binary itself does not tell. */
VpDisassembly *vp_disassembly_new(VpImage *image, guint64 file_offset, gboolean thumb,
                                  GError **error);
void vp_disassembly_free(VpDisassembly *disassembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpDisassembly, vp_disassembly_free)

/* The index of the instruction that holds an offset, or -1. */
int vp_disassembly_index(const VpDisassembly *disassembly, guint64 file_offset);
