#include "vp-functions-page.h"

#include "vp-cost-table.h"
#include "vp-selection-words.h"
#include "vp-text.h"

struct _VpFunctionsPage {
    VpPanel parent;
    GtkEditable *search;
    GtkStack *tables;
    GtkBox *cost_forms;
    GtkLabel *subject;
    GtkWidget *emptiness;
};

G_DEFINE_FINAL_TYPE(VpFunctionsPage, vp_functions_page, VP_TYPE_PANEL)

void vp_functions_page_show_callers(VpFunctionsPage *self)
{
    gtk_stack_set_visible_child_name(self->tables, "functions");
}

static void show(VpPanel *panel, gpointer nothing)
{
    const VpSelection *selection = vp_workbench_get_selection(vp_panel_get_workbench(panel));
    guint32 id = selection
                     ? vp_workbench_find_function(vp_panel_get_workbench(panel), selection->profile)
                     : VP_NONE;
    g_autofree char *name = id == VP_NONE
                                ? g_strdup("Select a function")
                                : vp_text_short_name(selection->profile->functions.at[id].name);
    gtk_label_set_text(VP_FUNCTIONS_PAGE(panel)->subject, name);

    g_autofree char *why =
        selection && vp_selection_event(selection)->heap && !selection->sample_count
            ? vp_selection_word_emptiness(selection)
            : NULL;
    g_object_set(VP_FUNCTIONS_PAGE(panel)->emptiness, "label", why ?: "", "visible", why != NULL,
                 NULL);
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_workbench(panel), "function-changed", vp_panel_invalidate, panel);
    vp_panel_offer_cost_forms(panel, VP_FUNCTIONS_PAGE(panel)->cost_forms);
}

static void vp_functions_page_class_init(VpFunctionsPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->show = show;
    g_type_ensure(VP_TYPE_COST_TABLE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-functions-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpFunctionsPage, cost_forms);
    gtk_widget_class_bind_template_child(widget_class, VpFunctionsPage, search);
    gtk_widget_class_bind_template_child(widget_class, VpFunctionsPage, tables);
    gtk_widget_class_bind_template_child(widget_class, VpFunctionsPage, subject);
    gtk_widget_class_bind_template_child(widget_class, VpFunctionsPage, emptiness);
    gtk_widget_class_bind_template_callback(widget_class, vp_search_clear);
}

static void vp_functions_page_init(VpFunctionsPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
