/* Recording the virtual robot as a user does, and reading the result. */
#pragma once

#include "vp-document.h"
#include "vp-selection.h"
#include "vp-test-robot.h"

const char *vp_test_vicprof_path(void);
#define vp_test_vicprof(...) vp_test_run(vp_test_vicprof_path(), __VA_ARGS__)
#define vp_test_vicprof_output(...) vp_test_output(vp_test_vicprof_path(), __VA_ARGS__)
#define vp_test_vicprof_do(...) g_free(vp_test_vicprof_output(__VA_ARGS__))

/* The demo's unstripped files. */
const char *vp_test_symbols(void);

/* Puts the robot's key and host key in the test's ~/.ssh/config. */
void vp_test_configure_ssh(void);

/* All of the default event. `symbols` may be NULL. */
VpSelection *vp_test_open(const char *path, const char *symbols);

/* The share of whole stacks, from 0 to 1. */
double vp_test_whole_share(const VpSelection *selection);

/* The function with this name before its parameters, not its PLT stub; or VP_NONE. */
guint32 vp_test_find_function(const VpProfile *profile, const char *name);
const VpBinary *vp_test_find_binary(const VpProfile *profile, const char *name);
