#include "vp-histogram.h"

#include "vp-span.h"
#include "vp-text.h"

#define MOST_BINS 100

VpHistogram *vp_histogram_new(const GArray *durations, guint64 budget_ns)
{
    VpHistogram *histogram = g_new0(VpHistogram, 1);
    histogram->budget_ns = budget_ns;

    guint64 longest = histogram->budget_ns;
    for (guint i = 0; i < durations->len; i++)
        longest = MAX(longest, g_array_index(durations, guint64, i));
    histogram->bin_ns = vp_round_step(MAX((double)longest / MOST_BINS, 1));
    histogram->bin_count = longest / histogram->bin_ns + 2;
    histogram->bins = g_new0(VpBin, histogram->bin_count);

    for (guint i = 0; i < durations->len; i++) {
        guint64 duration = g_array_index(durations, guint64, i);
        VpBin *bin = &histogram->bins[(MAX(duration, 1) - 1) / histogram->bin_ns];
        guint late = histogram->budget_ns && duration > histogram->budget_ns;
        bin->runs++;
        bin->late += late;
        histogram->total.late += late;
        histogram->tallest = MAX(histogram->tallest, bin->runs);
    }
    histogram->total.runs = durations->len;
    return histogram;
}

void vp_histogram_free(VpHistogram *histogram)
{
    g_free(histogram->bins);
    g_free(histogram);
}

VpCard *vp_histogram_card(const VpHistogram *histogram, guint index)
{
    const VpBin *bin = &histogram->bins[index];
    g_autofree char *from = vp_text_duration((double)histogram->bin_ns * index);
    g_autofree char *to = vp_text_duration((double)histogram->bin_ns * (index + 1));
    g_autofree char *title = g_strdup_printf("%s to %s", from, to);
    VpCard *card = vp_card_new(title, NULL);
    vp_card_add(card, "Runs", vp_text_count(bin->runs),
                vp_text_share((double)bin->runs / MAX(histogram->total.runs, 1)));
    if (bin->late)
        vp_card_add(card, "Over budget", vp_text_count(bin->late), NULL);
    return card;
}
