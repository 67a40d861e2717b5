/* Running vicprof as a user does, in the test's own folder. */
#pragma once

#include "vp-test-fixture.h"
#include "vp-test.h"

/* Runs a shell command line, in which `vicprof` is the one just built. It ends at the first
 * command that fails; a `!` is exempt from that unless it is last, so write `… && exit 9;`. */
VpTestRun *vp_test_shell(const char *command);

/* The output of one that must succeed. The test owns it. */
const char *vp_test_shell_output(const char *command);
#define run(...) vp_test_shell_output(__VA_ARGS__)
#define run_format(...) run(vp_test_format(__VA_ARGS__))

/* Builds ./workload from a copy of tests/cli/workload.c. */
void vp_test_build_workload(const char *compiler);
/* For vp_test_require(): whether it can be recorded here, and then builds it with gcc. */
gboolean vp_test_has_workload(void);

/* One that must end with `status` and one line on stderr, which holds `message`. */
void vp_test_shell_fails(const char *command, int status, const char *message);
#define fails vp_test_shell_fails
