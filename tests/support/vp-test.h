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

/* A path in a folder that is removed after the test. The test owns neither. */
const char *vp_test_path(const char *name);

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

/* The environment of those programs, for starting one by other means. */
GStrv vp_test_environ(void);

#define vp_assert_contains(text, part) vp_test_check_contains(text, part, G_STRLOC)
void vp_test_check_contains(const char *text, const char *part, const char *where);
