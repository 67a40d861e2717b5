/* How to connect. All fields may be zero. They are used only until the connecting call returns,
 * and the callbacks run in its thread. */
#pragma once

#include <glib.h>

typedef struct {
    const char *ssh_key_file; /* else the one remembered for the address, else ssh's own choice */

    /* Asks whether to trust a host that ssh has not seen before. It may block for as long as the
     * user takes; the deadline waits. Without it, an unknown host is refused. */
    gboolean (*confirm_host_key)(const char *host, const char *fingerprint, gpointer user_data);

    /* A sentence to show while connecting, such as that the robot is waiting for approval. */
    void (*status)(const char *message, gpointer user_data);

    gpointer user_data;
} VpConnectOptions;
