#include "vp-add-robot-dialog.h"

#include "vp-address.h"
#include "vp-discovery.h"
#include "vp-file-chooser.h"
#include "vp-robot.h"
#include "vp-widget.h"

struct _VpAddRobotDialog {
    AdwWindow parent;
    GtkEditable *address;
    GtkEditable *key_file;
    GtkLabel *problem;
    GtkGrid *examples;
};

G_DEFINE_FINAL_TYPE(VpAddRobotDialog, vp_add_robot_dialog, ADW_TYPE_WINDOW)

static gboolean check_key_file(const char *address, const char *key_file, GError **error)
{
    const char *problem = NULL;
    g_autoptr(VpAddress) parsed = vp_address_parse(address, NULL);
    if (!vp_address_may_use_ssh(parsed))
        problem = "A key file is for SSH. Start the address with ssh://, or clear the key file.";
    else if (!g_file_test(key_file, G_FILE_TEST_IS_REGULAR))
        problem = "There is no such key file. Choose the robot's private key.";
    if (problem)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, problem);
    return !problem;
}

static char *expand_home(const char *path)
{
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 2, NULL)
                                        : g_canonicalize_filename(path, NULL);
}

static void on_add(VpAddRobotDialog *self)
{
    g_autofree char *address = g_strstrip(g_strdup(gtk_editable_get_text(self->address)));
    const char *typed_key = gtk_editable_get_text(self->key_file);
    g_autofree char *key_file = *typed_key ? expand_home(typed_key) : NULL;
    g_autoptr(GError) error = NULL;
    if (!vp_robot_check_address(address, &error) ||
        (key_file && !check_key_file(address, key_file, &error)) ||
        !vp_discovery_remember(address, key_file, &error)) {
        gtk_label_set_text(self->problem, error->message);
        gtk_widget_set_visible(GTK_WIDGET(self->problem), TRUE);
        return;
    }
    g_signal_emit_by_name(self, "added", address);
    gtk_window_close(GTK_WINDOW(self));
}

static void key_chosen(gpointer self, const char *path, gpointer data)
{
    g_autofree char *name = g_filename_display_name(path);
    gtk_editable_set_text(VP_ADD_ROBOT_DIALOG(self)->key_file, name);
}

static void on_choose_key(VpAddRobotDialog *self)
{
    vp_choose_file(GTK_WIDGET(self), "Choose the Robot's SSH Key", key_chosen, NULL);
}

static void vp_add_robot_dialog_class_init(VpAddRobotDialogClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    vp_signal_new(class, "added", 1, G_TYPE_STRING);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-add-robot-dialog.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpAddRobotDialog, address);
    gtk_widget_class_bind_template_child(widget_class, VpAddRobotDialog, key_file);
    gtk_widget_class_bind_template_child(widget_class, VpAddRobotDialog, problem);
    gtk_widget_class_bind_template_child(widget_class, VpAddRobotDialog, examples);
    gtk_widget_class_bind_template_callback(widget_class, on_add);
    gtk_widget_class_bind_template_callback(widget_class, on_choose_key);
}

static GtkWidget *label_new(const char *text, const char *style)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "css-classes",
                        (const char *[]){style, NULL}, NULL);
}

static void add_example(VpAddRobotDialog *self, const char *address, const char *meaning)
{
    GtkWidget *left = label_new(address, "monospace");
    gtk_grid_attach_next_to(self->examples, left, NULL, GTK_POS_BOTTOM, 1, 1);
    gtk_grid_attach_next_to(self->examples, label_new(meaning, "dim-label"), left, GTK_POS_RIGHT, 1,
                            1);
}

static void vp_add_robot_dialog_init(VpAddRobotDialog *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    add_example(self, "ssh://192.168.1.20", "SSH as root, as on OSKR and WireOS");
    add_example(self, "192.168.1.20", "ADB on port 5555, else SSH");
    add_example(self, "usb:", "ADB over USB");
    gtk_widget_grab_focus(GTK_WIDGET(self->address));
}
