#include "vp-option-table.h"

#include <stdio.h>

#define VP_OPTION(kind, field, ...)                                                                \
    {VP_IS_##kind, offsetof(struct vp_record_request, field), __VA_ARGS__},

const struct vp_option VP_OPTIONS[VP_OPTION_COUNT] = {
#include "vp-option-table.def"
};

const char *vp_option_help(const struct vp_option *option, bool in_watch,
                           char text[VP_OPTION_HELP_SIZE])
{
    const char *usual = vp_option_usual(option, in_watch);
    snprintf(text, VP_OPTION_HELP_SIZE, "%s%s%s", option->help, usual ? "; by default " : "",
             usual ?: "");
    return text;
}
