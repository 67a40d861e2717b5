/* Starts a watch, and unless it is detached, collects each catch as it is made. */
#pragma once

#include "vp-catches.h"

typedef struct {
    VpRecordRequest request;
    VpCollecting collecting; /* its `data` goes to these too */
    GCancellable *stop;      /* ends the watch, and what it has caught is still collected */

    /* Called on the job's thread. The last two may be NULL. */
    void (*began)(gpointer data);
    void (*notice)(const VpNotice *notice, gpointer data);
    void (*output)(GBytes *text, gpointer data); /* of a launched command, cut anywhere */
} VpWatchJob;

/* Blocks until an attached watch has ended, or a detached one runs. */
gboolean vp_watch_job_run(const VpWatchJob *job, VpRobot *robot, GCancellable *cancellable,
                          GError **error);
