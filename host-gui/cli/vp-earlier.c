#include "vp-earlier.h"

#include "vp-console.h"
#include "vp-file-tree.h"
#include "vp-kept.h"
#include "vp-output.h"

#include <glib/gstdio.h>

static gboolean keeps_all;
static VpWorth new_worth;

gboolean vp_earlier_is_recording(const char *path)
{
    return vp_file_starts_with(path, "\x96VPF") || vp_file_starts_with(path, "PERFILE2") ||
           vp_file_starts_with(path, "SIMPLEPERF");
}

static gboolean tell(const char *path, char *taken_new_path)
{
    g_autofree char *new_path = taken_new_path;
    if (new_path)
        vp_console_note("The earlier %s is kept as %s.", path, new_path);
    return new_path != NULL;
}

gboolean vp_earlier_keep(const char *path, const char *replacement, GError **error)
{
    GStatBuf status;
    if (keeps_all ? g_stat(path, &status) == 0 && status.st_size == 0
                  : !vp_earlier_is_recording(path))
        return TRUE;
    g_autofree char *old = vp_output_name_aside(path, 1);
    gboolean has_old = g_file_test(old, G_FILE_TEST_EXISTS);
    VpWorth old_worth = has_old ? vp_worth_of_file(old) : VP_WORTH_EMPTY;
    VpWorth worth = has_old ? vp_worth_of_file(path) : VP_WORTH_GOOD;
    if (worth < old_worth)
        return worth == VP_WORTH_EMPTY || tell(path, vp_kept_add_file(path, worth, error));

    if (has_old && (keeps_all ? new_worth : vp_worth_of_file(replacement)) < old_worth) {
        g_autofree char *older = vp_output_name_aside(path, 2);
        gboolean has_better =
            g_file_test(older, G_FILE_TEST_EXISTS) && vp_worth_of_file(older) > old_worth;
        if (!tell(old, has_better ? vp_kept_add_file(old, old_worth, error)
                                  : vp_output_move_aside(old, older, error)))
            return FALSE;
    }
    return tell(path, vp_output_move_aside(path, old, error));
}

void vp_earlier_keep_all(VpWorth worth)
{
    keeps_all = TRUE;
    new_worth = worth;
}
