/* The threads of a perf.data, under the names that they have at the current record. */
#pragma once

#include "vp-profile.h"

typedef struct VpTasks VpTasks;

/* Borrows the profile. */
VpTasks *vp_tasks_new(VpProfile *profile);
void vp_tasks_free(VpTasks *tasks);
guint vp_tasks_count(const VpTasks *tasks);

void vp_tasks_rename(VpTasks *tasks, gint32 pid, gint32 tid, const char *name);
void vp_tasks_fork(VpTasks *tasks, gint32 pid, gint32 tid, gint32 parent_pid, gint32 parent_tid);
/* The profile's thread. Only threads that are asked for are added to it. */
guint32 vp_tasks_thread(VpTasks *tasks, gint32 pid, gint32 tid);

/* A process that has no code of its own is a kernel thread. */
void vp_tasks_set_has_code(VpTasks *tasks, gint32 pid);
gboolean vp_tasks_has_code(const VpTasks *tasks, gint32 pid);
