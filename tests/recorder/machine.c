#include "machine.h"

#include <glib/gstdio.h>

#define ROBOT_FOLDER "/opt/test"

static gboolean is_robot, counts_instructions;
static char *folder; /* with the programs, under the names that they have on the machine */
static char *sysroot;
static char *scratch;
static GString *workload_pids;

static void add_program(const char *name, const char *built)
{
    g_autofree char *from = g_test_build_filename(G_TEST_BUILT, built, NULL);
    g_autofree char *to = g_build_filename(folder, name, NULL);
    g_autoptr(GFile) source = g_file_new_for_path(from);
    g_autoptr(GFile) copy = g_file_new_for_path(to);
    g_assert_true(g_file_copy(source, copy, G_FILE_COPY_NONE, NULL, NULL, NULL, NULL));
}

void machine_init(int argc, char **argv)
{
    is_robot = argc > 1 && g_str_has_suffix(argv[1], "-robot");
    counts_instructions = is_robot && g_str_equal(argv[1], "--counting-robot");
    folder = g_dir_make_tmp("recorder-test-XXXXXX", NULL);
    g_assert_no_errno(g_chmod(folder, 0755));
    workload_pids = g_string_new(NULL);
    static const char *const PROGRAMS[] = {"workload",
                                           "mixture",
                                           "waiter",
                                           "plugin",
                                           "heap/allocator",
                                           "heap/allocator-plugin",
                                           "heap/allocator-static",
                                           "heap/borrower",
                                           "heap/hardy",
                                           "heap/hardy-plugin",
                                           "heap/old-dlsym",
                                           "heap/own-malloc"};
    for (gsize i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
        g_autofree char *name = g_path_get_basename(PROGRAMS[i]);
        g_autofree char *built = g_strconcat("tests/recorder/programs/", PROGRAMS[i],
                                             is_robot ? "-armv7" : "-native", NULL);
        add_program(name, built);
    }
    if (is_robot) {
        add_program("vicprof-record", "cross/vicprof-record-armv7");
        add_program("switcher", "tests/recorder/programs/switcher-armv7");
        add_program("as-linux-3.18", "tests/recorder/programs/as-linux-3.18-armv7");
        g_autofree char *overlay = g_strconcat(folder, ":" ROBOT_FOLDER, NULL);
        vp_test_robot_configure("--idle", "--overlay", overlay,
                                counts_instructions ? "--no-pmu" : NULL, "--count-instructions");
    } else {
        add_program("vicprof-record", "cross/vicprof-record-" NATIVE_CPU);
    }
}

void machine_finish(void)
{
    g_autoptr(GDir) programs = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(programs));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
}

gboolean machine_is_robot(void)
{
    return is_robot;
}

gboolean machine_counts_instructions(void)
{
    return counts_instructions;
}

static void run_test(gconstpointer test)
{
    scratch = g_strdup(is_robot ? "/run/scratch" : vp_test_path("."));
    ((GTestFunc)test)();
    if (workload_pids->len)
        vp_test_run_free(machine_run("kill -KILL%s", workload_pids->str));
    g_string_truncate(workload_pids, 0);
    g_clear_pointer(&scratch, g_free);
}

void machine_add_test(const char *path, GTestFunc test)
{
    g_test_add_data_func(path, (gconstpointer)test, run_test);
}

const char *const *machine_command(const char *script, int connection)
{
    g_autofree char *programs = g_shell_quote(is_robot ? ROBOT_FOLDER : folder);
    g_autofree char *quoted_scratch = g_shell_quote(scratch);
    const char *whole = vp_test_format(
        "cd %s; PLAIN=./vicprof-record WORKLOAD=./workload WAITER=./waiter PLUGIN=./plugin "
        "SCRATCH=%s; %s; %s",
        programs, quoted_scratch,
        is_robot ? "RECORDER=\"./as-linux-3.18 $PLAIN\"; "
                   "[ -d $SCRATCH ] || { mkdir $SCRATCH; mount -t tmpfs scratch $SCRATCH; }"
                 : "RECORDER=$PLAIN",
        script);
    g_autofree char *config = is_robot ? vp_test_robot_file("ssh_config") : NULL;
    /* Connections are kept, as a key exchange takes the emulated robot a second. */
    const char *shared = vp_test_format("-oControlPath=%s/ssh-%%p-%d", folder, connection);
    const char *here[] = {"sh", "-c", whole, NULL};
    const char *there[] = {
        "ssh",   "-F",  config, "-oControlMaster=auto", "-oControlPersist=300", shared,
        "robot", whole, NULL};
    GStrv command = g_strdupv((char **)(is_robot ? there : here));
    g_test_queue_destroy((GDestroyNotify)g_strfreev, command);
    return (const char *const *)command;
}

void machine_assert_output(const char *command, const char *expected)
{
    g_autofree char *output = machine_output("%s", command);
    g_assert_cmpstr(output, ==, expected);
}

void machine_await(const char *condition)
{
    machine_do("for try in $(seq 600); do %s && exit; sleep 0.1; done; exit 1", condition);
}

int machine_start_command(const char *command)
{
    g_autofree char *pid = machine_output("%s", command);
    g_string_append_printf(workload_pids, " %s", pid);
    return (int)g_ascii_strtoll(pid, NULL, 10);
}

int machine_start(const char *name, const char *arguments)
{
    g_autofree char *quoted = g_shell_quote(name);
    return machine_start_command(vp_test_format(
        "P=\"$SCRATCH\"/%s; [ -f \"$P\" ] || cp $WORKLOAD \"$P\"; \"$P\" --background %s", quoted,
        arguments));
}

const char *const *machine_symbol_folders(void)
{
    static const char *folders[3];
    if (is_robot && !sysroot)
        sysroot = vp_test_robot_folder("sysroot");
    folders[0] = folder;
    folders[1] = sysroot;
    return folders;
}
