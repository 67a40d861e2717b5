#include "vp-flame-bar.h"

#include "vp-text.h"
#include "vp-widget.h"

/* The root, a crumb that stands for those left out, and the last few. The buttons are made once, so
 * that a live recording does not take one from under the pointer. */
#define CRUMBS 6

struct _VpFlameBar {
    GtkBox parent_instance;
    GtkWidget *buttons[CRUMBS];
    GtkWidget *arrows[CRUMBS];
};

G_DEFINE_FINAL_TYPE(VpFlameBar, vp_flame_bar, GTK_TYPE_BOX)

static void show_crumb(GtkWidget *button, const VpFlame *flame, guint32 node, gboolean elided)
{
    const char *label = vp_flame_node_label(flame, node);
    for (const char *rest = vp_text_drop_scope(label); rest && vp_text_drop_scope(rest);
         rest = vp_text_drop_scope(label))
        label = rest;
    g_autofree char *name = vp_text_printable(vp_call_tree_node_name(flame->tree, node));
    gtk_label_set_text(GTK_LABEL(gtk_button_get_child(GTK_BUTTON(button))), elided ? "…" : label);
    gtk_widget_set_tooltip_text(button, name);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "u", node);
}

void vp_flame_bar_show(VpFlameBar *bar, const VpFlame *flame, guint32 node)
{
    guint32 depth = flame ? flame->tree->nodes[node].depth : 0;
    guint32 count = flame ? MIN(depth + 1, CRUMBS) : 0;
    for (guint32 i = CRUMBS; i-- > 0;) {
        gtk_widget_set_visible(bar->buttons[i], i < count);
        gtk_widget_set_visible(bar->arrows[i], i + 1 < count);
        if (i >= count)
            continue;
        show_crumb(bar->buttons[i], flame, i ? node : 0, i == 1 && depth >= CRUMBS);
        GtkWidget *label = gtk_button_get_child(GTK_BUTTON(bar->buttons[i]));
        gtk_widget_set_css_classes(
            label, (const char *[]){i + 1 == count ? "caption-heading" : "caption", NULL});
        node = flame->tree->nodes[node].parent;
    }
}

static void vp_flame_bar_class_init(VpFlameBarClass *class)
{
}

static void add_button(VpFlameBar *bar, const char *icon, const char *name, const char *action)
{
    GtkWidget *button = vp_icon_button_new(icon, name);
    g_object_set(button, "action-name", action, "focus-on-click", FALSE, NULL);
    gtk_box_append(GTK_BOX(bar), button);
}

static void vp_flame_bar_init(VpFlameBar *bar)
{
    add_button(bar, "go-previous-symbolic", "Back", "flame.back");
    add_button(bar, "go-next-symbolic", "Forward", "flame.forward");
    add_button(bar, "zoom-fit-best-symbolic", "Reset Zoom", "flame.reset");
    for (int i = 0; i < CRUMBS; i++) {
        GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "max-width-chars", 40, "ellipsize",
                                        i ? PANGO_ELLIPSIZE_START : PANGO_ELLIPSIZE_NONE, NULL);
        bar->buttons[i] = g_object_new(GTK_TYPE_BUTTON, "child", label, "has-frame", FALSE,
                                       "focus-on-click", FALSE, NULL);
        gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(bar->buttons[i]),
                                                "flame.zoom-to(uint32 0)");
        bar->arrows[i] = gtk_label_new("›");
        gtk_widget_add_css_class(bar->arrows[i], "dim-label");
        gtk_box_append(GTK_BOX(bar), bar->buttons[i]);
        gtk_box_append(GTK_BOX(bar), bar->arrows[i]);
    }
    vp_flame_bar_show(bar, NULL, 0);
}
