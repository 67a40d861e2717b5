#include "vp-named-robot.h"

#include "vp-address.h"
#include "vp-error.h"
#include "vp-robot.h"
#include "vp-text-file.h"

/* Without the spaces around it, also those that a web page or a spreadsheet adds. */
static char *take_address(const char *line)
{
    g_autoptr(GString) text = g_string_new_len(line, (gssize)strcspn(line, "#\r\n"));
    g_string_replace(text, "\u00a0", " ", 0);
    g_string_replace(text, "\ufeff", " ", 0);
    return *g_strstrip(text->str) ? g_strdup(text->str) : NULL;
}

char *vp_named_robot_in_environment(GError **error)
{
    /* It may have been filled from the file, blank lines and all. */
    g_autofree char *value = g_strchug(g_strdup(g_getenv(VP_ADDRESS_VARIABLE) ?: ""));
    g_autofree char *address = take_address(value);
    if (!address || vp_robot_check_address(address, error))
        return g_steal_pointer(&address);
    g_prefix_error(error, VP_ADDRESS_VARIABLE ": ");
    return NULL;
}

char *vp_named_robot_in_file(GError **error)
{
    g_auto(VpTextFile) file = {0};
    if (!g_file_test(VP_ADDRESS_FILE, G_FILE_TEST_EXISTS) ||
        !vp_text_file_read(&file, VP_ADDRESS_FILE, error))
        return NULL;
    for (guint i = 0; i < file.lines->len; i++) {
        g_autofree char *address = take_address(file.lines->pdata[i]);
        if (!address)
            continue;
        if (vp_robot_check_address(address, error))
            return g_steal_pointer(&address);
        g_prefix_error(error, VP_ADDRESS_FILE ", line %u: ", i + 1);
        return NULL;
    }
    return vp_fail_null(error, G_IO_ERROR_NOT_FOUND,
                        VP_ADDRESS_FILE " holds no address. Put the robot's in it");
}
