/* How often `check` and `diff` err on a heap that is sampled by chance, and whose truth is known.
 */
#include "vp-diff-gate.h"
#include "vp-heap-events.h"
#include "vp-limit.h"
#include "vp-test-heap.h"
#include "vp-test.h"

#include <math.h>

enum {
    DISTANCE = 4096,
    SITES = 8,
    SITE_BYTES = 1 << 20,
    ROUNDS = 100,
};

/* Site n keeps blocks of 64 × 3ⁿ bytes, so that the last are nearly always taken. The first keeps
 * `factor` times its bytes. Sets `truth` to those. */
static VpSelection *record(GRand *rand, double factor, VpHeapMeasure measure, double *truth)
{
    g_autoptr(VpTestHeap) heap = vp_test_heap_new();
    vp_vprof_write_info(&heap->writer, "heap_most_distance", vp_test_format("%d", DISTANCE));
    vp_test_heap_run(heap, 0, 1, "main;site0");
    for (guint site = 0, size = 64; site < SITES; site++, size *= 3) {
        g_autofree char *stack = g_strdup_printf("main;site%u", site);
        double chance = -expm1(-(double)size / DISTANCE);
        guint count = (guint)((site ? 1 : factor) * SITE_BYTES / size);
        for (guint i = 0; i < count; i++)
            if (g_rand_double(rand) < chance)
                vp_test_heap_allocate(heap, 1000.0 * i / count, stack, size,
                                      llround(size / chance));
        if (!site && truth)
            *truth = count * size;
    }
    g_autoptr(VpProfile) profile = vp_test_heap_profile(heap, 1000);
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = vp_profile_heap_event(profile, measure);
    return vp_selection_new(profile, filter);
}

static VpOutcome hold(const VpSelection *selection, double bytes)
{
    g_autoptr(VpLimit) limit =
        vp_limit_parse(VP_LIMIT_HEAP, vp_test_format("site0=%.0f", bytes), NULL);
    g_auto(VpVerdicts) verdicts = {.heap_evidence = vp_evidence_of(selection)};
    g_assert_true(vp_budget_judge(limit, selection, FALSE, &verdicts, NULL));
    return vp_verdict_outcome(verdicts.all.at);
}

/* With 256 samples to be expected, and with 2. */
static void test_check(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint false_passes = 0, false_alarms = 0, passes_with_room = 0;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        double truth = 0;
        g_autoptr(VpSelection) selection =
            record(rand, round % 2 ? 1 : 1.0 / 128, VP_HEAP_LIVE, &truth);
        false_passes += hold(selection, truth - 1) == VP_OUTCOME_OK;
        false_alarms += hold(selection, truth) == VP_OUTCOME_OVER;
        passes_with_room += round % 2 && hold(selection, 1.35 * truth) == VP_OUTCOME_OK;
    }
    g_test_message("%u false passes, %u false alarms, %u passes with room", false_passes,
                   false_alarms, passes_with_room);
    g_assert_cmpuint(false_passes, <=, 6);
    g_assert_cmpuint(false_alarms, <=, 6);
    g_assert_cmpuint(passes_with_room, >=, 95);
}

static gboolean grows(const VpSelection *before, const VpSelection *after)
{
    g_autoptr(VpDiff) diff = vp_diff_new(before, after);
    g_autofree char *reason = vp_diff_hold(diff, 0, NULL);
    return reason != NULL;
}

static void test_diff(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint false_alarms = 0, found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        VpHeapMeasure measure = round % 2 ? VP_HEAP_LIVE : VP_HEAP_BLOCKS;
        g_autoptr(VpSelection) before = record(rand, 1, measure, NULL);
        g_autoptr(VpSelection) repeat = record(rand, 1, measure, NULL);
        g_autoptr(VpSelection) grown = record(rand, 1.6, measure, NULL);
        false_alarms += grows(before, repeat) || grows(repeat, before);
        found += grows(before, grown);
    }
    g_test_message("%u false alarms, %u found", false_alarms, found);
    g_assert_cmpuint(false_alarms, <=, 5);
    g_assert_cmpuint(found, >=, 95);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/heap-gates/check", test_check);
    g_test_add_func("/heap-gates/diff", test_diff);
    return g_test_run();
}
