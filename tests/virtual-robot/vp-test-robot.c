#include "vp-test-robot.h"

#include <unistd.h>

static struct {
    GStrv options;
    char *state; /* NULL until it has booted */
    gboolean borrowed;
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
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_build_filename(robot.state, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    g_assert_no_error(error);
    return g_strchomp(text);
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
    robot.borrowed = running != NULL;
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
    g_strfreev(robot.options);
    robot.options = g_strdupv((char **)options);
}

void vp_test_robot_stop(void)
{
    if (robot.state && !robot.borrowed)
        g_free(script_output("stop"));
    g_clear_pointer(&robot.state, g_free);
    g_clear_pointer(&robot.address, g_free);
    g_clear_pointer(&robot.ssh_address, g_free);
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

VpTestRun *vp_test_robot_run(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *command = g_strdup_vprintf(format, args);
    va_end(args);

    ensure_booted();
    g_auto(GStrv) argv = script_argv((const char *const[]){"run", command, NULL});
    return vp_test_runv((const char *const *)argv);
}

char *vp_test_robot_output(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *command = g_strdup_vprintf(format, args);
    va_end(args);

    ensure_booted();
    return script_output("run", command);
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
