#include "vp-source-page.h"

#include "vp-code-view.h"
#include "vp-editor.h"
#include "vp-file-chooser.h"
#include "vp-text.h"

typedef struct {
    VpSelection *selection;
    gboolean is_of_moment;
    guint32 function;
    VpSourceFinder *finder;
    gboolean trusts_newer;
    gboolean wants_assembly;
    VpListing *source;
    VpListing *assembly;
} Job;

struct _VpSourcePage {
    VpPanel parent;
    VpSourceFinder *finder; /* made when first needed, and again when the folders change */
    const Job *shown;       /* the views have taken its listings */
    gboolean trusts_newer;  /* the user has vouched for its sources */
    guint awaited_line;     /* of a chosen stack, until that is shown; else 0 */

    GtkBox *cost_forms;
    GtkLabel *name;
    GtkWidget *scope;
    VpCodeView *source;
    VpCodeView *assembly;
};

G_DEFINE_FINAL_TYPE(VpSourcePage, vp_source_page, VP_TYPE_PANEL)

/* Without source, machine code is all that there is to see. */
static void job_run(gpointer data, GCancellable *cancellable)
{
    Job *job = data;
    if (job->function == VP_NONE)
        job->function = vp_listing_choose_function(job->selection);
    if (job->function == VP_NONE)
        return;
    job->source = vp_listing_new_source(job->selection, job->function, job->finder,
                                        job->trusts_newer, cancellable);
    if (job->wants_assembly || job->source->state != VP_LISTING_SHOWN)
        job->assembly = vp_listing_new_assembly(job->selection, job->function);
    if (!job->wants_assembly && job->assembly && job->assembly->state != VP_LISTING_SHOWN)
        g_clear_pointer(&job->assembly, vp_listing_free);
}

static void job_free(gpointer data)
{
    Job *job = data;
    vp_selection_unref(job->selection);
    vp_source_finder_unref(job->finder);
    g_clear_pointer(&job->source, vp_listing_free);
    g_clear_pointer(&job->assembly, vp_listing_free);
    g_free(job);
}

static gboolean has_text(VpCodeView *view)
{
    const VpListing *listing = vp_code_view_get_listing(view);
    return listing && listing->state == VP_LISTING_SHOWN;
}

/* The view whose cursor moved shows that by itself, and the other what belongs to it. */
static void tie_lines(VpSourcePage *self, guint source_line, VpCodeView *moved)
{
    vp_code_view_mark_source_line(moved, 0);
    vp_code_view_mark_source_line(moved == self->source ? self->assembly : self->source,
                                  source_line);
}

static const char *function_name(const Job *job)
{
    return job && job->function != VP_NONE
               ? job->selection->profile->functions.at[job->function].name
               : "";
}

static void show(VpPanel *panel, gpointer made)
{
    VpSourcePage *self = VP_SOURCE_PAGE(panel);
    Job *job = made;
    VpListing *source = job ? g_steal_pointer(&job->source) : NULL;
    VpListing *assembly = job ? g_steal_pointer(&job->assembly) : NULL;
    VpCostForm unit = g_settings_get_enum(vp_panel_get_settings(self), "unit");
    guint line_before = vp_code_view_get_source_line(self->source);
    gboolean had_assembly = has_text(self->assembly);
    gtk_widget_set_visible(GTK_WIDGET(self->assembly), assembly != NULL);
    vp_code_view_set_listing(self->assembly, assembly, unit);
    vp_code_view_set_listing(self->source, source, unit);

    gboolean is_another = !g_str_equal(function_name(job), function_name(self->shown));
    if (is_another) {
        vp_code_view_go_to_hottest(self->assembly);
        vp_code_view_go_to_hottest(self->source);
    }
    if (self->awaited_line && job &&
        vp_workbench_shows_blocks(vp_panel_get_workbench(self), job->selection)) {
        vp_code_view_go_to_line(self->source, self->awaited_line);
        self->awaited_line = 0;
    }
    guint line = vp_code_view_get_source_line(self->source);
    if (is_another || !had_assembly || line != line_before)
        tie_lines(self, line, self->source);

    self->shown = job;
    g_autofree char *name = vp_text_printable(function_name(job));
    gtk_label_set_text(self->name, name);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->name), name);
    gtk_widget_set_visible(self->scope, job && job->is_of_moment);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "source.edit", has_text(self->source));
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "source.locate",
                                  source && source->compile_path);
}

static VpSourceFinder *get_finder(VpSourcePage *self)
{
    if (!self->finder) {
        g_auto(GStrv) folders =
            vp_workbench_list_folders(vp_panel_get_workbench(self), VP_FOLDERS_SOURCES);
        g_auto(GStrv) mappings =
            g_settings_get_strv(vp_panel_get_settings(self), "source-mappings");
        self->finder =
            vp_source_finder_new((const char *const *)folders, (const char *const *)mappings);
    }
    return self->finder;
}

static gpointer begin(VpPanel *panel, const VpSelection *selection)
{
    VpSourcePage *self = VP_SOURCE_PAGE(panel);
    const VpSelection *stacks = vp_workbench_get_function_stacks(vp_panel_get_workbench(panel));
    selection = stacks ?: selection;
    self->trusts_newer &= self->shown && self->shown->selection->profile == selection->profile;
    Job *job = g_new0(Job, 1);
    job->selection = vp_selection_ref(selection);
    job->is_of_moment = stacks != NULL;
    job->function = vp_workbench_find_function(vp_panel_get_workbench(panel), selection->profile);
    job->finder = vp_source_finder_ref(get_finder(self));
    job->trusts_newer = self->trusts_newer;
    job->wants_assembly = g_settings_get_boolean(vp_panel_get_settings(panel), "disassembly");
    return job;
}

static void follow_function(VpSourcePage *self)
{
    self->awaited_line = 0;
    vp_panel_invalidate(self);
}

static void await_line(VpSourcePage *self, const VpProfile *profile, guint stack)
{
    self->awaited_line = vp_profile_stack_frame(profile, stack)->line;
}

static void follow_folders(VpSourcePage *self)
{
    g_clear_pointer(&self->finder, vp_source_finder_unref);
    vp_panel_invalidate(self);
}

static void step_hot_line(GtkWidget *widget, const char *name, GVariant *step)
{
    VpSourcePage *self = VP_SOURCE_PAGE(widget);
    gboolean in_assembly =
        gtk_widget_get_state_flags(GTK_WIDGET(self->assembly)) & GTK_STATE_FLAG_FOCUS_WITHIN;
    vp_code_view_step_hot_line(in_assembly || !has_text(self->source) ? self->assembly
                                                                      : self->source,
                               g_variant_get_int32(step));
}

static void edit(GtkWidget *widget, const char *name, GVariant *parameter)
{
    VpSourcePage *self = VP_SOURCE_PAGE(widget);
    g_autofree char *command = g_settings_get_string(vp_panel_get_settings(self), "editor");
    g_autoptr(GError) error = NULL;
    if (!vp_editor_open(command, vp_code_view_get_listing(self->source)->source.local_path,
                        MAX(1, vp_code_view_get_source_line(self->source)), &error))
        vp_workbench_tell(vp_panel_get_workbench(self), VP_NOTICE_ERROR,
                          "Cannot open an editor: %s. Set its command in Preferences.",
                          error->message);
}

static void located(gpointer panel, const char *path, gpointer data)
{
    VpSourcePage *self = panel;
    const VpListing *listing = vp_code_view_get_listing(self->source);
    if (!listing || !listing->compile_path)
        return;
    vp_source_finder_learn(get_finder(self), listing->compile_path, path);
    g_auto(GStrv) mappings = vp_source_finder_mappings(get_finder(self));
    g_settings_set_strv(vp_panel_get_settings(self), "source-mappings",
                        (const char *const *)mappings);
    vp_panel_invalidate(self);
}

static void locate(GtkWidget *widget, const char *name, GVariant *parameter)
{
    const VpListing *listing = vp_code_view_get_listing(VP_SOURCE_PAGE(widget)->source);
    g_autofree char *title = g_strdup_printf("Locate %s", listing->heading);
    vp_choose_file(widget, title, located, NULL);
}

static void trust(GtkWidget *widget, const char *name, GVariant *parameter)
{
    VP_SOURCE_PAGE(widget)->trusts_newer = TRUE;
    vp_panel_invalidate(widget);
}

static void attach(VpPanel *panel)
{
    VpWorkbench *workbench = vp_panel_get_workbench(panel);
    vp_connect(workbench, "function-changed", follow_function, panel);
    vp_connect(workbench, "folders-changed", follow_folders, panel);
    vp_connect(vp_panel_get_settings(panel), "changed::disassembly", vp_panel_invalidate, panel);
    vp_connect(vp_panel_get_settings(panel), "changed::unit", vp_panel_invalidate, panel);
    vp_connect(workbench, "stack-chosen", await_line, panel);
    vp_panel_offer_cost_forms(panel, VP_SOURCE_PAGE(panel)->cost_forms);
    show(panel, NULL);
}

static void finalize(GObject *object)
{
    g_clear_pointer(&VP_SOURCE_PAGE(object)->finder, vp_source_finder_unref);
    G_OBJECT_CLASS(vp_source_page_parent_class)->finalize(object);
}

static void vp_source_page_class_init(VpSourcePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->begin = begin;
    VP_PANEL_CLASS(class)->finish = job_run;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = job_free;
    gtk_widget_class_install_action(widget_class, "source.step", "i", step_hot_line);
    gtk_widget_class_install_action(widget_class, "source.edit", NULL, edit);
    gtk_widget_class_install_action(widget_class, "source.locate", NULL, locate);
    gtk_widget_class_install_action(widget_class, "source.trust", NULL, trust);

    g_type_ensure(VP_TYPE_CODE_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-source-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpSourcePage, cost_forms);
    gtk_widget_class_bind_template_child(widget_class, VpSourcePage, name);
    gtk_widget_class_bind_template_child(widget_class, VpSourcePage, scope);
    gtk_widget_class_bind_template_child(widget_class, VpSourcePage, source);
    gtk_widget_class_bind_template_child(widget_class, VpSourcePage, assembly);
    gtk_widget_class_bind_template_callback(widget_class, tie_lines);
}

static void vp_source_page_init(VpSourcePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
