#include "vp-mdns.h"

#include <avahi-client/client.h>
#include <avahi-client/lookup.h>
#include <avahi-glib/glib-watch.h>

#define SERVICE_TYPE "_ankivector._tcp"

enum {
    MAX_SERVICES = 256
};

typedef struct {
    AvahiIfIndex interface;
    char *name;
    AvahiServiceResolver *resolver; /* kept, since it reports a change of address */
    gboolean answered;
    char ip[AVAHI_ADDRESS_STR_MAX]; /* empty while unknown */
} Service;

struct VpMdns {
    AvahiGLibPoll *poll;
    AvahiClient *client;
    AvahiServiceBrowser *browser; /* the client frees it */
    gboolean browsed;
    GPtrArray *services;
};

static void service_free(gpointer data)
{
    Service *service = data;
    g_clear_pointer(&service->resolver, avahi_service_resolver_free);
    g_free(service->name);
    g_free(service);
}

static void on_resolved(AvahiServiceResolver *resolver, AvahiIfIndex interface,
                        AvahiProtocol protocol, AvahiResolverEvent event, const char *name,
                        const char *type, const char *domain, const char *host,
                        const AvahiAddress *address, uint16_t port, AvahiStringList *text,
                        AvahiLookupResultFlags flags, void *data)
{
    Service *service = data;
    service->answered = TRUE;
    service->ip[0] = '\0';
    if (event == AVAHI_RESOLVER_FOUND)
        avahi_address_snprint(service->ip, sizeof service->ip, address);
}

static void add_service(VpMdns *self, AvahiIfIndex interface, const char *name, const char *domain)
{
    Service *service = g_new0(Service, 1);
    service->interface = interface;
    service->name = g_strdup(name);
    service->resolver = avahi_service_resolver_new(self->client, interface, AVAHI_PROTO_INET, name,
                                                   SERVICE_TYPE, domain, AVAHI_PROTO_INET,
                                                   AVAHI_LOOKUP_NO_TXT, on_resolved, service);
    service->answered = service->resolver == NULL;
    g_ptr_array_add(self->services, service);
}

static void remove_service(VpMdns *self, AvahiIfIndex interface, const char *name)
{
    for (guint i = self->services->len; i-- > 0;) {
        const Service *service = self->services->pdata[i];
        if (service->interface == interface && g_str_equal(service->name, name))
            g_ptr_array_remove_index(self->services, i);
    }
}

static void on_browsed(AvahiServiceBrowser *browser, AvahiIfIndex interface, AvahiProtocol protocol,
                       AvahiBrowserEvent event, const char *name, const char *type,
                       const char *domain, AvahiLookupResultFlags flags, void *data)
{
    VpMdns *self = data;
    if (event == AVAHI_BROWSER_NEW && self->services->len < MAX_SERVICES)
        add_service(self, interface, name, domain);
    else if (event == AVAHI_BROWSER_REMOVE)
        remove_service(self, interface, name);
    else if (event == AVAHI_BROWSER_ALL_FOR_NOW || event == AVAHI_BROWSER_FAILURE)
        self->browsed = TRUE;
}

static void disconnect(VpMdns *self)
{
    g_ptr_array_set_size(self->services, 0);
    g_clear_pointer(&self->client, avahi_client_free);
    self->browser = NULL;
}

static void connect_to_avahi(VpMdns *self);

/* The first call comes before avahi_client_new() has returned. */
static void on_client_changed(AvahiClient *client, AvahiClientState state, void *data)
{
    VpMdns *self = data;
    if (state == AVAHI_CLIENT_FAILURE && self->client) {
        disconnect(self);
        connect_to_avahi(self);
    } else if (state != AVAHI_CLIENT_FAILURE && state != AVAHI_CLIENT_CONNECTING &&
               !self->browser) {
        self->browser = avahi_service_browser_new(client, AVAHI_IF_UNSPEC, AVAHI_PROTO_INET,
                                                  SERVICE_TYPE, NULL, 0, on_browsed, self);
    }
}

static void connect_to_avahi(VpMdns *self)
{
    self->client = avahi_client_new(avahi_glib_poll_get(self->poll), AVAHI_CLIENT_NO_FAIL,
                                    on_client_changed, self, NULL);
}

VpMdns *vp_mdns_new(GMainContext *context)
{
    VpMdns *self = g_new0(VpMdns, 1);
    self->services = g_ptr_array_new_with_free_func(service_free);
    self->poll = avahi_glib_poll_new(context, G_PRIORITY_DEFAULT);
    connect_to_avahi(self);
    return self;
}

void vp_mdns_free(VpMdns *self)
{
    disconnect(self);
    avahi_glib_poll_free(self->poll);
    g_ptr_array_unref(self->services);
    g_free(self);
}

gboolean vp_mdns_is_settled(const VpMdns *self)
{
    for (guint i = 0; i < self->services->len; i++) {
        if (!((const Service *)self->services->pdata[i])->answered)
            return FALSE;
    }
    return !self->browser || self->browsed;
}

void vp_mdns_foreach(const VpMdns *self,
                     void (*visit)(const char *name, const char *ip, gpointer user_data),
                     gpointer user_data)
{
    for (guint i = 0; i < self->services->len; i++) {
        const Service *service = self->services->pdata[i];
        if (service->ip[0])
            visit(service->name, service->ip, user_data);
    }
}
