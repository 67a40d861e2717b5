#include "vp-states.h"

#include "vp-bisect.h"

VpSpells vp_states_spells(const VpProfile *profile, guint32 thread, VpInterval time)
{
    const VpSpell *all = profile->spells.at;
    const guint32 *names = profile->first_names;
    guint32 first =
        VP_BISECT(i, 0, profile->spells.len,
                  names[all[i].thread] == names[thread] ? all[i].to_ns <= time.from_ns
                                                        : names[all[i].thread] < names[thread]);
    guint32 end = VP_BISECT(i, first, profile->spells.len,
                            names[all[i].thread] == names[thread] && all[i].from_ns < time.to_ns);
    return end > first ? (VpSpells){all + first, end - first} : (VpSpells){0};
}

VpTurns vp_states_turns(const VpProfile *profile, guint32 cpu, VpInterval time)
{
    const VpTurn *all = profile->turns.at;
    guint32 first = VP_BISECT(i, 0, profile->turns.len,
                              all[i].cpu == cpu ? all[i].to_ns <= time.from_ns : all[i].cpu < cpu);
    guint32 end =
        VP_BISECT(i, first, profile->turns.len, all[i].cpu == cpu && all[i].from_ns < time.to_ns);
    return end > first ? (VpTurns){all + first, end - first} : (VpTurns){0};
}

const char *vp_state_name(VpState state)
{
    static const char *const NAMES[VP_STATE_COUNT] = {"running", "ready", "blocked"};
    return NAMES[state];
}
