#include "vp-record-bar.h"

#include "vp-add-robot-dialog.h"
#include "vp-connection.h"
#include "vp-discovery.h"
#include "vp-live-recording.h"
#include "vp-picker.h"
#include "vp-zone-remote.h"

struct _VpRecordBar {
    VpPanel parent;
    VpConnection *connection;
    VpDiscovery *discovery;
    GPtrArray *found;
    GPtrArray *problems;
    gboolean wants_default; /* connect when the first list of robots comes */
    char *process;          /* the one wanted, which the robot may not have */
    VpLiveRecording *live;
    VpWatching *watching;

    GtkWidget *choices;
    VpPicker *robots;
    GtkStack *targets;
    VpPicker *processes;
    GtkWidget *process_names;
    GtkWidget *command;
    GtkWidget *duration;
    GtkWidget *events;
    GMenu *event_menu;
    GtkBox *included, *sampling, *watch_options;
    GtkGrid *numbers, *watch_numbers;
    GtkWidget *triggers;
    GtkWidget *heap;
    GtkButton *record;
    GtkSpinner *spinner;
    GtkLabel *status;
};

G_DEFINE_FINAL_TYPE(VpRecordBar, vp_record_bar, VP_TYPE_PANEL)

static const char *const USUAL_EVENTS[] = {
    "", "cpu-clock", "instructions", "cache-misses", "branch-misses", "page-faults", NULL};

static void show_button(VpRecordBar *self)
{
    guint seconds = g_settings_get_uint(vp_panel_get_settings(self), "duration");
    g_autofree char *label = seconds ? g_strdup_printf("Record %u s", seconds) : g_strdup("Record");
    GtkWidget *button = GTK_WIDGET(self->record);
    gtk_button_set_label(self->record, self->live ? "Stop" : label);
    gtk_widget_remove_css_class(button, self->live ? "suggested-action" : "destructive-action");
    gtk_widget_add_css_class(button, self->live ? "destructive-action" : "suggested-action");
    gtk_widget_set_sensitive(button, self->live
                                         ? vp_live_recording_can_stop(self->live)
                                         : vp_connection_get_robot(self->connection) != NULL);
    gtk_widget_set_sensitive(self->choices, !self->live);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "record.zones",
                                  vp_connection_get_robot(self->connection) != NULL);
}

static void follow_watching(VpRecordBar *self)
{
    VpWatchingState state = vp_watching_get_state(self->watching);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "record.watch",
                                  state.can_start && !state.is_busy);
}

static void list_robots(VpRecordBar *self)
{
    const char *address = vp_connection_get_address(self->connection);
    gboolean listed = FALSE;
    GArray *choices = vp_choices_new();
    for (guint i = 0; self->found && i < self->found->len; i++) {
        const VpFoundRobot *robot = self->found->pdata[i];
        g_autoptr(GString) detail = g_string_new(vp_found_by_describe(robot->found_by));
        if (!g_str_equal(robot->name, robot->address))
            g_string_append_printf(detail, " · %s", robot->address);
        if (robot->problem)
            g_string_append_printf(detail, " · %s", robot->problem);
        vp_choices_add(choices, robot->address, robot->name, detail->str, robot->remembered);
        listed |= g_strcmp0(robot->address, address) == 0;
    }
    if (address && !listed)
        vp_choices_add(choices, address, address, NULL, FALSE);
    vp_picker_set_choices(self->robots, choices, address);
}

static void list_processes(VpRecordBar *self)
{
    const GArray *processes = vp_connection_get_processes(self->connection);
    GArray *choices = vp_choices_new();
    for (guint i = 0; processes && i < processes->len; i++) {
        const VpProcess *process = &g_array_index(processes, VpProcess, i);
        g_autofree char *selector = vp_process_selector(processes, i);
        g_autofree char *detail =
            g_strdup_printf("%.0f%% CPU · pid %u · %u %s", process->cpu_percent, process->pid,
                            process->threads, process->threads == 1 ? "thread" : "threads");
        vp_choices_add(choices, selector, process->name, detail, FALSE);
    }
    vp_picker_set_choices(self->processes, choices, self->process);
    gtk_widget_set_sensitive(GTK_WIDGET(self->processes), processes != NULL);
}

static void follow_connection(VpRecordBar *self)
{
    gboolean busy = vp_connection_is_busy(self->connection);
    const char *status = vp_connection_get_status(self->connection);
    gboolean failed = !busy && vp_connection_get_address(self->connection) &&
                      !vp_connection_get_robot(self->connection);
    gboolean lost = vp_connection_is_lost(self->connection);
    if (failed)
        status = lost ? "Connection lost. Reconnecting…" : "Not connected";
    gtk_label_set_text(self->status, status ?: "");
    gtk_widget_set_css_classes(GTK_WIDGET(self->status),
                               (const char *[]){lost ? "warning" : "dim-label", NULL});
    gtk_spinner_set_spinning(self->spinner, busy);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "record.refresh",
                                  !busy && vp_connection_get_address(self->connection));
    vp_watching_set_robot(self->watching, vp_connection_get_robot(self->connection));
    list_robots(self);
    show_button(self);
}

static void connect_to(VpRecordBar *self, const char *address)
{
    self->wants_default = FALSE;
    vp_connection_open(self->connection, address);
}

static void connect_to_default(VpRecordBar *self)
{
    const VpFoundRobot *first = self->found->pdata[0];
    g_autofree char *last = g_settings_get_string(vp_panel_get_settings(self), "robot");
    self->wants_default = FALSE;
    if (first->found_by == VP_FOUND_IN_ENVIRONMENT || first->found_by == VP_FOUND_IN_FILE)
        connect_to(self, first->address);
    else if (*last)
        connect_to(self, last);
}

/* Each is told once, when the list first lacks something because of it. */
static void tell_problems(VpRecordBar *self)
{
    g_autoptr(GPtrArray) told = self->problems;
    self->problems = vp_discovery_list_problems();
    for (guint i = 0; i < self->problems->len; i++) {
        const char *problem = self->problems->pdata[i];
        if (!told || !g_ptr_array_find_with_equal_func(told, problem, g_str_equal, NULL))
            vp_workbench_tell(vp_panel_get_workbench(self), VP_NOTICE_ERROR, "%s", problem);
    }
}

static void on_found(GPtrArray *robots, gpointer data)
{
    VpRecordBar *self = data;
    tell_problems(self);
    g_autoptr(GPtrArray) old = self->found;
    self->found = g_ptr_array_ref(robots);
    list_robots(self);
    if (self->wants_default)
        connect_to_default(self);
}

void vp_record_bar_connect(VpRecordBar *self, const char *address)
{
    if (address)
        connect_to(self, address);
    else if (self->found)
        connect_to_default(self);
    else
        self->wants_default = TRUE;
}

static void on_robot_chosen(VpRecordBar *self, const char *address)
{
    g_signal_emit_by_name(self, "starting");
    g_settings_set_string(vp_panel_get_settings(self), "robot", address);
    connect_to(self, address);
}

static void on_robot_removed(VpRecordBar *self, const char *address)
{
    g_autofree char *last = g_settings_get_string(vp_panel_get_settings(self), "robot");
    g_autoptr(GError) error = NULL;
    if (!vp_discovery_forget(address, &error))
        vp_workbench_tell(vp_panel_get_workbench(self), VP_NOTICE_ERROR, "%s", error->message);
    else if (g_str_equal(last, address))
        g_settings_reset(vp_panel_get_settings(self), "robot");
}

VpRobot *vp_record_bar_get_robot(VpRecordBar *self)
{
    return vp_connection_get_robot(self->connection);
}

VpWatching *vp_record_bar_get_watching(VpRecordBar *self)
{
    return self->watching;
}

void vp_record_bar_add_robot(VpRecordBar *self)
{
    GtkWindow *dialog = g_object_new(VP_TYPE_ADD_ROBOT_DIALOG, "transient-for",
                                     gtk_widget_get_root(GTK_WIDGET(self)), NULL);
    vp_connect(dialog, "added", on_robot_chosen, self);
    gtk_window_present(dialog);
}

static void on_process_chosen(VpRecordBar *self, const char *selector)
{
    g_free(self->process);
    self->process = g_strdup(selector);
}

static void on_failed(VpRecordBar *self, const char *message)
{
    vp_workbench_tell(vp_panel_get_workbench(self), VP_NOTICE_ERROR, "%s", message);
}

static void on_recovered(VpRecordBar *self, const char *message)
{
    g_signal_emit_by_name(self, "recovered", message);
}

static void on_host_answered(VpConnection *connection, const char *response)
{
    vp_connection_trust_host(connection, g_str_equal(response, "trust"));
}

static void on_unknown_host(VpRecordBar *self, const char *host, const char *fingerprint)
{
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
        GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))), "Trust This Robot?", NULL));
    adw_message_dialog_format_body(dialog,
                                   "SSH has not seen %s before. Its key has the fingerprint\n\n%s"
                                   "\n\nIf you trust it, the key is added to your known hosts.",
                                   host, fingerprint);
    adw_message_dialog_add_responses(dialog, "cancel", "_Cancel", "trust", "_Trust", NULL);
    adw_message_dialog_set_default_response(dialog, "cancel");
    adw_message_dialog_set_close_response(dialog, "cancel");
    vp_connect(dialog, "response", on_host_answered, self->connection);
    gtk_window_present(GTK_WINDOW(dialog));
}

/* Listing again also notices a dropped link. */
static void on_finished(VpRecordBar *self)
{
    g_clear_object(&self->live);
    vp_connection_set_in_use(self->connection, FALSE);
    vp_connection_refresh(self->connection);
}

static void start(VpRecordBar *self, VpRobot *robot)
{
    gtk_spin_button_update(GTK_SPIN_BUTTON(self->duration));
    g_signal_emit_by_name(self, "starting");
    g_autoptr(GError) error = NULL;
    VpRecordPlan *plan = vp_record_plan_new(vp_panel_get_settings(self),
                                            vp_picker_get_chosen(self->processes), &error);
    if (!plan) {
        on_failed(self, error->message);
        return;
    }
    self->live = vp_live_recording_start(vp_panel_get_workbench(self), robot, plan);
    vp_connect(self->live, "sampled", show_button, self);
    vp_connect(self->live, "finished", on_finished, self);
    vp_connection_set_in_use(self->connection, TRUE);
    g_signal_emit_by_name(self, "started", self->live);
}

void vp_record_bar_toggle(VpRecordBar *self)
{
    if (self->live)
        vp_live_recording_stop(self->live);
    else if (vp_connection_get_robot(self->connection))
        start(self, vp_connection_get_robot(self->connection));
    show_button(self);
}

static void watch(GtkWidget *widget, const char *name, GVariant *parameter)
{
    VpRecordBar *self = VP_RECORD_BAR(widget);
    g_signal_emit_by_name(self, "starting");
    g_autoptr(GError) error = NULL;
    VpRecordPlan *plan = vp_record_plan_new_watch(vp_panel_get_settings(self),
                                                  vp_picker_get_chosen(self->processes), &error);
    if (plan)
        vp_watching_start(self->watching, plan);
    else
        on_failed(self, error->message);
}

static void refresh(GtkWidget *widget, const char *name, GVariant *parameter)
{
    g_signal_emit_by_name(widget, "starting");
    vp_connection_refresh(VP_RECORD_BAR(widget)->connection);
    vp_watching_refresh(VP_RECORD_BAR(widget)->watching);
}

static void control_zones(GtkWidget *widget, const char *name, GVariant *verb)
{
    VpRecordBar *self = VP_RECORD_BAR(widget);
    gboolean of_one =
        g_settings_get_enum(vp_panel_get_settings(self), "target") == VP_TARGET_PROCESS;
    vp_zone_remote_run(VP_PANEL(self), vp_connection_get_robot(self->connection),
                       g_variant_get_string(verb, NULL),
                       of_one ? vp_picker_get_chosen(self->processes) : NULL);
}

static void bind_number(VpRecordBar *self, GtkWidget *spin, const struct vp_option_setting *setting)
{
    gtk_spin_button_set_range(GTK_SPIN_BUTTON(spin), setting->least, setting->most);
    gtk_spin_button_set_increments(GTK_SPIN_BUTTON(spin), setting->step, 10 * setting->step);
    g_settings_bind(vp_panel_get_settings(self), setting->key, spin, "value",
                    G_SETTINGS_BIND_DEFAULT);
}

static void add_option(VpRecordBar *self, const struct vp_option *option)
{
    const struct vp_option_setting *setting = &option->setting;
    GtkBox *box = option->watch_only   ? self->watch_options
                  : setting->adds_data ? self->included
                                       : self->sampling;
    GtkGrid *numbers = option->watch_only ? self->watch_numbers : self->numbers;
    GtkWidget *widget;
    if (setting->step) {
        widget = g_object_new(GTK_TYPE_SPIN_BUTTON, "numeric", TRUE, NULL);
        gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                       setting->label, -1);
        bind_number(self, widget, setting);
        GtkWidget *label =
            g_object_new(GTK_TYPE_LABEL, "label", setting->label, "xalign", 0.0, NULL);
        gtk_grid_attach_next_to(numbers, label, NULL, GTK_POS_BOTTOM, 1, 1);
        gtk_grid_attach_next_to(numbers, widget, label, GTK_POS_RIGHT, 1, 1);
    } else {
        widget = gtk_check_button_new_with_label(setting->label);
        g_settings_bind(vp_panel_get_settings(self), setting->key, widget, "active",
                        G_SETTINGS_BIND_NO_SENSITIVITY);
        gtk_box_append(box, widget);
    }
    gtk_widget_set_tooltip_text(widget, setting->tooltip);
    int indent = setting->needs ? 24 : 0;
    gtk_widget_set_margin_start(widget, indent);
    if (setting->needs)
        g_settings_bind(vp_panel_get_settings(self), setting->needs, widget, "sensitive",
                        G_SETTINGS_BIND_GET | G_SETTINGS_BIND_NO_SENSITIVITY);
    if (setting->warning)
        gtk_box_append(box, g_object_new(GTK_TYPE_LABEL, "label", setting->warning, "xalign", 0.0,
                                         "wrap", TRUE, "max-width-chars", 34, "margin-start",
                                         indent + 28, "css-classes",
                                         (const char *[]){"dim-label", "caption", NULL}, NULL));
}

static void attach(VpPanel *panel)
{
    VpRecordBar *self = VP_RECORD_BAR(panel);
    GSettings *settings = vp_panel_get_settings(self);
    g_settings_bind(settings, "target", self->targets, "visible-child-name", G_SETTINGS_BIND_GET);
    g_settings_bind(settings, "process-names", self->process_names, "text",
                    G_SETTINGS_BIND_DEFAULT);
    g_settings_bind(settings, "command", self->command, "text", G_SETTINGS_BIND_DEFAULT);
    g_settings_bind(settings, "events", self->events, "text", G_SETTINGS_BIND_DEFAULT);
    g_settings_bind(settings, "watch-on", self->triggers, "text", G_SETTINGS_BIND_DEFAULT);
    bind_number(self, self->duration, &VP_OPTIONS[VP_ROW_duration_s].setting);
    gtk_widget_set_tooltip_text(self->heap, VP_OPTIONS[VP_ROW_heap].setting.tooltip);
    VP_EACH_OPTION (option)
        if (option->setting.label)
            add_option(self, option);
    vp_connect(settings, "changed::duration", show_button, self);

    self->watching = vp_watching_new(vp_panel_get_workbench(self));
    vp_connect(self->watching, "changed", follow_watching, self);
    follow_watching(self);
    vp_connect(self->connection, "changed", follow_connection, self);
    vp_connect(self->connection, "listed", list_processes, self);
    vp_connect(self->connection, "failed", on_failed, self);
    vp_connect(self->connection, "recovered", on_recovered, self);
    vp_connect(self->connection, "unknown-host", on_unknown_host, self);
    self->discovery = vp_discovery_new(on_found, self);
    follow_connection(self);
    list_processes(self);
}

static void dispose(GObject *object)
{
    VpRecordBar *self = VP_RECORD_BAR(object);
    g_clear_pointer(&self->discovery, vp_discovery_free);
    g_clear_pointer(&self->found, g_ptr_array_unref);
    g_clear_pointer(&self->problems, g_ptr_array_unref);
    g_clear_pointer(&self->process, g_free);
    g_clear_object(&self->connection);
    g_clear_object(&self->live);
    if (self->watching)
        g_signal_handlers_disconnect_by_data(self->watching, self);
    g_clear_object(&self->watching);
    G_OBJECT_CLASS(vp_record_bar_parent_class)->dispose(object);
}

static void vp_record_bar_class_init(VpRecordBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    VP_PANEL_CLASS(class)->attach = attach;
    vp_signal_new(class, "starting", 0);
    vp_signal_new(class, "recovered", 1, G_TYPE_STRING);
    vp_signal_new(class, "started", 1, VP_TYPE_LIVE_RECORDING);
    gtk_widget_class_install_action(widget_class, "record.refresh", NULL, refresh);
    gtk_widget_class_install_action(widget_class, "record.watch", NULL, watch);
    gtk_widget_class_install_action(widget_class, "record.zones", "s", control_zones);

    g_type_ensure(VP_TYPE_PICKER);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-record-bar.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, choices);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, robots);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, targets);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, processes);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, process_names);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, command);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, duration);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, events);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, event_menu);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, included);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, sampling);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, numbers);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, watch_options);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, watch_numbers);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, triggers);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, heap);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, record);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, spinner);
    gtk_widget_class_bind_template_child(widget_class, VpRecordBar, status);
    gtk_widget_class_bind_template_callback(widget_class, on_robot_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_robot_removed);
    gtk_widget_class_bind_template_callback(widget_class, on_process_chosen);
    gtk_widget_class_bind_template_callback(widget_class, vp_record_bar_toggle);
}

static void vp_record_bar_init(VpRecordBar *self)
{
    self->connection = g_object_new(VP_TYPE_CONNECTION, NULL);
    self->process = g_strdup(g_getenv("ANKI_PROFILE_PROCNAME") ?: "vic-engine");
    gtk_widget_init_template(GTK_WIDGET(self));
    for (const char *const *event = USUAL_EVENTS; *event; event++) {
        g_autofree char *action = g_strconcat("settings.events::", *event, NULL);
        g_menu_append(self->event_menu, **event ? *event : "Default", action);
    }
}
