#include "vp-log.h"

#include "vp-output.h"
#include "vp-text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

static void (*print_line)(const char *line);
static gint64 start_us;
static gboolean shows_ours;

static gboolean is_shown(const char *domain)
{
    return shows_ours || !g_log_writer_default_would_drop(G_LOG_LEVEL_DEBUG, domain);
}

static void put(const char *domain, const char *message)
{
    g_autofree char *text = vp_text_printable(message);
    gint64 ms = (g_get_monotonic_time() - start_us) / 1000;
    g_autofree char *line =
        g_strdup_printf("[%3d.%03d] %s: %s", (int)(ms / 1000), (int)(ms % 1000), domain, text);
    if (print_line)
        print_line(line);
    else
        fprintf(stderr, "%s\n", line);
}

static void exit_for_memory(void)
{
    vp_output_abandon_all();
    fprintf(stderr,
            "%s: There is not enough memory to go on. If a recording was under way, 'vicprof "
            "recover' lists it\n",
            program_invocation_short_name);
    _exit(EXIT_FAILURE);
}

static void on_message(const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
    if ((level & G_LOG_LEVEL_ERROR) &&
        (strstr(message, "failed to allocate") || strstr(message, "creating thread")))
        exit_for_memory();
    if (!(level & G_LOG_LEVEL_DEBUG) || !domain || !g_str_has_prefix(domain, "vp-"))
        g_log_default_handler(domain, level, message, NULL);
    else if (is_shown(domain))
        put(domain, message);
}

static void log_versions(void)
{
    struct utsname system = {0};
    uname(&system);
    g_autofree char *os = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    g_debug("%s " VP_VERSION " on %s, Linux %s %s, GLib %u.%u.%u",
            g_get_prgname() ?: program_invocation_short_name, os ?: "an unknown system",
            system.release, system.machine, glib_major_version, glib_minor_version,
            glib_micro_version);
}

void vp_log_set_up(void (*print)(const char *line))
{
    print_line = print;
    start_us = g_get_monotonic_time();
    g_log_writer_default_set_use_stderr(TRUE); /* the libraries' lines would go into our results */
    g_log_set_default_handler(on_message, NULL);
    if (is_shown(G_LOG_DOMAIN))
        log_versions();
}

static gboolean on_option(const char *name, const char *value, gpointer data, GError **error)
{
    gboolean has_begun = is_shown(G_LOG_DOMAIN);
    shows_ours = TRUE;
    if (!has_begun)
        log_versions();
    return TRUE;
}

const GOptionEntry vp_log_options[] = {
    {"debug", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, on_option,
     "Log each step to standard error, for a bug report", NULL},
    G_OPTION_ENTRY_NULL,
};
