/* The main job: deploy, record, collect binaries and name the result. */
#pragma once

#include "vp-document.h"
#include "vp-robot.h"

typedef enum {
    VP_RECORD_STARTING, /* deploying the recorder, which then indexes the target */
    VP_RECORD_WAITING,  /* for the process to start */
    VP_RECORD_SAMPLING,
    VP_RECORD_COLLECTING, /* pulling binaries; `detail` names the hottest to come */
} VpRecordPhase;

typedef struct {
    VpRecordPhase phase;
    double fraction; /* of this phase, or negative where its end is unknown */
    double seconds;  /* sampled so far */
    guint64 samples;
    const char *detail; /* may be NULL */
} VpRecordProgress;

typedef struct {
    VpRecordRequest request;
    const char *const *symbol_folders; /* may be NULL */
    const char *binary_cache;          /* also lay the binaries out here by robot path; or NULL */
    gboolean no_collect;               /* pull no binaries */
    const char *cmdline;               /* kept in the recording; may be NULL */

    /* What a robot may take; 0 for the usual. The first is never more than half the free disk. */
    guint64 max_size;
    double patience_s; /* for the end, after Stop or the duration */

    /* Cancelling this ends the sampling early, and the job goes on to collect. May be NULL. */
    GCancellable *stop;
    /* While this atomic is true, a snapshot before the last may be thinned (vp-thinning.h). */
    const gboolean *may_thin;

    /* Called on the job's thread; each may be NULL. */
    void (*progress)(const VpRecordProgress *progress, gpointer data);
    void (*notice)(const VpNotice *notice, gpointer data);
    /* A frozen profile: while sampling, at its end, and as binaries arrive. Take a reference. */
    void (*snapshot)(const VpProfile *profile, gpointer data);
    /* What a launched command prints, cut anywhere. The robot chose these bytes. */
    void (*output)(GBytes *text, gpointer data);
    gpointer data;
} VpRecordJob;

/* Blocks until done, and returns an unsaved document. Once samples have arrived it does not fail:
 * a lost link, a full disk or `cancellable` end it with what there is, and a notice says so. */
VpDocument *vp_record_job_run(const VpRecordJob *job, VpRobot *robot, GCancellable *cancellable,
                              GError **error);
