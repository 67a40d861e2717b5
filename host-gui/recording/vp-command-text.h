/* What a launched command prints, made safe to show. It comes in pieces that are cut anywhere. */
#pragma once

#include <glib.h>

typedef enum {
    VP_COMMAND_TEXT_PLAIN = 0,
    VP_COMMAND_TEXT_FOR_TERMINAL = 1 << 0, /* keeps colours and carriage returns */
    VP_COMMAND_TEXT_IS_LAST = 1 << 1,
} VpCommandTextFlags;

/* Takes the bytes in `pending`, but for a character or a colour whose end is yet to come. Returns
 * UTF-8 with its lines and tabs, in which other control characters are visible. */
char *vp_command_text_take(GString *pending, VpCommandTextFlags flags);
