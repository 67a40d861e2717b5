/* Running vicprof as a user does, in the test's own folder. */
#pragma once

#include "vp-test-fixture.h"
#include "vp-test.h"

/* Runs a shell command line, in which `vicprof` is the one just built. */
VpTestRun *vp_test_shell(const char *command);

/* The output of one that must succeed. The test owns it. */
const char *vp_test_shell_output(const char *command);

/* One that must end with `status` and one line on stderr, which holds `message`. */
void vp_test_shell_fails(const char *command, int status, const char *message);

/* Whether this computer may be recorded. If not, it skips the test. */
gboolean vp_test_can_record(void);
