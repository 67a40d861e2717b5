#include "vp-paths.h"

#include <sys/stat.h>

char *vp_path_of_setting(const char *name)
{
    return g_build_filename(g_get_user_config_dir(), "victor-profiler", name, NULL);
}

static gboolean have_same_owner(const char *path, const char *other_path)
{
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_uid == other.st_uid;
}

char *vp_path_of_helper(const char *name, const char *build_folder, GError **error)
{
    const char *self = "/proc/self/exe";
    g_autofree char *program = g_file_read_link(self, error);
    if (!program)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *prefix = g_path_get_dirname(folder);
    g_autofree char *installed = g_build_filename(prefix, "libexec", "victor-profiler", name, NULL);
    if (g_file_test(installed, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&installed);

    /* Every program is built two folders down. For an installed one that leads out of its prefix,
     * to where a stranger may be able to write. */
    g_autofree char *build_root = g_path_get_dirname(prefix);
    g_autofree char *built = g_build_filename(build_root, build_folder, name, NULL);
    if (have_same_owner(built, self))
        return g_steal_pointer(&built);

    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                "This installation of Victor Profiler lacks %s. Install it again", installed);
    return NULL;
}
