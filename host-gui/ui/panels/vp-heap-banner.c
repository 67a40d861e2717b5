#include "vp-heap-banner.h"

#include "vp-filter-edit.h"
#include "vp-heap-events.h"
#include "vp-memory-rows.h"

/* Object data of a recording whose banner was closed. */
#define CLOSED "vp-heap-banner-closed"

typedef struct {
    VpProfile *profile;
    VpMemoryRows *rows;
} Verdict;

struct _VpHeapBanner {
    VpPanel parent;
    AdwViewStackPage *page;
    const Verdict *shown;
    GtkWidget *line, *verdict, *notes, *stack;
};

G_DEFINE_FINAL_TYPE(VpHeapBanner, vp_heap_banner, VP_TYPE_PANEL)

static void verdict_clear(gpointer data)
{
    Verdict *verdict = data;
    vp_profile_unref(verdict->profile);
    g_clear_pointer(&verdict->rows, vp_memory_rows_free);
}

static void verdict_unref(gpointer verdict)
{
    g_atomic_rc_box_release_full(verdict, verdict_clear);
}

/* It is of the whole recording, so one serves every filter. */
static gpointer begin(VpPanel *panel, const VpSelection *selection)
{
    const Verdict *shown = VP_HEAP_BANNER(panel)->shown;
    if (shown && shown->profile == selection->profile)
        return g_atomic_rc_box_acquire((Verdict *)shown);
    if (!vp_profile_has_heap(selection->profile))
        return NULL;
    Verdict *verdict = g_atomic_rc_box_new0(Verdict);
    verdict->profile = vp_profile_ref(selection->profile);
    return verdict;
}

static void finish(gpointer data, GCancellable *cancellable)
{
    Verdict *verdict = data;
    if (verdict->rows)
        return;
    g_autoptr(VpSelection) whole = vp_selection_new(verdict->profile, NULL);
    verdict->rows = vp_memory_rows_new_verdict(whole);
}

static GObject *current(VpHeapBanner *self)
{
    return (GObject *)vp_workbench_get_current(vp_panel_get_workbench(self));
}

static void show_or_hide(VpHeapBanner *self)
{
    gtk_widget_set_visible(
        self->line, self->shown && !g_object_get_data(current(self), CLOSED) &&
                        !gtk_widget_get_child_visible(adw_view_stack_page_get_child(self->page)));
}

static void dismiss(VpHeapBanner *self)
{
    g_object_set_data(current(self), CLOSED, GINT_TO_POINTER(TRUE));
    show_or_hide(self);
}

static void open_leak(VpHeapBanner *self, GtkWidget *button)
{
    const VpMemoryRow *leak = vp_memory_rows_suspect(self->shown->rows);
    vp_filter_clear(vp_workbench_get_filter(vp_panel_get_workbench(self)));
    vp_panel_open_blocks(self, button == self->stack ? "win.show-flame" : "win.show-source",
                         leak->measure, self->shown->profile, leak->stack);
}

static void fill(VpHeapBanner *self, const VpMemoryRows *rows)
{
    const VpMemoryRow *leak = vp_memory_rows_suspect(rows);
    g_autofree char *notes = vp_memory_rows_word_warnings(rows);
    g_object_set(self->verdict, "label", rows->rows.at[0].text, NULL);
    g_object_set(self->notes, "label", notes, "visible", *notes != '\0', NULL);
    gtk_widget_set_visible(self->stack, leak && leak->measure);
    gtk_widget_set_css_classes(
        self->line, (const char *[]){
                        "banner", rows->leaks->outcome == VP_LEAKS_FOUND ? "caution" : NULL, NULL});
}

static void show(VpPanel *panel, gpointer made)
{
    VpHeapBanner *self = VP_HEAP_BANNER(panel);
    self->shown = made;
    if (made)
        fill(self, self->shown->rows);
    guint leaks = made ? vp_memory_rows_count(self->shown->rows, VP_MEMORY_ROW_LEAK) : 0;
    g_object_set(self->page, "badge-number", leaks, "needs-attention", leaks > 0, NULL);
    show_or_hide(self);
}

void vp_heap_banner_set_up(VpHeapBanner *self, AdwViewStackPage *page)
{
    self->page = g_object_ref(page);
    vp_connect(gtk_widget_get_parent(adw_view_stack_page_get_child(page)), "notify::visible-child",
               show_or_hide, self);
}

static void dispose(GObject *object)
{
    VP_HEAP_BANNER(object)->shown = NULL;
    G_OBJECT_CLASS(vp_heap_banner_parent_class)->dispose(object);
    g_clear_object(&VP_HEAP_BANNER(object)->page);
}

static void vp_heap_banner_class_init(VpHeapBannerClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    VP_PANEL_CLASS(class)->begin = begin;
    VP_PANEL_CLASS(class)->finish = finish;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = verdict_unref;

    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-heap-banner.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpHeapBanner, line);
    gtk_widget_class_bind_template_child(widget_class, VpHeapBanner, verdict);
    gtk_widget_class_bind_template_child(widget_class, VpHeapBanner, notes);
    gtk_widget_class_bind_template_child(widget_class, VpHeapBanner, stack);
    gtk_widget_class_bind_template_callback(widget_class, open_leak);
    gtk_widget_class_bind_template_callback(widget_class, dismiss);
}

static void vp_heap_banner_init(VpHeapBanner *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
