/* The process makes both files and maps them, in a borrowed thread. The recorder fills them, and
 * then changes the slots.
 *
 * A slot is written through /proc, and on x86-64 the kernel may copy a word byte by byte. So there
 * a slot gets the address of a *door*, which differs from the function's in one byte, and jumps on:
 *
 *     malloc 0x7f3a2c498860    its door 0x7f392c498860    jmp to the entry */
#include "vp-attach.h"

#include "vp-borrow.h"
#include "vp-slots.h"
#include "vp-system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HAS_DOORS (VP_NATIVE_ARCH == VP_ARCH_X86_64)
#ifdef SYS_mmap2
#define MAP_CALL SYS_mmap2
#else
#define MAP_CALL SYS_mmap
#endif

enum {
    LEAVING_TIME_US = 100000,
    DOOR_TRIES = 8,
    DOOR_SIZE = 14,
    WRITABLE = PROT_READ | PROT_WRITE,
    PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
};

struct work {
    struct vp_heap_attachment *attachment;
    struct vp_remote *remote;
    struct vp_hook_layout layout;
    uintptr_t base;
    struct vp_heap_hooks hooks;
    bool locks_memory;
};

static int refuse(struct work *work, int error, const char *text)
{
    snprintf(work->attachment->refusal, VP_REFUSAL_SIZE, "%s", text);
    return error;
}

const char *vp_attach_explain(enum vp_heap_obstacle obstacle)
{
    return obstacle == VP_HEAP_GO
               ? "it is a Go program, whose heap does not come from malloc. Use Go's own heap "
                 "profile."
           : obstacle == VP_HEAP_NO_GLIBC
               ? "its C library is not glibc."
               : "it has another allocator than glibc's, such as jemalloc, tcmalloc or a "
                 "sanitizer's. Run it without that, or use that allocator's own profiler.";
}

static int check_program(struct work *work)
{
    struct vp_remote *remote = work->remote;
    int error = vp_remote_list_objects(remote);
    if (error == -ENOEXEC)
        return refuse(work, error,
                      "it is linked statically, as Go programs are, or was started through its "
                      "loader by hand, so its calls of malloc cannot be hooked. Link it "
                      "dynamically, or use Go's own heap profile.");
    if (error)
        return error;
    const struct vp_remote_object *libc = vp_slots_find_libc(remote);
    const struct vp_remote_object *allocator = vp_remote_find_definer(remote, "malloc");
    if (allocator && vp_hook_files_lie_at(remote, allocator->bias))
        return refuse(
            work, -EAGAIN,
            "it has loaded the hooks, but a program before it has closed their descriptor.");
    enum vp_heap_obstacle obstacle = !libc ? VP_HEAP_NO_GLIBC
                                     : vp_remote_find_definer(remote, VP_HEAP_GO_SYMBOL)
                                         ? VP_HEAP_GO
                                     : allocator != libc ? VP_HEAP_OWN_ALLOCATOR
                                                         : VP_HEAP_NO_OBSTACLE;
    return obstacle ? refuse(work, -ENOEXEC, vp_attach_explain(obstacle)) : 0;
}

static bool has_real_time_thread(int pid)
{
    vp_id_array tids = vp_proc_list_threads(pid);
    bool found = false;
    VP_ARRAY_EACH (tid, tids)
        found |= vp_proc_is_real_time(*tid);
    free(tids.items);
    return found;
}

static bool has_more(const struct vp_remote *remote, const char *key)
{
    return vp_proc_status_number(remote->tid, key) > vp_proc_status_number(getpid(), key);
}

static int check_process(struct work *work)
{
    const struct vp_remote *remote = work->remote;
    char path[48];
    struct stat its, own;
    snprintf(path, sizeof path, "/proc/%d/ns/pid", remote->tid);
    if (stat(path, &its) == 0 && stat("/proc/self/ns/pid", &own) == 0 && its.st_ino != own.st_ino)
        return refuse(work, -EXDEV, "it is in a container. Record from inside that.");
    if (!work->attachment->takes_real_time && has_real_time_thread(remote->pid))
        return refuse(work, -EPERM,
                      "it has a real-time thread, which attaching and sampling may delay. To "
                      "attach all the same, give --heap-real-time.");
    if (has_more(remote, "Seccomp:") || has_more(remote, "Seccomp_filters:"))
        return refuse(work, -EPERM,
                      "it has a seccomp filter, which may kill it for the calls that attaching "
                      "needs. Launch it as a command, without the filter.");
    return vp_proc_status_number(remote->tid, "TracerPid:") > 0
               ? refuse(work, -EBUSY, "a debugger or tracer is attached to it. End that first.")
               : 0;
}

/* The lock decides between two that come at once, and the region also covers forks. */
static int check_owner(struct work *work)
{
    static const char TAKEN[] = "another recording or a watch has its heap. End that first.";
    struct vp_heap_owner owner = vp_hook_files_read_owner(work->remote, work->base);
    struct vp_proc_stat stat;
    if (vp_proc_read_stat(owner.pid, &stat) && stat.started == owner.started && !stat.ended &&
        !stat.is_exiting)
        return refuse(work, owner.pid == getpid() ? -EALREADY : -EBUSY, TAKEN);
    if (work->hooks.stack_end && work->hooks.region_fd >= 0)
        return refuse(work, -EBUSY, "it was launched by another recording. Start it anew.");
    return flock(work->remote->fd, LOCK_EX | LOCK_NB) ? refuse(work, -EAGAIN, TAKEN) : 0;
}

/* After mlockall(), a mapping would be filled with pages while the thread waits. */
static intptr_t map(struct vp_borrow *borrow, const struct work *work, uintptr_t at, uintptr_t size,
                    uintptr_t protection, uintptr_t flags, intptr_t fd)
{
    bool defers = work->locks_memory && protection == WRITABLE;
    intptr_t start = VP_BORROW_CALL(borrow, MAP_CALL, at, size, defers ? PROT_NONE : protection,
                                    flags, (uintptr_t)fd);
    if (!defers || vp_borrow_failed(start))
        return start;
    return VP_BORROW_CALL(borrow, SYS_munlock, (uintptr_t)start, size)
               ?: VP_BORROW_CALL(borrow, SYS_mprotect, (uintptr_t)start, size, protection) ?: start;
}

static int map_new_file(struct vp_borrow *borrow, struct work *work, const char *name,
                        uintptr_t from, uintptr_t to)
{
    bool is_code = from == 0;
    intptr_t its_fd = vp_borrow_call(borrow, SYS_memfd_create,
                                     (uintptr_t[6]){0, MFD_CLOEXEC | MFD_ALLOW_SEALING}, name);
    if (its_fd < 0)
        return (int)its_fd;
    /* The program may take a low number for its own, with dup2(). */
    vp_borrow_pin(borrow, true);
    struct stat status;
    VP_AUTO_FD fd = vp_proc_open_memfd(work->remote->tid, (int)its_fd, &status);
    intptr_t result = fd < 0 ? fd : status.st_size ? -EPROTO : 0;
    if (!result && is_code)
        result = vp_hook_files_fill_hooks(fd, -1);
    else if (!result)
        result =
            (work->attachment->region = vp_hook_files_fill_region(fd, work->attachment->distance))
                ? 0
                : -errno;
    if (!result)
        result = map(borrow, work, work->base + from, to - from,
                     is_code ? PROT_READ | PROT_EXEC : WRITABLE,
                     MAP_FIXED | (is_code ? MAP_PRIVATE : MAP_SHARED), its_fd);
    VP_BORROW_CALL(borrow, SYS_close, (uintptr_t)its_fd);
    vp_borrow_pin(borrow, false);
    return vp_borrow_failed(result) ? (int)result : 0;
}

static void find_targets(const struct vp_heap_hooks *hooks, uintptr_t entries,
                         vp_heap_functions targets)
{
    for (int i = 0; i < VP_HEAP_FUNCTION_COUNT; i++)
        targets[i] = HAS_DOORS ? hooks->real[i] + hooks->door_distance
                               : entries + (uintptr_t)i * VP_HEAP_ENTRY_SIZE;
}

static int map_doors(struct vp_borrow *borrow, struct work *work)
{
    const uintptr_t *real = work->hooks.real;
    uintptr_t from = UINTPTR_MAX, to = 0;
    for (int i = 0; i < VP_HEAP_FUNCTION_COUNT; i++) {
        from = VP_MIN(from, real[i] & -(uintptr_t)getpagesize());
        to = VP_MAX(to, real[i] + DOOR_SIZE);
    }
    /* Down, unless the fifth byte would have to borrow from the sixth. */
    uint64_t step =
        (uint8_t)((uint64_t)from >> 32) < DOOR_TRIES || (uint8_t)((uint64_t)to >> 32) < DOOR_TRIES
            ? UINT64_C(1) << 32
            : -(UINT64_C(1) << 32);
    for (uint64_t i = 1; i <= DOOR_TRIES; i++) {
        uintptr_t distance = (uintptr_t)(i * step);
        intptr_t at =
            map(borrow, work, from + distance, to - from, PROT_READ | PROT_EXEC, PRIVATE, -1);
        if (vp_borrow_failed(at))
            return (int)at;
        if ((uintptr_t)at == from + distance) {
            work->hooks.door_distance = distance;
            return 0;
        }
        VP_BORROW_CALL(borrow, SYS_munmap, (uintptr_t)at, to - from);
    }
    return -ENOMEM;
}

/* Hooks that are there already keep their code and the page with the real functions, and start
 * afresh above it. Their new region comes first, so that no call leaves them counting for the old
 * one. */
static int map_all(struct vp_borrow *borrow, void *data)
{
    struct work *work = data;
    const struct vp_hook_layout *layout = &work->layout;
    bool is_first = !work->base;
    intptr_t base =
        is_first ? map(borrow, work, 0, layout->end, WRITABLE, PRIVATE, -1) : (intptr_t)work->base;
    if (vp_borrow_failed(base))
        return (int)base;
    work->base = (uintptr_t)base;
    int error = is_first ? map_new_file(borrow, work, VP_HOOKS_NAME, 0, layout->hooks) : 0;
    error = error ?: map_new_file(borrow, work, VP_REGION_NAME, layout->region, layout->end);
    if (!error && HAS_DOORS && !work->hooks.door_distance)
        error = map_doors(borrow, work);
    if (error && is_first)
        VP_BORROW_CALL(borrow, SYS_munmap, work->base, layout->end);
    if (error || is_first)
        return error;
    uintptr_t from = layout->hooks + (uintptr_t)getpagesize();
    if (work->locks_memory)
        VP_BORROW_CALL(borrow, SYS_munlock, work->base + from, layout->region - from);
    return (int)VP_BORROW_CALL(borrow, SYS_madvise, work->base + from, layout->region - from,
                               MADV_DONTNEED);
}

/* In the program, the loader and libc, which are never unloaded. */
static int borrow_thread(struct work *work)
{
    const struct vp_remote *remote = work->remote;
    const struct vp_remote_object *objects[] = {vp_slots_find_libc(remote), remote->objects.items,
                                                vp_remote_find_definer(remote, "_rtld_global_ro")};
    uintptr_t places[VP_COUNT_OF(objects) + 1] = {0};
    for (size_t i = 0, count = 0; i < VP_COUNT_OF(objects); i++)
        if (objects[i] &&
            (places[count] = vp_remote_find_slack(remote, objects[i], VP_BORROW_CODE_SIZE)))
            count++;
    work->locks_memory = vp_proc_status_number(remote->tid, "VmLck:") > 0;
    int error = vp_borrow_run(remote, places, map_all, work, &work->attachment->longest_stop_ns);
    if (error == -EAGAIN)
        return refuse(work, -ENOMEM,
                      "it locks its memory, and the hooks would take it past its limit for that. "
                      "Raise RLIMIT_MEMLOCK.");
    return error == -ETIME
               ? refuse(work, -EAGAIN, "none of its threads could be stopped in time. Try again.")
               : error;
}

static bool write_data(const struct work *work)
{
    size_t size = (size_t)getpagesize();
    VP_AUTO_FREE uint8_t *page = vp_alloc(size, 1);
    memcpy(page, &work->hooks, sizeof work->hooks);
    bool written = vp_remote_write(work->remote, work->base + work->layout.hooks, page, size);
    /* Backwards, so that of two names of one function the first has the door. */
    for (int i = HAS_DOORS ? VP_HEAP_FUNCTION_COUNT : 0; written && i--;) {
        uint8_t door[DOOR_SIZE] = {0xff, 0x25}; /* jmp to the address that follows */
        uintptr_t entry = work->base + work->layout.entries + (uintptr_t)i * VP_HEAP_ENTRY_SIZE;
        memcpy(door + DOOR_SIZE - sizeof entry, &entry, sizeof entry);
        written = vp_remote_write(work->remote, work->hooks.real[i] + work->hooks.door_distance,
                                  door, sizeof door);
    }
    return written;
}

static int redirect(struct vp_remote *remote, uintptr_t base, bool to_hooks)
{
    struct vp_hook_layout layout = vp_hook_layout();
    struct vp_heap_hooks hooks;
    vp_heap_functions targets;
    if (!VP_REMOTE_GET(remote, base + layout.hooks, hooks))
        return -ESRCH;
    if (hooks.region_fd >= 0 || !hooks.stack_end)
        return 0;
    find_targets(&hooks, base + layout.entries, targets);
    return to_hooks ? vp_slots_redirect(remote, hooks.real, targets)
                    : vp_slots_redirect(remote, targets, hooks.real);
}

int vp_attach_undo(struct vp_remote *remote, uintptr_t base)
{
    vp_remote_write(remote, base + vp_hook_layout().region + offsetof(struct vp_heap_region, state),
                    &(uint32_t){VP_HEAP_OFF}, sizeof(uint32_t));
    return redirect(remote, base, false);
}

static int find_functions(struct work *work)
{
    struct vp_remote *remote = work->remote;
    struct vp_proc_stat stat;
    /* A recorder may have been killed together with its helper. Threads then get time to leave. */
    if (work->base && vp_attach_undo(remote, work->base) > 0)
        usleep(LEAVING_TIME_US);
    const struct vp_remote_object *libc = vp_slots_find_libc(remote);
    if (!libc || !vp_proc_read_thread_stat(remote->pid, remote->tid, &stat))
        return -EAGAIN;
    work->hooks.stack_end = (uintptr_t)stat.stack_start ?: UINTPTR_MAX;
    work->hooks.region_fd = -1;
    work->hooks.is_whole = false;
    struct vp_proc_map map, of_libc;
    if (!vp_slots_read_symbols(remote, libc, work->hooks.real) ||
        !vp_remote_find_map(remote, work->hooks.real[VP_HEAP_MALLOC], &map) ||
        !vp_remote_find_map(remote, libc->dynamic, &of_libc) || map.inode != of_libc.inode)
        return refuse(work, -EBUSY, "another tool has hooked its allocator. End that first.");
    return 0;
}

static int attach(struct work *work)
{
    struct vp_remote *remote = work->remote;
    if ((work->base = vp_hook_files_find(remote)))
        VP_REMOTE_GET(remote, work->base + work->layout.hooks, work->hooks);
    int error = check_owner(work) ?: check_program(work) ?: check_process(work) ?: find_functions(work)
                ?: borrow_thread(work);
    if (error)
        return error;
    work->attachment->region->owner = vp_hook_files_this_owner();
    /* The second pass finds what a thread was binding during the first. */
    if (!write_data(work) || redirect(remote, work->base, true) <= 0 ||
        redirect(remote, work->base, true) < 0 ||
        !vp_remote_write(remote,
                         work->base + work->layout.hooks + offsetof(struct vp_heap_hooks, is_whole),
                         &(uint32_t){true}, sizeof(uint32_t))) {
        vp_attach_undo(remote, work->base);
        return refuse(work, -EAGAIN,
                      "this kernel does not let its memory be written through /proc.");
    }
    return 0;
}

static void explain_errno(struct work *work, int error)
{
    if (error == -EACCES || error == -EPERM)
        refuse(work, error,
               "this user may not attach to it. Record as root, or launch it as a command.");
    else if (error == -ENOEXEC)
        refuse(work, error, "it is built for another CPU or word size than the recorder.");
    else if (error == -EAGAIN)
        refuse(work, error, "its loader was at work all the while. Try again.");
    else
        snprintf(work->attachment->refusal, VP_REFUSAL_SIZE, "attaching failed: %s.",
                 strerror(-error));
}

int vp_attach(struct vp_heap_attachment *attachment)
{
    VP_AUTO_REMOTE remote;
    struct work work = {attachment, &remote, vp_hook_layout()};
    attachment->region = NULL;
    attachment->lock_fd = -1;
    attachment->refusal[0] = '\0';
    int error = vp_remote_open(&remote, attachment->pid) ?: attach(&work);
    if (!error) {
        attachment->door_distance = work.hooks.door_distance;
        attachment->lock_fd = remote.fd;
        remote.fd = -1;
        return 0;
    }
    if (attachment->region)
        vp_hook_files_release_region(attachment->region);
    if (!attachment->refusal[0])
        explain_errno(&work, error);
    struct vp_proc_stat stat;
    return vp_proc_read_stat(attachment->pid, &stat) && !stat.ended
               ? (error == -ESRCH ? -EAGAIN : error)
               : -ESRCH;
}

void vp_attach_again(int pid)
{
    VP_AUTO_REMOTE remote;
    uintptr_t base = vp_remote_open(&remote, pid) ? 0 : vp_hook_files_find(&remote);
    if (base)
        redirect(&remote, base, true);
}
