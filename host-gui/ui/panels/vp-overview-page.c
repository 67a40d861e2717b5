#include "vp-overview-page.h"

#include "vp-cost-table.h"
#include "vp-pie-view.h"
#include "vp-trust-panel.h"

struct _VpOverviewPage {
    VpPanel parent;
    const VpPie *pie;
    VpPieView *pie_view;
};

G_DEFINE_FINAL_TYPE(VpOverviewPage, vp_overview_page, VP_TYPE_PANEL)

static gpointer make(const VpSelection *selection)
{
    return vp_pie_new(selection);
}

static void show(VpPanel *panel, gpointer pie)
{
    VpOverviewPage *self = VP_OVERVIEW_PAGE(panel);
    self->pie = pie;
    vp_pie_view_set_pie(self->pie_view, pie);
}

static void on_function_activated(VpOverviewPage *self, guint function)
{
    vp_panel_open_function(self, self->pie->selection->profile, function);
}

static void vp_overview_page_class_init(VpOverviewPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    VP_PANEL_CLASS(class)->make = make;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_pie_unref;

    g_type_ensure(VP_TYPE_COST_TABLE);
    g_type_ensure(VP_TYPE_PIE_VIEW);
    g_type_ensure(VP_TYPE_TRUST_PANEL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-overview-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpOverviewPage, pie_view);
    gtk_widget_class_bind_template_callback(widget_class, on_function_activated);
}

static void vp_overview_page_init(VpOverviewPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
