/* The state that drives every view: the recordings of this sitting, which one is on show, its
 * filter, the samples that pass it, the selected function and the chosen moment. Main thread only.
 *
 * Signals
 *   recording-changed   the list, one of its recordings, or which are on show
 *   filter-changed      at once; the selection follows when it has been computed
 *   selection-changed
 *   function-changed
 *   stack-chosen (const VpProfile *profile, guint stack)   see vp_workbench_choose_blocks()
 *   moment-changed      also when the same one is chosen again
 *   folders-changed     symbol or source folders
 *   recovery-failed (const char *path)        an unsaved recording cannot be opened
 *   command-offered (const char *text, const char *command)   a shell line for the user to copy
 *   message (guint level, const char *text)   for the user; an enum vp_notice_level */
#pragma once

#include "vp-diff.h"
#include "vp-moment.h"
#include "vp-recording.h"

#define VP_TYPE_WORKBENCH (vp_workbench_get_type())
G_DECLARE_FINAL_TYPE(VpWorkbench, vp_workbench, VP, WORKBENCH, GObject)

GSettings *vp_workbench_get_settings(VpWorkbench *workbench);
/* Of VpActivity. */
GListStore *vp_workbench_get_activities(VpWorkbench *workbench);
void vp_workbench_tell(VpWorkbench *workbench, enum vp_notice_level level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void vp_workbench_tell_recovery_failed(VpWorkbench *workbench, const char *path);
void vp_workbench_offer_command(VpWorkbench *workbench, const char *text, const char *command);

/* Of VpRecording, newest first. */
GListModel *vp_workbench_get_recordings(VpWorkbench *workbench);
void vp_workbench_add(VpWorkbench *workbench, VpRecording *recording);
void vp_workbench_remove(VpWorkbench *workbench, VpRecording *recording);
/* Call after changing a recording's profile or document. */
void vp_workbench_refresh(VpWorkbench *workbench, VpRecording *recording);

/* The recording on show, and the one that it is compared with. Each may be NULL. */
VpRecording *vp_workbench_get_current(VpWorkbench *workbench);
void vp_workbench_set_current(VpWorkbench *workbench, VpRecording *recording);
VpRecording *vp_workbench_get_baseline(VpWorkbench *workbench);
void vp_workbench_set_baseline(VpWorkbench *workbench, VpRecording *recording);

/* The current recording's filter, or NULL. Change it in place, then apply it. */
VpFilter *vp_workbench_get_filter(VpWorkbench *workbench);
void vp_workbench_apply_filter(VpWorkbench *workbench);

/* NULL while there is no profile. */
const VpSelection *vp_workbench_get_selection(VpWorkbench *workbench);
/* From the baseline to the selection, or without one from punctual ticks to late ones; else NULL.
 * It is pending until a worker needs it. */
const VpDiff *vp_workbench_get_diff(VpWorkbench *workbench);
void vp_workbench_set_per(VpWorkbench *workbench, VpPer per);

/* The selected function is kept by name, as views may briefly show different snapshots. */
void vp_workbench_select_function(VpWorkbench *workbench, const VpProfile *profile,
                                  guint32 function);
/* Selects it among a moment's stacks, which the source then shows in place of the filter's samples:
 * a function that only waited has none of those. That lasts until the function, the moment or the
 * filter is chosen anew. The second call returns the stacks, or NULL. */
void vp_workbench_select_function_in(VpWorkbench *workbench, const VpSelection *stacks,
                                     guint32 function);
const VpSelection *vp_workbench_get_function_stacks(VpWorkbench *workbench);
/* Turns to an event of the heap, removes the parts of the filter that could hide a stack's blocks,
 * and selects its innermost function. Views go to the stack once they have caught up. */
void vp_workbench_choose_blocks(VpWorkbench *workbench, VpHeapMeasure measure,
                                const VpProfile *profile, guint32 stack);
/* Whether a view of this selection has caught up with that. */
gboolean vp_workbench_shows_blocks(VpWorkbench *workbench, const VpSelection *selection);
/* Its id in `profile`, or VP_NONE. */
guint32 vp_workbench_find_function(VpWorkbench *workbench, const VpProfile *profile);

/* The tick or wait of the current recording that is looked at closely, or NULL. It is no part of
 * the filter. */
const VpMoment *vp_workbench_get_moment(VpWorkbench *workbench);
void vp_workbench_set_moment(VpWorkbench *workbench, const VpMoment *moment);

typedef enum {
    VP_FOLDERS_SYMBOLS,
    VP_FOLDERS_SOURCES,
} VpFolders;

/* Those from the command line, then the remembered ones. */
GStrv vp_workbench_list_folders(VpWorkbench *workbench, VpFolders kind);
void vp_workbench_add_folder(VpWorkbench *workbench, VpFolders kind, const char *path,
                             gboolean remember);
void vp_workbench_remove_folder(VpWorkbench *workbench, VpFolders kind, const char *path);
