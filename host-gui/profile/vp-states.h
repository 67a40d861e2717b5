/* Questions about the states of a finished profile's threads. A thread means all its names. */
#pragma once

#include "vp-profile.h"

/* Parts of the profile's tables, by start. The first and the last may reach beyond what was asked.
 */
typedef struct {
    const VpSpell *at;
    guint32 len;
} VpSpells;

typedef struct {
    const VpTurn *at;
    guint32 len;
} VpTurns;

#define VP_ALL_TIME ((VpInterval){0, G_MAXUINT64})

VpSpells vp_states_spells(const VpProfile *profile, guint32 thread, VpInterval time);
VpTurns vp_states_turns(const VpProfile *profile, guint32 cpu, VpInterval time);

/* "running", "ready" or "blocked". */
const char *vp_state_name(VpState state);

static inline gboolean vp_profile_has_states(const VpProfile *profile)
{
    return profile->pauses.len > 0;
}

/* NULL for a running one. */
static inline const VpReason *vp_spell_reason(const VpProfile *profile, const VpSpell *spell)
{
    return spell->pause == VP_NONE ? NULL
                                   : &profile->reasons.at[profile->pauses.at[spell->pause].reason];
}

/* How much of a stretch lies within `time`. */
static inline guint64 vp_interval_overlap(VpInterval time, guint64 from_ns, guint64 to_ns)
{
    guint64 end_ns = MIN(time.to_ns, to_ns);
    return end_ns - MIN(end_ns, MAX(time.from_ns, from_ns));
}
