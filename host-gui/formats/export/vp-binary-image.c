#include "vp-binary-image.h"

#include "vp-error.h"
#include "vp-namer.h"

static VpImage *open_files(const VpBinary *binary, GError **error)
{
    return vp_image_new(*binary->code_file ? binary->code_file : NULL,
                        *binary->debug_file ? binary->debug_file : NULL, error);
}

/* Without an identity, only the date can tell. */
static gboolean files_are_unchanged(const VpBinary *binary)
{
    VpIdentity identity = vp_binary_identity(binary);
    if (*binary->build_id || binary->size)
        return vp_finder_files_match(&identity, binary->code_file, binary->debug_file);
    g_autoptr(VpImage) image = open_files(binary, NULL);
    return image && (!binary->built_unix_ns || vp_image_built(image) == binary->built_unix_ns);
}

char *vp_binary_why_absent(const VpBinary *binary)
{
    if (*binary->code_file || *binary->debug_file)
        return files_are_unchanged(binary)
                   ? NULL
                   : g_strdup_printf("%s has been rebuilt or removed since it was recorded",
                                     *binary->code_file ? binary->code_file : binary->debug_file);
    if (g_str_has_prefix(binary->remarks, "Refused "))
        return g_strdup_printf("The %s on this computer is not the one that was recorded, as after "
                               "a rebuild",
                               binary->name);
    return g_strdup_printf("%s is not on this computer", binary->path);
}

VpImage *vp_binary_image_open(const VpBinary *binary, GError **error)
{
    g_autofree char *absence = vp_binary_why_absent(binary);
    if (!absence)
        return open_files(binary, error);
    return vp_fail_null(error, G_IO_ERROR_NOT_FOUND,
                        "%s. Name a folder that has the recorded file with --symfs", absence);
}
