/* Switches that the kernel told nobody of. That of some hosted virtual machines keeps silent about
 * its own init, whose turn then seems to belong to the thread that comes next. perf's records name
 * both sides of each switch, and so show where one is missing. */
#pragma once

#include "program/truth.h"

#include <glib.h>

/* Goes before a command. It takes the folder, and leaves those records there. */
#define WITH_SWITCH_RECORDS                                                                        \
    "perf record -q -B -N --synth=no -m 1024 -k monotonic -a -e dummy --switch-events "            \
    "-o '%s/switches' --"

/* The thread got its core at the end of this time, from one whose leaving was not told. */
typedef struct {
    int tid;
    int from_us, to_us; /* as in truth.h */
} Withheld;

/* Empty for a folder without such records. */
GArray *withheld_read(const char *folder, const struct truth *truth);
