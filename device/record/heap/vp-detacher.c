#include "vp-detacher.h"

#include "vp-attach.h"
#include "vp-remote.h"
#include "vp-undo.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_ELDERS = 1000,
    /* A process may fork while it is being changed, and its child in turn. */
    MAX_PASSES = 16,
};

/* In memory that both processes share. */
struct vp_detacher {
    struct vp_undo *undo;
    struct vp_heap_owner owner;
    bool is_done;
    size_t elder_count;
    int elders[MAX_ELDERS];
};

static bool may_be_hooked(const struct vp_detacher *detacher, int pid)
{
    for (size_t i = 0; i < detacher->elder_count; i++)
        if (detacher->elders[i] == pid)
            return true;
    struct vp_proc_stat stat;
    return vp_proc_read_stat(pid, &stat) && stat.started >= detacher->owner.started &&
           !stat.is_kernel_thread && !stat.ended;
}

/* Returns whether it should be looked at again. After the recorder's death, the lock keeps the next
 * one out meanwhile. */
static bool detach(const struct vp_detacher *detacher, int pid)
{
    VP_AUTO_REMOTE remote;
    uintptr_t base = vp_remote_open(&remote, pid) ? 0 : vp_hook_files_find(&remote);
    bool is_busy = base && getpid() != detacher->owner.pid && flock(remote.fd, LOCK_EX | LOCK_NB);
    struct vp_heap_owner owner = vp_hook_files_read_owner(&remote, base);
    if (owner.pid != detacher->owner.pid || owner.started != detacher->owner.started)
        return false;
    if (is_busy)
        return true;
    return vp_attach_undo(&remote, base) > 0;
}

static bool detach_all(void *state)
{
    struct vp_detacher *detacher = state;
    for (int pass = 0; !detacher->is_done && pass < MAX_PASSES; pass++) {
        vp_id_array pids = vp_proc_list_processes();
        bool changed = false;
        VP_ARRAY_EACH (pid, pids)
            changed |= may_be_hooked(detacher, *pid) && detach(detacher, *pid);
        free(pids.items);
        detacher->is_done = !changed;
    }
    return detacher->is_done;
}

struct vp_detacher *vp_detacher_new(void)
{
    struct vp_detacher *detacher =
        mmap(NULL, sizeof *detacher, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (detacher == MAP_FAILED)
        return NULL;
    detacher->owner = vp_hook_files_this_owner();
    detacher->undo = vp_undo_new((struct vp_undo_job){.undo = detach_all, detacher});
    if (detacher->undo)
        return detacher;
    munmap(detacher, sizeof *detacher);
    return NULL;
}

void vp_detacher_add(struct vp_detacher *detacher, int pid)
{
    if (detacher->elder_count < MAX_ELDERS && !may_be_hooked(detacher, pid)) {
        detacher->elders[detacher->elder_count] = pid;
        __atomic_store_n(&detacher->elder_count, detacher->elder_count + 1, __ATOMIC_RELEASE);
    }
}

void vp_detacher_finish(struct vp_detacher *detacher)
{
    if (!detacher)
        return;
    detach_all(detacher);
    vp_undo_finish(detacher->undo);
    munmap(detacher, sizeof *detacher);
}
