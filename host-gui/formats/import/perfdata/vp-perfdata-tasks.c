#include "vp-perfdata-tasks.h"

typedef struct {
    gint32 pid;
    const char *name; /* the profile's */
    guint32 thread;   /* VP_NONE until it is asked for under this name */
    gboolean has_code;
} Task;

struct VpTasks {
    VpProfile *profile;
    GHashTable *by_tid;
};

VpTasks *vp_tasks_new(VpProfile *profile)
{
    VpTasks *tasks = g_new(VpTasks, 1);
    *tasks = (VpTasks){profile, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    vp_tasks_rename(tasks, 0, 0, "swapper"); /* the idle task, which no record names */
    return tasks;
}

void vp_tasks_free(VpTasks *tasks)
{
    g_hash_table_unref(tasks->by_tid);
    g_free(tasks);
}

guint vp_tasks_count(const VpTasks *tasks)
{
    return g_hash_table_size(tasks->by_tid);
}

static Task *find(const VpTasks *tasks, gint32 tid)
{
    return g_hash_table_lookup(tasks->by_tid, GINT_TO_POINTER(tid));
}

static const char *name_of(const VpTasks *tasks, gint32 tid)
{
    const Task *task = find(tasks, tid);
    return task ? task->name : "";
}

static Task *obtain(VpTasks *tasks, gint32 pid, gint32 tid)
{
    Task *task = find(tasks, tid);
    if (!task) {
        task = g_new(Task, 1);
        *task = (Task){pid, name_of(tasks, pid), VP_NONE};
        g_hash_table_insert(tasks->by_tid, GINT_TO_POINTER(tid), task);
    }
    if (task->pid != pid)
        *task = (Task){pid, task->name, VP_NONE};
    return task;
}

void vp_tasks_rename(VpTasks *tasks, gint32 pid, gint32 tid, const char *name)
{
    Task *task = obtain(tasks, pid, tid);
    task->name = vp_profile_intern(tasks->profile, name);
    task->thread = VP_NONE;
}

void vp_tasks_fork(VpTasks *tasks, gint32 pid, gint32 tid, gint32 parent_pid, gint32 parent_tid)
{
    Task child = {pid, name_of(tasks, parent_tid), VP_NONE, vp_tasks_has_code(tasks, parent_pid)};
    *obtain(tasks, pid, tid) = child;
}

guint32 vp_tasks_thread(VpTasks *tasks, gint32 pid, gint32 tid)
{
    Task *task = obtain(tasks, pid, tid);
    if (task->thread == VP_NONE)
        task->thread = vp_profile_add_thread(
            tasks->profile, &(VpThread){pid, tid, task->name, name_of(tasks, pid)});
    return task->thread;
}

void vp_tasks_set_has_code(VpTasks *tasks, gint32 pid)
{
    obtain(tasks, pid, pid)->has_code = TRUE;
}

gboolean vp_tasks_has_code(const VpTasks *tasks, gint32 pid)
{
    const Task *task = find(tasks, pid);
    return task && task->has_code;
}
