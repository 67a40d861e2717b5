/* What every link must do. `folder` is an empty, writable one at the far end. These also run inside
 * the virtual robot, so they use nothing but GIO and the link. */
#pragma once

#include "vp-link.h"

/* Files up to `largest` bytes, of sizes on and beside every limit, arrive intact both ways. */
void check_transfers(VpLink *link, const char *folder, gsize largest);

/* Commands, quoting, failures, deadlines and several threads at once. */
void check_behaviour(VpLink *link, const char *folder);

/* Runs a script, which gets the strings after it as $1 and so on, and returns its output. */
char *run_scriptv(VpLink *link, const char *const *argv);
#define run_script(link, script, ...)                                                              \
    run_scriptv(link, (const char *const[]){"sh", "-c", script, "sh", ##__VA_ARGS__, NULL})

/* The same for the same size, with every byte value. */
GBytes *make_content(gsize size);
