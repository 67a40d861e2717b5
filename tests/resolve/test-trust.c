#include "vp-resolver.h"
#include "vp-test.h"
#include "vp-trust.h"

/* 1,000 of period: 700 whole in a named function, 200 cut by the copy, 100 in unnamed code. */
static VpProfile *troubled_profile(const char *stack_size)
{
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    g_autoptr(VpResolver) resolver = vp_resolver_new(finder, NULL);
    VpProfile *draft = vp_resolver_draft(resolver);
    vp_profile_add_event(
        draft, &(VpEvent){.name = "cpu-clock:u", .frequency = 999, .flags = VP_EVENT_USER});
    vp_profile_add_thread(draft, &(VpThread){1, 1, "main"});
    guint32 program =
        vp_resolver_add_binary(resolver, &(VpBinary){.path = "/anki/bin/x", .build_id = "aa01"});
    guint32 library =
        vp_resolver_add_binary(resolver, &(VpBinary){.path = "/anki/liby.so", .build_id = "aa02"});
    vp_namer_add_symbol(vp_resolver_namer(resolver, program), 0x100, 0x20, "_ZN4Anki4TickEv");

    guint32 named = vp_resolver_add_node(resolver, VP_NONE, (struct vp_walk_frame){0x110, program});
    guint32 beyond =
        vp_resolver_add_node(resolver, VP_NONE, (struct vp_walk_frame){0x500, library});
    vp_profile_add_sample(draft, &(VpSample){1000000000, 700, 1, 0, named, .end = VP_WALK_WHOLE});
    vp_profile_add_sample(draft,
                          &(VpSample){2000000000, 200, 1, 0, named, .end = VP_WALK_COPY_TOO_SMALL});
    vp_profile_add_sample(draft,
                          &(VpSample){3000000000, 100, 1, 0, beyond, .end = VP_WALK_NO_CODE});

    vp_profile_add_loss(draft, &(VpLoss){VP_LOSS_LINK, 1, 2, 40});
    vp_profile_add_loss(draft, &(VpLoss){VP_LOSS_LINK, 3, 4, 2});
    guint32 limit = vp_profile_add_track(draft, &(VpTrack){VP_TRACK_FREQUENCY_LIMIT});
    vp_profile_add_reading(draft, &(VpReading){1, 533000, limit});
    vp_profile_add_reading(draft, &(VpReading){2, 400000, limit});
    vp_profile_set_info(draft, "stack_size", stack_size);
    vp_profile_set_info(draft, "target_user_ns", "750");
    vp_profile_set_info(draft, "target_system_ns", "250");
    vp_profile_set_info(draft, "recorder_cpu_ns", "400000000");
    vp_profile_set_info(draft, "recorder_start_cpu_ns", "300000000");
    vp_profile_set_info(draft, "recorder_max_rss_kb", "2048");
    return vp_resolver_finish(resolver, NULL);
}

static void expect_finding(const VpTrust *trust, const char *code, const char *text,
                           VpRemedy remedy)
{
    for (guint i = 0; i < trust->findings->len; i++) {
        const VpFinding *finding = &g_array_index(trust->findings, VpFinding, i);
        if (g_str_equal(finding->code, code)) {
            vp_assert_contains(finding->text, text);
            g_assert_cmpint(finding->remedy, ==, remedy);
            return;
        }
    }
    g_error("no finding has the code %s", code);
}

static void test_every_trouble_is_named(void)
{
    g_autoptr(VpProfile) profile = troubled_profile("16384");
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    g_autoptr(VpTrust) trust = vp_trust_new(selection);
    expect_finding(trust, "whole-stacks", "70.0%", VP_REMEDY_NONE);
    expect_finding(trust, "copy-too-small", "20.00% of the stacks stop in x",
                   VP_REMEDY_LARGER_STACKS);
    expect_finding(trust, "no-code", "10.00% of the stacks stop in liby.so", VP_REMEDY_ADD_SYMBOLS);
    expect_finding(trust, "unnamed-code", "10.0% of the cost is in code of liby.so",
                   VP_REMEDY_ADD_SYMBOLS);
    expect_finding(trust, "lost-on-link", ": 42.", VP_REMEDY_LOWER_RATE);
    expect_finding(trust, "event", "cpu-clock:u was set to 999 Hz", VP_REMEDY_NONE);
    expect_finding(trust, "kernel-time", "25.0%", VP_REMEDY_INCLUDE_KERNEL);
    expect_finding(trust, "recorder-cost", "5.0% of one core, and 2.0 MiB", VP_REMEDY_NONE);
    expect_finding(trust, "cpu-throttled", "from 533 to 400 MHz", VP_REMEDY_NONE);
}

static void test_largest_copy_is_not_advised_again(void)
{
    g_autoptr(VpProfile) profile = troubled_profile("65528");
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    g_autoptr(VpTrust) trust = vp_trust_new(selection);
    expect_finding(trust, "copy-too-small", "20.00%", VP_REMEDY_NONE);
    for (guint i = 0; i < trust->findings->len; i++) {
        const char *advice = g_array_index(trust->findings, VpFinding, i).advice;
        g_assert_false(advice && strstr(advice, "--stack-size"));
    }
}

static void test_unfinished_stacks_share_one_root(void)
{
    static const char *const EXPECTED[][2] = {
        {"Anki::Tick()", NULL},
        {"Anki::Tick()", VP_UNFINISHED_LABEL},
        {"liby.so+0x500", VP_UNFINISHED_LABEL},
    };
    g_autoptr(VpProfile) profile = troubled_profile("16384");
    for (guint32 i = 0; i < G_N_ELEMENTS(EXPECTED); i++) {
        guint32 stack = profile->samples.at[i].stack, parent = profile->stacks.at[stack].parent;
        g_assert_cmpstr(vp_profile_stack_function(profile, stack)->name, ==, EXPECTED[i][0]);
        g_assert_cmpstr(parent == VP_NONE ? NULL : vp_profile_stack_function(profile, parent)->name,
                        ==, EXPECTED[i][1]);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/trust/every-trouble-is-named", test_every_trouble_is_named);
    g_test_add_func("/trust/unfinished-stacks-share-one-root",
                    test_unfinished_stacks_share_one_root);
    g_test_add_func("/trust/largest-copy-is-not-advised-again",
                    test_largest_copy_is_not_advised_again);
    return g_test_run();
}
