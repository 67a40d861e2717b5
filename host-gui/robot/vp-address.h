/* A robot's address: HOST[:PORT], usb:[SERIAL], ssh://[USER@]HOST[:PORT] or local. */
#pragma once

#include <gio/gio.h>

typedef enum {
    VP_ADDRESS_TCP,
    VP_ADDRESS_USB,
    VP_ADDRESS_SSH,
    VP_ADDRESS_LOCAL,
} VpAddressKind;

/* Host and user are safe to hand to ssh, whose configuration may put them in a shell command. */
typedef struct {
    VpAddressKind kind;
    char *user;   /* or NULL */
    char *host;   /* without the brackets of an IPv6 address */
    guint16 port; /* 0 if not given */
    char *serial; /* NULL for the only device */
} VpAddress;

VpAddress *vp_address_parse(const char *text, GError **error);
VpAddress *vp_address_copy(const VpAddress *address);
void vp_address_free(VpAddress *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpAddress, vp_address_free)

/* True of ssh:// and of a host without a port. */
gboolean vp_address_may_use_ssh(const VpAddress *address);
gboolean vp_address_is_user_name(const char *text);
