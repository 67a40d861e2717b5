/* A tick, a zone's run or a stretch of one thread. It holds no ids, so it means the same in every
 * snapshot of a recording. */
#pragma once

#include "vp-explain.h"
#include "vp-zone-stats.h"

typedef struct {
    gint32 tid;      /* -1 for a stretch of the whole robot */
    VpInterval time; /* on the samples' clock; a tick's reach */
    gboolean is_run; /* of a zone or tick, which these two tell from the others */
    guint64 start_ns;
    guint depth;
} VpMoment;

VpMoment vp_moment_of_zone(const VpProfile *profile, guint32 zone);
VpMoment vp_moment_of_alarm(const VpProfile *profile, const VpAlarm *alarm);
/* Its tick; for one that has no length, what led up to it. */
VpMoment vp_moment_of_trigger(const VpProfile *profile, const VpExplainedTrigger *trigger);
/* Also if one has lasted longer, as an open one does from snapshot to snapshot. */
gboolean vp_moment_equal(const VpMoment *one, const VpMoment *other);

/* Each is VP_NONE if the profile has none. The thread is the entry with its latest name. */
guint32 vp_moment_find_zone(const VpMoment *moment, const VpProfile *profile);
guint32 vp_moment_find_thread(const VpMoment *moment, const VpProfile *profile);

/* Whether the thread has samples under any name. One that was only seen on a core has none. */
gboolean vp_thread_was_recorded(const VpProfile *profile, guint32 thread);

/* All zero for a moment that has no verdict. */
typedef struct {
    const VpExplainedLoop *loop;
    const VpVerdictGroup *group;
    guint32 rank; /* among the group's verdicts */
} VpVerdictPlace;

VpVerdictPlace vp_moment_find_verdict(const VpMoment *moment, const VpExplanation *explanation);

/* The zone that is the longest of a row's runs which took a time in `lengths`, or VP_NONE. */
guint32 vp_moment_longest_run(const VpZoneStats *stats, const VpZoneRow *row, VpInterval lengths);
