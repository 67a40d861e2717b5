/* The robots that announce themselves by mDNS, as Avahi knows them. Where Avahi is not running
 * there are none, until it starts. */
#pragma once

#include <glib.h>

typedef struct VpMdns VpMdns;

/* Works while `context` is iterated, and belongs to the thread that does so. */
VpMdns *vp_mdns_new(GMainContext *context);
void vp_mdns_free(VpMdns *mdns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpMdns, vp_mdns_free)

/* Whether no more answers are expected for now. */
gboolean vp_mdns_is_settled(const VpMdns *mdns);

/* Calls `visit` with each robot's name and IPv4 address. The network chose the name. */
void vp_mdns_foreach(const VpMdns *mdns,
                     void (*visit)(const char *name, const char *ip, gpointer user_data),
                     gpointer user_data);
