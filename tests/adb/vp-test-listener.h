/* A free loopback port, and a thread that accepts connections on it. */
#pragma once

#include <gio/gio.h>

typedef struct VpTestListener VpTestListener;

/* Called in the listener's thread, with a socket that it borrows. */
typedef void (*VpTestAccepted)(GSocket *socket, gpointer user_data);

VpTestListener *vp_test_listener_new(VpTestAccepted accepted, gpointer user_data);
VpTestListener *vp_test_listener_new_at(guint16 port, VpTestAccepted accepted, gpointer user_data);

/* Resets the connections that wait, and refuses new ones meanwhile. For the thread of a listener
 * whose port was chosen. */
void vp_test_listener_refuse_for(VpTestListener *listener, guint milliseconds);

/* Holds a port that refuses every connection. */
VpTestListener *vp_test_listener_new_closed(void);

void vp_test_listener_free(VpTestListener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTestListener, vp_test_listener_free)

/* 127.0.0.1:PORT */
const char *vp_test_listener_get_address(const VpTestListener *listener);
guint16 vp_test_listener_get_port(const VpTestListener *listener);
