/* The thread states and the cores of a Chrome trace. For vp-chrome-export.c. */
#pragma once

#include "vp-selection.h"
#include "vp-writer.h"

/* Adds to "traceEvents", of which there are `count` so far, and returns how many there are then. */
guint64 vp_chrome_write_states(VpWriter *writer, const VpSelection *selection, guint64 count);

/* Appends the event that names a thread or a process. `kind` is "thread_name" or "process_name". */
void vp_chrome_append_name(GString *out, guint64 index, const char *kind, const VpThread *thread,
                           const char *name);
