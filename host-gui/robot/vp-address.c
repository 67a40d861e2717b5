#include "vp-address.h"

#include "vp-error.h"
#include "vp-printable.h"

#define NAME "[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}"
#define HOST_AND_PORT                                                                              \
    "(?|(?<host>" NAME ")|\\[(?<host>[0-9A-Fa-f:.]{2,45}(?:%" NAME ")?)\\])(?::(?<port>[0-9]+))?"

static const char *const patterns[] = {
    [VP_ADDRESS_TCP] = HOST_AND_PORT "\\z",
    [VP_ADDRESS_USB] = "usb:(?<serial>[ -~]{0,255})\\z",
    [VP_ADDRESS_SSH] = "ssh://(?:(?<user>" NAME ")@)?" HOST_AND_PORT "/?\\z",
    [VP_ADDRESS_LOCAL] = "local\\z",
};

static char *fetch_part(const GMatchInfo *match, const char *name)
{
    g_autofree char *part = g_match_info_fetch_named(match, name);
    return part && *part ? g_steal_pointer(&part) : NULL;
}

static VpAddress *parse_as(VpAddressKind kind, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(patterns[kind], G_REGEX_ANCHORED | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NULL;
    g_autofree char *digits = fetch_part(match, "port");
    guint64 port = 0;
    if (digits && !g_ascii_string_to_unsigned(digits, 10, 1, G_MAXUINT16, &port, NULL))
        return NULL;

    VpAddress *address = g_new(VpAddress, 1);
    *address = (VpAddress){kind, fetch_part(match, "user"), fetch_part(match, "host"), port,
                           fetch_part(match, "serial")};
    return address;
}

VpAddress *vp_address_parse(const char *text, GError **error)
{
    /* Last to first, since "local" and "usb:1234" also read as a host. */
    for (int kind = VP_ADDRESS_LOCAL; kind >= VP_ADDRESS_TCP; kind--) {
        VpAddress *address = parse_as(kind, text);
        if (address)
            return address;
    }
    g_autofree char *shown = vp_printable_line(text, -1);
    return vp_fail_null(error, G_IO_ERROR_INVALID_ARGUMENT,
                        "“%s” is not a robot's address. Use HOST[:PORT], ssh://[USER@]HOST[:PORT], "
                        "usb:[SERIAL] or local",
                        shown);
}

VpAddress *vp_address_copy(const VpAddress *address)
{
    VpAddress *copy = g_memdup2(address, sizeof *address);
    copy->user = g_strdup(address->user);
    copy->host = g_strdup(address->host);
    copy->serial = g_strdup(address->serial);
    return copy;
}

void vp_address_free(VpAddress *address)
{
    g_free(address->user);
    g_free(address->host);
    g_free(address->serial);
    g_free(address);
}

gboolean vp_address_may_use_ssh(const VpAddress *address)
{
    return address->kind == VP_ADDRESS_SSH || (address->kind == VP_ADDRESS_TCP && !address->port);
}

gboolean vp_address_is_user_name(const char *text)
{
    return g_regex_match_simple(NAME "\\z", text, G_REGEX_ANCHORED | G_REGEX_RAW, 0);
}
