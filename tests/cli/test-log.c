/* The log that a user sends: it explains, keeps out of the results, and holds no secret. */
#include "stand-ins.h"
#include "vp-test-cli.h"

static void test_stays_out_of_results(void)
{
    run("echo 'a;b 3' >$'odd\\e[2J.folded'; vicprof info --json odd* >plain 2>quiet;"
        "vicprof --debug info --json odd* 2>ours | cmp - plain;"
        "G_MESSAGES_DEBUG=all vicprof info --json odd* 2>all | cmp - plain;"
        "G_MESSAGES_DEBUG=vp-formats vicprof info --json odd* 2>one | cmp - plain");
    g_assert_cmpstr(run("for log in quiet ours all one; do grep -c 'vicprof info [0-9.]* on' $log;"
                        " grep -c 'vp-formats: Importing .* folded' $log; done | xargs || true"),
                    ==, "0 0 1 1 1 1 0 1\n");
    vp_assert_contains(run("cat ours"), "odd␛[2J.folded");
}

static void test_tells_why_a_file_was_refused(void)
{
    const char *log =
        run("spin() { echo \"int main() { for (volatile int i = 0; i < $1; i++); }\" >spin.c;"
            " gcc -g spin.c -o spin; }; spin 1e8;"
            "vicprof record -s local -e cpu-clock:u -- ./spin 2>/dev/null; spin 2e8;"
            "rm -r $XDG_CACHE_HOME/* || true; vicprof info --debug profile.vprof 2>&1");
    vp_assert_contains(log, "/spin: its build id is ");
    vp_assert_contains(log, "No file /usr/lib/debug/.build-id/");
}

static void test_holds_no_secret(void)
{
    const char *key = make_key("id_of_mine", "");
    g_autoptr(VpTestServer) sshd = start_sshd(key);
    g_autofree char *command = g_strdup_printf(
        "echo 'StrictHostKeyChecking no' >$(mkdir -p .ssh; echo .ssh/config);"
        "PIN=hush-1 vicprof record --debug -s ssh://$(id -un)@%s --ssh-key '%s' -e cpu-clock:u -- "
        "env DOOR=hush-2 sh -c 'for i in $(seq 99999); do :; done' --password hush-3 2>&1;"
        "vicprof info --debug profile.vprof 2>&1 >/dev/null",
        vp_test_server_get_address(sshd), key);
    const char *log = run(command);
    vp_assert_contains(log, " -i … ");
    vp_assert_contains(log, "--event=cpu-clock:u -- env …");
    g_assert_null(strstr(log, "hush"));
    g_assert_null(strstr(log, "id_of_mine"));
}

/* Two slips of shell habit, after which the program's name holds more than a name. */
static void test_holds_no_secret_of_a_mistyped_command(void)
{
    /* The window logs the error too. */
    const char *log =
        run("! vicprof record --debug -s local -e cpu-clock:u -- DOOR=hush true 2>&1");
    vp_assert_contains(log, "Cannot run 'DOOR=…'");
    g_assert_null(strstr(log, "hush"));

    log =
        run("(! vicprof record --debug -s local -- './login --password hush' 2>&1) | grep '^\\['");
    vp_assert_contains(log, "-- ./login …");
    vp_assert_contains(log, "command-failed");
    g_assert_null(strstr(log, "hush"));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/log/stays-out-of-results", test_stays_out_of_results);
    vp_test_require(vp_test_can_record);
    g_test_add_func("/log/tells-why-a-file-was-refused", test_tells_why_a_file_was_refused);
    g_test_add_func("/log/holds-no-secret", test_holds_no_secret);
    g_test_add_func("/log/holds-no-secret-of-a-mistyped-command",
                    test_holds_no_secret_of_a_mistyped_command);
    return g_test_run();
}
