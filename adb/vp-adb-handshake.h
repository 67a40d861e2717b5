/* The greeting that opens an ADB connection, with authentication where the device wants it. */
#pragma once

#include "vp-stream.h"

enum {
    VP_ADB_GREETING_TIMEOUT_S = 20,
    VP_ADB_APPROVAL_TIMEOUT_S = 120,
};

typedef struct {
    /* Tried after the user's ~/.android/adbkey; made if a device wants a key and neither exists. */
    const char *own_key_file;
    /* Called once the device is asking its owner to approve the key. May be NULL. */
    void (*awaiting_approval)(gpointer user_data);
    gpointer user_data;
} VpAdbAuth;

/* What both ends agreed. */
typedef struct {
    gsize max_payload;
    gboolean has_checksums;
    gboolean has_shell_v2;
} VpAdbTerms;

/* Waits `silence_s` for the device's first answer. A key that is refused, or not approved in time,
 * gives G_IO_ERROR_PERMISSION_DENIED. */
gboolean vp_adb_handshake(VpStream *wire, const VpAdbAuth *auth, VpAdbTerms *terms,
                          double silence_s, gint64 deadline, GCancellable *cancellable,
                          GError **error);

/* Whether a comma-separated list of features offers the shell protocol. */
gboolean vp_adb_features_have_shell_v2(const char *features);
