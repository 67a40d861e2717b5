/* This computer posing as a robot: a loopback port with a daemon for each connection, as under
 * inetd. Commands really run, with the test's home. For root, /run is an empty noexec mount that
 * only this server sees, so whatever is deployed goes with it. */
#pragma once

#include <glib.h>

typedef struct VpTestServer VpTestServer;

/* The daemon gets the socket as stdin and stdout. */
VpTestServer *vp_test_server_new(const char *const *argv);

/* The strict stand-in for the robot's adbd; old-adbd/main.c lists its options. NULL ends them.
 */
VpTestServer *vp_test_server_new_old_adbd(const char *option, ...);

/* That stand-in as the robot has it on TCP: it serves one client while others get no answer, and
 * after each its port refuses for `restart_ms`. Freeing it and making another is a reboot. */
VpTestServer *vp_test_server_new_lone_adbd(guint16 port, guint restart_ms);
guint16 vp_test_find_free_port(void);

void vp_test_server_free(VpTestServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTestServer, vp_test_server_free)

/* 127.0.0.1:PORT */
const char *vp_test_server_get_address(const VpTestServer *server);
guint vp_test_server_count_connections(VpTestServer *server);
