#include "vp-family.h"

#include "vp-bisect.h"
#include "vp-time.h"

#include <unistd.h>

uint64_t vp_family_now(void)
{
    return vp_time_read(CLOCK_BOOTTIME) / vp_proc_ticks_to_ns(1);
}

static int compare_ids(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

struct vp_family vp_family_begin(struct vp_tasks *tasks, bool of_running)
{
    struct vp_family family = {vp_family_now()};
    family.elders = vp_proc_list_processes();
    if (family.elders.count)
        qsort(family.elders.items, family.elders.count, sizeof(int), compare_ids);
    if (!of_running)
        return family;
    struct vp_proc_stat stat;
    VP_ARRAY_EACH (pid, family.elders)
        if (!vp_tasks_find_process(tasks, *pid) && vp_proc_read_stat(*pid, &stat) &&
            vp_tasks_find_process(tasks, stat.parent))
            *VP_ARRAY_ADD(family.outsiders) = (struct vp_outsider){*pid, stat.parent};
    vp_family_search(&family, tasks, false);
    return family;
}

/* The recorder inherits the orphans of its command. Its other children are copies of itself. */
static bool has_known_parent(struct vp_tasks *tasks, const struct vp_proc_stat *stat)
{
    if (stat->parent == getpid())
        return strncmp(stat->name, "vicprof-", strlen("vicprof-")) != 0;
    return stat->parent && vp_tasks_find_process(tasks, stat->parent);
}

static bool is_ours(const struct vp_family *family, struct vp_tasks *tasks, int pid)
{
    const vp_id_array *elders = &family->elders;
    size_t at = VP_BISECT(i, 0, elders->count, elders->items[i] < pid);
    if (at < elders->count && elders->items[at] == pid)
        return false;
    struct vp_proc_stat stat;
    return vp_proc_read_stat(pid, &stat) && stat.started >= family->since &&
           has_known_parent(tasks, &stat);
}

bool vp_family_search(const struct vp_family *family, struct vp_tasks *tasks, bool whole_system)
{
    vp_id_array pids = vp_proc_list_processes();
    bool found = false;
    /* Ids wrap around, so a child may be listed before its parent. */
    for (bool grew = true; grew;) {
        grew = false;
        VP_ARRAY_EACH (pid, pids) {
            bool known = whole_system || vp_tasks_find_process(tasks, *pid);
            if (!*pid || (!known && !is_ours(family, tasks, *pid)))
                continue;
            vp_tasks_list_threads(tasks, *pid);
            grew |= !known;
            *pid = 0;
        }
        found |= grew;
    }
    free(pids.items);
    return found;
}

static bool contains(const vp_id_array *ids, int id)
{
    VP_ARRAY_EACH (known, *ids)
        if (*known == id)
            return true;
    return false;
}

/* The id of one whose end is known may be a stranger's by now. */
vp_id_array vp_family_list_living(struct vp_tasks *tasks, bool of_command)
{
    vp_id_array pids = {0};
    VP_EACH_THREAD (thread, tasks) {
        int pid = thread->process->entry.id;
        struct vp_proc_stat stat;
        if (!thread->sweeps_since_end && pid > 0 && !contains(&pids, pid) &&
            vp_proc_read_stat(pid, &stat) && !stat.ended &&
            (!of_command || stat.parent == getpid() || has_known_parent(tasks, &stat)))
            *VP_ARRAY_ADD(pids) = pid;
    }
    return pids;
}
