#include "vp-folder.h"

#include "vp-error.h"
#include "vp-text.h"

#include <errno.h>

char *vp_folder_path(const char *folder, const char *foreign_path)
{
    /* From the root, ".." has nowhere to go. */
    g_autofree char *canonical = g_canonicalize_filename(foreign_path, "/");
    g_autofree char *inside = vp_text_printable(canonical);
    return g_build_filename(folder, inside, NULL);
}

char *vp_folder_make_path(const char *folder, const char *foreign_path, GError **error)
{
    g_autofree char *path = vp_folder_path(folder, foreign_path);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0777) == 0)
        return g_steal_pointer(&path);
    int code = errno;
    return vp_fail_null(error, g_io_error_from_errno(code), "Cannot make the folder %s: %s", parent,
                        g_strerror(code));
}
