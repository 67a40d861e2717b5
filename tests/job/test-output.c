/* What a launched command prints, and how it ends, as the user of vicprof gets them. */
#include "vp-command-text.h"
#include "vp-test-cli.h"
#include "vp-test-server.h"

#define RECORD "vicprof record -e cpu-clock:u -f 100 --no-collect -o a.vprof "

static char *convert_in_pieces(const char *bytes, gsize size, gsize piece, VpCommandTextFlags flags)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    GString *text = g_string_new(NULL);
    for (gsize done = 0; done < size; done += piece) {
        g_string_append_len(pending, bytes + done, (gssize)MIN(piece, size - done));
        g_autofree char *part = vp_command_text_take(
            pending, flags | (done + piece >= size ? VP_COMMAND_TEXT_IS_LAST : 0));
        g_string_append(text, part);
    }
    g_assert_cmpuint(pending->len, ==, 0);
    return g_string_free(text, FALSE);
}

static void test_cut_anywhere(void)
{
    static const char bytes[] =
        "µ€😀\t\033[1;31mred\033[m\r\n1\r2\033[2J\033]0;x\a\0\xff\xc2\x9b\xe2\x82";
    for (gsize piece = 1; piece < sizeof bytes; piece++) {
        g_autofree char *plain =
            convert_in_pieces(bytes, sizeof bytes - 1, piece, VP_COMMAND_TEXT_PLAIN);
        g_assert_cmpstr(plain, ==, "µ€😀\tred\n1\n2␛[2J␛]0;x␇␀����");
        g_autofree char *coloured =
            convert_in_pieces(bytes, sizeof bytes - 1, piece, VP_COMMAND_TEXT_FOR_TERMINAL);
        g_assert_cmpstr(coloured, ==, "µ€😀\t\033[1;31mred\033[m\r\n1\r2␛[2J␛]0;x␇␀����");
    }
}

/* The reader starts late, so that the host, the link and the recorder all fill up. */
static void test_slow_reader(void)
{
    g_assert_cmpstr(run(RECORD
                        "-s local -- seq -f %099.0f 300000 2>&1 | { sleep 1; grep '^0'; } | "
                        "cmp - <(seq -f %099.0f 300000); grep -c 0000000299999 a.vprof || true"),
                    ==, "0\n");
}

static void test_from_robot(void)
{
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    run_format(
        "job() { " RECORD "-s %s -d 1 -- sh -c "
        "\"trap 'printf bye; exit' TERM; printf 'a\\tµ\\033[2J\\377\\n'; sleep 600 & wait\"; };"
        "job 2>file; job 2>&1 | cat >piped",
        vp_test_server_get_address(adbd));
    run("grep -qaF $'a\\tµ\\033[2J\\377' file");
    vp_assert_contains(run("cat piped"), "\na\tµ␛[2J�\nbye\n");
}

static void test_command_end(void)
{
    static const char *const cases[][2] = {
        {"-- true", "exit 0\n"},
        {"-- sh -c 'exit 3'", "exit 3\n"},
        {"-- sh -c 'kill -KILL $$'", "signal 9\n"},
        {"-d 0.2 -- sleep 600", "stopped\n"},
        {"-d 0.5 -- sh -c 'sleep 600 &'", "stopped\n"},
        {"-d 1 -- sh -c 'sleep 600 & exit 4'", "exit 4\n"},
    };
    if (!vp_test_can_record())
        return;
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpstr(run_format("rm -f a.vprof; " RECORD "-s local %s 2>log || true;"
                                   "vicprof info a.vprof --json | jq -r .info.command_end",
                                   cases[i][0]),
                        ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/output/cut-anywhere", test_cut_anywhere);
    g_test_add_func("/output/command-end", test_command_end);
    vp_test_require(vp_test_can_record);
    g_test_add_func("/output/slow-reader", test_slow_reader);
    g_test_add_func("/output/from-robot", test_from_robot);
    return g_test_run();
}
