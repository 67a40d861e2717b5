#include "vp-test-robot.h"

#include <unistd.h>

static struct {
    GStrv options;
    char *state; /* NULL until it has booted */
    char *address;
    char *ssh_address;
} robot;

/* The script's command line. It names the cache, because a test's home is private and empty. */
static GStrv script_argv(const char *const *command)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "env", "VP_ROBOT_CACHE=" ROBOT_CACHE, ROBOT_SCRIPT, NULL);
    if (robot.state)
        g_strv_builder_add_many(argv, "--state", robot.state, NULL);
    g_strv_builder_addv(argv, (const char **)command);
    return g_strv_builder_end(argv);
}

static char *script_outputv(const char *const *command)
{
    g_auto(GStrv) argv = script_argv(command);
    return g_strchomp(vp_test_outputv((const char *const *)argv));
}

#define script_output(...) script_outputv((const char *const[]){__VA_ARGS__, NULL})

static char *read_state(const char *name)
{
    return g_strchomp(vp_test_read_file(vp_test_format("%s/%s", robot.state, name)));
}

static void start(void)
{
    g_autofree char *owner = g_strdup_printf("%d", getpid());
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "start", "--owner", owner, NULL);
    if (robot.options)
        g_strv_builder_addv(builder, (const char **)robot.options);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_free(script_outputv((const char *const *)command));
}

static void ensure_booted(void)
{
    if (robot.state)
        return;
    const char *running = g_getenv("VP_TEST_ROBOT");
    if (running) {
        robot.state = g_canonicalize_filename(running, NULL);
    } else {
        /* Not in the test's temporary folder, which goes before the next test starts. */
        robot.state = g_strdup("/tmp/vp-test-robot-XXXXXX");
        g_assert_nonnull(g_mkdtemp(robot.state));
        start();
    }
    robot.address = read_state("address");
    robot.ssh_address = read_state("ssh_address");
}

void vp_test_robot_configurev(const char *const *options)
{
    g_assert_null(robot.state);
    robot.options = g_strdupv((char **)options);
}

const char *vp_test_robot_address(void)
{
    ensure_booted();
    return robot.address;
}

const char *vp_test_robot_ssh_address(void)
{
    ensure_booted();
    return robot.ssh_address;
}

char *vp_test_robot_file(const char *name)
{
    ensure_booted();
    return g_build_filename(robot.state, name, NULL);
}

VpTestRun *vp_test_robot_run_text(const char *command)
{
    ensure_booted();
    g_auto(GStrv) argv = script_argv((const char *const[]){"run", command, NULL});
    return vp_test_runv((const char *const *)argv);
}

char *vp_test_robot_output_text(const char *command)
{
    ensure_booted();
    return script_output("run", command);
}

void vp_test_robot_expect(const char *command, const char *expected)
{
    g_autofree char *output = vp_test_robot_output_text(command);
    g_assert_cmpstr(output, ==, expected);
}

const char *vp_test_robot_fetch(const char *path, const char *name)
{
    g_autofree char *text = vp_test_robot_output("base64 %s && rm %s", path, path);
    gsize size = 0;
    g_base64_decode_inplace(text, &size);
    return vp_test_write(vp_test_path(name), text, (gssize)size, 0600);
}

void vp_test_robot_set_singlestep(gboolean on)
{
    ensure_booted();
    g_free(script_output("singlestep", on ? "on" : "off"));
}

void vp_test_robot_reset(void)
{
    ensure_booted();
    g_free(script_output("reset"));
}

char *vp_test_robot_folderv(const char *const *command)
{
    return script_outputv(command);
}
