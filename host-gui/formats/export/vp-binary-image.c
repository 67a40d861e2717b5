#include "vp-binary-image.h"

#include <gio/gio.h>

VpImage *vp_binary_image_open(const VpBinary *binary, GError **error)
{
    if (*binary->code_file || *binary->debug_file)
        return vp_image_new(*binary->code_file ? binary->code_file : NULL,
                            *binary->debug_file ? binary->debug_file : NULL, error);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                "%s is not on this computer. Name a folder that has it with --symfs", binary->path);
    return NULL;
}
