/* What can be asked of a finished profile's loops beyond their ticks, and budgets for them. */
#pragma once

#include "vp-profile.h"

/* Whether this one of the profile's spells is blocked in the wait in which a loop rests. */
gboolean vp_spell_is_idle(const VpProfile *profile, const VpSpell *spell);

/* Such kinds come after all others. */
static inline gboolean vp_profile_kind_is_found(const VpProfile *profile, guint32 kind)
{
    return (profile->zone_kinds.at[kind].flags & VP_ZONE_IS_FOUND) != 0;
}

/* Whether that name means the kind. It does not mean a found one if it is also a marked one's. */
gboolean vp_profile_kind_has_name(const VpProfile *profile, guint32 kind, const char *name);
guint32 vp_profile_count_marked_zones(const VpProfile *profile);

/* A budget is "THREAD=MS", with a thread's name or tid. Lists end with NULL, or are NULL. Of two
 * for one thread, the later counts. */
gboolean vp_budgets_check(const char *const *budgets, GError **error);

/* The profile with its loops found and judged again, under these budgets in place of any earlier
 * ones. The two share all but their zones and loops, so the other ids stay. Fails for a thread that
 * is not there. */
VpProfile *vp_profile_with_budgets(const VpProfile *profile, const char *const *budgets,
                                   GError **error);

/* Whether a thread that the budget names has a loop. */
gboolean vp_budget_has_loop(const VpProfile *profile, const char *budget);
