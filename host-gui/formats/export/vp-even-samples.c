/* What a sample has beyond a whole number is carried to the next, starting from a half. At 100
 * each, periods of 30, 30, 250 and 90 make the sums 80, 110, 360 and 450, and so become 0, 1, 2
 * and 1 samples. */
#include "vp-even-samples.h"

enum {
    FEWEST = 1000,
    MOST_UNSAMPLED = 1000 * 1000, /* however light the real samples beside them are */
};

static guint64 greatest_divisor(guint64 a, guint64 b)
{
    return b ? greatest_divisor(b, a % b) : a;
}

/* The largest period that gives each sample a whole number. */
static guint64 exact_period(const VpSelection *selection)
{
    guint64 divisor = 0;
    for (guint32 i = 0; i < selection->sample_count && divisor != 1; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        guint64 count = MAX(sample->count, 1);
        divisor = greatest_divisor(sample->period % count ? 1 : sample->period / count, divisor);
    }
    return divisor;
}

VpEvenSamples vp_even_samples_make(const VpSelection *selection)
{
    if (vp_selection_event(selection)->heap)
        return (VpEvenSamples){1};
    VpCost sampled = vp_selection_sampled(selection);
    guint64 usual = sampled.samples ? sampled.period / sampled.samples
                                    : (guint64)MIN(selection->sampling_period, 0x1p63);
    guint64 coarsest = MAX(exact_period(selection), selection->total.period / FEWEST);
    guint64 period = MAX(MIN(usual, coarsest), selection->unsampled.period / MOST_UNSAMPLED + 1);
    return (VpEvenSamples){period, period / 2};
}

guint64 vp_even_samples_take(VpEvenSamples *even, guint64 period)
{
    guint64 rest = period % even->period, room = even->period - even->carried;
    even->carried = rest >= room ? rest - room : even->carried + rest;
    return period / even->period + (rest >= room);
}

VpEvenSamples *vp_even_samples_share_out(const VpSelection *selection, VpEvenSamples even)
{
    VpEvenSamples *shares = g_new(VpEvenSamples, selection->bucket_count);
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        shares[i] = even;
        vp_even_samples_take(&even, selection->buckets[i].cost.period);
    }
    return shares;
}

guint64 vp_even_samples_take_share(VpEvenSamples *shares, const VpSampleCursor *cursor)
{
    return vp_even_samples_take(&shares[vp_selection_bucket_of(cursor->selection, cursor->sample)],
                                cursor->period);
}
