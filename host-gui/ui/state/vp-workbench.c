#include "vp-workbench.h"

#include "vp-activity.h"
#include "vp-filter-edit.h"
#include "vp-heap-events.h"
#include "vp-late-ticks.h"
#include "vp-settings.h"
#include "vp-signal.h"
#include "vp-worker.h"

/* The verdict on the heap goes by these parts of the filter alone. */
#define KEPT_FOR_BLOCKS (1U << VP_PART_TIME | 1U << VP_PART_THREADS)

static const char *const folder_keys[] = {
    [VP_FOLDERS_SYMBOLS] = "symbol-folders",
    [VP_FOLDERS_SOURCES] = "source-folders",
};

struct _VpWorkbench {
    GObject parent;
    GSettings *settings;
    GListStore *activities;
    GListStore *recordings;
    VpRecording *current;  /* the list holds the reference */
    VpRecording *baseline; /* likewise */
    GPtrArray *passing_folders[G_N_ELEMENTS(folder_keys)];

    VpWorker *worker;
    VpSelection *selection;
    VpDiff *diff;
    VpPer per;

    char *function_name;
    char *function_binary;
    VpSelection *function_stacks;
    VpMoment *moment;
};

G_DEFINE_FINAL_TYPE(VpWorkbench, vp_workbench, G_TYPE_OBJECT)

typedef struct {
    VpProfile *profile;
    VpProfile *baseline_profile;
    VpFilter *filter;
    VpSelection *selection;
    VpDiff *diff;
} SelectJob;

static void select_job_free(gpointer data)
{
    SelectJob *job = data;
    vp_profile_unref(job->profile);
    g_clear_pointer(&job->baseline_profile, vp_profile_unref);
    vp_filter_free(job->filter);
    g_clear_pointer(&job->selection, vp_selection_unref);
    g_clear_pointer(&job->diff, vp_diff_unref);
    g_free(job);
}

static gpointer select_baseline(gpointer data)
{
    const SelectJob *job = data;
    g_autoptr(VpFilter) filter =
        vp_filter_for_baseline(job->filter, job->profile, job->baseline_profile);
    return vp_selection_new(job->baseline_profile, filter);
}

static void select_job_run(gpointer data, GCancellable *cancellable)
{
    SelectJob *job = data;
    GThread *helper = job->baseline_profile ? g_thread_new("baseline", select_baseline, job) : NULL;
    job->selection = vp_selection_new(job->profile, job->filter);
    g_autoptr(VpSelection) baseline = helper ? g_thread_join(helper) : NULL;
    if (baseline)
        job->diff = vp_diff_new_pending(baseline, job->selection);
    else if (job->filter->ticks == VP_TICKS_LATE)
        job->diff = vp_late_ticks_compare(job->profile, job->filter);
}

/* Takes both. */
static void set_selections(VpWorkbench *self, VpSelection *selection, VpDiff *diff)
{
    g_autoptr(VpSelection) old = self->selection;
    g_autoptr(VpDiff) old_diff = self->diff;
    self->selection = selection;
    self->diff = diff;
    if (diff)
        diff->per = self->per;
    g_signal_emit_by_name(self, "selection-changed");
}

static void select_samples(gpointer owner)
{
    VpWorkbench *self = owner;
    const VpProfile *profile = self->current ? vp_recording_get_profile(self->current) : NULL;
    if (!profile) {
        vp_worker_cancel(self->worker);
        return;
    }
    SelectJob *job = g_new0(SelectJob, 1);
    job->profile = vp_profile_ref(profile);
    job->filter = vp_filter_copy(vp_recording_get_filter(self->current));
    if (self->baseline && vp_recording_get_profile(self->baseline))
        job->baseline_profile = vp_profile_ref(vp_recording_get_profile(self->baseline));
    vp_worker_submit(self->worker, job);
}

static void select_job_done(gpointer owner, gpointer data)
{
    SelectJob *job = data;
    set_selections(owner, g_steal_pointer(&job->selection), g_steal_pointer(&job->diff));
}

static const VpWork select_work = {select_job_run, select_job_done, select_job_free};

GSettings *vp_workbench_get_settings(VpWorkbench *self)
{
    return self->settings;
}

GListStore *vp_workbench_get_activities(VpWorkbench *self)
{
    return self->activities;
}

void vp_workbench_tell(VpWorkbench *self, enum vp_notice_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *bytes = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    g_debug("Shown: %s", text);
    g_signal_emit_by_name(self, "message", level, text);
}

void vp_workbench_tell_recovery_failed(VpWorkbench *self, const char *path)
{
    g_signal_emit_by_name(self, "recovery-failed", path);
}

void vp_workbench_offer_command(VpWorkbench *self, const char *text, const char *command)
{
    g_signal_emit_by_name(self, "command-offered", text, command);
}

GListModel *vp_workbench_get_recordings(VpWorkbench *self)
{
    return G_LIST_MODEL(self->recordings);
}

void vp_workbench_add(VpWorkbench *self, VpRecording *recording)
{
    g_list_store_insert(self->recordings, 0, recording);
    g_signal_emit_by_name(self, "recording-changed");
}

void vp_workbench_remove(VpWorkbench *self, VpRecording *recording)
{
    guint position = 0;
    if (!g_list_store_find(self->recordings, recording, &position))
        return;
    if (recording == self->baseline)
        vp_workbench_set_baseline(self, NULL);
    if (recording == self->current) {
        g_autoptr(VpRecording) newest =
            g_list_model_get_item(G_LIST_MODEL(self->recordings), position == 0 ? 1 : 0);
        vp_workbench_set_current(self, newest);
    }
    g_list_store_remove(self->recordings, position);
    g_signal_emit_by_name(self, "recording-changed");
}

static void follow_profile(VpWorkbench *self, VpRecording *recording, const VpSelection *shown)
{
    /* Snapshots must not make each other stale, or a slow computer would show none. */
    if (vp_worker_is_busy(self->worker))
        vp_worker_when_idle(self->worker, select_samples);
    else if (!shown || shown->profile != vp_recording_get_profile(recording))
        select_samples(self);
}

void vp_workbench_refresh(VpWorkbench *self, VpRecording *recording)
{
    if (recording == self->current)
        follow_profile(self, recording, self->selection);
    else if (recording == self->baseline)
        follow_profile(self, recording, self->diff ? self->diff->before : NULL);
    g_signal_emit_by_name(self, "recording-changed");
}

VpRecording *vp_workbench_get_current(VpWorkbench *self)
{
    return self->current;
}

void vp_workbench_set_current(VpWorkbench *self, VpRecording *recording)
{
    if (recording == self->current)
        return;
    if (recording == self->baseline)
        self->baseline = NULL;
    self->current = recording;
    vp_workbench_set_moment(self, NULL);
    set_selections(self, NULL, NULL);
    vp_workbench_apply_filter(self);
    g_signal_emit_by_name(self, "recording-changed");
}

VpRecording *vp_workbench_get_baseline(VpWorkbench *self)
{
    return self->baseline;
}

void vp_workbench_set_baseline(VpWorkbench *self, VpRecording *recording)
{
    if (recording == self->baseline || (recording && recording == self->current))
        return;
    self->baseline = recording;
    select_samples(self);
    g_signal_emit_by_name(self, "recording-changed");
}

VpFilter *vp_workbench_get_filter(VpWorkbench *self)
{
    return self->current ? vp_recording_get_filter(self->current) : NULL;
}

static void drop_function_stacks(VpWorkbench *self)
{
    g_autoptr(VpSelection) old = g_steal_pointer(&self->function_stacks);
    if (old)
        g_signal_emit_by_name(self, "function-changed");
}

void vp_workbench_apply_filter(VpWorkbench *self)
{
    drop_function_stacks(self);
    select_samples(self);
    g_signal_emit_by_name(self, "filter-changed");
}

const VpSelection *vp_workbench_get_selection(VpWorkbench *self)
{
    return self->selection;
}

const VpDiff *vp_workbench_get_diff(VpWorkbench *self)
{
    return self->diff;
}

void vp_workbench_set_per(VpWorkbench *self, VpPer per)
{
    self->per = per;
    select_samples(self);
}

static gboolean is_selected(VpWorkbench *self, const VpProfile *profile, guint32 id)
{
    const VpFunction *function = &profile->functions.at[id];
    return g_strcmp0(function->raw_name, self->function_name) == 0 &&
           g_str_equal(profile->binaries.at[function->binary].name, self->function_binary);
}

static void select_function(VpWorkbench *self, const VpProfile *profile, guint32 id,
                            const VpSelection *stacks)
{
    if (id == VP_NONE || (is_selected(self, profile, id) && stacks == self->function_stacks))
        return;
    g_autoptr(VpSelection) old = self->function_stacks;
    self->function_stacks = stacks ? vp_selection_ref(stacks) : NULL;
    const VpFunction *function = &profile->functions.at[id];
    g_free(self->function_name);
    g_free(self->function_binary);
    self->function_name = g_strdup(function->raw_name);
    self->function_binary = g_strdup(profile->binaries.at[function->binary].name);
    g_signal_emit_by_name(self, "function-changed");
}

void vp_workbench_select_function(VpWorkbench *self, const VpProfile *profile, guint32 id)
{
    select_function(self, profile, id, NULL);
}

void vp_workbench_select_function_in(VpWorkbench *self, const VpSelection *stacks, guint32 id)
{
    select_function(self, stacks->profile, id, stacks);
}

void vp_workbench_choose_blocks(VpWorkbench *self, VpHeapMeasure measure, const VpProfile *profile,
                                guint32 stack)
{
    VpFilter *filter = vp_workbench_get_filter(self);
    if (!filter || stack == VP_NONE)
        return;
    filter->event = vp_profile_heap_event(profile, measure);
    vp_filter_clear_except(filter, KEPT_FOR_BLOCKS);
    vp_workbench_apply_filter(self);
    vp_workbench_select_function(self, profile, profile->calls[stack].function);
    g_signal_emit_by_name(self, "stack-chosen", profile, stack);
}

gboolean vp_workbench_shows_blocks(VpWorkbench *self, const VpSelection *selection)
{
    const VpFilter *filter = vp_workbench_get_filter(self);
    g_autoptr(GArray) parts = vp_filter_list_parts(selection->filter, NULL);
    for (guint i = 0; i < parts->len; i++)
        if (!(KEPT_FOR_BLOCKS >> g_array_index(parts, VpFilterPart, i).kind & 1))
            return FALSE;
    return filter && filter->event == selection->event;
}

const VpSelection *vp_workbench_get_function_stacks(VpWorkbench *self)
{
    return self->function_stacks;
}

guint32 vp_workbench_find_function(VpWorkbench *self, const VpProfile *profile)
{
    for (guint32 id = 0; self->function_name && id < profile->functions.len; id++) {
        if (is_selected(self, profile, id))
            return id;
    }
    return VP_NONE;
}

const VpMoment *vp_workbench_get_moment(VpWorkbench *self)
{
    return self->moment;
}

void vp_workbench_set_moment(VpWorkbench *self, const VpMoment *moment)
{
    g_autofree VpMoment *old = self->moment;
    self->moment = g_memdup2(moment, sizeof *moment);
    drop_function_stacks(self);
    if (old || moment)
        g_signal_emit_by_name(self, "moment-changed");
}

GStrv vp_workbench_list_folders(VpWorkbench *self, VpFolders kind)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < self->passing_folders[kind]->len; i++)
        g_strv_builder_add(builder, self->passing_folders[kind]->pdata[i]);
    g_auto(GStrv) remembered = g_settings_get_strv(self->settings, folder_keys[kind]);
    g_strv_builder_addv(builder, (const char **)remembered);
    return g_strv_builder_end(builder);
}

static void forget_passing_folder(VpWorkbench *self, VpFolders kind, const char *path)
{
    guint index = 0;
    if (g_ptr_array_find_with_equal_func(self->passing_folders[kind], path, g_str_equal, &index))
        g_ptr_array_remove_index(self->passing_folders[kind], index);
}

void vp_workbench_add_folder(VpWorkbench *self, VpFolders kind, const char *path, gboolean remember)
{
    forget_passing_folder(self, kind, path);
    if (remember && g_utf8_validate(path, -1, NULL))
        vp_settings_prepend(self->settings, folder_keys[kind], path, G_MAXUINT);
    else
        g_ptr_array_add(self->passing_folders[kind], g_strdup(path));

    /* A folder that is added again may hold new files. */
    GListModel *recordings = G_LIST_MODEL(self->recordings);
    for (guint i = 0; kind == VP_FOLDERS_SYMBOLS && i < g_list_model_get_n_items(recordings); i++) {
        g_autoptr(VpRecording) recording = g_list_model_get_item(recordings, i);
        vp_recording_set_named_from(recording, NULL);
    }
    g_signal_emit_by_name(self, "folders-changed");
}

void vp_workbench_remove_folder(VpWorkbench *self, VpFolders kind, const char *path)
{
    forget_passing_folder(self, kind, path);
    vp_settings_remove(self->settings, folder_keys[kind], path);
    g_signal_emit_by_name(self, "folders-changed");
}

static void finalize(GObject *object)
{
    VpWorkbench *self = VP_WORKBENCH(object);
    vp_worker_free(self->worker);
    g_object_unref(self->settings);
    g_object_unref(self->activities);
    g_object_unref(self->recordings);
    for (guint i = 0; i < G_N_ELEMENTS(self->passing_folders); i++)
        g_ptr_array_unref(self->passing_folders[i]);
    g_clear_pointer(&self->selection, vp_selection_unref);
    g_clear_pointer(&self->diff, vp_diff_unref);
    g_free(self->function_name);
    g_free(self->function_binary);
    g_clear_pointer(&self->function_stacks, vp_selection_unref);
    g_free(self->moment);
    G_OBJECT_CLASS(vp_workbench_parent_class)->finalize(object);
}

static void vp_workbench_class_init(VpWorkbenchClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    vp_signal_new(class, "recording-changed", 0);
    vp_signal_new(class, "filter-changed", 0);
    vp_signal_new(class, "selection-changed", 0);
    vp_signal_new(class, "function-changed", 0);
    vp_signal_new(class, "stack-chosen", 2, G_TYPE_POINTER, G_TYPE_UINT);
    vp_signal_new(class, "moment-changed", 0);
    vp_signal_new(class, "folders-changed", 0);
    vp_signal_new(class, "recovery-failed", 1, G_TYPE_STRING);
    vp_signal_new(class, "command-offered", 2, G_TYPE_STRING, G_TYPE_STRING);
    vp_signal_new(class, "message", 2, G_TYPE_UINT, G_TYPE_STRING);
}

static void vp_workbench_init(VpWorkbench *self)
{
    self->settings = vp_settings_new();
    self->activities = g_list_store_new(VP_TYPE_ACTIVITY);
    self->recordings = g_list_store_new(VP_TYPE_RECORDING);
    self->worker = vp_worker_new(&select_work, self);
    for (guint i = 0; i < G_N_ELEMENTS(self->passing_folders); i++)
        self->passing_folders[i] = g_ptr_array_new_with_free_func(g_free);
}
