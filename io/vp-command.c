#include "vp-command.h"

#include "vp-printable.h"

enum {
    TAIL_SIZE = 2048
};

G_DEFINE_QUARK(vp_command_error, vp_command_error)

void vp_command_note_stderr(GString *tail, const void *bytes, gsize size)
{
    g_string_append_len(tail, bytes, (gssize)size);
    if (tail->len > TAIL_SIZE)
        g_string_erase(tail, 0, (gssize)(tail->len - TAIL_SIZE));
}

gssize vp_command_end(int exit_status, const GString *tail, GError **error)
{
    if (exit_status == 0)
        return 0;
    g_autofree char *text = vp_printable_line(tail->str, (gssize)tail->len);
    if (*text)
        g_set_error_literal(error, VP_COMMAND_ERROR, exit_status, text);
    else
        g_set_error(error, VP_COMMAND_ERROR, exit_status, "Exit status %d", exit_status);
    return -1;
}
