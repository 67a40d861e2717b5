/* A way to a robot: ADB, SSH or this computer. Calls block, and may come from several threads at
 * once. Free a link only after its streams. */
#pragma once

#include "vp-download.h"
#include "vp-stream.h"

typedef struct VpLink VpLink;

typedef struct {
    VpStream *(*run)(VpLink *link, const char *command, gint64 deadline, GCancellable *cancellable,
                     GError **error);
    gboolean (*push)(VpLink *link, GBytes *content, const char *path, gint64 deadline,
                     GCancellable *cancellable, GError **error);
    gboolean (*pull)(VpLink *link, const char *path, VpDownload *download, gint64 deadline,
                     GCancellable *cancellable, GError **error);
    void (*free)(VpLink *link);
} VpLinkClass;

/* The first member of every implementation. */
struct VpLink {
    const VpLinkClass *class;
};

void vp_link_free(VpLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpLink, vp_link_free)

/* Starts a program; its arguments stay data. The stream is its stdin and stdout. An old ADB daemon
 * mixes stderr in and has no exit status; other links end with VP_COMMAND_ERROR on a failure. */
VpStream *vp_link_run(VpLink *link, const char *const *argv, gint64 deadline,
                      GCancellable *cancellable, GError **error);

/* Runs a program to its end and returns what it printed, which must fit `max_size`. */
GString *vp_link_output(VpLink *link, const char *const *argv, gsize max_size, gint64 deadline,
                        GCancellable *cancellable, GError **error);

/* Writes a file at an absolute path, in a folder that exists. Its mode is the link's choice. */
gboolean vp_link_push(VpLink *link, GBytes *content, const char *path, gint64 deadline,
                      GCancellable *cancellable, GError **error);

/* Reads the file at an absolute path. One that is larger than the download allows fails with
 * G_IO_ERROR_MESSAGE_TOO_LARGE, and one that the robot cannot read with G_IO_ERROR_NOT_FOUND. */
gboolean vp_link_pull(VpLink *link, const char *path, VpDownload *download, gint64 deadline,
                      GCancellable *cancellable, GError **error);
