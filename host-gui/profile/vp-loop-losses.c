#include "vp-loop-losses.h"

#include "vp-bisect.h"

static int compare_losses(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(((const VpInterval *)a)->from_ns, ((const VpInterval *)b)->from_ns);
}

VpLosses vp_losses_find(const VpProfile *profile, gboolean of_waits)
{
    VpLosses losses = {0};
    for (guint32 i = 0; i < profile->losses.len; i++) {
        const VpLoss *loss = &profile->losses.at[i];
        VpInterval time = {loss->from_ns, loss->to_ns ? loss->to_ns : G_MAXUINT64};
        if (of_waits ? vp_loss_hides_waits(loss) : loss->kind == VP_LOSS_ZONES)
            vp_table_add(losses, time);
    }
    if (losses.len)
        qsort(losses.at, losses.len, sizeof *losses.at, compare_losses);
    for (guint32 i = 1; i < losses.len; i++)
        losses.at[i].to_ns = MAX(losses.at[i].to_ns, losses.at[i - 1].to_ns);
    return losses;
}

gboolean vp_losses_meet(const VpLosses *losses, guint64 from_ns, guint64 to_ns)
{
    guint32 begun = VP_BISECT(i, 0, losses->len, losses->at[i].from_ns <= to_ns);
    return begun && losses->at[begun - 1].to_ns >= from_ns;
}
