#include "vp-test.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static GLogFunc log_to_tap;

/* GTest would put every debug message, odd bytes and all, among the results. */
static void on_message(const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
    (level & G_LOG_LEVEL_DEBUG ? g_log_default_handler : log_to_tap)(domain, level, message, data);
}

void vp_test_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    log_to_tap = g_log_set_default_handler(on_message, NULL);
}

/* A copy that stays reachable to the program's end. */
static gpointer keep(gconstpointer data, gsize size)
{
    static GSList *kept;
    kept = g_slist_prepend(kept, g_memdup2(data, size));
    return kept->data;
}

static void keep_folder_names(void)
{
    gconstpointer names[] = {
        g_get_home_dir(),           g_get_user_cache_dir(),   g_get_user_config_dir(),
        g_get_user_data_dir(),      g_get_user_state_dir(),   g_get_user_runtime_dir(),
        g_get_system_config_dirs(), g_get_system_data_dirs(),
    };
    keep(names, sizeof names);
}

typedef struct {
    GTestDataFunc test;
    gconstpointer data;
    GTestFunc plain_test;
    gboolean (*is_ready)(void);
} Case;

static gboolean (*requirement)(void);

static void run_case(gconstpointer data)
{
    const Case *test_case = data;
    keep_folder_names();
    if (test_case->is_ready && !test_case->is_ready())
        return;
    if (test_case->test)
        test_case->test(test_case->data);
    else
        test_case->plain_test();
}

static void add_case(const char *path, Case test_case)
{
    test_case.is_ready = requirement;
    g_test_add_data_func_full(path, keep(&test_case, sizeof test_case), run_case, NULL);
}

void vp_test_add(const char *path, gconstpointer data, GTestDataFunc test)
{
    add_case(path, (Case){.test = test, .data = data});
}

void vp_test_add_plain(const char *path, GTestFunc test)
{
    add_case(path, (Case){.plain_test = test});
}

void vp_test_require(gboolean (*is_ready)(void))
{
    requirement = is_ready;
}

gboolean vp_test_can_record(void)
{
    struct perf_event_attr attr = {PERF_TYPE_SOFTWARE, PERF_ATTR_SIZE_VER0, .exclude_kernel = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    if (fd < 0)
        g_test_skip("perf_event_open is not allowed here");
    return fd >= 0 && close(fd) == 0;
}

gboolean vp_test_enter_own_network(void)
{
    g_autofree char *user = g_strdup_printf("%1$u %1$u 1", geteuid());
    g_autofree char *group = g_strdup_printf("%1$u %1$u 1", getegid());
    if (unshare(CLONE_NEWNET) != 0) {
        if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
            return FALSE;
        vp_test_write_file("/proc/self/uid_map", user);
        vp_test_write_file("/proc/self/setgroups", "deny");
        vp_test_write_file("/proc/self/gid_map", group);
    }
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    g_assert_no_errno(ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){{"lo"}, .ifr_flags = IFF_UP}));
    return close(fd) == 0;
}

static const char *in_its_folder(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    return path;
}

const char *vp_test_path(const char *name)
{
    char *path = g_build_filename(g_get_home_dir(), name, NULL);
    g_test_queue_free(path);
    return in_its_folder(path);
}

const char *vp_test_format(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_test_queue_free(text);
    return text;
}

char *vp_test_read_file(const char *path)
{
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    g_assert_no_error(error);
    return text;
}

const char *vp_test_write(const char *path, const void *bytes, gssize size, int mode)
{
    /* In place, as /proc needs. GLib 2.74 would not truncate it. */
    int fd = open(in_its_folder(path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    g_assert_no_errno(fd);
    size = size < 0 ? (gssize)strlen(bytes) : size;
    g_assert_cmpint(write(fd, bytes, size), ==, size);
    g_assert_no_errno(close(fd));
    return path;
}

GRand *vp_test_rand_new(void)
{
    const char *seed = g_getenv("VP_TEST_SEED");
    return g_rand_new_with_seed(seed ? (guint32)g_ascii_strtoull(seed, NULL, 10) : 1);
}

guint vp_test_effort(void)
{
    return MAX(1, g_ascii_strtoull(g_getenv("VP_TEST_EFFORT") ?: "", NULL, 10));
}

GStrv vp_test_environ(void)
{
    g_assert_no_errno(g_mkdir_with_parents(g_get_home_dir(), 0700));
    g_assert_no_errno(g_mkdir_with_parents(g_get_user_runtime_dir(), 0700));
    GStrv env = g_get_environ();
    env = g_environ_setenv(env, "HOME", g_get_home_dir(), TRUE);
    env = g_environ_setenv(env, "XDG_CACHE_HOME", g_get_user_cache_dir(), TRUE);
    env = g_environ_setenv(env, "XDG_CONFIG_HOME", g_get_user_config_dir(), TRUE);
    env = g_environ_setenv(env, "XDG_DATA_HOME", g_get_user_data_dir(), TRUE);
    env = g_environ_setenv(env, "XDG_STATE_HOME", g_get_user_state_dir(), TRUE);
    env = g_environ_setenv(env, "XDG_RUNTIME_DIR", g_get_user_runtime_dir(), TRUE);
    env = g_environ_unsetenv(env, "XDG_CONFIG_DIRS");
    return g_environ_unsetenv(env, "XDG_DATA_DIRS");
}

void vp_test_run_free(VpTestRun *run)
{
    g_free(run->out);
    g_free(run->err);
    g_free(run);
}

VpTestRun *vp_test_runv(const char *const *argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) env = vp_test_environ();
    VpTestRun *run = g_new0(VpTestRun, 1);
    int status = 0;
    g_spawn_sync(NULL, (char **)argv, env, G_SPAWN_SEARCH_PATH, NULL, NULL, &run->out, &run->err,
                 &status, &error);
    g_assert_no_error(error);
    run->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return run;
}

char *vp_test_outputv(const char *const *argv)
{
    g_autoptr(VpTestRun) run = vp_test_runv(argv);
    if (run->status != 0) {
        g_autofree char *command = g_strjoinv(" ", (char **)argv);
        g_error("%s ended with status %d:\n%s", command, run->status, run->err);
    }
    return g_steal_pointer(&run->out);
}

static void die_with_test(gpointer unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

GSubprocess *vp_test_startv(GSubprocessFlags flags, const char *const *argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) env = vp_test_environ();
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(flags);
    g_subprocess_launcher_set_environ(launcher, env);
    g_subprocess_launcher_set_child_setup(launcher, die_with_test, NULL, NULL);
    GSubprocess *process = g_subprocess_launcher_spawnv(launcher, argv, &error);
    g_assert_no_error(error);
    return process;
}

void vp_test_check_contains(const char *text, const char *part, const char *where)
{
    if (!text || !strstr(text, part))
        g_error("%s: expected \"%s\" in:\n%s", where, part, text ? text : "(null)");
}
