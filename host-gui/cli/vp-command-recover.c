#include "vp-columns.h"
#include "vp-commands.h"
#include "vp-console.h"
#include "vp-interrupt.h"
#include "vp-kept.h"
#include "vp-load.h"
#include "vp-options.h"
#include "vp-output.h"

#include <glib/gstdio.h>

static char *output;

static const GOptionEntry entries[] = {
    VP_OPTION_TEXT("output", 'o', &output, "FILE",
                   "Where to save it; by default under its own name, in this folder"),
    {0},
};

static void add_rows(VpColumns *table, GStrv paths, const char *state)
{
    static const char *const CONTENTS[] = {
        [VP_WORTH_EMPTY] = "empty", [VP_WORTH_FAILED] = "partial", [VP_WORTH_GOOD] = "whole"};
    for (char **path = paths; *path; path++) {
        GStatBuf status = {0};
        g_stat(*path, &status);
        g_autofree char *size = g_format_size((guint64)status.st_size);
        vp_columns_add(table, "%s|%s|%s|%s", state, CONTENTS[vp_worth_of_file(*path)], size, *path);
    }
}

static gboolean print_list(GStrv unsaved, GStrv kept, GError **error)
{
    if (!*unsaved && !*kept) {
        vp_console_note("There are no unsaved or kept recordings.");
        return TRUE;
    }
    g_autoptr(VpColumns) table = vp_columns_new("llrl", "State|Content|Size|Recording");
    add_rows(table, unsaved, "unsaved");
    add_rows(table, kept, "kept");
    g_autoptr(GString) out = g_string_new(NULL);
    vp_columns_append(table, out);
    return vp_console_print(out, error);
}

/* Their names start with their times. */
static const char *find(GStrv paths, const char *wanted, const char *best)
{
    g_autofree char *name = g_path_get_basename(wanted);
    for (char **path = paths; *path; path++) {
        const char *slash = strrchr(*path, '/');
        if (g_str_equal(wanted, "last") ? !best || strcmp(slash, strrchr(best, '/')) > 0
                                        : g_str_equal(slash + 1, name))
            best = *path;
    }
    return best;
}

static gboolean recover(const char *path, GError **error)
{
    const char *destination = output ? output : strrchr(path, '/') + 1;
    if (!vp_output_check(destination, error))
        return FALSE;
    g_autoptr(VpDocument) document = vp_load_document(path, error);
    if (!document || !vp_document_save(document, destination, NULL, vp_interrupt_first(), error))
        return FALSE;
    vp_console_note("Saved it as %s. If names are missing, 'vicprof fetch' gets the binaries.",
                    g_str_equal(destination, "-") ? "standard output" : destination);
    return TRUE;
}

gboolean vp_command_recover(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "[RECORDING]",
        "Lists the recordings that a crash left unsaved, and those that 'record' has kept.\n"
        "Given one of them, or 'last' for the newest, saves it as a .vprof.",
        entries, vp_symfs_options, NULL);
    if (!vp_options_parse(context, args, error) ||
        !vp_options_expect(*args, (*args)[1] || output ? "RECORDING" : "", error))
        return FALSE;
    g_auto(GStrv) unsaved = vp_document_list_recoverable();
    g_auto(GStrv) kept = vp_kept_list();
    const char *wanted = (*args)[1];
    if (!wanted)
        return print_list(unsaved, kept, error);
    const char *path = find(kept, wanted, find(unsaved, wanted, NULL));
    if (path)
        return recover(path, error);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                "There is no unsaved or kept recording '%s'. 'vicprof recover' lists them", wanted);
    return FALSE;
}
