/* Turns the options of simpleperf's app_profiler, such as -np and -r, into those of `record`. */
#pragma once

#include <glib.h>

#define VP_OLD_SPELLINGS_HELP                                                                      \
    "Options of app_profiler.py:\n"                                                                \
    "  -np NAME, -lib DIR, -bin DIR, -nb   as -p, --symfs, --binary-cache, --no-collect\n"         \
    "  -r \"OPTIONS\"                        options of 'simpleperf record'\n"                     \
    "  -nc                                 has no effect\n"

/* `args` up to "--" in our own spelling. `command` gets the rest of `args`, or NULL. */
GStrv vp_old_spellings_translate(GStrv args, const char *const **command, GError **error);
