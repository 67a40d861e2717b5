#include "vp-file-actions.h"

#include "vp-closing.h"
#include "vp-file-chooser.h"
#include "vp-file-jobs.h"
#include "vp-text.h"
#include "vp-widget.h"

/* The window's data while it asks where to save: a file that is still opening may take the stage.
 */
#define BEING_SAVED "vp-being-saved"

static void open_chosen(gpointer window, const char *path, gpointer purpose)
{
    vp_file_open(vp_window_get_workbench(window), path, GPOINTER_TO_UINT(purpose));
}

static void open_file(GSimpleAction *action, GVariant *parameter, gpointer window)
{
    vp_choose_file(window, "Open a Recording", open_chosen, GUINT_TO_POINTER(VP_OPEN_TO_SHOW));
}

static void open_baseline(GSimpleAction *action, GVariant *parameter, gpointer window)
{
    vp_choose_file(window, "Open the Earlier Recording", open_chosen,
                   GUINT_TO_POINTER(VP_OPEN_AS_BASELINE));
}

static void open_path(GSimpleAction *action, GVariant *path, gpointer window)
{
    vp_file_open(vp_window_get_workbench(window), g_variant_get_string(path, NULL),
                 VP_OPEN_TO_SHOW);
}

static void recover(GSimpleAction *action, GVariant *parameter, gpointer window)
{
    g_auto(GStrv) paths = vp_document_list_recoverable();
    for (guint i = paths ? g_strv_length(paths) : 0; i-- > 0;)
        vp_file_open(vp_window_get_workbench(window), paths[i], VP_OPEN_TO_SHOW);
}

static void discard(GSimpleAction *action, GVariant *path, gpointer window)
{
    vp_file_discard(vp_window_get_workbench(window), g_variant_get_bytestring(path));
}

static VpRecording *current_recording(VpWindow *window)
{
    return vp_workbench_get_current(vp_window_get_workbench(window));
}

static void save_chosen(gpointer window, const char *path, gpointer data)
{
    g_autoptr(VpRecording) recording = g_object_steal_data(window, BEING_SAVED);
    vp_file_save(vp_window_get_workbench(window), recording, path);
}

static void save(GSimpleAction *action, GVariant *parameter, gpointer window)
{
    g_autofree char *name = vp_recording_file_name(current_recording(window), ".vprof");
    g_object_set_data_full(window, BEING_SAVED, g_object_ref(current_recording(window)),
                           g_object_unref);
    vp_choose_new_file(window, "Save the Recording", name, save_chosen, NULL);
}

/* A name that the user typed with another format's extension means that format. */
static void export_chosen(gpointer window, const char *path, gpointer data)
{
    const VpExportFormat *format = data;
    if (!g_str_has_suffix(path, format->extension) && vp_export_format_for_path(path))
        format = vp_export_format_for_path(path);
    VpPictureOptions picture = vp_window_describe_picture(window);
    vp_file_export(vp_window_get_workbench(window), format, &picture, path);
}

static void export(GSimpleAction *action, GVariant *format_name, gpointer window)
{
    const VpExportFormat *format =
        vp_export_format_for_name(g_variant_get_string(format_name, NULL));
    if (!format)
        return;
    g_autofree char *name = vp_recording_file_name(current_recording(window), format->extension);
    vp_choose_new_file(window, "Export the View", name, export_chosen, (gpointer)format);
}

static void close_current(GSimpleAction *action, GVariant *parameter, gpointer window)
{
    vp_close_recording(window, current_recording(window));
}

static void folder_chosen(gpointer window, const char *path, gpointer kind)
{
    vp_workbench_add_folder(vp_window_get_workbench(window), GPOINTER_TO_UINT(kind), path, TRUE);
}

static void add_symbols(GSimpleAction *action, GVariant *parameter, gpointer window)
{
    vp_choose_folder(window, "Add a Symbol Folder", folder_chosen,
                     GUINT_TO_POINTER(VP_FOLDERS_SYMBOLS));
}

static void add_sources(GSimpleAction *action, GVariant *parameter, gpointer window)
{
    vp_choose_folder(window, "Add a Source Folder", folder_chosen,
                     GUINT_TO_POINTER(VP_FOLDERS_SOURCES));
}

static void set_enabled(GActionMap *actions, const char *name, gboolean enabled)
{
    g_simple_action_set_enabled(G_SIMPLE_ACTION(g_action_map_lookup_action(actions, name)),
                                enabled);
}

static void follow_recording(GActionMap *actions, VpWorkbench *workbench)
{
    VpRecording *current = vp_workbench_get_current(workbench);
    gboolean idle = current && !vp_recording_is_busy(current);
    set_enabled(actions, "save", idle);
    set_enabled(actions, "close", idle);
    set_enabled(actions, "export", current && vp_recording_get_profile(current));
}

GActionGroup *vp_file_actions_new(VpWindow *window)
{
    static const GActionEntry entries[] = {
        {"open", open_file},           {"open-baseline", open_baseline},
        {"open-path", open_path, "s"}, {"recover", recover},
        {"discard", discard, "ay"},    {"save", save},
        {"export", export, "s"},       {"close", close_current},
        {"add-symbols", add_symbols},  {"add-sources", add_sources},
    };
    GActionMap *actions = G_ACTION_MAP(g_simple_action_group_new());
    g_action_map_add_action_entries(actions, entries, G_N_ELEMENTS(entries), window);
    vp_connect(vp_window_get_workbench(window), "recording-changed", follow_recording, actions);
    follow_recording(actions, vp_window_get_workbench(window));
    return G_ACTION_GROUP(actions);
}

static void append_item(GMenu *menu, const char *text, const char *action, const char *target)
{
    g_autoptr(GString) label = g_string_new(text);
    g_string_replace(label, "_", "__", 0); /* else a mnemonic */
    g_autoptr(GMenuItem) item = g_menu_item_new(label->str, NULL);
    g_menu_item_set_action_and_target(item, action, "s", target);
    g_menu_append_item(menu, item);
}

static void list_recent_files(GMenu *menu, const char *key, GSettings *settings)
{
    g_auto(GStrv) paths = g_settings_get_strv(settings, key);
    g_menu_remove_all(menu);
    for (char **path = paths; *path; path++) {
        g_autofree char *name = g_path_get_basename(*path);
        g_autofree char *text = vp_text_printable(name);
        append_item(menu, text, "file.open-path", *path);
    }
}

void vp_file_actions_fill_menus(GSettings *settings, GMenu *formats, GMenu *recent_files)
{
    const VpExportFormat *format = NULL;
    for (guint i = 0; (format = vp_export_format_nth(i)); i++) {
        g_autofree char *text = g_strconcat(format->description, "…", NULL);
        append_item(formats, text, "file.export", format->name);
    }
    vp_connect(settings, "changed::recent-files", list_recent_files, recent_files);
    list_recent_files(recent_files, "recent-files", settings);
}
