#include "vp-recording.h"

#include "vp-loops.h"
#include "vp-text.h"
#include "vp-thinning.h"

struct _VpRecording {
    GObject parent;
    char *title;
    char *path;
    gboolean unsaved;
    gboolean recoverable;
    VpProfile *plain;   /* as it was given */
    VpProfile *profile; /* with the budgets */
    GPtrArray *budgets; /* of "THREAD=MS" */
    GList *askers;      /* of GAsyncQueue */
    VpDocument *document;
    VpFilter *filter;
    GStrv symbol_folders;
};

G_DEFINE_FINAL_TYPE(VpRecording, vp_recording, G_TYPE_OBJECT)

static void set_title(VpRecording *self, const char *title)
{
    g_free(self->title);
    self->title = vp_text_printable(title);
}

VpRecording *vp_recording_new(const char *title)
{
    VpRecording *self = g_object_new(VP_TYPE_RECORDING, NULL);
    set_title(self, title);
    return self;
}

const char *vp_recording_get_title(VpRecording *self)
{
    return self->title;
}

gboolean vp_recording_is_unsaved(VpRecording *self)
{
    return self->unsaved;
}

gboolean vp_recording_is_recoverable(VpRecording *self)
{
    return self->recoverable;
}

const VpProfile *vp_recording_get_profile(VpRecording *self)
{
    return self->profile;
}

const char *vp_recording_get_path(VpRecording *self)
{
    return self->path;
}

VpFilter *vp_recording_get_filter(VpRecording *self)
{
    return self->filter;
}

char *vp_recording_file_name(VpRecording *self, const char *extension)
{
    g_autofree char *stem = g_strdup(self->title);
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem && self->path && !self->unsaved)
        *dot = '\0';
    return g_strconcat(g_strdelimit(stem, " /:", '-'), extension, NULL);
}

/* If that fails, it shows the profile without them. */
static gboolean apply_budgets(VpRecording *self, GError **error)
{
    VpProfile *changed =
        self->budgets->len
            ? vp_profile_with_budgets(self->plain, (const char *const *)self->budgets->pdata, error)
            : NULL;
    g_clear_pointer(&self->profile, vp_profile_unref);
    self->profile = changed ?: vp_profile_ref(self->plain);
    return changed || !self->budgets->len;
}

gboolean vp_recording_set_budget(VpRecording *self, gint32 tid, double budget_ms, GError **error)
{
    g_autofree char *prefix = g_strdup_printf("%d=", tid);
    for (guint i = self->budgets->len; i-- > 0;) {
        if (g_str_has_prefix(self->budgets->pdata[i], prefix))
            g_ptr_array_remove_index(self->budgets, i);
    }
    g_autofree char *number = vp_text_number(budget_ms, 3, "");
    if (budget_ms > 0)
        g_ptr_array_add(self->budgets, g_strconcat(prefix, number, NULL));
    if (apply_budgets(self, error))
        return TRUE;
    if (budget_ms > 0)
        vp_recording_set_budget(self, tid, 0, NULL);
    return FALSE;
}

void vp_recording_set_profile(VpRecording *self, const VpProfile *profile)
{
    if (profile != self->plain) {
        g_autoptr(VpProfile) old = self->plain;
        self->plain = vp_profile_ref(profile);
        apply_budgets(self, NULL);
    }
    if (vp_profile_has_notice(profile, VP_NOTICE_THINNED))
        return;
    for (GList *asker = self->askers; asker; asker = asker->next)
        g_async_queue_push(asker->data, vp_profile_ref(self->profile));
    g_clear_list(&self->askers, (GDestroyNotify)g_async_queue_unref);
}

GAsyncQueue *vp_recording_ask_for_whole(VpRecording *self)
{
    GAsyncQueue *queue = g_async_queue_new_full((GDestroyNotify)vp_profile_unref);
    self->askers = g_list_prepend(self->askers, g_async_queue_ref(queue));
    vp_recording_set_profile(self, self->plain);
    return queue;
}

gboolean vp_recording_is_wanted_whole(VpRecording *self)
{
    return self->askers != NULL;
}

gboolean vp_recording_is_busy(VpRecording *self)
{
    return self->document == NULL;
}

VpDocument *vp_recording_take_document(VpRecording *self)
{
    return g_steal_pointer(&self->document);
}

void vp_recording_give_document(VpRecording *self, VpDocument *document)
{
    self->document = document;
    self->recoverable = vp_document_is_unsaved(document);
    g_free(self->path);
    self->path = g_strdup(vp_document_get_path(document));
    self->unsaved = self->recoverable || g_str_equal(self->path, "-") ||
                    !g_file_test(self->path, G_FILE_TEST_IS_REGULAR);
    if (!self->unsaved) {
        g_autofree char *name = g_filename_display_basename(self->path);
        set_title(self, name);
    }
    vp_recording_set_profile(self, vp_document_get_profile(document));
}

gboolean vp_recording_was_named_from(VpRecording *self, const char *const *folders)
{
    return self->symbol_folders && g_strv_equal((const char *const *)self->symbol_folders, folders);
}

void vp_recording_set_named_from(VpRecording *self, const char *const *folders)
{
    g_strfreev(self->symbol_folders);
    self->symbol_folders = g_strdupv((char **)folders);
}

char *vp_recording_summarize(VpRecording *self)
{
    if (!self->path)
        return g_strdup("Being recorded");
    g_autoptr(GString) text = g_string_new(self->unsaved ? "Not saved" : "Saved");
    if (self->profile->end_ns > self->profile->start_ns) {
        g_autofree char *length = vp_text_duration(self->profile->end_ns - self->profile->start_ns);
        g_string_append_printf(text, " · %s", length);
    }
    const char *host = vp_profile_get_info(self->profile, "hostname");
    if (host)
        g_string_append_printf(text, " · %s", host);
    return vp_text_printable(text->str);
}

static void finalize(GObject *object)
{
    VpRecording *self = VP_RECORDING(object);
    g_free(self->title);
    g_free(self->path);
    g_clear_pointer(&self->plain, vp_profile_unref);
    g_clear_pointer(&self->profile, vp_profile_unref);
    g_ptr_array_unref(self->budgets);
    g_clear_list(&self->askers, (GDestroyNotify)g_async_queue_unref);
    g_clear_pointer(&self->document, vp_document_free);
    vp_filter_free(self->filter);
    g_strfreev(self->symbol_folders);
    G_OBJECT_CLASS(vp_recording_parent_class)->finalize(object);
}

static void vp_recording_class_init(VpRecordingClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
}

static void vp_recording_init(VpRecording *self)
{
    self->filter = vp_filter_new();
    self->budgets = g_ptr_array_new_null_terminated(0, g_free, TRUE);
}
