/* For formats that hold names, not addresses: fills a profile's functions and stacks directly. */
#pragma once

#include "vp-input.h"

typedef struct {
    guint32 binary;
    const char *name;     /* perhaps mangled; NULL, empty or "[unknown]" if there is none */
    const char *raw_name; /* NULL if that is `name` */
    guint64 address;      /* within the binary, or 0 */
    guint64 function_address;
    const char *function_file;
    guint32 function_line;
    const char *file;
    guint32 line;
    gboolean inlined;
} VpNamedFrame;

typedef struct {
    VpInput *input;
    VpProfile *profile;
    VP_TABLE(guint32) frames; /* of the stack that is being read */
    guint64 text_bytes;
    guint32 counted_threads, counted_binaries, counted_events; /* in text_bytes */
} VpNamedStacks;

/* Has `read` fill a new profile, and finishes that; NULL if the input has failed. `format` is for
 * the info key. */
VpProfile *vp_named_stacks_import(VpInput *input, const char *format,
                                  void (*read)(VpNamedStacks *stacks));

/* The frame's id. Code without a name is called library+offset. Past a limit it fails the input,
 * which the next push tells. */
guint32 vp_named_stacks_frame(VpNamedStacks *stacks, const VpNamedFrame *named);

/* Adds the caller of the frames pushed so far. */
gboolean vp_named_stacks_push(VpNamedStacks *stacks, guint32 frame);
/* Adds `sample` with the frames pushed as its stack. They stay until `frames` is emptied. */
gboolean vp_named_stacks_add_sample(VpNamedStacks *stacks, VpSample sample);
