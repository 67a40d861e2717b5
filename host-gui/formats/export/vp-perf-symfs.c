#include "vp-perf-symfs.h"

#include "vp-folder.h"
#include "vp-inputs.h"
#include "vp-output.h"
#include "vp-perf-layout.h"
#include "vp-shifted-symbols.h"
#include "vp-text.h"

#include <inttypes.h>

/* The folder may be the one where the binary's files were found, and those stay as they are. */
static gboolean copy_file(const VpBinary *binary, const char *source, const char *folder,
                          const char *robot_path, GCancellable *cancellable, GError **error)
{
    g_autofree char *path = vp_folder_make_path(folder, robot_path, error);
    return path && (vp_is_same_file(path, binary->debug_file) ||
                    vp_output_place_file(path, source, cancellable, error));
}

/* Into perf's own cache, where it looks first and other readers do not. */
static gboolean write_shifted_symbols(const VpBinary *binary, const char *folder, GError **error)
{
    g_autoptr(GBytes) bytes = strlen(binary->build_id) > 2
                                  ? vp_shifted_symbols_new(binary->code_file, binary->debug_file)
                                  : NULL;
    if (!bytes)
        return TRUE;
    g_autofree char *name =
        g_strdup_printf("/.debug/.build-id/%.2s/%s/elf", binary->build_id, binary->build_id + 2);
    g_autofree char *path = vp_folder_make_path(folder, name, error);
    return path && g_file_set_contents(path, g_bytes_get_data(bytes, NULL),
                                       (gssize)g_bytes_get_size(bytes), error);
}

static gboolean copy_binary(const VpBinary *binary, const char *folder, GCancellable *cancellable,
                            GError **error)
{
    const char *code_file = *binary->code_file ? binary->code_file : binary->debug_file;
    if (!copy_file(binary, code_file, folder, binary->path, cancellable, error))
        return FALSE;
    if (!*binary->debug_file || binary->debug_file == code_file)
        return TRUE;
    g_autofree char *debug_path = g_strconcat("/usr/lib/debug/", binary->path, ".debug", NULL);
    return copy_file(binary, binary->debug_file, folder, debug_path, cancellable, error) &&
           write_shifted_symbols(binary, folder, error);
}

static void append_kallsyms(GString *out, const VpProfile *profile, const VpBinary *binary,
                            const GArray *symbols)
{
    /* "[ext4]" or "/lib/modules/ext4.ko" */
    const char *name = binary->name + (binary->name[0] == '[');
    g_autofree char *module = g_strdelimit(g_strndup(name, strcspn(name, ".]\n")), "-", '_');
    for (guint i = 0; i < symbols->len; i++) {
        const VpPerfSymbol *symbol = &g_array_index(symbols, VpPerfSymbol, i);
        g_autofree char *text = vp_text_printable(profile->functions.at[symbol->function].raw_name);
        g_string_append_printf(out, "%016" PRIx64 " T %s", symbol->start, text);
        if (!vp_perf_is_main_kernel(binary))
            g_string_append_printf(out, "\t[%s]", module);
        g_string_append_c(out, '\n');
    }
}

gboolean vp_perf_symfs_write(const VpSelection *selection, const char *folder,
                             VpSymfsResult *result, GCancellable *cancellable, GError **error)
{
    const VpProfile *profile = selection->profile;
    g_autoptr(VpPerfLayout) layout = vp_perf_layout_new(selection);
    g_autoptr(GString) kallsyms = g_string_new(NULL);
    g_autofree char *kallsyms_path = vp_folder_make_path(folder, "kallsyms", error);
    if (!kallsyms_path)
        return FALSE;
    *result = (VpSymfsResult){0};
    for (guint32 i = 0; i < profile->binaries.len; i++) {
        const VpBinary *binary = &profile->binaries.at[i];
        const VpPerfBinary *placed = &layout->binaries[i];
        if (binary->kind == VP_BINARY_KERNEL)
            append_kallsyms(kallsyms, profile, binary, placed->symbols);
        if (binary->kind != VP_BINARY_FILE || placed->maps->len == 0)
            continue;
        if (placed->invented || (!*binary->code_file && !*binary->debug_file))
            result->missing++;
        else if (copy_binary(binary, folder, cancellable, error))
            result->copied++;
        else
            return FALSE;
    }
    result->has_kallsyms = kallsyms->len > 0;
    g_autoptr(GBytes) symbols = g_bytes_new_static(kallsyms->str, kallsyms->len);
    return !result->has_kallsyms || vp_output_place_bytes(kallsyms_path, symbols, NULL, error);
}
