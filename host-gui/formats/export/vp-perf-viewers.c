#include "vp-perf-viewers.h"

#include "vp-perf-symfs.h"

enum {
    PERF_MAX_STACK = 127, /* frames that it shows by default */
};

/* Bytes that a clipboard or a terminal would not pass on are spelled for printf. */
static void append_path(GString *out, const char *before, const char *path, const char *ending)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *whole = g_strconcat(absolute, ending, NULL);
    gboolean is_text = g_utf8_validate(whole, -1, NULL);
    for (const char *c = whole; *c; c++)
        is_text &= !g_ascii_iscntrl(*c);
    g_autoptr(GString) spelled = g_string_new(NULL);
    for (const char *c = whole; *c; c++)
        g_string_append_printf(
            spelled, is_text || g_ascii_isalnum(*c) || *c == '/' ? "%c" : "\\%03o", (guchar)*c);
    g_autofree char *quoted = g_shell_quote(spelled->str);
    g_string_append_printf(out, is_text ? "%s %s" : "%s \"$(printf %s)\"", before, quoted);
}

static guint deepest_stack(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autofree guint32 *depths = g_new(guint32, profile->stacks.len);
    for (guint32 s = 0; s < profile->stacks.len; s++) {
        guint32 parent = profile->stacks.at[s].parent;
        depths[s] = (parent == VP_NONE ? 0 : depths[parent]) + !profile->calls[s].inlined;
    }
    guint deepest = 0;
    for (guint32 i = 0; i < selection->bucket_count; i++)
        deepest = MAX(deepest, depths[selection->buckets[i].stack]);
    return deepest;
}

VpPerfViewers *vp_perf_viewers_new(const VpSelection *selection, const char *path,
                                   const char *folder, GCancellable *cancellable, GError **error)
{
    VpSymfsResult result;
    if (!vp_perf_symfs_write(selection, folder, TRUE, &result, cancellable, error))
        return NULL;
    GString *perf = g_string_new(NULL), *hotspot = g_string_new(NULL);
    append_path(perf, "perf report -i", path, "");
    append_path(perf, " --symfs", folder, "");
    /* Without the slash, Hotspot's own search for debug files starts a folder higher. */
    append_path(hotspot, "hotspot --sysroot", folder, "/");
    /* By default it prefers perf's cache in the home folder, whose copies are stripped. */
    append_path(hotspot, " --debugPaths", folder, "/usr/lib/debug");
    if (result.has_kallsyms)
        append_path(perf, " --kallsyms", folder, "/kallsyms");
    append_path(hotspot, "", path, "");
    guint depth = deepest_stack(selection);
    if (depth > PERF_MAX_STACK)
        g_string_append_printf(perf, " --max-stack %u", depth);

    VpPerfViewers *viewers = g_new0(VpPerfViewers, 1);
    viewers->perf = g_string_free(perf, FALSE);
    viewers->hotspot = g_string_free(hotspot, FALSE);
    if (result.missing)
        viewers->warning = g_strdup_printf(
            "%u of %u binaries are not on this computer, so perf and Hotspot get their names but "
            "no code. Add their folder as a symbol folder (--symfs).",
            result.missing, result.missing + result.copied);
    return viewers;
}

void vp_perf_viewers_free(VpPerfViewers *viewers)
{
    g_free(viewers->perf);
    g_free(viewers->hotspot);
    g_free(viewers->warning);
    g_free(viewers);
}

/* Hotspot's messages would garble perf's screen. */
char *vp_perf_viewers_join(const VpPerfViewers *viewers)
{
    return g_strdup_printf("%s >/dev/null 2>&1 & %s", viewers->hotspot, viewers->perf);
}
