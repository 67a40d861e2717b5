#include "vp-command-text.h"

#include <string.h>

enum {
    MAX_COLOUR_SIZE = 64,
    CONTROL_PICTURES = 0x2400,
    REPLACEMENT = 0xfffd,
};

/* The size of the "ESC [ 1;31 m" at `at`; 0 if there is none, or -1 if one may be coming. */
static gssize measure_colour(const char *at, const char *end)
{
    if (at[0] != '\033' || (at + 1 < end && at[1] != '['))
        return 0;
    gssize size = at + 1 < end ? 2 + (gssize)strspn(at + 2, "0123456789;:") : 1;
    if (size >= MAX_COLOUR_SIZE)
        return 0;
    if (at + size == end)
        return -1;
    return at[size] == 'm' ? size + 1 : 0;
}

/* Returns the number of bytes used, or 0 to wait for more. */
static gsize convert_one(GString *out, const char *at, const char *end, VpCommandTextFlags flags)
{
    gboolean for_terminal = (flags & VP_COMMAND_TEXT_FOR_TERMINAL) != 0;
    gssize colour = measure_colour(at, end);
    if (colour > 0) {
        g_string_append_len(out, at, for_terminal ? colour : 0);
        return (gsize)colour;
    }
    gunichar c = (guchar)*at < 0x80 ? (gunichar)*at : g_utf8_get_char_validated(at, end - at);
    gboolean may_go_on = colour < 0 || (c == (gunichar)-2 && g_utf8_next_char(at) > end) ||
                         (c == '\r' && !for_terminal && at + 1 == end);
    if (may_go_on && !(flags & VP_COMMAND_TEXT_IS_LAST))
        return 0;
    if (!g_unichar_validate(c)) {
        g_string_append_unichar(out, REPLACEMENT);
        return 1;
    }
    if (c == '\r' && !for_terminal) {
        g_string_append_c(out, '\n');
        return at[1] == '\n' ? 2 : 1;
    }
    if (g_unichar_iscntrl(c) && c != '\n' && c != '\t' && c != '\r')
        c = c < ' ' ? c + CONTROL_PICTURES : REPLACEMENT;
    g_string_append_unichar(out, c);
    return (gsize)(g_utf8_next_char(at) - at);
}

char *vp_command_text_take(GString *pending, VpCommandTextFlags flags)
{
    GString *out = g_string_sized_new(pending->len);
    const char *at = pending->str, *end = at + pending->len;
    for (gsize used; at < end && (used = convert_one(out, at, end, flags));)
        at += used;
    g_string_erase(pending, 0, at - pending->str);
    return g_string_free(out, FALSE);
}
