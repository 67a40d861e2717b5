/* Where results go: a file that is replaced atomically, or a stream.
 *
 * A regular file is written beside its place and renamed over it by vp_output_commit(), so a
 * failure leaves an existing file whole. Symbolic links are followed and permissions are kept.
 * "-" is standard output; that, /dev/stdout, pipes and devices are written directly.
 *
 * It refuses to write over a program, or over one of vp-inputs.h. */
#pragma once

#include <gio/gio.h>

typedef struct VpOutput VpOutput;

VpOutput *vp_output_open(const char *path, GError **error);
/* For a file of our own, as in a cache: only the user may read it, and it replaces whatever is
 * there, be it a link or a program. `remedy` must last, and ends the errors of opening and
 * renaming. */
VpOutput *vp_output_open_own(const char *path, const char *remedy, GError **error);
/* Abandons an output that was not committed. */
void vp_output_free(VpOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpOutput, vp_output_free)

/* Buffered, and owned by the output. Do not close it. */
GOutputStream *vp_output_get_stream(VpOutput *output);
/* Names the output in an error from its stream. */
void vp_output_explain(const VpOutput *output, GError **error);
/* The path of what a file of our own holds so far, to check it before the commit. NULL on error. */
const char *vp_output_flush_draft(VpOutput *output, GError **error);
gboolean vp_output_commit(VpOutput *output, GCancellable *cancellable, GError **error);

/* Opens, writes and commits. */
gboolean vp_output_write_text(const char *path, const GString *text, GError **error);

/* Puts a copy of `source`, or these bytes, at `path`, unless the same is there already. Any other
 * file there, a program too, is moved aside. */
gboolean vp_output_place_file(const char *path, const char *source, GCancellable *cancellable,
                              GError **error);
gboolean vp_output_place_bytes(const char *path, GBytes *bytes, GCancellable *cancellable,
                               GError **error);

/* PATH.old for the first generation, PATH.old.2 for the second, and so on. It passes over names
 * that are those of inputs, or of anything but regular files. */
char *vp_output_name_aside(const char *path, guint generation);
/* Gives a copy of `aside`, or NULL. */
char *vp_output_move_aside(const char *path, const char *aside, GError **error);

/* Called just before a file is replaced with the finished `replacement`. It may move the file away,
 * or fail the commit. There is one for the process. */
typedef gboolean (*VpOutputKeeper)(const char *path, const char *replacement, GError **error);
void vp_output_set_keeper(VpOutputKeeper keeper);

/* For a process that must exit at once: deletes the files of all outputs that are not committed. */
void vp_output_abandon_all(void);

/* Whether vp_output_open() would succeed. Leaves nothing behind, and does not block on a pipe. */
gboolean vp_output_check(const char *path, GError **error);
