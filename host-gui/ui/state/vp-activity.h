/* A long job that the user sees and can cancel: loading, recording, saving or exporting.
 *
 * The signal "changed" tells of its text, and of its fraction: negative while the end is unknown.
 */
#pragma once

#include <gio/gio.h>

#define VP_TYPE_ACTIVITY (vp_activity_get_type())
G_DECLARE_FINAL_TYPE(VpActivity, vp_activity, VP, ACTIVITY, GObject)

typedef struct {
    void (*run)(gpointer job, VpActivity *activity, GError **error); /* on another thread */
    /* Always called. `error` is NULL on success. */
    void (*done)(gpointer owner, gpointer job, const GError *error);
    GDestroyNotify free;
    gboolean outlasts_window;           /* it makes the user's file, so closing waits for it */
    void (*finish_early)(gpointer job); /* has such a job end soon, without loss; may be NULL */
} VpActivityKind;

/* Takes the job. The activity is in `list`, and keeps the object `owner` alive, until done. */
void vp_activity_start(GListStore *list, const VpActivityKind *kind, gpointer owner, gpointer job,
                       const char *text);

const char *vp_activity_get_text(VpActivity *activity);
double vp_activity_get_fraction(VpActivity *activity);
/* Whether it may go on until it is told to finish, as a recording does. */
gboolean vp_activity_is_open_ended(VpActivity *activity);
GCancellable *vp_activity_get_cancellable(VpActivity *activity);
void vp_activity_cancel(VpActivity *activity);
/* Cancels those of a list that do not outlast the window, and has the others finish early. */
void vp_activity_wind_down(GListModel *list);

/* From the job's thread. A NULL text keeps the present one. */
void vp_activity_report(VpActivity *activity, double fraction, const char *text);
