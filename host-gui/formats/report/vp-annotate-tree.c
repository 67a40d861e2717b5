/* The annotated_files tree and its summary. */
#include "vp-annotate.h"
#include "vp-columns.h"
#include "vp-folder.h"
#include "vp-inputs.h"
#include "vp-output.h"
#include "vp-percent.h"

#include <sys/stat.h>
#include <unistd.h>

/* Of the longest single remark, "[func] total 100.00%, self 100.00%". */
#define REMARK_WIDTH 34
#define SUMMARY_START "total period: "

typedef struct {
    const char *path; /* as the compiler named it */
    VpCost self;
    VpCost total;
    guint32 last_bucket; /* counted from 1, so that a sample is added once */
    GArray *functions;   /* of VpFunctionCost: those declared here */
    GArray *lines;       /* of VpLineCost */
    VpListing *listing;
    const char *copy_path;
} File;

typedef struct {
    const VpAnnotator *annotator;
    const VpSelection *selection;
    GHashTable *by_path;
    GPtrArray *files;
    GHashTable *written; /* paths */
} Tree;

static void file_free(gpointer data)
{
    File *file = data;
    g_array_unref(file->functions);
    g_array_unref(file->lines);
    g_clear_pointer(&file->listing, vp_listing_free);
    g_free(file);
}

static File *file_for(Tree *tree, const char *path)
{
    File *file = g_hash_table_lookup(tree->by_path, path);
    if (!file) {
        file = g_new0(File, 1);
        file->path = path;
        file->functions = g_array_new(FALSE, FALSE, sizeof(VpFunctionCost));
        file->lines = g_array_new(FALSE, FALSE, sizeof(VpLineCost));
        g_hash_table_insert(tree->by_path, (gpointer)path, file);
        g_ptr_array_add(tree->files, file);
    }
    return file;
}

static void add_bucket(Tree *tree, guint32 index)
{
    const VpSelection *selection = tree->selection;
    const VpBucket *bucket = &selection->buckets[index];
    for (guint32 s = bucket->stack; s != VP_NONE; s = vp_selection_caller(selection, s)) {
        const VpFrame *frame = vp_profile_stack_frame(selection->profile, s);
        if (!*frame->file)
            continue;
        File *file = file_for(tree, frame->file);
        if (s == bucket->stack)
            vp_cost_add(&file->self, bucket->cost);
        if (file->last_bucket != index + 1)
            vp_cost_add(&file->total, bucket->cost);
        file->last_bucket = index + 1;
    }
}

static int compare_files(gconstpointer a, gconstpointer b)
{
    const File *first = *(File *const *)a, *second = *(File *const *)b;
    int order = VP_COMPARE(second->total.period, first->total.period);
    return order ? order : strcmp(first->path, second->path);
}

static void gather(Tree *tree)
{
    for (guint32 i = 0; i < tree->selection->bucket_count; i++)
        add_bucket(tree, i);
    g_autoptr(GArray) lines = vp_costs_by_line(tree->selection, VP_NONE, NULL);
    for (guint i = 0; i < lines->len; i++) {
        const VpLineCost *cost = &g_array_index(lines, VpLineCost, i);
        g_array_append_vals(file_for(tree, cost->file)->lines, cost, 1);
    }
    g_autoptr(GArray) functions = vp_costs_by_function(tree->selection);
    for (guint i = 0; i < functions->len; i++) {
        const VpFunctionCost *cost = &g_array_index(functions, VpFunctionCost, i);
        const char *path = tree->selection->profile->functions.at[cost->function].file;
        if (*path)
            g_array_append_vals(file_for(tree, path)->functions, cost, 1);
    }
    g_ptr_array_sort(tree->files, compare_files);
}

typedef struct {
    char text[REMARK_WIDTH + 1];
} Shares;

static Shares shares(const Tree *tree, VpCost total, VpCost self)
{
    Shares result;
    g_snprintf(result.text, sizeof result.text, "total %.2f%%, self %.2f%%",
               vp_percent(vp_cost_share(total, tree->selection->total), 2),
               vp_percent(vp_cost_share(self, tree->selection->total), 2));
    return result;
}

static void add_remark(GPtrArray *remarks, guint line, const char *label, Shares figures)
{
    if (line == 0 || line > remarks->len)
        return;
    g_autofree char *earlier = remarks->pdata[line - 1];
    remarks->pdata[line - 1] =
        g_strconcat(earlier ? earlier : "", earlier ? "; " : "", label, figures.text, NULL);
}

/* For each line, the shares of the file or the functions that begin there, or NULL. */
static GPtrArray *make_remarks(const Tree *tree, const File *file)
{
    GPtrArray *remarks = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(remarks, (int)file->listing->text_lines);
    add_remark(remarks, 1, VP_ANNOTATED_FILE_LABEL, shares(tree, file->total, file->self));
    for (guint i = 0; i < file->functions->len; i++) {
        const VpFunctionCost *cost = &g_array_index(file->functions, VpFunctionCost, i);
        add_remark(remarks, tree->selection->profile->functions.at[cost->function].line, "[func] ",
                   shares(tree, cost->total, cost->self));
    }
    return remarks;
}

static GString *annotate_lines(const Tree *tree, const File *file)
{
    g_autoptr(GPtrArray) remarks = make_remarks(tree, file);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < file->listing->text_lines; i++) {
        const VpListingLine *line = vp_listing_line(file->listing, i);
        if (vp_listing_line_costs(line))
            add_remark(remarks, i + 1, "", shares(tree, line->total, line->self));
        if (remarks->pdata[i])
            g_string_append_printf(out, "/* %-*s */ ", REMARK_WIDTH, (char *)remarks->pdata[i]);
        else if (*line->text)
            g_string_append_printf(out, "   %*s    ", REMARK_WIDTH, "");
        g_string_append(out, line->text);
        g_string_append_c(out, '\n');
    }
    return out;
}

/* Two compile paths, such as ../a.c and ../../a.c, may lead to one place in the folder. */
static const char *claim_path(Tree *tree, const char *wanted)
{
    char *path = g_strdup(wanted);
    for (guint n = 2; g_hash_table_contains(tree->written, path); n++) {
        g_free(path);
        path = g_strdup_printf("%s~%u", wanted, n);
    }
    g_hash_table_add(tree->written, path);
    return path;
}

/* Only what an earlier run wrote may be replaced, which its first bytes tell. */
static const char *place(Tree *tree, const char *folder, const char *name, const char *start,
                         GError **error)
{
    g_autofree char *wanted = vp_folder_make_path(folder, name, error);
    const char *path = wanted ? claim_path(tree, wanted) : NULL;
    struct stat status;
    if (!path || stat(path, &status) != 0 || !status.st_size || vp_file_starts_with(path, start))
        return path;
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                "The annotation would replace the source or other file %s. Choose another folder",
                path);
    return NULL;
}

/* Before anything is written. */
static gboolean read_and_place(Tree *tree, File *file, const char *folder, GError **error)
{
    file->listing = vp_annotator_list(tree->annotator, file->path, file->lines);
    if (g_cancellable_set_error_if_cancelled(tree->annotator->cancellable, error))
        return FALSE;
    vp_inputs_add(file->listing->source.local_path, "a source file");
    if (file->listing->source.state == VP_SOURCE_MISSING)
        return TRUE;
    gboolean is_shown = file->listing->source.lines != NULL;
    file->copy_path =
        place(tree, folder, file->path, VP_ANNOTATED_FILE_START, is_shown ? error : NULL);
    return file->copy_path || !is_shown;
}

/* An earlier run's copy of a file that is now left out would pass for part of this run. */
static gboolean write_file(const Tree *tree, const File *file, GError **error)
{
    if (file->listing->source.lines) {
        g_autoptr(GString) text = annotate_lines(tree, file);
        return vp_output_write_text(file->copy_path, text, error);
    }
    if (file->copy_path && !vp_inputs_role_of(file->copy_path))
        unlink(file->copy_path);
    return TRUE;
}

static void append_file_summary(GString *out, const Tree *tree, const File *file)
{
    g_string_append_c(out, '\n');
    vp_append_line(out, "%s: %s", file->path, shares(tree, file->total, file->self).text);
    for (guint i = 0; i < file->functions->len; i++) {
        const VpFunctionCost *cost = &g_array_index(file->functions, VpFunctionCost, i);
        const VpFunction *function = &tree->selection->profile->functions.at[cost->function];
        vp_append_line(out, "    function (%s): line %u, %s", function->name, function->line,
                       shares(tree, cost->total, cost->self).text);
    }
    for (guint i = 0; i < file->lines->len; i++) {
        const VpLineCost *cost = &g_array_index(file->lines, VpLineCost, i);
        vp_append_line(out, "    line %u: %s", cost->line,
                       shares(tree, cost->total, cost->self).text);
    }
}

static gboolean write_summary(const Tree *tree, const char *path, GError **error)
{
    const VpSelection *selection = tree->selection;
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_append_printf(out, SUMMARY_START "%" G_GUINT64_FORMAT "\n\n", selection->total.period);
    g_autoptr(GArray) binaries = vp_costs_by_binary(selection);
    for (guint i = 0; i < binaries->len; i++) {
        const VpBinaryCost *cost = &g_array_index(binaries, VpBinaryCost, i);
        vp_append_line(out, "dso %s: %s", selection->profile->binaries.at[cost->binary].path,
                       shares(tree, cost->total, cost->self).text);
    }
    if (selection->unsampled.period)
        vp_append_line(out, VP_UNSAMPLED_LABEL ": %s",
                       shares(tree, selection->unsampled, selection->unsampled).text);
    g_string_append_c(out, '\n');
    for (guint i = 0; i < tree->files->len; i++) {
        const File *file = tree->files->pdata[i];
        vp_append_line(out, "file %s: %s", file->path, shares(tree, file->total, file->self).text);
    }
    for (guint i = 0; i < tree->files->len; i++)
        append_file_summary(out, tree, tree->files->pdata[i]);
    return vp_output_write_text(path, out, error);
}

static void warn_of_missing(const Tree *tree)
{
    const char *dearest_missing = NULL;
    guint missing = 0;
    for (guint i = tree->files->len; i-- > 0;) {
        const File *file = tree->files->pdata[i];
        if (file->listing->source.state == VP_SOURCE_MISSING) {
            dearest_missing = file->path;
            missing++;
        }
    }
    GPtrArray *warnings = tree->annotator->warnings;
    if (tree->files->len == 0)
        g_ptr_array_add(warnings, g_strdup("The profile has no source lines. Name a folder with "
                                           "the unstripped binaries with --symfs."));
    else if (dearest_missing)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%u of %u source files were not found, such as %s. Name "
                                        "their folder with --source.",
                                        missing, tree->files->len, dearest_missing));
}

gboolean vp_annotate_tree(const VpAnnotator *annotator, const char *folder, guint *file_count,
                          GError **error)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(file_free);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Tree tree = {annotator, annotator->selection, by_path, files, written};
    gather(&tree);
    const char *summary = place(&tree, folder, "summary", SUMMARY_START, error);
    for (guint i = 0; summary && i < files->len; i++)
        if (!read_and_place(&tree, files->pdata[i], folder, error))
            return FALSE;
    if (!summary || !write_summary(&tree, summary, error))
        return FALSE;

    *file_count = 0;
    for (guint i = 0; i < files->len; i++) {
        const File *file = files->pdata[i];
        if (g_cancellable_set_error_if_cancelled(annotator->cancellable, error) ||
            !write_file(&tree, file, error))
            return FALSE;
        *file_count += file->listing->source.lines != NULL;
    }
    warn_of_missing(&tree);
    return TRUE;
}
