#include "vp-option-table.h"

#include <stdio.h>

#define VP_OPTION(kind, field, ...)                                                                \
    {VP_IS_##kind, offsetof(struct vp_record_request, field), __VA_ARGS__},

const struct vp_option VP_OPTIONS[VP_OPTION_COUNT] = {
#include "vp-option-table.def"
};

const char *vp_option_help(const struct vp_option *option, char text[VP_OPTION_HELP_SIZE])
{
    snprintf(text, VP_OPTION_HELP_SIZE, "%s%s%s", option->help,
             option->usual ? "; by default " : "", option->usual ?: "");
    return text;
}
