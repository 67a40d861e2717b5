/* Names the addresses of one binary from the best that is known: a file on this computer, or the
 * names, symbols and bytes that the recording carries. One thread at a time. */
#pragma once

#include "vp-finder.h"
#include "vp-profile.h"
#include "vp-symbol-table.h"

/* What the namers of one recording share. It outlives them. */
typedef struct {
    VpFinder *finder;
    GCancellable *cancellable; /* may be NULL */
    VpSymbolTable *kallsyms;
    gboolean may_be_local; /* see VpIdentity */
} VpNaming;

/* The numbers are stored in .vprof files. */
typedef enum {
    VP_PLACE_UNNAMED = 1 << 0,
    VP_PLACE_THUMB = 1 << 1,
    VP_PLACE_ALL_INLINED = 1 << 2, /* the first frame too */
    VP_PLACE_MADE_UP = 1 << 3,     /* the offset only tells this place from others */
} VpPlaceFlags;

/* Above VP_NAMES_DEBUG: names that no file could improve on. Stored in .vprof files. */
enum {
    VP_NAMES_FINAL = 4
};

/* The frames at an address, from the real function to the innermost inlined one. */
typedef struct {
    guint64 elf_vaddr;
    guint flags;
    guint frame_count;
    const VpImageFrame *frames;
} VpPlace;

typedef struct VpNamer VpNamer;

/* Borrows the binary's strings. */
VpNamer *vp_namer_new(const VpNaming *naming, const VpBinary *binary);
void vp_namer_free(VpNamer *namer);

/* The image of a kernel-provided page, or the perf map of anonymous code, piece by piece. */
void vp_namer_add_bytes(VpNamer *namer, const void *bytes, gsize size);
/* Used where no file gives a name. `start` counts like the binary's frames, as a file offset or a
 * runtime address; size 0 reaches to the next symbol. */
void vp_namer_add_symbol(VpNamer *namer, guint64 start, guint64 size, const char *raw_name);
/* A copy that lasts as long as the namer. */
const char *vp_namer_keep_text(VpNamer *namer, const char *text);
/* Adds names found earlier, whose strings must last as long. They are used unless a file of at
 * least their quality is found. */
void vp_namer_add_place(VpNamer *namer, guint64 file_offset, const VpPlace *place, guint quality);
/* Says that elf_vaddr = file_offset + bias, for when the file is not found. */
void vp_namer_set_bias(VpNamer *namer, guint64 bias);
/* See VpIdentity. */
void vp_namer_set_text_offset(VpNamer *namer, guint64 file_offset);
/* Says where a kernel had a symbol, such as _text. Only then can its vmlinux be used. */
void vp_namer_set_anchor(VpNamer *namer, const char *raw_name, guint64 runtime_addr);

/* Looks for a missing file once more when it is next needed, as after pulling it. */
void vp_namer_search_again(VpNamer *namer);

/* NULL where the code is not at hand. */
struct vp_module *vp_namer_module(VpNamer *namer);
/* Looks for the file, and tells whether vp_namer_prepare() has work. That opens its debug
 * information ahead of the first lookup, and touches nothing that other namers share. */
gboolean vp_namer_needs_preparing(VpNamer *namer);
void vp_namer_prepare(VpNamer *namer);
/* Always at least one frame. Lasts until the next call. */
VpPlace vp_namer_lookup(VpNamer *namer, guint64 file_offset);
/* Sets the binary's quality, files and remarks in `profile`. Call it after the lookups. */
void vp_namer_describe(VpNamer *namer, VpProfile *profile, guint32 binary);

VpIdentity vp_binary_identity(const VpBinary *binary);
