#include "vp-zone-control.h"

#include "vp-error.h"
#include "vp-printable.h"

/* Keeps the lines and their indentation, which the tables need. */
static GString *make_printable(GBytes *output)
{
    gsize size = 0;
    const char *bytes = g_bytes_get_data(output, &size);
    g_autofree char *valid = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    GString *text = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(text,
                                g_unichar_iscntrl(character) && *at != '\n' ? '?' : character);
    }
    return text;
}

static gboolean take_outcome(GString *text, const char *outcome)
{
    gboolean found = g_str_has_suffix(text->str, outcome);
    if (found)
        g_string_truncate(text, text->len - strlen(outcome));
    return found;
}

char *vp_robot_control_zones(VpRobot *robot, const char *verb, const char *const *processes,
                             GCancellable *cancellable, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "zones", "--outcome", verb, NULL);
    if (processes)
        g_strv_builder_addv(builder, (const char **)processes);
    g_auto(GStrv) args = g_strv_builder_end(builder);
    g_autoptr(GBytes) output =
        vp_robot_run_recorder(robot, (const char *const *)args, VP_NO_DEADLINE, cancellable, error);
    if (!output)
        return NULL;

    g_autoptr(GString) text = make_printable(output);
    if (take_outcome(text, "\ndone\n"))
        return g_strconcat(text->str, "\n", NULL);
    gboolean answered = take_outcome(text, "\nfailed\n");
    g_autofree char *complaint = vp_printable_line(text->str, (gssize)MIN(text->len, 4096));
    return vp_fail_null(error, G_IO_ERROR_FAILED, "%s%s",
                        answered ? "" : "The recorder gave no whole answer. ", complaint);
}
