/* Folded stacks: "thread;outermost;…;innermost SAMPLES", sorted, each stack once. For the heap the
 * number is bytes or blocks. */
#include "vp-even-samples.h"
#include "vp-exporters.h"
#include "vp-text.h"

/* Rows hold interned names, not their text, which for deep C++ stacks is a hundred times larger. */
typedef struct {
    guint first; /* in Folder.names */
    guint depth;
    guint64 period;
} Row;

typedef struct {
    const VpProfile *profile;
    GStringChunk *strings;
    const char **function_names; /* by id, as they are met */
    GPtrArray *names;            /* of all rows, each row's innermost first */
} Folder;

static const char *intern_name(Folder *folder, const char *name, const char *suffix)
{
    g_autofree char *printable = vp_text_printable(*name ? name : VP_UNKNOWN_NAME);
    g_autofree char *field = g_strconcat(g_strdelimit(printable, ";", ':'), suffix, NULL);
    return g_string_chunk_insert_const(folder->strings, field);
}

static const char *function_name(Folder *folder, guint32 function)
{
    if (!folder->function_names[function])
        folder->function_names[function] =
            intern_name(folder, folder->profile->functions.at[function].name,
                        vp_profile_function_is_kernel(folder->profile, function) ? "_[k]" : "");
    return folder->function_names[function];
}

static Row make_row(Folder *folder, const VpSelection *selection, const VpBucket *bucket)
{
    Row row = {.first = folder->names->len, .period = bucket->cost.period};
    for (guint32 s = bucket->stack; s != VP_NONE; s = vp_selection_caller(selection, s)) {
        guint32 function = folder->profile->calls[s].function;
        g_ptr_array_add(folder->names, (gpointer)function_name(folder, function));
    }
    /* A profile that knows of no threads, as from folded input, gets none. */
    const VpThread *thread = &folder->profile->threads.at[bucket->thread];
    if (*thread->name || thread->tid >= 0)
        g_ptr_array_add(folder->names, (gpointer)intern_name(folder, thread->name, ""));
    row.depth = folder->names->len - row.first;
    return row;
}

static const char *row_name(const Folder *folder, const Row *row, guint level)
{
    return folder->names->pdata[row->first + row->depth - 1 - level];
}

static int compare_rows(gconstpointer first, gconstpointer second, gpointer folder)
{
    const Row *a = first, *b = second;
    for (guint level = 0; level < a->depth && level < b->depth; level++)
        if (row_name(folder, a, level) != row_name(folder, b, level))
            return strcmp(row_name(folder, a, level), row_name(folder, b, level));
    return VP_COMPARE(a->depth, b->depth);
}

static void append_row(GString *out, const Folder *folder, const Row *row, guint64 samples)
{
    if (samples == 0)
        return;
    gsize start = out->len;
    for (guint level = 0; level < row->depth; level++) {
        if (level > 0)
            g_string_append_c(out, ';');
        g_string_append(out, row_name(folder, row, level));
    }
    if (out->str[start] == '#' || out->str[start] == ' ') /* a comment, or lost to trimming */
        out->str[start] = '_';
    g_string_append_printf(out, " %" G_GUINT64_FORMAT "\n", samples);
}

void vp_folded_export(const VpSelection *selection, VpWriter *writer)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autofree const char **names = g_new0(const char *, selection->profile->functions.len);
    g_autoptr(GPtrArray) row_names = g_ptr_array_new();
    Folder folder = {selection->profile, strings, names, row_names};

    guint32 count = selection->bucket_count;
    g_autofree Row *rows = g_new(Row, count);
    for (guint32 i = 0; i < count; i++)
        rows[i] = make_row(&folder, selection, &selection->buckets[i]);
    g_qsort_with_data(rows, (int)count, sizeof *rows, compare_rows, &folder);

    VpEvenSamples even = vp_even_samples_make(selection);
    for (guint32 i = 0; i < count && vp_writer_advance(writer, i, count); i++) {
        if (i + 1 < count && compare_rows(&rows[i], &rows[i + 1], &folder) == 0)
            rows[i + 1].period += rows[i].period;
        else
            append_row(writer->text, &folder, &rows[i],
                       vp_even_samples_take(&even, rows[i].period));
    }
}
