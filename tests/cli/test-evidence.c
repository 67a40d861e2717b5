/* `check` passes only where what a recording lacks cannot change the verdict. */
#include "vp-test-cli.h"

#define SECOND G_GUINT64_CONSTANT(1000000000)

/* Ten seconds, of which plan has a quarter and see the rest. */
static VpProfile *begin_profile(void)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock", .unit = VP_UNIT_NANOSECONDS});
    vp_profile_add_thread(profile, &(VpThread){1, 1, "engine", "engine"});
    for (guint i = 0; i < 1000; i++) {
        const char *names[] = {"main", i % 4 ? "see" : "plan", NULL};
        vp_profile_add_sample(profile, &(VpSample){SECOND + i * SECOND / 100, SECOND / 100, 1, 0,
                                                   vp_test_add_stack(profile, "a.c", names),
                                                   .end = VP_WALK_WHOLE});
    }
    return profile;
}

static void save(VpProfile *profile, const char *name)
{
    vp_profile_finish(profile);
    vp_test_export(profile, name);
    vp_profile_unref(profile);
}

static void test_whole_recording(void)
{
    save(begin_profile(), "a.vprof");
    g_assert_cmpstr(run("vicprof check a.vprof --max plan=25 --json | jq -c ."), ==,
                    "{\"passed\":true,\"verdicts\":[{\"option\":\"max\",\"subject\":\"plan\","
                    "\"function\":\"plan\",\"percentile\":null,\"verdict\":\"ok\",\"unit\":"
                    "\"share\",\"value\":0.25,\"limit\":0.25,\"most\":0.25,\"why\":null}],"
                    "\"lacks\":[]}\n");
    g_assert_cmpstr(run("vicprof check a.vprof --max 'plan|see=20' --json >out && exit 9;"
                        "jq -c '[.passed, (.verdicts[] | .function, .verdict)]' out"),
                    ==, "[false,\"see\",\"over\",\"plan\",\"over\"]\n");
}

static void test_lost_samples(void)
{
    VpProfile *profile = begin_profile();
    vp_profile_add_loss(profile, &(VpLoss){VP_LOSS_RING, 9 * SECOND, 9 * SECOND, 500});
    save(profile, "a.vprof");
    /* 750 of 1500 at worst. */
    run("vicprof check a.vprof --max plan=50; vicprof export a.vprof -o a.data");
    fails("vicprof check a.vprof --max plan=49.9", 1, "33.3% of the samples were lost");
    fails("vicprof check a.data --max unsampled=30", 1, "33.3% of the samples were lost");
    fails("vicprof check a.vprof --max absent=30", 1, "samples were lost");
    fails("vicprof check a.vprof --max absent=40", 2, "matches no function");
    run("vicprof check a.vprof --max plan=25 --time ,4");
}

static void test_unsampled_cost(void)
{
    g_autoptr(VpProfile) profile = vp_test_gapped_profile();
    vp_test_export(profile, "a.vprof");
    run("vicprof check a.vprof --max plan=70; vicprof export a.vprof -o a.folded");
    fails("vicprof check a.vprof --max plan=69", 1, "30.0% of the cost is [unsampled]");
    fails("vicprof check a.folded --max plan=69", 1, "[unsampled]");
    /* Hiding the gap does not close it. */
    fails("vicprof check a.vprof --max plan=69 --hide '[unsampled]'", 1, "[unsampled]");
    /* The threads that ended may have been workers. */
    run("vicprof check a.vprof --max unsampled=0 --tids 101");
    fails("vicprof check a.vprof --max absent=20 --comms worker", 1, "25.0% of the cost");
}

static void test_unfinished_stacks(void)
{
    vp_test_write_file(vp_test_path("a.folded"), "t;main;plan 30\nt;main;see 20\n"
                                                 "t;[unfinished stack];plan;memcpy 10\n"
                                                 "t;[unfinished stack];memcpy 40\n");
    run("vicprof check a.folded --max plan=80");
    fails("vicprof check a.folded --max plan=79", 1, "50.0% of the stacks are unfinished");
    fails("vicprof check a.folded --max see=60 --focus main", 1, "unfinished");
    run("vicprof check a.folded --max see=70 --focus main");
}

static void test_lacking_ends(void)
{
    const struct {
        const char *code, *command_end, *reason;
        enum vp_notice_level level;
    } cases[] = {
        {"cut-short", NULL, "was cut short"},
        {"link-stalled", NULL, "was cut short", VP_NOTICE_ERROR},
        {"damaged", NULL, "is damaged"},
        {"command-status", NULL, "command failed"},
        {"other", "signal 11", "command failed (signal 11)"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        VpProfile *profile = begin_profile();
        vp_profile_add_notice(profile, cases[i].level, cases[i].code, "A notice.");
        if (cases[i].command_end)
            vp_profile_set_info(profile, "command_end", cases[i].command_end);
        g_autofree char *name = g_strconcat(cases[i].code, ".vprof", NULL);
        save(profile, name);
        g_autofree char *command = g_strdup_printf("vicprof check %s --max plan=99", name);
        g_autoptr(VpTestRun) result = vp_test_shell(command);
        g_assert_cmpint(result->status, ==, 1);
        vp_assert_contains(result->out, "UNKNOWN");
        vp_assert_contains(result->err, cases[i].reason);
    }
    run("vicprof check cut-short.vprof --max plan=25 --time ,8");
    fails("vicprof check cut-short.vprof --max plan=99 --time ,9.5", 1, "cut short");
}

static void test_truncated_files(void)
{
    save(begin_profile(), "a.vprof");
    run("vicprof export a.vprof -o a.data");
    g_assert_cmpstr(
        run("for file in a.vprof a.data; do head -c $(($(wc -c <$file) * 2 / 3)) $file >cut;"
            "vicprof check cut --max plan=99 --json >out && exit 9;"
            "jq -r '.verdicts[0].verdict, .lacks[0].code' out; done"),
        ==, "unknown\ncut-short\nunknown\ncut-short\n");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/evidence/whole-recording", test_whole_recording);
    g_test_add_func("/evidence/lost-samples", test_lost_samples);
    g_test_add_func("/evidence/unsampled-cost", test_unsampled_cost);
    g_test_add_func("/evidence/unfinished-stacks", test_unfinished_stacks);
    g_test_add_func("/evidence/lacking-ends", test_lacking_ends);
    g_test_add_func("/evidence/truncated-files", test_truncated_files);
    return g_test_run();
}
