/* The real servers that stand in for a robot's and a user's, and a network to keep them in. */
#pragma once

#include "vp-test-server.h"
#include "vp-test.h"

/* One with nothing but loopback, and an empty /run. FALSE unless root. Call it first of all. */
gboolean enter_own_network(void);

#define start_daemon(...) vp_test_start(VP_TEST_SILENT, __VA_ARGS__)
void stop_daemon(GSubprocess *daemon);

/* Each sets ANDROID_ADB_SERVER_PORT. The server leaves this computer's USB, emulators and mDNS
 * alone. */
guint16 set_unused_server_port(void);
GSubprocess *start_adb_server(void);

/* Returns the path of a new private key in the test's home. */
const char *make_key(const char *name, const char *passphrase);
/* An sshd that takes this key, held to the host key algorithm of the robot's OpenSSH 7.1. */
VpTestServer *start_sshd(const char *key);
