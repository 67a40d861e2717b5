/* What most tests need. Each of these fails the test rather than return an error. */
#pragma once

#include <gio/gio.h>

/* g_test_init(), with a private home and cache for each test, so none touches the user's. */
void vp_test_init(int *argc, char ***argv);

/* GLib abandons the names of each test's private folders on purpose, which LeakSanitizer would
 * report. Tests that are added through these keep them reachable. */
void vp_test_add(const char *path, gconstpointer data, GTestDataFunc test);
void vp_test_add_plain(const char *path, GTestFunc test);
#define g_test_add_data_func vp_test_add
#define g_test_add_func vp_test_add_plain
/* A test for each row of a table, under the row's `name`. */
#define vp_test_add_rows(group, rows, test)                                                        \
    for (gsize i_ = 0; i_ < G_N_ELEMENTS(rows); i_++)                                              \
    vp_test_add(vp_test_format("%s/%s", group, (rows)[i_].name), &(rows)[i_], test)

/* Tests that are added from now on begin with `is_ready`, which skips them if it returns FALSE. */
void vp_test_require(gboolean (*is_ready)(void));
/* Whether the kernel lets this user record. If not, it skips the test. */
gboolean vp_test_can_record(void);
/* Moves to a network that has nothing but loopback, if the kernel allows. Call it first of all. */
gboolean vp_test_enter_own_network(void);

/* These strings last until the test ends. The path is in a folder that is then removed. */
const char *vp_test_path(const char *name);
const char *vp_test_format(const char *format, ...) G_GNUC_PRINTF(1, 2);

char *vp_test_read_file(const char *path);
/* It makes the folder too, and returns `path`. */
const char *vp_test_write(const char *path, const void *bytes, gssize size, int mode);
#define vp_test_write_file(path, text) vp_test_write(path, text, -1, 0666)
#define vp_test_write_script(name, text) vp_test_write(vp_test_path(name), text, -1, 0700)

/* The same numbers in every run, unless VP_TEST_SEED asks for others. */
GRand *vp_test_rand_new(void);
/* How many times more samples than usual to take: VP_TEST_EFFORT, or 1. */
guint vp_test_effort(void);

typedef struct {
    int status; /* the exit status, or 128 plus the signal */
    char *out;
    char *err;
} VpTestRun;

void vp_test_run_free(VpTestRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTestRun, vp_test_run_free)

/* Runs a program with the test's home and cache, and waits for it. */
VpTestRun *vp_test_runv(const char *const *argv);
#define vp_test_run(...) vp_test_runv((const char *const[]){__VA_ARGS__, NULL})

/* Likewise for a program that must succeed; returns its output. */
char *vp_test_outputv(const char *const *argv);
#define vp_test_output(...) vp_test_outputv((const char *const[]){__VA_ARGS__, NULL})

/* Likewise without waiting. It dies with the test program. */
GSubprocess *vp_test_startv(GSubprocessFlags flags, const char *const *argv);
#define vp_test_start(flags, ...) vp_test_startv(flags, (const char *const[]){__VA_ARGS__, NULL})
#define VP_TEST_SILENT (G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE)

/* The environment of those programs, for starting one by other means. */
GStrv vp_test_environ(void);

#define vp_assert_contains(text, part) vp_test_check_contains(text, part, G_STRLOC)
void vp_test_check_contains(const char *text, const char *part, const char *where);
