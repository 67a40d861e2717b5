#include "vp-timeline-panel.h"

#include "vp-timeline-view.h"

struct _VpTimelinePanel {
    VpPanel parent;
    VpTimelineView *view;
};

G_DEFINE_FINAL_TYPE(VpTimelinePanel, vp_timeline_panel, VP_TYPE_PANEL)

static gpointer make(const VpSelection *selection)
{
    return vp_timeline_new(selection);
}

static void show(VpPanel *panel, gpointer timeline)
{
    vp_timeline_view_set_timeline(VP_TIMELINE_PANEL(panel)->view, timeline);
}

static void follow_visibility(VpTimelinePanel *self)
{
    VpRecording *current = vp_workbench_get_current(vp_panel_get_workbench(self));
    const VpProfile *profile = current ? vp_recording_get_profile(current) : NULL;
    gtk_widget_set_visible(GTK_WIDGET(self),
                           profile && profile->end_ns > profile->start_ns &&
                               g_settings_get_boolean(vp_panel_get_settings(self), "timeline"));
}

static void follow_filter(VpTimelinePanel *self, VpWorkbench *workbench)
{
    if (vp_workbench_get_filter(workbench))
        vp_timeline_view_set_filter(self->view, vp_workbench_get_filter(workbench));
}

static void on_range_changed(VpTimelinePanel *self, guint64 from_ns, guint64 to_ns)
{
    VpWorkbench *workbench = vp_panel_get_workbench(self);
    VpFilter *filter = vp_workbench_get_filter(workbench);
    filter->from_ns = from_ns;
    filter->to_ns = to_ns;
    vp_workbench_apply_filter(workbench);
}

static void on_threads_changed(VpTimelinePanel *self, GArray *tids)
{
    VpWorkbench *workbench = vp_panel_get_workbench(self);
    VpFilter *filter = vp_workbench_get_filter(workbench);
    g_autoptr(GArray) old = filter->tids;
    filter->tids = tids ? g_array_copy(tids) : NULL;
    vp_workbench_apply_filter(workbench);
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_workbench(panel), "filter-changed", follow_filter, panel);
    vp_connect(vp_panel_get_workbench(panel), "recording-changed", follow_visibility, panel);
    vp_connect(vp_panel_get_settings(panel), "changed::timeline", follow_visibility, panel);
}

static void vp_timeline_panel_class_init(VpTimelinePanelClass *class)
{
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->make = make;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_timeline_unref;
}

static void vp_timeline_panel_init(VpTimelinePanel *self)
{
    self->view = g_object_new(VP_TYPE_TIMELINE_VIEW, NULL);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->view));
    vp_connect(self->view, "range-changed", on_range_changed, self);
    vp_connect(self->view, "threads-changed", on_threads_changed, self);
}
