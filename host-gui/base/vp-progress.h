/* Who is told how far a long write has come. NULL stands for nobody. */
#pragma once

#include <glib.h>

/* Writers tell of it once in this many items. */
#define VP_PROGRESS_STEP 4096

typedef struct {
    void (*report)(double fraction, gpointer data);
    gpointer data;
} VpProgress;

static inline void vp_progress_report(const VpProgress *progress, double fraction)
{
    if (progress)
        progress->report(fraction, progress->data);
}
