/* A recording as it comes in: its spool, a reader that keeps up with that, and what the job's owner
 * is told of it. For the job's thread. */
#pragma once

#include "vp-memory.h"
#include "vp-pump.h"
#include "vp-record-job.h"
#include "vp-vprof-reader.h"

typedef struct {
    const VpRecordJob *job;
    VpRobot *robot;
    GCancellable *cancellable;
    VpFinder *finder;
    VpSpool *spool;
    VpVprofReader *reader;
    VpProfile *profile; /* the last snapshot */

    /* Private. */
    gsize read_size;      /* of the spool, by the reader */
    gboolean unusable;    /* the chunk there */
    GByteArray *unstored; /* chunks of our own that the spool had no room for */
    guint32 told_notices;
    gint64 next_snapshot;
    VpMemoryGauge stop_gauge, cut_gauge;
} VpIntake;

/* Needs the first three fields. Clear it even if this fails; that deletes its spool. */
gboolean vp_intake_open(VpIntake *intake, GError **error);
void vp_intake_clear(VpIntake *intake);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpIntake, vp_intake_clear)

static inline const VpProfile *vp_intake_draft(const VpIntake *intake)
{
    return vp_resolver_draft(vp_vprof_reader_resolver(intake->reader));
}

/* Reads what the pump has brought since the last call. */
gboolean vp_intake_catch_up(VpIntake *intake, VpPump *pump, VpSkeletonSieve *sieve, GError **error);
/* Once the pump has stopped: reads the rest, and cuts off what cannot be read. */
void vp_intake_seal(VpIntake *intake);
/* Starts a new reader on the spool. */
void vp_intake_read_again(VpIntake *intake, GCancellable *cancellable);
/* Whether there is still room to name all that has come, and what is on its way. */
gboolean vp_intake_has_memory(VpIntake *intake, GError **error);

/* These add chunks of our own to a sealed spool. They reach the profile even on a full disk. */
void vp_intake_add_facts(VpIntake *intake, guint64 link_bytes);
void vp_intake_warn(VpIntake *intake, const char *code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

void vp_intake_tell_notices(VpIntake *intake);
/* Makes `profile` anew, and gives it to the job's owner. Fails only when cancelled. */
gboolean vp_intake_take_snapshot(VpIntake *intake, gboolean thinned);
/* Likewise for a live view, unless that had one a moment ago. This one may be thinned. */
void vp_intake_show_if_due(VpIntake *intake);
