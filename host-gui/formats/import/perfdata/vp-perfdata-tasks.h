/* The threads of a perf.data, under the names that they have at the current record. */
#pragma once

#include "vp-perfdata.h"

void vp_tasks_rename(VpPerfData *data, gint32 pid, gint32 tid, const char *name);
void vp_tasks_fork(VpPerfData *data, gint32 pid, gint32 tid, gint32 parent_pid, gint32 parent_tid);
/* The profile's thread. Only threads that are asked for are added to it. */
guint32 vp_tasks_thread(VpPerfData *data, gint32 pid, gint32 tid);

/* A process that has no code of its own is a kernel thread. */
void vp_tasks_set_has_code(VpPerfData *data, gint32 pid);
gboolean vp_tasks_has_code(const VpPerfData *data, gint32 pid);
