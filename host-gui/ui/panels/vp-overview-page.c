#include "vp-overview-page.h"

#include "vp-cost-table.h"
#include "vp-pie-view.h"
#include "vp-trust-panel.h"

struct _VpOverviewPage {
    VpPanel parent;
};

G_DEFINE_FINAL_TYPE(VpOverviewPage, vp_overview_page, VP_TYPE_PANEL)

static void vp_overview_page_class_init(VpOverviewPageClass *class)
{
    g_type_ensure(VP_TYPE_COST_TABLE);
    g_type_ensure(VP_TYPE_PIE_VIEW);
    g_type_ensure(VP_TYPE_TRUST_PANEL);
    gtk_widget_class_set_template_from_resource(GTK_WIDGET_CLASS(class),
                                                VP_RESOURCE("panels/vp-overview-page.ui"));
}

static void vp_overview_page_init(VpOverviewPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
