/* Names the addresses of one binary from the best that is known: a file on this computer, or the
 * names, symbols and bytes that the recording carries. One thread at a time. */
#pragma once

#include "vp-finder.h"
#include "vp-generated.h"
#include "vp-profile.h"
#include "vp-stored-names.h"
#include "vp-symbol-table.h"

/* What the namers of one recording share. It outlives them. */
typedef struct {
    VpFinder *finder;
    GCancellable *cancellable; /* may be NULL */
    VpSymbolTable *kallsyms;
    VpGenerated *generated;
    gboolean may_be_local; /* see VpIdentity */
} VpNaming;

typedef struct VpNamer VpNamer;

/* Borrows the binary's strings. */
VpNamer *vp_namer_new(const VpNaming *naming, const VpBinary *binary);
void vp_namer_free(VpNamer *namer);

/* The image of a kernel-provided page, or the perf map of anonymous code, piece by piece. */
void vp_namer_add_bytes(VpNamer *namer, const void *bytes, gsize size);
/* Used where no file gives a name. `start` counts like the binary's frames, as a file offset or a
 * runtime address; size 0 reaches to the next symbol. */
void vp_namer_add_symbol(VpNamer *namer, guint64 start, guint64 size, const char *raw_name);
/* Where to add names found earlier. They are used unless a file of at least their quality is. */
VpStoredNames *vp_namer_stored(VpNamer *namer);
/* Says that elf_vaddr = file_offset + bias, for when the file is not found. */
void vp_namer_set_bias(VpNamer *namer, guint64 bias);
/* See VpIdentity. */
void vp_namer_set_text_offset(VpNamer *namer, guint64 file_offset);
/* Says where a kernel had a symbol, such as _text. Only then can its vmlinux be used. */
void vp_namer_set_anchor(VpNamer *namer, const char *raw_name, guint64 runtime_addr);

/* Looks for its file once more when it is next needed, as after pulling it. */
void vp_namer_search_again(VpNamer *namer);
/* Whether it is a file whose code has not been found so far. */
gboolean vp_namer_lacks_file(const VpNamer *namer);

/* NULL where the code is not at hand. */
struct vp_module *vp_namer_module(VpNamer *namer);
/* Looks for the file, and tells whether vp_namer_prepare() has work. That opens its debug
 * information ahead of the first lookup, and touches nothing that other namers share. */
gboolean vp_namer_needs_preparing(VpNamer *namer);
void vp_namer_prepare(VpNamer *namer);
/* Always at least one frame. Lasts until the next call. */
VpPlace vp_namer_lookup(VpNamer *namer, guint64 file_offset, guint32 variant);
/* Whether the caller may tell which of several functions the code at an offset is. */
gboolean vp_namer_is_folded(VpNamer *namer, guint64 file_offset);
/* That function's variant, or 0. `caller` is the namer of the site's binary. */
guint32 vp_namer_choose_variant(VpNamer *namer, guint64 file_offset, VpNamer *caller,
                                VpCallSite site);
/* Sets the binary's quality, files and remarks in `profile`. Call it after the lookups. */
void vp_namer_describe(VpNamer *namer, VpProfile *profile, guint32 binary);

VpIdentity vp_binary_identity(const VpBinary *binary);
