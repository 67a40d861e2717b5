/* `report --json`, and the graphs of deep stacks. vp-test-fixture.h has the figures. */
#include "vp-test-cli.h"

static void assert_json(const char *arguments, const char *query, const char *expected)
{
    g_assert_cmpstr(run_format("vicprof report --json %s >out; jq -cj '%s' out", arguments, query),
                    ==, expected);
}

static void test_json(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile("a.cpp");
    vp_test_export(profile, "a.vprof");
    assert_json("a.vprof", "[.events[] | .samples, .period_sum, (.rows | length)]",
                "[75,100000,5,2,10000000,1]");
    assert_json("a.vprof --tids 101", ".events[0].rows",
                "[{\"comm\":\"worker\",\"pid\":100,\"tid\":101,\"dso\":\"/anki/bin/vic-engine\","
                "\"symbol\":\"walk\",\"self\":1,\"period_sum\":30000,\"samples\":10}]");
    assert_json("a.vprof --sort symbol --children --percent-limit 50",
                ".events[0].rows | map([.symbol, .total, .total_period_sum, .self])",
                "[[\"main\",0.7,70000,0],[\"tick()\",0.7,70000,0.1]]");
    assert_json("a.vprof --sort symbol -g",
                ".events[0].rows[0].graph | map(\"\\(.level) \\(.name) \\(.period_sum)\") | "
                "join(\",\")",
                "1 tick() 70000,2 plan(int, int) 30000,2 see() 20000,3 blur 20000,"
                "2 write 10000,3 sys_write 10000");
    assert_json("a.vprof --sort symbol -g callee --tids 101",
                ".events[0].rows[1].graph | map([.name, .share])",
                "[[\"walk\",1],[\"walk\",1],[\"run\",1]]");
}

static void test_names_stay_text(void)
{
    g_autoptr(VpProfile) profile = vp_test_awkward_profile();
    vp_test_export(profile, "a.vprof");
    const char *names = run("vicprof report a.vprof --json -g --sort symbol |"
                            "jq -j '.events[0].rows[0].graph[] | \"<\", .name, \">\"'");
    for (const char *const *name = vp_test_awkward_names; *name; name++) {
        g_autofree char *valid = g_utf8_make_valid(*name, -1);
        g_autofree char *marked = g_strconcat("<", valid, ">", NULL);
        vp_assert_contains(names, marked);
    }
}

/* A chain of calls with a sample at every level, of distinct functions or of one. */
static void save_comb(guint depth, gboolean recursive)
{
    g_autoptr(VpProfile) profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock"});
    vp_profile_add_thread(profile, &(VpThread){1, 1, "engine", "engine"});
    guint32 binary = vp_profile_binary_for_path(profile, "/engine", VP_BINARY_FILE);
    for (guint32 i = 0, stack = VP_NONE; i < depth; i++) {
        g_autofree char *name = g_strdup_printf("f%u", recursive ? MIN(i, 1) : i);
        guint32 function = vp_profile_add_function(profile, &(VpFunction){name, NULL, binary});
        stack = vp_profile_add_stack(profile, stack,
                                     vp_profile_add_frame(profile, &(VpFrame){function}));
        vp_profile_add_sample(profile, &(VpSample){i + 1, 1, 1, 0, stack, .end = VP_WALK_WHOLE});
    }
    vp_profile_finish(profile);
    vp_test_export(profile, "a.vprof");
}

static void test_graphs_grow_with_the_depth(void)
{
    const char *commands[] = {"vicprof report a.vprof -g | wc -c",
                              "vicprof report a.vprof -g callee | wc -c"};
    for (guint i = 0; i < 2 * G_N_ELEMENTS(commands); i++) {
        save_comb(500, i % 2);
        guint64 size = g_ascii_strtoull(run(commands[i / 2]), NULL, 10);
        save_comb(2000, i % 2);
        g_assert_cmpuint(g_ascii_strtoull(run(commands[i / 2]), NULL, 10), <, 5 * size);
    }
}

static void test_deep_stacks_are_shown_once(void)
{
    save_comb(500, FALSE);
    const char *query = "[.events[0].rows[0, 1, 400].graph[-1] | .level, .name, .repeats]";
    assert_json("a.vprof -g", query, "[499,\"f499\",false,8,\"f9\",true,99,\"f499\",false]");
    assert_json("a.vprof -g --max-stack 20", query,
                "[20,\"f20\",false,20,\"f21\",false,20,\"f420\",false]");
    vp_assert_matches(run("vicprof report a.vprof -g"), "^ +\\[400\\]--99.01%-- f400$");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/report/json", test_json);
    g_test_add_func("/report/names-stay-text", test_names_stay_text);
    g_test_add_func("/report/graphs-grow-with-the-depth", test_graphs_grow_with_the_depth);
    g_test_add_func("/report/deep-stacks-are-shown-once", test_deep_stacks_are_shown_once);
    return g_test_run();
}
