#include "vp-perf-symfs.h"

#include "vp-binary-image.h"
#include "vp-elf-outline.h"
#include "vp-folder.h"
#include "vp-inputs.h"
#include "vp-output.h"
#include "vp-perf-writer.h"
#include "vp-shifted-symbols.h"
#include "vp-stand-in.h"
#include "vp-text.h"

#include <glib/gstdio.h>
#include <inttypes.h>

/* The folder may be the one where the binary's files were found, and those stay as they are. */
static gboolean copy_file(const VpBinary *binary, const char *source, const char *folder,
                          const char *robot_path, GCancellable *cancellable, GError **error)
{
    g_autofree char *path = vp_folder_make_path(folder, robot_path, error);
    return path && (vp_is_same_file(path, binary->debug_file) ||
                    vp_output_place_file(path, source, cancellable, error));
}

/* Into perf's own cache, where other readers do not look. */
static gboolean write_shifted_symbols(const VpBinary *binary, GBytes *bytes, const char *folder,
                                      GError **error)
{
    g_autofree char *name =
        g_strdup_printf("/.debug/.build-id/%.2s/%s/elf", binary->build_id, binary->build_id + 2);
    g_autofree char *path = vp_folder_make_path(folder, name, error);
    return path && g_file_set_contents(path, g_bytes_get_data(bytes, NULL),
                                       (gssize)g_bytes_get_size(bytes), error);
}

/* Where a binary has a debuglink, Hotspot looks under no other name. Both tools look beside the
 * binary, and perf does so before it looks in its cache. Only Hotspot finds one that lies apart. */
static char *choose_debug_path(const VpBinary *binary, gboolean wants_apart)
{
    g_auto(VpElfOutline) code = vp_elf_outline_read(binary->code_file);
    if (!code.debuglink)
        return g_strconcat("/usr/lib/debug/", binary->path, ".debug", NULL);
    g_autofree char *parent = g_path_get_dirname(binary->path);
    gboolean apart = wants_apart || g_str_equal(code.debuglink, binary->name);
    return g_build_filename(apart ? "/usr/lib/debug" : "/", parent, code.debuglink, NULL);
}

static gboolean copy_binary(const VpBinary *binary, const char *folder, GCancellable *cancellable,
                            GError **error)
{
    const char *code_file = *binary->code_file ? binary->code_file : binary->debug_file;
    if (!copy_file(binary, code_file, folder, binary->path, cancellable, error))
        return FALSE;
    if (!*binary->debug_file || binary->debug_file == code_file)
        return TRUE;
    g_autoptr(GBytes) shifted =
        strlen(binary->build_id) > 2 ? vp_shifted_symbols_new(code_file, binary->debug_file) : NULL;
    g_autofree char *debug_path = choose_debug_path(binary, shifted != NULL);
    return copy_file(binary, binary->debug_file, folder, debug_path, cancellable, error) &&
           (!shifted || write_shifted_symbols(binary, shifted, folder, error));
}

static GBytes *make_stand_in(const VpProfile *profile, const VpBinary *binary,
                             const VpPerfBinary *placed, const char *code_path)
{
    g_autofree VpStandInSymbol *symbols = g_new(VpStandInSymbol, placed->symbols->len);
    for (guint i = 0; i < placed->symbols->len; i++) {
        const VpPerfSymbol *symbol = &g_array_index(placed->symbols, VpPerfSymbol, i);
        symbols[i] = (VpStandInSymbol){symbol->start + placed->bias, symbol->size,
                                       profile->functions.at[symbol->function].plain_raw_name};
        /* An odd start would read as Thumb, and Hotspot looks up the odd address of each pair. */
        if (binary->arch == VP_ARCH_ARM) {
            symbols[i].size = (symbols[i].size + symbols[i].elf_vaddr % 2 + 1) & ~(guint64)1;
            symbols[i].elf_vaddr &= ~(guint64)1;
        }
    }
    const VpPerfMap *first = &g_array_index(placed->maps, VpPerfMap, 0);
    return vp_stand_in_write(&(VpStandIn){
        .arch = binary->arch,
        .build_id = placed->invented ? "" : binary->build_id,
        .code_path = code_path,
        .first_vaddr = first->runtime_start - first->file_offset - placed->base,
        .bias = placed->bias,
        .symbols = symbols,
        .symbol_count = placed->symbols->len,
    });
}

/* It does not replace a true debug file with this build id. */
static gboolean put_stand_in(GBytes *bytes, const char *build_id, const char *folder,
                             const char *place, GError **error)
{
    g_autofree char *path = vp_folder_make_path(folder, place, error);
    if (!path)
        return FALSE;
    g_auto(VpElfOutline) there = vp_elf_outline_read(path);
    if (there.has_symbols && *build_id && g_str_equal(there.build_id, build_id))
        return TRUE;
    return vp_output_place_bytes(path, bytes, NULL, error);
}

/* Hotspot takes a file from here before it looks for the binary. */
static char *overriding_path(const VpBinary *binary)
{
    return g_build_filename("/usr/lib/debug", binary->path, binary->build_id, "elf", NULL);
}

static gboolean add_stand_in(const VpProfile *profile, const VpBinary *binary,
                             const VpPerfBinary *placed, const char *folder, GError **error)
{
    const char *id = placed->invented ? "" : binary->build_id;
    g_autoptr(GBytes) as_binary = make_stand_in(profile, binary, placed, "");
    if (placed->invented || !*binary->code_file)
        return put_stand_in(as_binary, id, folder, vp_perf_binary_path(binary), error);

    g_autoptr(GBytes) as_debug_file = make_stand_in(profile, binary, placed, binary->code_file);
    g_autofree char *usual = choose_debug_path(binary, FALSE);
    if (!put_stand_in(as_debug_file, id, folder, usual, error))
        return FALSE;
    /* Without a build id it fails the debuglink's checksum, which Hotspot skips only over there. */
    g_autofree char *apart = choose_debug_path(binary, TRUE);
    if (!*id)
        return put_stand_in(as_debug_file, id, folder, apart, error);
    /* Hotspot expects a debug file to have the addresses from before prelinking. */
    g_auto(VpElfOutline) code = vp_elf_outline_read(binary->code_file);
    g_autofree char *overriding = overriding_path(binary);
    return !code.is_prelinked || put_stand_in(as_binary, id, folder, overriding, error);
}

/* Those of an earlier export, which could be preferred to the files that have come since. */
static void remove_stand_ins(const VpBinary *binary, const char *folder)
{
    char *places[] = {choose_debug_path(binary, FALSE), choose_debug_path(binary, TRUE),
                      overriding_path(binary), g_strdup(vp_perf_binary_path(binary))};
    for (guint i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *place = places[i];
        g_autofree char *path = vp_folder_path(folder, place);
        g_auto(VpElfOutline) there = vp_elf_outline_read(path);
        if (there.is_stand_in)
            g_unlink(path);
    }
}

static gboolean add_stand_ins(const VpProfile *profile, const VpPerfLayout *layout,
                              const char *folder, GCancellable *cancellable, GError **error)
{
    for (guint32 i = 0; i < profile->binaries.len; i++) {
        const VpBinary *binary = &profile->binaries.at[i];
        const VpPerfBinary *placed = &layout->binaries[i];
        if (!placed->symbols->len || binary->kind == VP_BINARY_KERNEL)
            continue;
        g_auto(VpElfOutline) names = vp_elf_outline_read(binary->debug_file);
        if ((placed->invented || !names.has_symbols) &&
            (g_cancellable_set_error_if_cancelled(cancellable, error) ||
             !add_stand_in(profile, binary, placed, folder, error)))
            return FALSE;
    }
    return TRUE;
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
                             gboolean with_stand_ins, VpSymfsResult *result,
                             GCancellable *cancellable, GError **error)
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
        else if (placed->maps->len > 0)
            remove_stand_ins(binary, folder);
        if (binary->kind != VP_BINARY_FILE || placed->maps->len == 0)
            continue;
        g_autofree char *absence = vp_binary_why_absent(binary);
        if (placed->invented || absence)
            result->missing++;
        else if (copy_binary(binary, folder, cancellable, error))
            result->copied++;
        else
            return FALSE;
    }
    if (with_stand_ins && !add_stand_ins(profile, layout, folder, cancellable, error))
        return FALSE;
    result->has_kallsyms = kallsyms->len > 0;
    g_autoptr(GBytes) symbols = g_bytes_new_static(kallsyms->str, kallsyms->len);
    if (!result->has_kallsyms)
        return TRUE;
    g_autofree char *for_hotspot = vp_folder_make_path(folder, "proc/kallsyms", error);
    return for_hotspot && vp_output_place_bytes(kallsyms_path, symbols, NULL, error) &&
           vp_output_place_bytes(for_hotspot, symbols, NULL, error);
}
