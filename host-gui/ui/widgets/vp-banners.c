#include "vp-banners.h"

#include "vp-widget.h"

enum {
    MOST_MESSAGES = 2,
    WARNING_SECONDS = 12,
};

struct _VpBanners {
    GtkBox parent;
    GtkBox *messages;
};

G_DEFINE_FINAL_TYPE(VpBanners, vp_banners, GTK_TYPE_BOX)

const char *vp_notice_icon_name(enum vp_notice_level level)
{
    if (level == VP_NOTICE_INFO)
        return "dialog-information-symbolic";
    return level == VP_NOTICE_WARNING ? "dialog-warning-symbolic" : "dialog-error-symbolic";
}

static void dismiss(GtkWidget *banner)
{
    if (gtk_widget_get_parent(banner))
        gtk_box_remove(GTK_BOX(gtk_widget_get_parent(banner)), banner);
}

static gboolean expire(GtkWidget *banner)
{
    dismiss(banner);
    return G_SOURCE_REMOVE;
}

static void append_button(GtkWidget *banner, GtkWidget *button)
{
    gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
    g_signal_connect_object(button, "clicked", G_CALLBACK(dismiss), banner,
                            G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    gtk_box_append(GTK_BOX(gtk_widget_get_last_child(banner)), button);
}

static GtkWidget *banner_new(enum vp_notice_level level, const char *text, GtkWidget *button)
{
    GtkWidget *banner = g_object_new(GTK_TYPE_BOX, "spacing", 12, "accessible-role",
                                     GTK_ACCESSIBLE_ROLE_ALERT, NULL);
    gtk_widget_add_css_class(banner, "banner");
    if (level != VP_NOTICE_INFO)
        gtk_widget_add_css_class(banner, level == VP_NOTICE_WARNING ? "caution" : "problem");
    gtk_box_append(GTK_BOX(banner), gtk_image_new_from_icon_name(vp_notice_icon_name(level)));
    /* GTK 4.8 logs a critical when a selectable label inherits the focus of a dismissed banner. */
    gtk_box_append(GTK_BOX(banner),
                   g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "hexpand", TRUE,
                                "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "lines", 4,
                                "ellipsize", PANGO_ELLIPSIZE_END, "selectable", TRUE, "can-focus",
                                FALSE, NULL));
    /* Beside a label that wraps, their unequal baselines would give the banner two least heights.
     */
    gtk_box_append(GTK_BOX(banner), gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12));
    if (button)
        append_button(banner, button);
    append_button(banner, vp_icon_button_new("window-close-symbolic", "Dismiss"));
    return banner;
}

/* Dismisses the messages with this text, and all but the latest `count` of the others. */
static void thin_out(VpBanners *self, const char *text, guint count)
{
    guint kept = 0;
    GtkWidget *next = gtk_widget_get_last_child(GTK_WIDGET(self->messages));
    while (next) {
        GtkWidget *banner = next;
        next = gtk_widget_get_prev_sibling(banner);
        GtkWidget *label = gtk_widget_get_next_sibling(gtk_widget_get_first_child(banner));
        if (g_str_equal(gtk_label_get_text(GTK_LABEL(label)), text) || ++kept > count)
            dismiss(banner);
    }
}

void vp_banners_remove(VpBanners *self, const char *text)
{
    thin_out(self, text, MOST_MESSAGES);
}

void vp_banners_add(VpBanners *self, enum vp_notice_level level, const char *text)
{
    thin_out(self, text, MOST_MESSAGES - 1);
    GtkWidget *banner = banner_new(level, text, NULL);
    gtk_box_append(self->messages, banner);
    if (level == VP_NOTICE_WARNING) {
        g_autoptr(GSource) timeout = g_timeout_source_new_seconds(WARNING_SECONDS);
        g_source_set_closure(timeout, g_cclosure_new_object(G_CALLBACK(expire), G_OBJECT(banner)));
        g_source_attach(timeout, NULL);
    }
}

static void copy_command(GtkWidget *button, const char *command)
{
    gdk_clipboard_set_text(gtk_widget_get_clipboard(button), command);
}

void vp_banners_offer_command(VpBanners *self, const char *text, const char *command)
{
    g_autofree char *both = g_strjoin("\n", text, command, NULL);
    thin_out(self, both, MOST_MESSAGES - 1);
    GtkWidget *button = gtk_button_new_with_label("Copy Command");
    char *kept = g_strdup(command);
    g_object_set_data_full(G_OBJECT(button), "command", kept, g_free);
    g_signal_connect(button, "clicked", G_CALLBACK(copy_command), kept);
    gtk_box_append(self->messages, banner_new(VP_NOTICE_INFO, both, button));
}

void vp_banners_clear(VpBanners *self)
{
    vp_box_clear(self->messages);
}

void vp_banners_offer(VpBanners *self, const char *text, const char *label, const char *action)
{
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", label, NULL);
    gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), action);
    gtk_box_append(GTK_BOX(self), banner_new(VP_NOTICE_INFO, text, button));
}

static void vp_banners_class_init(VpBannersClass *class)
{
}

static void vp_banners_init(VpBanners *self)
{
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self), GTK_ORIENTATION_VERTICAL);
    self->messages = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->messages));
}
