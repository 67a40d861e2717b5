/* Where results go: a file that is replaced atomically, or a stream.
 *
 * A regular file is written beside its place and renamed over it by vp_output_commit(), so a
 * failure leaves an existing file whole. Symbolic links are followed and permissions are kept.
 * "-" is standard output; that, /dev/stdout, pipes and devices are written directly. */
#pragma once

#include <gio/gio.h>

typedef struct VpOutput VpOutput;

VpOutput *vp_output_open(const char *path, GError **error);
/* Abandons an output that was not committed. */
void vp_output_free(VpOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpOutput, vp_output_free)

/* Buffered, and owned by the output. Do not close it. */
GOutputStream *vp_output_get_stream(VpOutput *output);
/* Names the output in an error from its stream. */
void vp_output_explain(const VpOutput *output, GError **error);
gboolean vp_output_commit(VpOutput *output, GCancellable *cancellable, GError **error);

/* Opens, writes and commits. */
gboolean vp_output_write_text(const char *path, const GString *text, GError **error);

/* Whether vp_output_open() would succeed. Leaves nothing behind, and does not block on a pipe. */
gboolean vp_output_check(const char *path, GError **error);
