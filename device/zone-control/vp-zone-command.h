/* Switching, printing and clearing the zones of other processes. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum vp_zone_verb {
    VP_ZONE_VERB_ENABLE,
    VP_ZONE_VERB_DISABLE,
    VP_ZONE_VERB_PRINT,
    VP_ZONE_VERB_CLEAR,
    VP_ZONE_VERB_COUNT
};

extern const char *const VP_ZONE_VERBS[VP_ZONE_VERB_COUNT];

/* `wanted` holds names and pids, and ends in NULL. If it is empty, all processes are meant that
 * have zones and may be reached. False after a complaint. */
bool vp_zone_command_run(enum vp_zone_verb verb, char **wanted, FILE *out, FILE *complaints);

/* `vicprof-record zones`; `args` are the words after it. Returns the exit status, or -1 for wrong
 * usage. */
int vp_zone_command_main(char **args);
