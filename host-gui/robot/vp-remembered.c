/* A key file with a group for each robot. A group's name cannot hold the brackets of an IPv6
 * address, so it is the address escaped as in a URI. */
#include "vp-remembered.h"

#include "vp-address.h"
#include "vp-discovery.h"
#include "vp-paths.h"

#define FILE_NAME "robots.ini"
#define KEY_FILE "ssh-key-file"

static char *name_group(const char *address)
{
    return g_uri_escape_string(address, ":/@", FALSE);
}

/* A missing file is an empty one. */
static GKeyFile *load(GError **error)
{
    g_autofree char *path = vp_path_of_setting(FILE_NAME);
    g_autoptr(GKeyFile) robots = g_key_file_new();
    if (g_file_test(path, G_FILE_TEST_EXISTS) &&
        !g_key_file_load_from_file(robots, path, G_KEY_FILE_KEEP_COMMENTS, error)) {
        g_prefix_error(error, "Mend or remove %s: ", path);
        return NULL;
    }
    return g_steal_pointer(&robots);
}

static gboolean save(GKeyFile *robots, GError **error)
{
    g_autofree char *path = vp_path_of_setting(FILE_NAME);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    return g_key_file_save_to_file(robots, path, error);
}

GStrv vp_remembered_list(void)
{
    g_autoptr(GKeyFile) robots = load(NULL);
    g_auto(GStrv) groups = robots ? g_key_file_get_groups(robots, NULL) : NULL;
    g_autoptr(GStrvBuilder) addresses = g_strv_builder_new();
    for (char **group = groups; group && *group; group++) {
        g_autofree char *address = g_uri_unescape_string(*group, NULL);
        if (address)
            g_strv_builder_add(addresses, address);
    }
    return g_strv_builder_end(addresses);
}

char *vp_remembered_get_key_file(const char *address)
{
    g_autoptr(GKeyFile) robots = load(NULL);
    g_autofree char *group = name_group(address);
    g_autofree char *uri = robots ? g_key_file_get_string(robots, group, KEY_FILE, NULL) : NULL;
    return uri ? g_filename_from_uri(uri, NULL, NULL) : NULL;
}

gboolean vp_discovery_remember(const char *address, const char *ssh_key_file, GError **error)
{
    g_autoptr(VpAddress) parsed = vp_address_parse(address, error);
    g_autoptr(GKeyFile) robots = parsed ? load(error) : NULL;
    if (!robots)
        return FALSE;
    g_autoptr(GFile) key = ssh_key_file ? g_file_new_for_path(ssh_key_file) : NULL;
    g_autofree char *uri = key ? g_file_get_uri(key) : g_strdup("");
    g_autofree char *group = name_group(address);
    g_key_file_set_string(robots, group, KEY_FILE, uri);
    return save(robots, error);
}

gboolean vp_discovery_forget(const char *address, GError **error)
{
    g_autoptr(GKeyFile) robots = load(error);
    g_autofree char *group = name_group(address);
    return robots && (!g_key_file_remove_group(robots, group, NULL) || save(robots, error));
}
