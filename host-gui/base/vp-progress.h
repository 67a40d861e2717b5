/* Who is told how far long work has come, on the thread that does it. NULL stands for nobody. */
#pragma once

#include <glib.h>

/* Writers tell of it once in this many items. */
#define VP_PROGRESS_STEP 4096

typedef struct {
    /* `fraction` is from 0 to 1. `awaited` names what the work waits for, or is NULL. */
    void (*report)(double fraction, const char *awaited, gpointer data);
    gpointer data;
} VpProgress;

static inline void vp_progress_report(const VpProgress *progress, double fraction)
{
    if (progress)
        progress->report(fraction, NULL, progress->data);
}
