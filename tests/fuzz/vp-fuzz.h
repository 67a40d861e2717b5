/* A fuzz target is a file that defines these two functions. libFuzzer or test-fuzz.c drives it; see
 * docs/limits.md. */
#pragma once

#include "vp-buffer.h"
#include "vp-reader.h"

#include <gio/gio.h>

/* Runs one input, which is an exact block of the heap, and aborts if the result is unsound. Returns
 * whether the parser got something out of it, as it must from every seed. */
gboolean vp_fuzz_run(struct vp_reader input);
/* Adds valid inputs, as GBytes. */
void vp_fuzz_seed(GPtrArray *seeds);

/* For the targets. */

/* Empties the buffer. */
void vp_fuzz_add_buffer(GPtrArray *seeds, struct vp_buffer *buffer);
void vp_fuzz_add_text(GPtrArray *seeds, const char *text);
/* Adds the files that match a pattern, from the top of the build. */
void vp_fuzz_add_built(GPtrArray *seeds, const char *pattern);

/* The small libraries that meson.build makes. */
#define VP_FUZZ_PROGRAMS "tests/fuzz/*.elf"

/* Numbers of `size` bytes each. */
void vp_fuzz_put(struct vp_buffer *buffer, gsize size, const guint64 *numbers, gsize count);
#define VP_FUZZ_PUT(buffer, size, ...)                                                             \
    vp_fuzz_put(buffer, size, (const guint64[]){__VA_ARGS__},                                      \
                G_N_ELEMENTS(((const guint64[]){__VA_ARGS__})))

/* A copy of .vprof chunks, each of which is given the size and checksums that fit the bytes up to
 * the next. One whose CRC is all ones is left as it is. */
GBytes *vp_fuzz_seal_chunks(struct vp_reader input);

/* The rest of a reader, on the heap by itself. */
GBytes *vp_fuzz_copy(struct vp_reader reader);
struct vp_reader vp_fuzz_reader(GBytes *bytes);
/* Reads a string to its end, so that a sanitizer sees where it lies. */
void vp_fuzz_touch(const char *text);
