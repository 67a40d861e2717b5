#include "vp-perfdata-tasks.h"

typedef struct {
    gint32 pid;
    const char *name; /* the profile's */
    guint32 thread;   /* VP_NONE until it is asked for under this name */
    gboolean has_code;
} Task;

static Task *find(const VpPerfData *data, gint32 tid)
{
    return g_hash_table_lookup(data->tasks, GINT_TO_POINTER(tid));
}

static const char *name_of(const VpPerfData *data, gint32 tid)
{
    const Task *task = find(data, tid);
    return task ? task->name : "";
}

static Task *obtain(VpPerfData *data, gint32 pid, gint32 tid)
{
    Task *task = find(data, tid);
    if (!task) {
        task = g_new(Task, 1);
        *task = (Task){pid, name_of(data, pid), VP_NONE};
        g_hash_table_insert(data->tasks, GINT_TO_POINTER(tid), task);
    }
    if (task->pid != pid)
        *task = (Task){pid, task->name, VP_NONE};
    return task;
}

void vp_tasks_rename(VpPerfData *data, gint32 pid, gint32 tid, const char *name)
{
    Task *task = obtain(data, pid, tid);
    task->name = vp_profile_intern(data->draft, name);
    task->thread = VP_NONE;
}

void vp_tasks_fork(VpPerfData *data, gint32 pid, gint32 tid, gint32 parent_pid, gint32 parent_tid)
{
    Task child = {pid, name_of(data, parent_tid), VP_NONE, vp_tasks_has_code(data, parent_pid)};
    *obtain(data, pid, tid) = child;
}

guint32 vp_tasks_thread(VpPerfData *data, gint32 pid, gint32 tid)
{
    Task *task = obtain(data, pid, tid);
    if (task->thread == VP_NONE)
        task->thread = vp_profile_add_thread(data->draft,
                                             &(VpThread){pid, tid, task->name, name_of(data, pid)});
    return task->thread;
}

void vp_tasks_set_has_code(VpPerfData *data, gint32 pid)
{
    obtain(data, pid, pid)->has_code = TRUE;
}

gboolean vp_tasks_has_code(const VpPerfData *data, gint32 pid)
{
    const Task *task = find(data, pid);
    return task && task->has_code;
}
