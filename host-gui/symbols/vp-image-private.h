/* What the rest of this layer needs of an image. */
#pragma once

#include "vp-elf-symbols.h"

/* Takes its own references. `code` or `debug` may be NULL. `shared` is the file that dwz split off
 * `debug`, or NULL. */
VpImage *vp_image_new_from_files(VpElfFile *code, VpElfFile *debug, VpElfFile *shared);

/* The code file's bytes; empty if there is only a debug file. */
struct vp_reader vp_image_bytes(const VpImage *image);

/* The function around an offset. False if nothing tells. */
gboolean vp_image_function_span(VpImage *image, guint64 file_offset, struct vp_function_span *span);
/* The offsets of the section, or bare code, that holds an offset. False outside the code. */
gboolean vp_image_code_span(const VpImage *image, guint64 file_offset, guint64 *start,
                            guint64 *end);
VpContent vp_image_content(VpImage *image, guint64 file_offset);
