/* The ADB client: a device reached over TCP, over USB, or through an adb server. Calls block, and
 * may come from several threads at once. */
#pragma once

#include "vp-adb-handshake.h"

typedef struct VpAdbDevice VpAdbDevice;

typedef enum {
    VP_ADB_PATIENT,
    VP_ADB_BRIEF, /* for a caller that has another way to try */
} VpAdbPatience;

/* Waits some seconds for a daemon that is restarting. One that serves another client gives
 * G_IO_ERROR_BUSY. */
VpAdbDevice *vp_adb_device_connect_tcp(const char *host, guint16 port, const VpAdbAuth *auth,
                                       VpAdbPatience how_long, gint64 deadline,
                                       GCancellable *cancellable, GError **error);

/* `wire` comes from vp_adb_usb_open() or is any other stream to a daemon. It is taken. */
VpAdbDevice *vp_adb_device_connect_wire(VpStream *wire, const VpAdbAuth *auth, gint64 deadline,
                                        GCancellable *cancellable, GError **error);

/* For a device that vp_adb_server_list() names. */
VpAdbDevice *vp_adb_device_connect_through_server(const char *serial, gint64 deadline,
                                                  GCancellable *cancellable, GError **error);

/* Only after its streams. */
void vp_adb_device_free(VpAdbDevice *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpAdbDevice, vp_adb_device_free)

/* Starts a shell command, whose stdin and stdout are the stream, unaltered. An old daemon mixes
 * stderr in and has no exit status; with a newer one a failure ends in VP_COMMAND_ERROR. */
VpStream *vp_adb_device_run(VpAdbDevice *device, const char *command, gint64 deadline,
                            GCancellable *cancellable, GError **error);

/* Opens a service, such as the "sync:" of vp-adb-sync.h. */
VpStream *vp_adb_device_open(VpAdbDevice *device, const char *service, gint64 deadline,
                             GCancellable *cancellable, GError **error);
