#include "vp-window.h"

#include "vp-activity-bar.h"
#include "vp-banners.h"
#include "vp-closing.h"
#include "vp-compare-page.h"
#include "vp-file-actions.h"
#include "vp-file-jobs.h"
#include "vp-filter-actions.h"
#include "vp-filter-bar.h"
#include "vp-flame-page.h"
#include "vp-flame-view.h"
#include "vp-functions-page.h"
#include "vp-heap-banner.h"
#include "vp-heap-events.h"
#include "vp-late-banner.h"
#include "vp-late-page.h"
#include "vp-memory-page.h"
#include "vp-output-view.h"
#include "vp-overview-page.h"
#include "vp-preferences.h"
#include "vp-record-bar.h"
#include "vp-recording-picker.h"
#include "vp-settings-file.h"
#include "vp-settings.h"
#include "vp-source-page.h"
#include "vp-timeline-view.h"
#include "vp-watch-bar.h"
#include "vp-welcome-page.h"
#include "vp-zones-page.h"

struct _VpWindow {
    AdwApplicationWindow parent;
    VpWorkbench *workbench;

    VpPicker *recordings;
    AdwViewSwitcherTitle *title;
    GMenu *export_menu;
    GMenu *recent_menu;
    VpRecordBar *record_bar;
    VpWatchBar *watch_bar;
    VpBanners *banners;
    AdwToastOverlay *toasts;
    GtkStack *screens;
    GtkWidget *welcome, *waiting, *profile;
    AdwViewStack *pages;
    VpFlamePage *flame_page;
    VpFunctionsPage *functions_page;
    VpLateBanner *late_banner;
    VpHeapBanner *heap_banner;
    AdwViewStackPage *late_tab, *memory_tab;
    GtkBox *activity_bar;
};

G_DEFINE_FINAL_TYPE(VpWindow, vp_window, ADW_TYPE_APPLICATION_WINDOW)

VpWorkbench *vp_window_get_workbench(VpWindow *self)
{
    return self->workbench;
}

void vp_window_connect(VpWindow *self, const char *address)
{
    vp_record_bar_connect(self->record_bar, address);
}

void vp_window_offer_recovery(VpWindow *self)
{
    g_auto(GStrv) paths = vp_document_list_recoverable();
    guint count = paths ? g_strv_length(paths) : 0;
    g_autofree char *text =
        count == 1 ? g_strdup("A recording from an earlier run was never saved.")
                   : g_strdup_printf("%u recordings from earlier runs were never saved.", count);
    if (count)
        vp_banners_offer(self->banners, text, "Recover", "file.recover");
}

static void offer_discarding(VpWindow *self, const char *path)
{
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *text = g_strdup_printf(
        "%s cannot be recovered. Discard it, or it is offered again at the next start.", name);
    g_autoptr(GVariant) target = g_variant_ref_sink(g_variant_new_bytestring(path));
    g_autofree char *action = g_action_print_detailed_name("file.discard", target);
    vp_banners_offer(self->banners, text, "Discard", action);
}

/* NULL if the page has none. */
static gpointer page_child(gpointer page, const char *id)
{
    return gtk_widget_get_template_child(page, G_OBJECT_TYPE(page), id);
}

VpPictureOptions vp_window_describe_picture(VpWindow *self)
{
    VpPictureOptions picture = {0};
    VpFlameView *graph = page_child(adw_view_stack_get_visible_child(self->pages), "graph");
    vp_flame_view_describe_picture(graph ?: page_child(self->flame_page, "graph"), &picture);
    return picture;
}

static void show_message(VpWindow *self, guint level, const char *text)
{
    if (level != VP_NOTICE_INFO) {
        vp_banners_add(self->banners, level, text);
        return;
    }
    g_autofree char *markup = g_markup_escape_text(text, -1);
    AdwToast *toast = adw_toast_new(markup);
    adw_toast_set_timeout(toast, 3);
    adw_toast_overlay_add_toast(self->toasts, toast);
}

static void show_settings_problem(gpointer self, const char *message)
{
    show_message(self, VP_NOTICE_ERROR, message);
}

static void follow_recording(VpWindow *self)
{
    VpRecording *current = vp_workbench_get_current(self->workbench);
    gboolean has_profile = current && vp_recording_get_profile(current);
    GtkWidget *screen = has_profile ? self->profile : self->waiting;
    gtk_stack_set_visible_child(self->screens, current ? screen : self->welcome);
    adw_view_switcher_title_set_view_switcher_enabled(self->title, has_profile);
    adw_view_stack_page_set_visible(
        self->memory_tab, has_profile && vp_profile_has_heap(vp_recording_get_profile(current)));

    gtk_widget_set_visible(GTK_WIDGET(self->recordings), current != NULL);
    vp_recording_picker_fill(self->recordings, self->workbench, current, NULL);
    g_autofree char *title =
        current ? g_strdup_printf("%s – Victor Profiler", vp_recording_get_title(current))
                : g_strdup("Victor Profiler");
    gtk_window_set_title(GTK_WINDOW(self), title);
    vp_file_update_names(self->workbench);
}

static void on_recording_chosen(VpWindow *self, const char *value)
{
    vp_workbench_set_current(self->workbench, vp_recording_picker_find(self->workbench, value));
}

static void on_recording_removed(VpWindow *self, const char *value)
{
    vp_close_recording(self, vp_recording_picker_find(self->workbench, value));
}

static gboolean on_drop(VpWindow *self, const GValue *value)
{
    for (GSList *each = g_value_get_boxed(value); each; each = each->next) {
        g_autofree char *path = g_file_get_path(each->data);
        if (!path)
            vp_workbench_tell(self->workbench, VP_NOTICE_ERROR,
                              "Only files on this computer can be opened. Copy it here first.");
        else if (g_file_test(path, G_FILE_TEST_IS_DIR))
            vp_workbench_add_folder(self->workbench, VP_FOLDERS_SYMBOLS, path, TRUE);
        else
            vp_file_open(self->workbench, path, VP_OPEN_TO_SHOW);
    }
    return TRUE;
}

static void follow_style(VpWindow *self)
{
    GSettings *settings = vp_workbench_get_settings(self->workbench);
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(),
                                       g_settings_get_enum(settings, "style"));
}

static void record(GtkWidget *widget, const char *name, GVariant *parameter)
{
    vp_record_bar_toggle(VP_WINDOW(widget)->record_bar);
}

static void add_robot(GtkWidget *widget, const char *name, GVariant *parameter)
{
    vp_record_bar_add_robot(VP_WINDOW(widget)->record_bar);
}

static void show_catches(GtkWidget *widget, const char *name, GVariant *parameter)
{
    vp_watch_bar_show_catches(VP_WINDOW(widget)->watch_bar);
}

static void fetch_binaries(GtkWidget *widget, const char *name, GVariant *parameter)
{
    VpWindow *self = VP_WINDOW(widget);
    vp_file_fetch_binaries(self->workbench, vp_record_bar_get_robot(self->record_bar));
}

static void find(GtkWidget *widget, const char *name, GVariant *parameter)
{
    GtkWidget *search =
        page_child(adw_view_stack_get_visible_child(VP_WINDOW(widget)->pages), "search");
    if (search)
        gtk_widget_grab_focus(search);
}

/* The keys then go to the page's content, which follows its toolbar. */
static void turn_to(GtkWidget *window, const char *page_name)
{
    AdwViewStack *pages = VP_WINDOW(window)->pages;
    adw_view_stack_set_visible_child_name(pages, page_name);
    GtkWidget *layout = adw_bin_get_child(ADW_BIN(adw_view_stack_get_visible_child(pages)));
    GtkWidget *content = gtk_widget_get_last_child(layout);
    if (!(gtk_widget_get_state_flags(content) & GTK_STATE_FLAG_FOCUS_WITHIN))
        gtk_widget_child_focus(content, GTK_DIR_TAB_FORWARD);
}

static void show_page(GtkWidget *widget, const char *name, GVariant *parameter)
{
    AdwViewStack *stack = VP_WINDOW(widget)->pages;
    g_autoptr(GtkSelectionModel) pages = adw_view_stack_get_pages(stack);
    g_autoptr(AdwViewStackPage) page =
        g_list_model_get_item(G_LIST_MODEL(pages), g_variant_get_int32(parameter) - 1);
    if (page && adw_view_stack_page_get_visible(page))
        turn_to(widget, adw_view_stack_page_get_name(page));
}

static void show_named_page(GtkWidget *widget, const char *name, GVariant *parameter)
{
    turn_to(widget, name + strlen("win.show-"));
}

static void show_callers(GtkWidget *widget, const char *name, GVariant *parameter)
{
    vp_functions_page_show_callers(VP_WINDOW(widget)->functions_page);
    turn_to(widget, "functions");
}

static void copy_name(GtkWidget *widget, const char *name, GVariant *parameter)
{
    VpWorkbench *workbench = VP_WINDOW(widget)->workbench;
    const VpSelection *selection = vp_workbench_get_selection(workbench);
    guint32 id = selection ? vp_workbench_find_function(workbench, selection->profile) : VP_NONE;
    if (id != VP_NONE)
        gdk_clipboard_set_text(gtk_widget_get_clipboard(widget),
                               selection->profile->functions.at[id].name);
}

static void preferences(GtkWidget *widget, const char *name, GVariant *parameter)
{
    vp_preferences_show(GTK_WINDOW(widget), VP_WINDOW(widget)->workbench);
}

static void about(GtkWidget *widget, const char *name, GVariant *parameter)
{
    adw_show_about_window(GTK_WINDOW(widget), "application-name", "Victor Profiler",
                          "application-icon", VP_APP_ID, "version", VP_VERSION, "comments",
                          "A sampling profiler for small ARM Linux robots.", NULL);
}

static gboolean close_request(GtkWindow *window)
{
    VpWindow *self = VP_WINDOW(window);
    int width = 0, height = 0;
    gtk_window_get_default_size(window, &width, &height);
    g_settings_set(vp_workbench_get_settings(self->workbench), "window-size", "(iib)", width,
                   height, gtk_window_is_maximized(window));
    vp_close_window(self);
    return GDK_EVENT_STOP;
}

static void restore_size(VpWindow *self, GSettings *settings)
{
    int width = 0, height = 0;
    gboolean maximized = FALSE;
    g_settings_get(settings, "window-size", "(iib)", &width, &height, &maximized);
    gtk_window_set_default_size(GTK_WINDOW(self), MAX(width, 1), MAX(height, 1));
    if (maximized)
        gtk_window_maximize(GTK_WINDOW(self));
}

static GActionGroup *settings_actions_new(GSettings *settings)
{
    GSimpleActionGroup *group = g_simple_action_group_new();
    g_autoptr(GSettingsSchema) schema = NULL;
    g_object_get(settings, "settings-schema", &schema, NULL);
    g_auto(GStrv) keys = g_settings_schema_list_keys(schema);
    for (char **key = keys; *key; key++) {
        g_autoptr(GAction) action = g_settings_create_action(settings, *key);
        g_action_map_add_action(G_ACTION_MAP(group), action);
    }
    return G_ACTION_GROUP(group);
}

static void insert_actions(VpWindow *self, const char *prefix, GActionGroup *group)
{
    gtk_widget_insert_action_group(GTK_WIDGET(self), prefix, group);
    g_object_unref(group);
}

static void accept_drops(VpWindow *self)
{
    GtkDropTarget *target = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
    g_signal_connect_swapped(target, "drop", G_CALLBACK(on_drop), self);
    gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(target), GTK_PHASE_CAPTURE);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(target));
}

static void finalize(GObject *object)
{
    g_object_unref(VP_WINDOW(object)->workbench);
    G_OBJECT_CLASS(vp_window_parent_class)->finalize(object);
}

static void install_actions(GtkWidgetClass *class)
{
    gtk_widget_class_install_action(class, "win.record", NULL, record);
    gtk_widget_class_install_action(class, "win.add-robot", NULL, add_robot);
    gtk_widget_class_install_action(class, "win.fetch-binaries", NULL, fetch_binaries);
    gtk_widget_class_install_action(class, "win.show-catches", NULL, show_catches);
    gtk_widget_class_install_action(class, "win.find", NULL, find);
    gtk_widget_class_install_action(class, "win.show-compare", NULL, show_named_page);
    gtk_widget_class_install_action(class, "win.show-page", "i", show_page);
    gtk_widget_class_install_action(class, "win.show-source", NULL, show_named_page);
    gtk_widget_class_install_action(class, "win.show-overview", NULL, show_named_page);
    gtk_widget_class_install_action(class, "win.show-flame", NULL, show_named_page);
    gtk_widget_class_install_action(class, "win.show-memory", NULL, show_named_page);
    gtk_widget_class_install_action(class, "win.show-late", NULL, show_named_page);
    gtk_widget_class_install_action(class, "win.show-callers", NULL, show_callers);
    gtk_widget_class_install_action(class, "win.copy-name", NULL, copy_name);
    gtk_widget_class_install_action(class, "win.preferences", NULL, preferences);
    gtk_widget_class_install_action(class, "win.about", NULL, about);
}

static void vp_window_class_init(VpWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    GTK_WINDOW_CLASS(class)->close_request = close_request;
    install_actions(widget_class);

    const GType template_types[] = {
        VP_TYPE_BANNERS,        VP_TYPE_COMPARE_PAGE,  VP_TYPE_FILTER_BAR,   VP_TYPE_FLAME_PAGE,
        VP_TYPE_FUNCTIONS_PAGE, VP_TYPE_OVERVIEW_PAGE, VP_TYPE_PICKER,       VP_TYPE_RECORD_BAR,
        VP_TYPE_SOURCE_PAGE,    VP_TYPE_TIMELINE_VIEW, VP_TYPE_WELCOME_PAGE, VP_TYPE_ZONES_PAGE,
        VP_TYPE_OUTPUT_VIEW,    VP_TYPE_LATE_BANNER,   VP_TYPE_LATE_PAGE,    VP_TYPE_WATCH_BAR,
        VP_TYPE_HEAP_BANNER,    VP_TYPE_MEMORY_PAGE,
    };
    for (guint i = 0; i < G_N_ELEMENTS(template_types); i++)
        g_type_ensure(template_types[i]);

    gtk_widget_class_set_template_from_resource(widget_class, VP_RESOURCE("vp-window.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpWindow, recordings);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, title);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, export_menu);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, recent_menu);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, record_bar);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, banners);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, watch_bar);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, toasts);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, screens);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, welcome);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, waiting);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, profile);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, pages);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, flame_page);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, functions_page);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, late_banner);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, late_tab);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, heap_banner);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, memory_tab);
    gtk_widget_class_bind_template_child(widget_class, VpWindow, activity_bar);
    gtk_widget_class_bind_template_callback(widget_class, on_recording_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_recording_removed);
    gtk_widget_class_bind_template_callback(widget_class, vp_banners_clear);
    gtk_widget_class_bind_template_callback(widget_class, vp_banners_remove);
    gtk_widget_class_bind_template_callback(widget_class, vp_output_view_follow);
}

static void vp_window_init(VpWindow *self)
{
    /* Before the template, whose panels ask for it. */
    self->workbench = g_object_new(VP_TYPE_WORKBENCH, NULL);
    g_object_set_data(G_OBJECT(self), VP_PANEL_WORKBENCH, self->workbench);
    GSettings *settings = vp_workbench_get_settings(self->workbench);
    vp_connect(settings, "changed::style", follow_style, self);
    follow_style(self);

    gtk_widget_init_template(GTK_WIDGET(self));
    vp_watch_bar_set_up(self->watch_bar, vp_record_bar_get_watching(self->record_bar));
    vp_late_banner_set_up(self->late_banner, self->late_tab);
    vp_heap_banner_set_up(self->heap_banner, self->memory_tab);
    insert_actions(self, "settings", settings_actions_new(settings));
    insert_actions(self, "filter", vp_filter_actions_new(self->workbench));
    insert_actions(self, "file", vp_file_actions_new(self));
    vp_file_actions_fill_menus(settings, self->export_menu, self->recent_menu);
    vp_activity_bar_follow(self->activity_bar,
                           G_LIST_MODEL(vp_workbench_get_activities(self->workbench)));
    accept_drops(self);
    if (!gdk_display_is_composited(gtk_widget_get_display(GTK_WIDGET(self))))
        gtk_widget_add_css_class(GTK_WIDGET(self), "uncomposited");
    restore_size(self, settings);

    vp_settings_file_on_problem(settings, show_settings_problem, self);
    vp_connect(self->workbench, "message", show_message, self);
    vp_connect(self->workbench, "command-offered", vp_banners_offer_command, self->banners);
    vp_connect(self->workbench, "recovery-failed", offer_discarding, self);
    vp_connect(self->workbench, "recording-changed", follow_recording, self);
    vp_connect(self->workbench, "folders-changed", follow_recording, self);
    follow_recording(self);
}
