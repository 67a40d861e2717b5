#include "vp-document-private.h"
#include "vp-elf-file.h"
#include "vp-error.h"
#include "vp-import.h"
#include "vp-inputs.h"
#include "vp-loops.h"
#include "vp-output.h"
#include "vp-vprof-export.h"
#include "vp-vprof-file.h"

struct VpDocument {
    char *path;
    VpSpool *spool; /* while unsaved */
    VpProfile *profile;
    GStrv symbol_folders;
    GBytes *kallsyms;
    /* Of a .vprof, or of a pipe. Other tools' files are not kept mapped, as they get overwritten in
     * place. */
    GBytes *content;
    guint64 written_unix_ns; /* of the file as it was opened, or 0 */
    gboolean named;          /* `content` has all the profile's names and walks */
};

void vp_document_free(VpDocument *document)
{
    g_free(document->path);
    g_clear_pointer(&document->spool, vp_spool_free);
    g_clear_pointer(&document->profile, vp_profile_unref);
    g_strfreev(document->symbol_folders);
    g_bytes_unref(document->kallsyms);
    g_bytes_unref(document->content);
    g_free(document);
}

VpDocument *vp_document_new_recorded(VpSpool *spool, const VpProfile *profile, gboolean named,
                                     const char *const *symbol_folders, GError **error)
{
    g_autoptr(VpDocument) document = g_new0(VpDocument, 1);
    document->path = g_strdup(vp_spool_path(spool));
    document->spool = spool;
    document->profile = vp_profile_ref(profile);
    document->symbol_folders = g_strdupv((GStrv)symbol_folders);
    document->named = named;
    document->content = vp_spool_read(spool, 0, error);
    return document->content ? g_steal_pointer(&document) : NULL;
}

static void name_file(GError **error, const char *path)
{
    g_autofree char *name = g_filename_display_name(path);
    g_prefix_error(error, "Cannot read %s: ", g_str_equal(path, "-") ? "standard input" : name);
}

gboolean vp_document_reload(VpDocument *document, const VpOpenOptions *options,
                            GCancellable *cancellable, GError **error)
{
    static const VpOpenOptions DEFAULTS = {0};
    if (!options)
        options = &DEFAULTS;
    g_debug("Reading %s", document->path);
    g_autoptr(GBytes) kallsyms = NULL;
    if (options->kallsyms && !(kallsyms = vp_import_load(options->kallsyms, cancellable, error))) {
        name_file(error, options->kallsyms);
        return FALSE;
    }
    g_autoptr(GBytes) content = document->content
                                    ? g_bytes_ref(document->content)
                                    : vp_import_load(document->path, cancellable, error);
    g_autoptr(VpFinder) finder = vp_finder_new(options->symbol_folders);
    vp_finder_set_recorded_by(finder, document->written_unix_ns);
    VpImportOptions import = {finder, kallsyms, options->progress};
    VpProfile *profile = content ? vp_import(content, &import, cancellable, error) : NULL;
    if (!profile) {
        name_file(error, document->path);
        return FALSE;
    }

    g_clear_pointer(&document->profile, vp_profile_unref);
    document->profile = profile;
    document->named = FALSE;
    g_strfreev(document->symbol_folders);
    document->symbol_folders = g_strdupv((GStrv)options->symbol_folders);
    g_bytes_unref(document->kallsyms);
    document->kallsyms = g_steal_pointer(&kallsyms);
    if (!document->content && (vp_vprof_recognise(content) || g_str_equal(document->path, "-") ||
                               !g_file_test(document->path, G_FILE_TEST_IS_REGULAR)))
        document->content = g_steal_pointer(&content);
    return TRUE;
}

VpDocument *vp_document_open(const char *path, const VpOpenOptions *options,
                             GCancellable *cancellable, GError **error)
{
    g_autoptr(VpDocument) document = g_new0(VpDocument, 1);
    document->path = g_strdup(path);
    document->spool = vp_spool_adopt(path);
    struct stat status;
    if ((g_str_equal(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
        S_ISREG(status.st_mode))
        document->written_unix_ns = vp_modified_unix_ns(&status);
    return vp_document_reload(document, options, cancellable, error) ? g_steal_pointer(&document)
                                                                     : NULL;
}

VpDocument *vp_document_open_bytes(const char *path, GBytes *content, const VpOpenOptions *options,
                                   GError **error)
{
    g_autoptr(VpDocument) document = g_new0(VpDocument, 1);
    document->path = g_strdup(path);
    document->content = g_bytes_ref(content);
    return vp_document_reload(document, options, NULL, error) ? g_steal_pointer(&document) : NULL;
}

const VpProfile *vp_document_get_profile(const VpDocument *document)
{
    return document->profile;
}

gboolean vp_document_set_budgets(VpDocument *document, const char *const *budgets, GError **error)
{
    VpProfile *profile = vp_profile_with_budgets(document->profile, budgets, error);
    if (!profile)
        return FALSE;
    vp_profile_unref(document->profile);
    document->profile = profile;
    return TRUE;
}

const char *vp_document_get_path(const VpDocument *document)
{
    return document->path;
}

gboolean vp_document_is_unsaved(const VpDocument *document)
{
    return document->spool != NULL;
}

static gboolean copy_with_names(const VpDocument *document, GOutputStream *stream,
                                const VpProgress *progress, GCancellable *cancellable,
                                GError **error)
{
    g_autoptr(VpFinder) finder = vp_finder_new((const char *const *)document->symbol_folders);
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(finder, cancellable);
    VpResolver *resolver = vp_vprof_reader_resolver(reader);
    if (document->kallsyms)
        vp_resolver_add_kallsyms(resolver, g_bytes_get_data(document->kallsyms, NULL),
                                 g_bytes_get_size(document->kallsyms));
    if (!vp_vprof_read(reader, document->content, progress, cancellable, error))
        return FALSE;
    g_autoptr(VpProfile) profile = vp_vprof_reader_finish(reader, error);
    if (!profile)
        return FALSE;
    g_autoptr(GBytes) appendix = vp_vprof_reader_appendix(reader, profile);
    return vp_vprof_copy(document->content, appendix, reader, stream, cancellable, error);
}

static gboolean is_sound_vprof(const VpDocument *document)
{
    return document->content && vp_vprof_recognise(document->content) &&
           !vp_profile_has_notice(document->profile, "damaged");
}

/* A .vprof is copied, so that it keeps the skeletons that later symbols can still walk. */
static gboolean write_document(const VpDocument *document, GOutputStream *stream,
                               const VpProgress *progress, GCancellable *cancellable,
                               GError **error)
{
    if (!is_sound_vprof(document)) {
        g_autoptr(VpSelection) selection = vp_selection_new_all(document->profile);
        return vp_vprof_export(selection, stream, progress, cancellable, error);
    }
    return document->named
               ? vp_vprof_copy(document->content, NULL, NULL, stream, cancellable, error)
               : copy_with_names(document, stream, progress, cancellable, error);
}

gboolean vp_document_write(const VpDocument *document, const char *path, const VpProgress *progress,
                           GCancellable *cancellable, GError **error)
{
    g_autoptr(VpOutput) output = vp_output_open(path, error);
    if (!output)
        return FALSE;
    if (!write_document(document, vp_output_get_stream(output), progress, cancellable, error)) {
        g_prefix_error(error, "Cannot write %s: ", path);
        return FALSE;
    }
    return vp_output_commit(output, cancellable, error);
}

gboolean vp_document_save(VpDocument *document, const char *path, const VpProgress *progress,
                          GCancellable *cancellable, GError **error)
{
    gboolean in_place = vp_is_same_file(document->path, path);
    if (in_place && !is_sound_vprof(document))
        return vp_fail(error, G_IO_ERROR_EXISTS,
                       "Will not write over %s: it holds more than a recording made from it would. "
                       "Choose another name",
                       path);
    if (!vp_document_write(document, path, progress, cancellable, error))
        return FALSE;

    /* Of two hard links, only the one that was written has the new content. */
    if (in_place && vp_is_same_file(document->path, path))
        return TRUE;
    vp_document_discard(document);
    g_free(document->path);
    document->path = g_strdup(path);
    return TRUE;
}

void vp_document_discard(VpDocument *document)
{
    g_clear_pointer(&document->spool, vp_spool_discard);
}

GStrv vp_document_list_recoverable(void)
{
    return vp_spool_list_left_behind();
}
