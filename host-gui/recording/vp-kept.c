#include "vp-kept.h"

#include "vp-spool.h"

#include <glib/gstdio.h>

#define FOLDER "kept"
#define POOR_ENDING "-poor.vprof"

GStrv vp_kept_list(void)
{
    return vp_state_list_recordings(FOLDER);
}

static char *make_path(VpWorth worth, GError **error)
{
    g_autofree char *folder = vp_state_make_folder(FOLDER, error);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%d-%H%M%S-%f");
    return folder ? g_strconcat(folder, "/", time, worth == VP_WORTH_GOOD ? ".vprof" : POOR_ENDING,
                                NULL)
                  : NULL;
}

/* The clock may have been set back, so the new one need not sort first. */
static void delete_oldest(const char *new_path)
{
    g_auto(GStrv) paths = vp_kept_list();
    guint count = 1;
    for (char **path = paths; *path; path++)
        if (g_str_has_suffix(*path, POOR_ENDING) == g_str_has_suffix(new_path, POOR_ENDING) &&
            !g_str_equal(*path, new_path) && ++count > VP_KEPT_OF_A_KIND)
            g_unlink(*path);
}

gboolean vp_kept_add_document(VpDocument *document, GError **error)
{
    g_autofree char *path =
        make_path(vp_worth_of_profile(vp_document_get_profile(document)), error);
    if (!path || !vp_document_save(document, path, NULL, NULL, error))
        return FALSE;
    delete_oldest(path);
    return TRUE;
}

char *vp_kept_add_file(const char *path, VpWorth worth, GError **error)
{
    g_autofree char *new_path = make_path(worth, error);
    if (!new_path)
        return NULL;
    g_autoptr(GFile) from = g_file_new_for_path(path);
    g_autoptr(GFile) to = g_file_new_for_path(new_path);
    if (!g_file_move(from, to, G_FILE_COPY_NONE, NULL, NULL, NULL, error))
        return NULL;
    delete_oldest(new_path);
    return g_steal_pointer(&new_path);
}
