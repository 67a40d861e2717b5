/* The bytes of an input: mapped, read from a pipe, or unpacked. Any thread. */
#pragma once

#include <gio/gio.h>

/* The bytes of a file, mapped where it is a regular one; "-" is standard input. */
GBytes *vp_import_load(const char *path, GCancellable *cancellable, GError **error);

/* Gives a mapped file's pages back to the system; reading them again fetches them again. Does
 * nothing to bytes that vp_import_load() did not map. */
void vp_content_release_pages(GBytes *content);

gboolean vp_content_is_gzip(GBytes *content);

/* Unpacks all members of a gzip file, or stops once it has `enough` bytes. One that ends early
 * gives what it holds and sets `cut_short`. */
GBytes *vp_content_gunzip(GBytes *content, gsize enough, gboolean *cut_short,
                          GCancellable *cancellable, GError **error);
