/* The robots that can be found without scanning a network, and those that the user added. */
#pragma once

#include "vp-deadline.h"

/* In the order of the list. */
typedef enum {
    VP_FOUND_IN_ENVIRONMENT, /* ANKI_ROBOT_HOST */
    VP_FOUND_IN_FILE,        /* robot_ip.txt in the working folder */
    VP_FOUND_ON_USB,
    VP_FOUND_BY_ADB_SERVER,
    VP_FOUND_REMEMBERED,
    VP_FOUND_BY_MDNS,
    VP_FOUND_LOCAL,
} VpFoundBy;

/* The strings are printable UTF-8, but not markup. */
typedef struct {
    char *address; /* for vp_robot_connect(); unique in a list */
    char *name;    /* "Vector-A1B2" or "This computer"; the address if nothing better is known */
    char *problem; /* why connecting would fail, such as "unauthorized", or NULL */
    VpFoundBy found_by;
    gboolean remembered; /* also when it was found another way first */
} VpFoundRobot;

/* A few words, such as "USB" or "robot_ip.txt". */
const char *vp_found_by_describe(VpFoundBy found_by);

/* An array of VpFoundRobot pointers, which it owns; this computer is always the last. Blocks for
 * up to two seconds while mDNS answers, and gives what it has at the deadline or if cancelled. */
GPtrArray *vp_discovery_list(gint64 deadline, GCancellable *cancellable);

/* The address for a command that names none: ANKI_ROBOT_HOST, robot_ip.txt, else the only robot
 * found, which is never this computer. Blocks likewise. */
char *vp_discovery_default_address(gint64 deadline, GCancellable *cancellable, GError **error);

/* Messages on what a list passes over: a bad address in the environment, or a bad line in a file.
 */
GPtrArray *vp_discovery_list_problems(void);

/* Remembered robots are kept in the user's configuration folder. vp_robot_connect() uses the key
 * file, which may be NULL, unless it is given another. Both fail if the file has a bad line. */
gboolean vp_discovery_remember(const char *address, const char *ssh_key_file, GError **error);
gboolean vp_discovery_forget(const char *address, GError **error);

/* Watches from a thread of its own. `changed` gets the first list and each different one, in the
 * main context that was the thread's default at creation, and never after the monitor is freed
 * there. It may keep a reference to the array. */
typedef struct VpDiscovery VpDiscovery;
typedef void (*VpDiscoveryChanged)(GPtrArray *robots, gpointer user_data);

VpDiscovery *vp_discovery_new(VpDiscoveryChanged changed, gpointer user_data);
void vp_discovery_free(VpDiscovery *discovery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpDiscovery, vp_discovery_free)
