/* ADB's messages, as they cross TCP and USB. */
#pragma once

#include "vp-stream.h"

enum {
    VP_ADB_CNXN = 0x4e584e43,
    VP_ADB_AUTH = 0x48545541,
    VP_ADB_OPEN = 0x4e45504f,
    VP_ADB_OKAY = 0x59414b4f,
    VP_ADB_WRTE = 0x45545257,
    VP_ADB_CLSE = 0x45534c43,
    VP_ADB_STLS = 0x534c5453,
};

enum {
    VP_ADB_HEADER_SIZE = 24,
    VP_ADB_MAX_PAYLOAD = 1 << 20,
    VP_ADB_VERSION_WITHOUT_CHECKSUMS = 0x01000001,
};

typedef struct {
    guint32 command;
    guint32 arg0;
    guint32 arg1;
    gboolean checksum_matches;
    GBytes *payload;
} VpAdbMessage;

void vp_adb_message_clear(VpAdbMessage *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpAdbMessage, vp_adb_message_clear)

/* Header and payload. The checksum is always right, which suits every version. */
GBytes *vp_adb_message_encode(guint32 command, guint32 arg0, guint32 arg1, const void *payload,
                              gsize size);

/* Whether VP_ADB_HEADER_SIZE bytes have the form of a header. */
gboolean vp_adb_message_is_header(const guint8 *bytes);

/* After a failure the wire is of no further use. */
gboolean vp_adb_message_read(VpStream *wire, VpAdbMessage *message, gint64 deadline,
                             GCancellable *cancellable, GError **error);
