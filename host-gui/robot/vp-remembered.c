/* A file with a group for each robot. A group's name is the address, which is written escaped as in
 * a URI because of the brackets of an IPv6 address. */
#include "vp-remembered.h"

#include "vp-discovery.h"
#include "vp-ini.h"
#include "vp-robot.h"

#define KEY_FILE "ssh-key-file"

/* It is written as a URI, since a path may be any bytes; a user would type a path. */
static char *parse_key_file(const char *value)
{
    if (g_str_has_prefix(value, "~/"))
        return g_build_filename(g_get_home_dir(), value + 2, NULL);
    return g_path_is_absolute(value) ? g_strdup(value) : g_filename_from_uri(value, NULL, NULL);
}

static const char *judge(const char *group, const char *key, const char *value, gpointer unused)
{
    if (!key) {
        g_autofree char *text = g_uri_unescape_string(group, NULL);
        return text && vp_robot_check_address(text, NULL) ? NULL : "is not a robot's address";
    }
    if (!g_str_equal(key, KEY_FILE))
        return "is not " KEY_FILE "=PATH, the only key that a robot has";
    g_autofree char *path = parse_key_file(value);
    return path || !*value ? NULL : "gives no absolute path";
}

static VpIni *load(void)
{
    return vp_ini_load("robots.ini", judge, NULL);
}

/* As the file spells it, if it has it. */
static char *name_group(const VpIni *robots, const char *address)
{
    g_auto(GStrv) groups = vp_ini_list_groups(robots);
    for (char **group = groups; *group; group++) {
        g_autofree char *text = g_uri_unescape_string(*group, NULL);
        if (g_str_equal(text, address))
            return g_strdup(*group);
    }
    return g_uri_escape_string(address, ":/@", FALSE);
}

gboolean vp_remembered_check(GError **error)
{
    g_autoptr(VpIni) robots = load();
    return vp_ini_check(robots, error);
}

GStrv vp_remembered_list(void)
{
    g_autoptr(VpIni) robots = load();
    GStrv addresses = vp_ini_list_groups(robots);
    for (char **address = addresses; *address; address++) {
        g_autofree char *group = *address;
        *address = g_uri_unescape_string(group, NULL);
    }
    return addresses;
}

char *vp_remembered_get_key_file(const char *address)
{
    g_autoptr(VpIni) robots = load();
    g_autofree char *group = name_group(robots, address);
    const char *value = vp_ini_get(robots, group, KEY_FILE);
    return value ? parse_key_file(value) : NULL;
}

gboolean vp_discovery_remember(const char *address, const char *ssh_key_file, GError **error)
{
    if (!vp_robot_check_address(address, error))
        return FALSE;
    g_autoptr(VpIni) robots = load();
    g_autoptr(GFile) key = ssh_key_file ? g_file_new_for_path(ssh_key_file) : NULL;
    g_autofree char *uri = key ? g_file_get_uri(key) : g_strdup("");
    g_autofree char *group = name_group(robots, address);
    return vp_ini_write(robots, group, KEY_FILE, uri, error);
}

gboolean vp_discovery_forget(const char *address, GError **error)
{
    g_autoptr(VpIni) robots = load();
    g_autofree char *group = name_group(robots, address);
    return vp_ini_remove(robots, group, NULL, error);
}
