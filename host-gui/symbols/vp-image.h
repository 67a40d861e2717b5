/* One binary: its code and, where there is one, its debug file. It reads only what a question
 * needs. One thread at a time.
 *
 * Strings belong to the image and are never NULL: an absent one is empty. They come from the files,
 * so they need not be UTF-8. */
#pragma once

#include "vp-arch.h"
#include "vp-kinds.h"
#include "vp-walk.h"

#include <glib.h>

typedef struct VpImage VpImage;

/* The numbers are those of .vprof files. */
typedef enum {
    VP_IMAGE_STRIPPED = 1, /* exported names only */
    VP_IMAGE_SYMBOLS = 2,
    VP_IMAGE_DEBUG = 3, /* with lines */
} VpImageQuality;

/* Either path may be NULL, and both may be the same. A finder has checked that they belong
 * together; this does not. Code is never taken from the debug file. */
VpImage *vp_image_new(const char *code_path, const char *debug_path, GError **error);
/* From what a kernel provides: an ELF file such as the vDSO, or else bare code of `arch`. */
VpImage *vp_image_new_from_bytes(GBytes *bytes, enum vp_arch arch);
void vp_image_free(VpImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpImage, vp_image_free)

/* Empty if only a debug file was found. */
const char *vp_image_code_path(const VpImage *image);
/* The file that gives the names, which may be the code file. */
const char *vp_image_debug_path(const VpImage *image);
/* When the older of the two was written, in nanoseconds since 1970, or 0. */
guint64 vp_image_built(const VpImage *image);
enum vp_arch vp_image_arch(const VpImage *image);
VpImageQuality vp_image_quality(VpImage *image);
/* Oddities and their remedies, one a line. Lookups add to them, so ask last. */
const char *vp_image_remarks(VpImage *image);

/* An address outside every segment is given back unchanged. */
guint64 vp_image_elf_vaddr(const VpImage *image, guint64 file_offset);
guint64 vp_image_file_offset(const VpImage *image, guint64 elf_vaddr);
/* Where a symbol lies, such as _text, which tells how far a kernel was moved. */
gboolean vp_image_find_symbol(VpImage *image, const char *raw_name, guint64 *elf_vaddr);
/* Whether a symbol table has a function whose demangled name matches. */
gboolean vp_image_has_function(VpImage *image, const GRegex *pattern);

/* For the walker, with all the rules that the files give. The image owns it. May be NULL. */
struct vp_module *vp_image_module(VpImage *image);

typedef struct {
    const char *name; /* demangled */
    const char *raw_name;
    guint64 function_offset;   /* file offset of its first instruction; 0 for an inlined frame */
    const char *function_file; /* where it is declared */
    guint function_line;
    const char *file; /* the line that runs, or that calls the next frame */
    guint line;       /* 0 if unknown */
    /* What tells the function from others of its name, as in VpFunction. */
    const char *origin_file;
    guint64 origin_order;
} VpImageFrame;

typedef struct {
    /* From the real function to the innermost inlined one; at least one. The array lasts until the
     * next lookup, its strings as long as the image. */
    const VpImageFrame *frames;
    guint frame_count;
    /* The first frame has no name. Its function_offset is the start of the function where anything
     * tells, else the offset that was looked up. */
    gboolean unnamed;
    gboolean thumb;
    gboolean folded; /* the code is that of several functions, and the name tells of them all */
} VpImagePlace;

/* For a return address, look up the byte before it. */
VpImagePlace vp_image_lookup(VpImage *image, guint64 file_offset);

/* Whether several functions were folded into the code at an offset. */
gboolean vp_image_is_folded(VpImage *image, guint64 file_offset);
/* The one that a call meant, by the caller's debug information, or 0. `call_offset` is the byte
 * before the return address. */
guint32 vp_image_choose_variant(VpImage *image, guint64 file_offset, VpImage *caller,
                                guint64 call_offset, guint32 caller_variant);
VpImagePlace vp_image_lookup_variant(VpImage *image, guint64 file_offset, guint32 variant);

/* In hex, the checksum that the compiler noted for a source file, or NULL. `file_offset` is that of
 * any code from that file. */
char *vp_image_source_md5(VpImage *image, guint64 file_offset, const char *path);
