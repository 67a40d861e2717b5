/* robots.ini and robot_ip.txt, as people and their editors write them. */
#include "robot-checks.h"
#include "vp-discovery.h"
#include "vp-paths.h"
#include "vp-remembered.h"
#include "vp-test.h"

#include <glib/gstdio.h>

#define BOM "\xef\xbb\xbf"

static char *write_robots(const char *text)
{
    char *path = vp_path_of_setting("robots.ini");
    vp_test_write_file(path, text);
    return path;
}

static void check_file(const char *path, const char *expected)
{
    g_autofree char *text = vp_test_output("cat", path);
    g_assert_cmpstr(text, ==, expected);
}

/* Each robot, and after a colon its key file. */
static void check_robots(const char *expected)
{
    g_auto(GStrv) addresses = vp_remembered_list();
    g_autoptr(GString) actual = g_string_new(NULL);
    for (char **address = addresses; *address; address++) {
        g_autofree char *key = vp_remembered_get_key_file(*address);
        g_string_append_printf(actual, "%s:%s ", *address, key ?: "");
    }
    g_assert_cmpstr(actual->str, ==, expected);
}

static void test_stays_as_typed(void)
{
    g_autofree char *path =
        write_robots(BOM "# lab\r\n[one]\r\n; old\r\nssh-key-file=file:///k%201\r\n"
                         "\r\n# desk\r\n [ssh://[::1]] \r\nssh-key-file = /k2");
    check_robots("one:/k 1 ssh://[::1]:/k2 ");
    g_assert_true(vp_discovery_remember("three", NULL, NULL));
    g_assert_true(vp_discovery_forget("one", NULL));
    check_file(path, BOM "# lab\r\n; old\r\n\r\n# desk\r\n [ssh://[::1]] \r\nssh-key-file = /k2\r\n"
                         "\r\n[three]\r\nssh-key-file=\r\n");
    g_assert_true(vp_discovery_remember("ssh://[::1]", "/k3", NULL));
    check_robots("ssh://[::1]:/k3 three: ");
}

static void test_link_is_followed(void)
{
    g_autofree char *path = write_robots("[one]\n");
    g_assert_no_errno(g_rename(path, vp_test_path("dotfile")));
    g_assert_no_errno(symlink(vp_test_path("dotfile"), path));
    g_assert_true(vp_discovery_remember("one", "/k", NULL));
    check_file(vp_test_path("dotfile"), "[one]\nssh-key-file=file:///k\n");
}

static void test_bad_lines(void)
{
    static const struct {
        const char *lines, *named;
    } cases[] = {
        {"oops", "line 3: “oops”"},
        {"\n[lost\nssh-key-file=/other", "line 4: “[lost”"},
        {"lost]\nssh-key-file=/other", "line 3: “lost]”"},
        {"[no address]\nssh-key-file=/other", "line 3: “[no address]”"},
        {"ssh-key=/other", "line 3: “ssh-key=/other”"},
        {"ssh-key-file=other", "line 3: “ssh-key-file=other”"},
        {"ssh-key-file=/caf\xe9", "line 3: “ssh-key-file=/caf"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strdup_printf("[one]\nssh-key-file=/k\n%s\n[two]\n", cases[i].lines);
        g_autofree char *path = write_robots(text);
        check_robots("one:/k two: ");
        g_autoptr(GPtrArray) problems = vp_discovery_list_problems();
        g_assert_cmpuint(problems->len, ==, 1);
        vp_assert_contains(problems->pdata[0], path);
        vp_assert_contains(problems->pdata[0], cases[i].named);

        g_autoptr(GError) error = NULL;
        g_assert_false(vp_discovery_remember("three", NULL, &error));
        vp_assert_contains(error->message, cases[i].named);
        g_assert_false(vp_discovery_forget("one", NULL));
        g_assert_null(vp_discovery_default_address(VP_NO_DEADLINE, NULL, NULL));
        check_file(path, text);
    }
}

static void check_address_file(const char *text, gssize size, const char *expected)
{
    g_assert_true(g_file_set_contents("robot_ip.txt", text, size, NULL));
    g_autoptr(GError) error = NULL;
    g_autofree char *address = vp_discovery_default_address(VP_NO_DEADLINE, NULL, &error);
    if (address)
        g_assert_cmpstr(address, ==, expected);
    else
        g_assert_true(g_str_has_prefix(error->message, expected));
}

static void test_address_file(void)
{
    static const char *const good[] = {
        BOM "vector",      "\n\nvector\n",   BOM "\r\n \tvector \r\nother\r\n",
        "\rvector\rother", "vector\u00a0\n", "# lab\nvector # by the window\n",
    };
    g_assert_no_errno(g_chdir(make_folder("work")));
    for (guint i = 0; i < G_N_ELEMENTS(good); i++)
        check_address_file(good[i], -1, "vector");
    check_address_file("\nmy vector\n", -1, "robot_ip.txt, line 2: “my vector” is not");
    check_address_file("\xff\xfev\0e\0c\0", 8, "robot_ip.txt is not UTF-8");
    g_autofree char *two_robots = write_robots("[one]\n[two]\n");
    check_address_file(BOM " \n", -1, "robot_ip.txt holds no address");
    g_assert_no_errno(g_chdir("/"));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/robots-file/stays-as-typed", test_stays_as_typed);
    g_test_add_func("/robots-file/link-is-followed", test_link_is_followed);
    g_test_add_func("/robots-file/bad-lines", test_bad_lines);
    g_test_add_func("/address-file/spellings", test_address_file);
    return g_test_run();
}
