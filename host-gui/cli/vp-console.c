#include "vp-console.h"

#include "vp-command-text.h"
#include "vp-deadline.h"
#include "vp-output.h"
#include "vp-text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
#define PLAIN_STYLE "\033[0m"

/* Under the lock of stderr. */
static gboolean progress_is_showing;
static gboolean relayed_line_is_open;

gboolean vp_console_print(const GString *text, GError **error)
{
    vp_console_end_progress();
    return vp_output_write_text("-", text, error) || vp_console_forgive_closed_pipe(error);
}

gboolean vp_console_forgive_closed_pipe(GError **error)
{
    if (!g_error_matches(*error, G_IO_ERROR, G_IO_ERROR_BROKEN_PIPE))
        return FALSE;
    g_clear_error(error);
    return TRUE;
}

static void put(const char *text, const char *ending, gboolean is_progress)
{
    flockfile(stderr);
    if (relayed_line_is_open && *text) {
        fputc('\n', stderr);
        relayed_line_is_open = FALSE;
    }
    fprintf(stderr, "%s%s%s", progress_is_showing ? ERASE_LINE : "", text, ending);
    progress_is_showing = is_progress;
    funlockfile(stderr);
}

static char *printable_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *raw = g_strdelimit(*line, "\t", ' ');
        *line = vp_text_printable(raw);
    }
    return g_strjoinv("\n", lines);
}

void vp_console_note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *printable = printable_lines(text);
    put(printable, "\n", FALSE);
}

void vp_console_warn_all(const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++)
        vp_console_warn("%s", (const char *)warnings->pdata[i]);
}

void vp_console_progress(gboolean begins, const char *format, ...)
{
    struct winsize size;
    gboolean redraws = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 &&
                       g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    if (!redraws && !begins)
        return;
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *line = vp_text_printable(text);
    if (redraws && g_utf8_strlen(line, -1) >= size.ws_col) /* a wrapped line cannot be erased */
        *g_utf8_offset_to_pointer(line, size.ws_col - 1) = '\0';
    put(line, redraws ? "" : "\n", redraws);
}

void vp_console_end_progress(void)
{
    put("", "", FALSE);
}

static void put_relayed(const char *bytes, gsize size)
{
    if (size == 0)
        return;
    vp_console_end_progress();
    flockfile(stderr);
    fwrite(bytes, 1, size, stderr);
    relayed_line_is_open = bytes[size - 1] != '\n';
    funlockfile(stderr);
}

void vp_console_relay(GString *pending, gboolean is_trusted, gboolean is_last)
{
    struct stat destination;
    if (is_trusted || (fstat(STDERR_FILENO, &destination) == 0 && S_ISREG(destination.st_mode))) {
        put_relayed(pending->str, pending->len);
        g_string_truncate(pending, 0);
        return;
    }
    g_autofree char *text = vp_command_text_take(
        pending, VP_COMMAND_TEXT_FOR_TERMINAL | (is_last ? VP_COMMAND_TEXT_IS_LAST : 0));
    put_relayed(text, strlen(text));
    if (is_last && isatty(STDERR_FILENO))
        put("", PLAIN_STYLE, FALSE);
}

gboolean vp_console_confirm(const char *question, GCancellable *cancellable)
{
    GPollFD terminal = {open("/dev/tty", O_RDWR | O_CLOEXEC), G_IO_IN};
    if (terminal.fd < 0)
        return FALSE;
    vp_console_end_progress();
    g_autofree char *printable = printable_lines(question);
    char answer[64] = "";
    gboolean answered = dprintf(terminal.fd, "%s [y/N] ", printable) > 0 &&
                        vp_deadline_poll(&terminal, 1, VP_NO_DEADLINE, cancellable, NULL) &&
                        read(terminal.fd, answer, sizeof answer - 1) > 0;
    close(terminal.fd);
    g_strstrip(answer);
    return answered && (!g_ascii_strcasecmp(answer, "y") || !g_ascii_strcasecmp(answer, "yes"));
}
