#include "vp-sampling-period.h"

double vp_sampling_period_stated(const VpProfile *profile, guint32 event)
{
    const VpBalance *balance = vp_balance_of_event(profile, event);
    return balance && balance->samples ? (double)balance->sampled / (double)balance->samples : 0;
}

double vp_sampling_period(const VpProfile *profile, guint32 event)
{
    double stated = vp_sampling_period_stated(profile, event);
    if (stated > 0)
        return MAX(stated, 1);
    guint64 period = 0, count = 0;
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        if (sample->event == event && sample->end != VP_WALK_UNSAMPLED) {
            period += sample->period;
            count += sample->count;
        }
    }
    return period > count && count ? (double)period / (double)count : 1;
}
