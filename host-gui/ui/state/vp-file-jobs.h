/* Opening, saving and exporting, as activities of a workbench. Each tells the user how it ended. */
#pragma once

#include "vp-export.h"
#include "vp-picture.h"
#include "vp-robot.h"
#include "vp-workbench.h"

typedef enum {
    VP_OPEN_TO_SHOW,
    VP_OPEN_AS_BASELINE,
} VpOpenPurpose;

void vp_file_open(VpWorkbench *workbench, const char *path, VpOpenPurpose purpose);

/* Reads the current recording and the baseline again, if the symbol folders have changed. */
void vp_file_update_names(VpWorkbench *workbench);

/* Gets the binaries that the current recording lacks. `robot` is NULL while none is connected. */
void vp_file_fetch_binaries(VpWorkbench *workbench, VpRobot *robot);

/* Refuses while the recording is busy. */
void vp_file_save(VpWorkbench *workbench, VpRecording *recording, const char *path);

/* Takes a recording off the list, and deletes it if it is unsaved; but not while it is busy. */
void vp_file_close(VpWorkbench *workbench, VpRecording *recording);

/* Deletes an unsaved recording that nobody has open, and no other file. */
void vp_file_discard(VpWorkbench *workbench, const char *path);

/* Exports the current recording through its filter. Copies what it needs of `picture`. */
void vp_file_export(VpWorkbench *workbench, const VpExportFormat *format,
                    const VpPictureOptions *picture, const char *path);
