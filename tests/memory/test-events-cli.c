/* The heap in vicprof's reports, exports and `check`, on made-up recordings. */
#include "vp-test-cli.h"
#include "vp-test-heap.h"

/* In 1 s, `leak` keeps 100 KiB and `load` holds 1 MiB for a while. Every block is taken. */
static VpTestHeap *begin(void)
{
    VpTestHeap *heap = vp_test_heap_new();
    for (int i = 0; i < 100; i++) {
        vp_test_heap_run(heap, 0, 10 * i, i % 4 ? "main;work" : "main;plan");
        vp_test_heap_allocate(heap, 10 * i, "main;tick;leak;_Znwj", 1024);
    }
    vp_test_heap_free(heap, vp_test_heap_allocate(heap, 205, "main;load", 1 << 20), 305,
                      VP_FREE_WHOLE);
    return heap;
}

static void save(const char *name, const char *notice)
{
    g_autoptr(VpTestHeap) heap = begin();
    if (notice)
        vp_test_heap_warn(heap, notice);
    vp_test_heap_save(heap, 1000, name);
}

/* It frees its 64 KiB at once, and each of its samples stands for 256 blocks. */
static void save_with_churn(void)
{
    g_autoptr(VpTestHeap) heap = begin();
    for (int i = 0; i < 16; i++)
        vp_test_heap_free(heap, vp_test_heap_allocate(heap, 501 + i, "main;tick;churn", 16, 4096),
                          501.5 + i, VP_FREE_WHOLE);
    vp_test_heap_save(heap, 1000, "a.vprof");
}

static void test_report_and_info(void)
{
    save_with_churn();
    vp_assert_matches(
        run("vicprof report a.vprof --sort symbol"),
        "^Event: heap-live .*\nSamples: 100\nEvent count: 102400\nUnit: bytes\n\n.*\n"
        " *100.00% +leak\n\nEvent: cpu-clock .*\nSamples: 100\nEvent count: 1000000000$");
    vp_assert_matches(
        run("vicprof report a.vprof --event heap-allocated --children -g --sort symbol"),
        "^ *13.80% +0.00% +tick$");
    vp_assert_matches(run("vicprof report a.vprof --event heap-peak --time 0.25,0.4 --json"),
                      "\"caveat\": null, \"samples\": 32, \"period_sum\": 1080320,");
    g_assert_cmpstr(run("vicprof info a.vprof --json | jq -c '[.samples, .complete_stacks, "
                        "(.event_details[] | .period_sum)]'"),
                    ==, "[217,1,1000000000,1216512,102400,1080320,4197,4096]\n");
    g_assert_cmpstr(run("vicprof info a.vprof --json | jq -c .state_events"), ==, "[]\n");
    g_assert_cmpstr(
        run("for event in heap-live cpu-clock; do vicprof report a.vprof --json --event "
            "$event | jq -c '.heap | [.verdict, .growths[0].function]'; done"),
        ==, "[\"leak\",\"leak\"]\n[null,null]\n");
    vp_assert_matches(run("vicprof info a.vprof"), "^- 100.0% of the heap's stacks are whole.$");
    vp_assert_matches(run("vicprof info a.vprof --event cpu-clock"),
                      "^- 100.0% of the heap's stacks are whole.$");
}

static void test_nothing_live_is_no_all_clear(void)
{
    save("a.vprof", "heap-unhooked");
    const char *caveat =
        "none among the sampled blocks, without a process that could not be hooked";
    vp_assert_contains(run("vicprof report a.vprof --symbols load"), caveat);
    vp_assert_contains(run("vicprof export a.vprof --symbols load -o a.svg; cat a.svg"), caveat);
    vp_assert_contains(run("vicprof export a.vprof --symbols load -o a.html; cat a.html"), caveat);
    vp_assert_contains(run("vicprof export a.vprof --symbols load -o a.folded 2>&1"), caveat);
    save("a.vprof", NULL);
    run("vicprof export a.vprof --event cpu-clock -o cpu.vprof");
    fails("vicprof report cpu.vprof --event heap-live", 1, "'vicprof record --heap' records");
}

static void test_exports(void)
{
    save_with_churn();
    g_assert_cmpstr(
        run("vicprof export a.vprof --event heap-allocated --format folded -o -"), ==,
        "main;main;load 1048576\nmain;main;tick;churn 65536\nmain;main;tick;leak 102400\n");
    vp_assert_matches(run("vicprof export a.vprof --format svg -o -"),
                      "<title>leak \\(100.0.KiB, 100%\\)");
    static const char *const IN_TIME[] = {"perf", "script", "firefox", "chrome"};
    for (gsize i = 0; i < G_N_ELEMENTS(IN_TIME); i++) {
        fails(vp_test_format("vicprof export a.vprof --format %s --event heap-live -o out",
                             IN_TIME[i]),
              1, "cannot hold heap-live");
        const char *said = run_format("vicprof export a.vprof --format %s -o out 2>&1; "
                                      "if grep -q 'heap-\\|churn' out; then exit 9; fi",
                                      IN_TIME[i]);
        vp_assert_contains(said, "cannot hold the heap");
    }
    g_assert_cmpstr(run("vicprof export a.vprof -o a.data; vicprof info a.data --json | jq -c "
                        "'[.samples, .events]'"),
                    ==, "[100,[\"cpu-clock\"]]\n");
}

static void test_pprof(void)
{
    save_with_churn();
    run("vicprof export a.vprof -o a.pb.gz");
    vp_assert_matches(run("go tool pprof -top -unit=B a.pb.gz"),
                      "^Type: inuse_space\n(.*\n)* +102400B +100% .* leak$");
    const char *raw = run("go tool pprof -raw a.pb.gz");
    vp_assert_contains(
        raw, "alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes[dflt]");
    vp_assert_matches(raw, "^ +100 +102400 +100 +102400: ");
    vp_assert_matches(raw, "^ +4096 +65536 +0 +0: ");
    vp_assert_matches(raw, "^ +1 +1048576 +0 +0: ");
    g_assert_null(strstr(raw, "work"));
    vp_assert_matches(run("vicprof export a.vprof --event heap-peak -o b.pb.gz; go tool pprof -top "
                          "-unit=B b.pb.gz"),
                      "^ +1048576B .* load$");
}

static void assert_fails(const char *arguments, const char *row, const char *message)
{
    g_autoptr(VpTestRun) check = vp_test_shell(vp_test_format("vicprof check %s", arguments));
    g_assert_cmpint(check->status, ==, 1);
    vp_assert_matches(check->out, row);
    vp_assert_contains(check->err, message);
}

static void test_check(void)
{
    save("a.vprof", NULL);
    vp_assert_matches(run("vicprof check a.vprof --max-heap '*=100K' '^tick=0.1MiB' load=0 work=0"),
                      "^ok +102400 +102400 +\\* .*\nok +102400 +104857 +\\^tick +tick\nok +0 +0 "
                      "+load +load\nok +0 +0 +work");
    assert_fails("a.vprof --max-heap '*=102399'", "^OVER +102400 +102399", "1 figure is over");
    assert_fails("a.vprof --max-heap load=1MB --event heap-peak", "^OVER +1048576 +1000000",
                 "over");
    run("vicprof check a.vprof --event heap-allocated --max-heap 'load|leak=1M'");
    assert_fails("a.vprof --event heap-allocated --max-heap 'load|leak=1M' --together",
                 "^OVER +1150976", "over");
    run("vicprof check a.vprof --max-heap '*=50K' --time 0.5,");
    g_assert_cmpstr(
        run("vicprof check a.vprof --max plan=25 --max-heap leak=1G --json | "
            "jq -c '.verdicts[] | [.option, .unit, .value, .limit, .most]'"),
        ==,
        "[\"max\",\"share\",0.25,0.25,0.25]\n[\"max-heap\",\"bytes\",102400,1073741824,102400]\n");

    fails("vicprof check a.vprof --max-heap renamed=1G", 2, "matches no function");
    fails("vicprof check a.vprof --max-heap leak=1T", 2, "PATTERN=BYTES");
    fails("vicprof check a.vprof --max-heap leak=1 --event heap-blocks", 2, "is a count");
    run("vicprof export a.vprof --event cpu-clock -o cpu.vprof");
    fails("vicprof check cpu.vprof --max-heap '*=1G'", 1, "needs the heap");
}

static void test_check_without_evidence(void)
{
    static const char *const NOTICES[][2] = {{"heap-unhooked", "could not be hooked"},
                                             {"heap-lost", "were lost"},
                                             {"segments-missing", "were lost"},
                                             {"cut-short", "was cut short"}};
    for (gsize i = 0; i < G_N_ELEMENTS(NOTICES); i++) {
        save("a.vprof", NOTICES[i][0]);
        assert_fails("a.vprof --max-heap '*=1G'", "^UNKNOWN", NOTICES[i][1]);
    }
    g_autoptr(VpTestHeap) empty = vp_test_heap_new();
    vp_test_heap_save(empty, 1000, "a.vprof");
    assert_fails("a.vprof --max-heap '*=1G'", "^UNKNOWN", "no allocation was seen");

    static const char *const STACKS[][2] = {{"?;grow", "unfinished"}, {"main;-", "without a name"}};
    for (gsize i = 0; i < G_N_ELEMENTS(STACKS); i++) {
        g_autoptr(VpTestHeap) heap = begin();
        vp_test_heap_allocate(heap, 5, STACKS[i][0], 10240);
        vp_test_heap_save(heap, 1000, "a.vprof");
        assert_fails("a.vprof --max-heap leak=105K", "up to 112640 bytes", STACKS[i][1]);
        run("vicprof check a.vprof --max-heap leak=110K '*=110K'");
    }

    save_with_churn();
    assert_fails("a.vprof --max-heap churn=1K", "^UNKNOWN +0 ", "too coarsely");
    assert_fails("a.vprof --max-heap churn=60K --event heap-allocated", "^UNKNOWN +65536 ",
                 "too coarsely");
    run("vicprof check a.vprof --max-heap churn=30K");
}

static void test_diff(void)
{
    save("old.vprof", NULL);
    g_autoptr(VpTestHeap) heap = begin();
    vp_test_heap_allocate(heap, 900, "main;cache", 50 << 10);
    vp_test_heap_save(heap, 1000, "new.vprof");
    run("vicprof diff old.vprof old.vprof --fail-above 0; vicprof diff new.vprof old.vprof "
        "--fail-above 0");
    g_autoptr(VpTestRun) diff = vp_test_shell("vicprof diff old.vprof new.vprof --fail-above 10");
    g_assert_cmpint(diff->status, ==, 1);
    vp_assert_matches(diff->out,
                      "in KiB of heap-live per run.\nAll: 100.00, then 150.00 \\(\\+50.0%\\)$");
    vp_assert_matches(diff->err, "^[^\n]*cache and 1 more grew by more than 10%.?\n\\z");
    run("vicprof diff old.vprof new.vprof --fail-above 0 --event heap-peak");
    vp_assert_contains(run("vicprof diff old.vprof new.vprof --symbols cache,work"),
                       "All: 0.00, then 50.00 (new)\n");
    vp_assert_contains(run("vicprof diff old.vprof new.vprof --event heap-blocks"),
                       "in heap-blocks per second.\nAll: 101.00, then 102.00");

    run("vicprof export old.vprof --event cpu-clock -o cpu.vprof; vicprof export old.vprof --time "
        "0,0.5 -o short.vprof");
    vp_assert_contains(run("vicprof diff cpu.vprof new.vprof --fail-above 1"), "of cpu-clock per");
    save("lost.vprof", "heap-lost");
    static const char *const UNSURE[][2] = {{"short", "less time to grow"}, {"lost", "were lost"}};
    for (gsize i = 0; i < G_N_ELEMENTS(UNSURE); i++)
        vp_assert_contains(
            run_format("vicprof diff old.vprof %s.vprof --fail-above 50 --json >out && exit 9; "
                       "jq -r 'select(.verdict == \"unsure\").reason' out",
                       UNSURE[i][0]),
            UNSURE[i][1]);
}

/* `rare` never runs, so only the symbols know of it. */
static void test_real_program(void)
{
    if (!vp_test_can_record())
        return;
    run("echo 'void *volatile sink; void rare(void) { sink = malloc(1); }"
        "int main(void) { usleep(200000); for (int i = 0; i < 20; i++) sink = malloc(8192); }' "
        ">p.c;"
        "cc='gcc -include stdlib.h -include unistd.h p.c'; $cc -o p; $cc -static -o static;"
        "vicprof record -s local --heap -o a.vprof -- ./p");
    vp_assert_matches(run("vicprof check a.vprof --max-heap rare=64K 2>&1"),
                      "'rare' matches is in no sample(.|\n)*^ok +0 +65536 +rare");
    run("vicprof check a.vprof --max-heap rare=0 >out && exit 9; grep '^UNKNOWN' out;"
        "vicprof check a.vprof --max-heap ^main=100K >out && exit 9; grep '^OVER  *163840' out");
    g_assert_cmpstr(run("for name in renamed ^malloc; do vicprof check a.vprof --max-heap $name=1G "
                        "|| echo $?; done"),
                    ==, "2\n2\n");
    g_assert_cmpstr(run("vicprof record -s local --heap -o b.vprof -- ./static 2>err && exit 9;"
                        "grep -c 'cannot be recorded' err"),
                    ==, "1\n");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/heap-cli/report-and-info", test_report_and_info);
    g_test_add_func("/heap-cli/nothing-live-is-no-all-clear", test_nothing_live_is_no_all_clear);
    g_test_add_func("/heap-cli/exports", test_exports);
    g_test_add_func("/heap-cli/pprof", test_pprof);
    g_test_add_func("/heap-cli/check", test_check);
    g_test_add_func("/heap-cli/check-without-evidence", test_check_without_evidence);
    g_test_add_func("/heap-cli/diff", test_diff);
    g_test_add_func("/heap-cli/real-program", test_real_program);
    return g_test_run();
}
