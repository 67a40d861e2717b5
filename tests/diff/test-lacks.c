/* The gate passes only where what the recordings lack could not have failed it. */
#include "vp-test-take.h"

#include <math.h>

#define JOB "main;see=6|main;plan=3"

static VpProfile *paced(const char *work)
{
    return take_of((TakeLoop){NULL, 200, 20, work}, NULL);
}

static VpProfile *losing(const char *work, guint64 samples)
{
    VpProfile *take = paced(work);
    vp_profile_add_loss(take, &(VpLoss){VP_LOSS_RING, .count = samples});
    return take;
}

/* What is left of a job that is half as dear again looks just like the old one. */
static void test_lost_samples(void)
{
    g_autoptr(VpDiff) hidden = take_compare(paced(JOB), losing(JOB, 9000));
    assert_gate(hidden, 10, "*cannot show*in the new one, 33.3% of the samples were lost");
    assert_gate(hidden, 149, "*cannot show that plan grew by at most 149%*");
    assert_gate(hidden, 151, NULL);
    assert_gate(hidden, INFINITY, NULL);

    g_autoptr(VpDiff) few = take_compare(paced(JOB), losing(JOB, 300));
    assert_gate(few, 10, NULL);
}

static void test_losses_of_the_old_side(void)
{
    g_autoptr(VpDiff) same = take_compare(losing("main;see=4|main;plan=2", 6000), paced(JOB));
    g_assert_cmpuint(vp_diff_count_changes(same), ==, 0);
    assert_gate(same, 10, "*cannot show*in the old one, 33.3% of the samples were lost");
    g_autoptr(VpDiff) cheaper = take_compare(losing(JOB, 9000), paced(JOB));
    assert_gate(cheaper, 10, NULL);
}

static void test_unsampled_cost(void)
{
    g_autoptr(VpDiff) more = take_compare(paced(JOB), paced(JOB "|?=4.5"));
    assert_gate(more, 10, "the whole profile grew*33.3% of the cost is [unsampled]");
    g_autoptr(VpDiff) instead = take_compare(paced(JOB), paced("main;see=4|main;plan=2|?=3"));
    assert_gate(instead, 10, "*cannot show*33.3% of the cost is [unsampled]");
    assert_gate(instead, 70, NULL);

    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->focus_function = g_strdup("plan");
    g_autoptr(VpDiff) focused =
        take_compare_by(paced(JOB), paced(JOB "|?=3"), filter, VP_PER_DEFAULT);
    assert_gate(focused, 10, "*cannot show*[unsampled]");
}

static void test_unfinished_stacks(void)
{
    const char *half = "main;see;copy=3|main;plan;copy=2|!;copy=5";
    g_autoptr(VpDiff) both = take_compare(paced(half), paced(half));
    assert_gate(both, 10, "*cannot show*in the new one, 50.0% of the stacks are unfinished");
    g_autoptr(VpDiff) few = take_compare(paced(JOB), paced("main;see=5.8|main;plan=3|!;see=0.2"));
    assert_gate(few, 10, NULL);
}

static void test_bad_ends(void)
{
    for (int is_new = FALSE; is_new <= TRUE; is_new++) {
        VpProfile *cut[] = {paced(JOB), paced(JOB)}, *crashed[] = {paced(JOB), paced(JOB)};
        vp_profile_add_notice(cut[is_new], VP_NOTICE_WARNING, "cut-short", "It ends early.");
        g_autoptr(VpDiff) by_cut = take_compare(cut[0], cut[1]);
        assert_gate(by_cut, 1000, "*cannot show*the recording was cut short");
        assert_gate(by_cut, INFINITY, NULL);

        vp_profile_set_info(crashed[is_new], "command_end", "signal 11");
        vp_profile_set_info(crashed[!is_new], "command_end", "exit 0");
        g_autoptr(VpDiff) by_crash = take_compare(crashed[0], crashed[1]);
        assert_gate(by_crash, 1000, "*cannot show*failed (signal 11)");
    }
}

static void test_lost_ticks(void)
{
    TakeLoop loop = {"engine", 200, 20, JOB};
    VpProfile *old = take_of(loop, NULL);
    vp_profile_add_loss(old, &(VpLoss){VP_LOSS_ZONES, .count = 100});
    g_autoptr(VpDiff) diff = take_compare(old, take_of(loop, NULL));
    assert_gate(diff, 10, "*cannot show*100 runs of zones or ticks were lost");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/lacks/lost-samples", test_lost_samples);
    g_test_add_func("/lacks/losses-of-the-old-side", test_losses_of_the_old_side);
    g_test_add_func("/lacks/unsampled", test_unsampled_cost);
    g_test_add_func("/lacks/unfinished-stacks", test_unfinished_stacks);
    g_test_add_func("/lacks/bad-ends", test_bad_ends);
    g_test_add_func("/lacks/lost-ticks", test_lost_ticks);
    return g_test_run();
}
