/* A library's instructions and functions as binutils sees them, given its debug file. */
#pragma once

#include <glib.h>

typedef struct {
    guint32 addr;
    guint8 size;
    gboolean thumb;
    const char *text;     /* mnemonic and operands */
    const char *function; /* its name */
    guint32 function_addr;
} VpListed;

typedef struct {
    char *disassembly; /* owns the strings */
    GArray *instructions;
} VpListing;

/* From an unstripped file, whose mapping symbols tell ARM from Thumb and both from data. */
VpListing *vp_listing_new(const char *path);
void vp_listing_free(VpListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpListing, vp_listing_free)
