/* A recording is safe to send, and grows with its distinct stacks rather than with its samples. */
#include "vp-test-cli.h"

#define RECORD "vicprof record -s local -e cpu-clock:u "
#define UNSAVED "$XDG_STATE_HOME/victor-profiler/unsaved/*.vprof"

/* It keeps a passphrase and ever new data on its stack, and runs for so many ms of CPU time. */
static void compile_vault(void)
{
    run("cat >vault.c <<'E'\n"
        "#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\n"
        "__attribute__((noinline)) void churn(long ms) {\n"
        "  volatile unsigned noise[500];\n"
        "  for (unsigned x = 1; clock() < 1000 * ms;)\n"
        "    for (int i = 0; i < 50000; i++) noise[i % 500] = x = x * 1664525 + 1013904223;\n"
        "}\n"
        "int main(int argc, char **argv) {\n"
        "  char phrase[200];\n"
        "  snprintf(phrase, sizeof phrase, \"%s horse %s\", \"correct\", getenv(\"PIN\"));\n"
        "  churn(atol(argv[1]));\n"
        "  return !phrase[argc];\n"
        "}\nE\n"
        "gcc -O1 -s -fno-asynchronous-unwind-tables vault.c -o vault");
}

static void test_no_file_holds_a_secret(gconstpointer options)
{
    compile_vault();
    g_autofree char *command = g_strdup_printf(
        "touch id_of_mine; PIN=staple-4711 " RECORD "%s -- env DOOR=battery-0815 sh -c "
        "'./vault 300; until [ -s unsaved.vprof ] && vicprof report unsaved.vprof >report 2>&1; do"
        " cp " UNSAVED " unsaved.vprof; done' 2>log;"
        "vicprof export profile.vprof -o perf.data; vicprof info profile.vprof >info;"
        "vicprof info --json profile.vprof | jq '.samples > 100 and .complete_stacks > 0.9';"
        "grep -c 'env DOOR=… sh' info;"
        "! grep -l -e 'correct horse' -e staple- -e battery- -e id_of_mine -e XDG_STATE_HOME="
        " *.vprof perf.data info",
        (const char *)options);
    g_assert_cmpstr(run(command), ==, "true\n2\n");
}

/* The stream that the recorder sent is what the unsaved file held. A copy of this stack is 4 KB. */
static void test_a_stack_is_stored_once(void)
{
    compile_vault();
    g_assert_cmpstr(run(RECORD "-- ./vault 1000 2>log; vicprof info --json profile.vprof |"
                               "jq --argjson size $(stat -c %s profile.vprof) '.samples > 1000,"
                               " ([.link_bytes, $size] | max) < 40000 + 25 * .samples'"),
                    ==, "true\ntrue\n");
}

/* It has few stacks, but nearly every sample's skeleton is new, and takes over 500 bytes. */
static void test_moving_pointers_are_not_stored(void)
{
    run("cat >parser.c <<'E'\n"
        "#include <time.h>\n"
        "int descend(long *at, int n) {\n"
        "  if (n) return descend(at, n - 1) + 1;\n"
        "  for (int i = 0; i < 50000; i++) *at += i;\n"
        "  return 0;\n"
        "}\n"
        "int main(void) {\n"
        "  long items[2000] = {0};\n"
        "  while (clock() < 700000)\n"
        "    for (int i = 0; i < 2000; i++) descend(items + i, 100);\n"
        "}\nE\n"
        "gcc parser.c -o parser");
    g_assert_cmpstr(run(RECORD "--stack-size 32768 -- sh -c './parser; sleep 1; cp " UNSAVED
                               " unsaved.vprof'"
                               " 2>log; vicprof info --json unsaved.vprof 2>log |"
                               "jq --argjson size $(stat -c %s unsaved.vprof) '.samples > 500,"
                               " .complete_stacks > 0.9, $size < 200000 + 25 * .samples'"),
                    ==, "true\ntrue\ntrue\n");
}

static void test_a_quoted_assignment(void)
{
    g_assert_cmpstr(run(RECORD "-o a.vprof -- sh -c 'export \"PIN=staple\"' 2>log;" RECORD
                               "-o b.vprof -- sh -c \"env 'PIN=staple' true\" 2>log;"
                               "grep -l PIN= ?.vprof; ! grep -l staple ?.vprof"),
                    ==, "a.vprof\nb.vprof\n");
}

/* The program's file is gone when it runs, so only its later return can finish the walks. */
static void test_an_export_can_be_finished_later(void)
{
    compile_vault();
    g_assert_cmpstr(
        run(RECORD "--no-collect -- sh -c 'mkdir later; cp vault later; exec 3<vault; rm vault;"
                   " /proc/self/fd/3 200'"
                   " 2>log; vicprof export profile.vprof -o sent.vprof 2>log;"
                   "mkdir none; for symfs in none later; do"
                   " vicprof info --json sent.vprof --symfs $symfs |"
                   " jq '.complete_stacks > 0.9'; done 2>log"),
        ==, "false\ntrue\n");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_require(vp_test_can_record);
    g_test_add_data_func("/privacy/no-file-holds-a-secret", "--ssh-key id_of_mine",
                         test_no_file_holds_a_secret);
    g_test_add_data_func("/privacy/nor-with-raw-stacks", "--raw-stacks --ssh-key=id_of_mine",
                         test_no_file_holds_a_secret);
    g_test_add_func("/privacy/a-stack-is-stored-once", test_a_stack_is_stored_once);
    g_test_add_func("/privacy/moving-pointers-are-not-stored", test_moving_pointers_are_not_stored);
    g_test_add_func("/privacy/a-quoted-assignment", test_a_quoted_assignment);
    g_test_add_func("/privacy/an-export-can-be-finished-later",
                    test_an_export_can_be_finished_later);
    return g_test_run();
}
