/* A robot's processes, as its recorder reports them. */
#pragma once

#include <gio/gio.h>

/* The strings are printable UTF-8, but the robot chose them: escape them for markup. */
typedef struct {
    guint pid;
    guint uid;
    guint threads;
    double cpu_percent; /* of one core */
    guint64 resident_kb;
    char *name;
    char *executable; /* empty for a kernel thread */
} VpProcess;

/* From the output of the recorder's `ps`: an array of VpProcess that owns its strings, with vic-*
 * first and then the busiest. */
GArray *vp_process_list_parse(GBytes *output, GError **error);
