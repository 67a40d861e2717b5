#include "vp-flame-page.h"

#include "vp-flame-view.h"

struct _VpFlamePage {
    VpPanel parent;
    GtkEditable *search;
    GtkLabel *share;
    VpFlameView *graph;
};

G_DEFINE_FINAL_TYPE(VpFlamePage, vp_flame_page, VP_TYPE_PANEL)

static void vp_flame_page_class_init(VpFlamePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(VP_TYPE_FLAME_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-flame-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpFlamePage, search);
    gtk_widget_class_bind_template_child(widget_class, VpFlamePage, share);
    gtk_widget_class_bind_template_child(widget_class, VpFlamePage, graph);
    gtk_widget_class_bind_template_callback(widget_class, vp_search_clear);
}

static void vp_flame_page_init(VpFlamePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    vp_flame_view_set_up(self->graph, self->search, self->share, FALSE);
}
