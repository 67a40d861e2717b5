/* The times in which a recording may lack ticks. */
#pragma once

#include "vp-profile.h"

/* By start; each ends no earlier than the one before. */
typedef VP_TABLE(VpInterval) VpLosses;

/* Whether a loop that is found from waits cannot be judged across such a loss. */
static inline gboolean vp_loss_hides_waits(const VpLoss *loss)
{
    return loss->kind == VP_LOSS_STATES || loss->kind == VP_LOSS_LINK ||
           loss->kind == VP_LOSS_UNWATCHED;
}

/* Of waits, or else of zones. */
VpLosses vp_losses_find(const VpProfile *profile, gboolean of_waits);
gboolean vp_losses_meet(const VpLosses *losses, guint64 from_ns, guint64 to_ns);
