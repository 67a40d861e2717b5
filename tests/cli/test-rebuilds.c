/* An old recording shows the code that was recorded, or none and says why. */
#include "vp-test-cli.h"

#define BUILD "$(cat compiler) -O1 -g workload.c -o workload;"
#define RECORD "vicprof record -s local -e cpu-clock:u -o old.vprof -- ./workload 60 2>log;"
/* No line moves, so only the text itself tells. */
#define EDIT "sed -i 's/sink ^= i;/sink |= i + 77;/' workload.c;"
#define NEW_TEXT "77;"

static void build(const char *compiler)
{
    run_format("cp \"$G_TEST_SRCDIR\"/tests/cli/workload.c .; echo '%s' >compiler;" BUILD
               "mkdir saved; cp workload workload.c saved",
               compiler);
}

/* All that both kinds of annotation print and write. */
static const char *annotate(const char *arguments)
{
    return run_format("vicprof annotate %s --function heavy 2>&1; vicprof annotate %s 2>&1;"
                      "find annotated_files -name workload.c | xargs -r cat",
                      arguments, arguments);
}

static void assert_shown(const char *arguments)
{
    const char *out = annotate(arguments);
    vp_assert_matches(out, "^ *[0-9.% ]* \\d+ +sink \\^= i;$(?s).*^/\\* \\[file\\]");
    g_assert_null(strstr(out, NEW_TEXT));
    g_assert_null(strstr(out, "left out"));
}

static void assert_left_out(const char *arguments, const char *reason)
{
    const char *out = annotate(arguments);
    vp_assert_contains(out, reason);
    vp_assert_matches(out, "^ *[0-9.]+% +[0-9.]+% +1[89]$");
    g_assert_null(strstr(out, "sink"));
}

static void test_rebuild(gconstpointer compiler)
{
    build(compiler);
    run(RECORD "touch workload.c");
    assert_shown("old.vprof");
    /* Not even its date gives it away. */
    run(EDIT "touch -d 2001-01-01 workload.c");
    assert_left_out("old.vprof --trust-sources", "differs from the source");

    run(BUILD "vicprof export old.vprof -o copy.vprof");
    assert_left_out("copy.vprof", "differs from the source");
    fails("vicprof annotate old.vprof --function heavy --asm", 1, "not the one that was recorded");
    assert_shown("old.vprof --source saved");
    vp_assert_matches(run("vicprof annotate old.vprof --function heavy --asm --symfs saved"),
                      "workload.c:19 (?s).*(xor|eor)");
}

/* The checksum of a file that was edited between building and recording would vouch for it. */
static void test_edit_before_recording(void)
{
    build("gcc");
    run("touch -d '1 minute ago' workload;" EDIT RECORD);
    assert_left_out("old.vprof", "is newer than");
    run(BUILD);
    assert_left_out("old.vprof", "is newer than");
    run("cp saved/workload.c .");
    assert_shown("old.vprof --trust-sources");
}

/* As when it was built in a container: there is only the binary's date to keep. */
static void test_sources_elsewhere(void)
{
    build("gcc -fdebug-prefix-map=/=/builder/");
    run("rm -r saved;" RECORD "rm workload");
    assert_shown("old.vprof --source .");
    run(EDIT BUILD);
    assert_left_out("old.vprof --source .", "is newer than");
}

/* The new file may well get the old one's inode. */
static void test_perf_data_without_build_id(void)
{
    build("gcc -Wl,--build-id=none");
    run("perf record -q -N -e cpu-clock:u -o old.data ./workload 60");
    assert_shown("old.data");
    run(EDIT "gcc -Wl,--build-id=none -O1 -g workload.c -o new; cat new >workload");
    fails("vicprof annotate old.data --function heavy --asm", 1, "No function 'heavy'");
    vp_assert_contains(run("vicprof info old.data"), "it was written after the recording");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_require(vp_test_can_record);
    g_test_add_data_func("/rebuilds/gcc", "gcc -Wl,--build-id", test_rebuild);
    g_test_add_data_func("/rebuilds/clang-without-build-id", "clang -gdwarf-5 -Wl,--build-id=none",
                         test_rebuild);
    g_test_add_func("/rebuilds/edit-before-recording", test_edit_before_recording);
    g_test_add_func("/rebuilds/sources-elsewhere", test_sources_elsewhere);
    g_test_add_func("/rebuilds/perf-data-without-build-id", test_perf_data_without_build_id);
    return g_test_run();
}
