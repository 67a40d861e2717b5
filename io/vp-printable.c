#include "vp-printable.h"

char *vp_printable_line(const void *bytes, gssize size)
{
    g_autofree char *text = g_utf8_make_valid(bytes, size);
    GString *line = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (!g_unichar_iscntrl(c))
            g_string_append_unichar(line, c);
        else if (c != '\r')
            g_string_append_c(line, ' ');
    }
    return g_strstrip(g_string_free(line, FALSE));
}
