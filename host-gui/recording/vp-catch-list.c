#include "vp-catches.h"

#include "vp-explain.h"
#include "vp-text.h"
#include "vp-vprof-file.h"

enum {
    MOST_OTHER_CAUSES = 5
};

/* A rare cause may have come along with a common one. */
static char *sum_up(const VpExplanation *explanation)
{
    const VpExplainedTrigger *all = explanation->triggers.at;
    g_autoptr(GString) text = g_string_new(all[0].finding);
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(told, all[0].cause);
    guint others = 0;
    for (enum vp_trigger_kind kind = 0; kind < VP_TRIGGER_KIND_COUNT; kind++)
        for (guint32 i = 1; i < explanation->triggers.len; i++)
            if (all[i].trigger->kind == kind && g_hash_table_add(told, all[i].cause) &&
                others++ < MOST_OTHER_CAUSES)
                g_string_append_printf(text, "%s%s",
                                       others > 1 ? "; " : " Also caught: ", all[i].cause);
    if (others > MOST_OTHER_CAUSES)
        g_string_append_printf(text, "; and %u more", others - MOST_OTHER_CAUSES);
    g_string_append(text, others ? "." : "");
    return vp_text_printable(g_strchug(text->str));
}

VpCatch *vp_catch_new(const char *path, const VpProfile *profile)
{
    if (!profile->triggers.len)
        return NULL;
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    g_autoptr(VpExplanation) explanation = vp_explanation_new(selection);
    if (!explanation->triggers.len)
        return NULL;
    const VpExplainedTrigger *chief = explanation->triggers.at;
    guint64 unix_ns = 0;
    if (vp_profile_get_info_number(profile, "start_unix_ns", &unix_ns))
        unix_ns += chief->reach.from_ns - profile->start_ns;
    VpCatch caught = {g_strdup(path), unix_ns, vp_text_printable(chief->sentence),
                      sum_up(explanation), vp_text_printable(chief->cause)};
    return g_memdup2(&caught, sizeof caught);
}

VpCatch *vp_catch_copy(const VpCatch *original)
{
    VpCatch copy = {g_strdup(original->path), original->unix_ns, g_strdup(original->trigger),
                    g_strdup(original->finding), g_strdup(original->cause)};
    return g_memdup2(&copy, sizeof copy);
}

void vp_catch_free(VpCatch *caught)
{
    g_free(caught->path);
    g_free(caught->trigger);
    g_free(caught->finding);
    g_free(caught->cause);
    g_free(caught);
}

char *vp_catch_describe_time(const VpCatch *caught)
{
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_local((gint64)(caught->unix_ns / 1000000000));
    return caught->unix_ns && time ? g_date_time_format(time, "%F %T") : g_strdup("");
}

/* Other recordings in the folder may be large, and are not worth reading. */
static gboolean has_trigger(const char *path)
{
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    g_autoptr(GBytes) content = file ? g_mapped_file_get_bytes(file) : NULL;
    struct vp_reader stream = vp_vprof_reader_of(content);
    for (struct vp_chunk chunk;
         vp_chunk_next(&stream, &chunk, NULL) && chunk.type != VP_CHUNK_SAMPLES;)
        if (chunk.type == VP_CHUNK_TRIGGERS)
            return TRUE;
    return FALSE;
}

GPtrArray *vp_catches_list(const char *folder, const VpOpenOptions *options, GPtrArray *problems,
                           GCancellable *cancellable, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, error);
    if (!entries)
        return NULL;
    g_autoptr(GPtrArray) catches = g_ptr_array_new_with_free_func((GDestroyNotify)vp_catch_free);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!g_str_has_suffix(name, ".vprof") ||
            !(vp_catch_name_is_valid(name) || has_trigger(path)))
            continue;
        g_autoptr(GError) problem = NULL;
        g_autoptr(VpDocument) document = vp_document_open(path, options, cancellable, &problem);
        if (g_cancellable_set_error_if_cancelled(cancellable, error))
            return NULL;
        VpCatch *caught = document ? vp_catch_new(path, vp_document_get_profile(document)) : NULL;
        if (caught)
            g_ptr_array_add(catches, caught);
        else if (problem)
            g_ptr_array_add(problems, g_strdup(problem->message));
    }
    vp_catches_sort(catches);
    return g_steal_pointer(&catches);
}

static int compare_times(gconstpointer left, gconstpointer right)
{
    const VpCatch *a = *(const VpCatch *const *)left, *b = *(const VpCatch *const *)right;
    return VP_COMPARE(b->unix_ns, a->unix_ns) ?: strcmp(b->path, a->path);
}

static int compare_groups(gconstpointer left, gconstpointer right, gpointer ranks)
{
    const VpCatch *a = *(const VpCatch *const *)left, *b = *(const VpCatch *const *)right;
    return VP_COMPARE(GPOINTER_TO_UINT(g_hash_table_lookup(ranks, a->cause)),
                      GPOINTER_TO_UINT(g_hash_table_lookup(ranks, b->cause)));
}

void vp_catches_sort(GPtrArray *catches)
{
    g_ptr_array_sort(catches, compare_times);
    g_autoptr(GHashTable) ranks = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = catches->len; i--;)
        g_hash_table_insert(ranks, ((VpCatch *)catches->pdata[i])->cause, GUINT_TO_POINTER(i));
    g_ptr_array_sort_with_data(catches, compare_groups, ranks); /* which is stable */
}

guint vp_catches_count_alike(const GPtrArray *catches, guint from)
{
    const VpCatch *const *all = (const VpCatch *const *)catches->pdata;
    guint end = from;
    while (end < catches->len && g_str_equal(all[end]->cause, all[from]->cause))
        end++;
    return end - from;
}
