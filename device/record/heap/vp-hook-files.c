#include "vp-hook-files.h"

#include "vp-time.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SEALS = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW,
    /* Out of the way of the numbers that programs and scripts choose. */
    HIGH_DESCRIPTOR = 900,
};

extern const uint8_t vp_heap_image[], vp_heap_image_end[];

static const ElfW(Phdr) * data_segment(void)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)vp_heap_image;
    return (const ElfW(Phdr) *)(vp_heap_image + header->e_phoff) + 1;
}

struct vp_hook_layout vp_hook_layout(void)
{
    const ElfW(Phdr) *data = data_segment();
    uintptr_t end = data->p_vaddr + data->p_memsz;
    return (struct vp_hook_layout){
        ((const ElfW(Ehdr) *)vp_heap_image)->e_entry,
        data->p_vaddr,
        end - sizeof(struct vp_heap_region),
        end,
        vp_reader_make(vp_heap_image + sizeof(ElfW(Ehdr)), data->p_offset - sizeof(ElfW(Ehdr))),
        vp_reader_make(vp_heap_image, (size_t)(vp_heap_image_end - vp_heap_image))};
}

/* ARM's loader refuses a file that is marked for the other float ABI, and takes one without a mark.
 */
int vp_hook_files_fill_hooks(int fd, int region_fd)
{
    ssize_t size = vp_heap_image_end - vp_heap_image;
    ElfW(Ehdr) header = *(const ElfW(Ehdr) *)vp_heap_image;
    if (header.e_machine == EM_ARM)
        header.e_flags &= ~(uint32_t)(EF_ARM_ABI_FLOAT_SOFT | EF_ARM_ABI_FLOAT_HARD);
    off_t place = (off_t)(data_segment()->p_offset + offsetof(struct vp_heap_hooks, region_fd));
    errno = ENOSPC;
    return pwrite(fd, vp_heap_image, (size_t)size, 0) == size &&
                   pwrite(fd, &header, sizeof header, 0) > 0 &&
                   pwrite(fd, &region_fd, sizeof region_fd, place) > 0 &&
                   fcntl(fd, F_ADD_SEALS, SEALS | F_SEAL_WRITE) == 0
               ? 0
               : -errno;
}

struct vp_heap_owner vp_hook_files_this_owner(void)
{
    struct vp_proc_stat stat;
    return (struct vp_heap_owner){vp_proc_read_stat(getpid(), &stat) ? stat.started : 0, getpid()};
}

struct vp_heap_region *vp_hook_files_fill_region(int fd, uint32_t distance)
{
    struct vp_heap_region *region;
    if (ftruncate(fd, sizeof *region) || fcntl(fd, F_ADD_SEALS, SEALS) ||
        (region = mmap(NULL, sizeof *region, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) ==
            MAP_FAILED)
        return NULL;
    region->distance = distance;
    region->seed = (uint32_t)vp_time_now();
    VP_HEAP_STORE(region->state, VP_HEAP_WAITING);
    return region;
}

void vp_hook_files_release_region(struct vp_heap_region *region)
{
    VP_HEAP_STORE(region->state, VP_HEAP_OFF);
    VP_HEAP_STORE(region->owner.pid, 0);
    madvise(region->ring, sizeof region->ring, MADV_REMOVE);
    munmap(region, sizeof *region);
}

static int make_inherited(const char *name)
{
    VP_AUTO_FD fd = (int)syscall(SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct rlimit limit;
    return fd < 0 || getrlimit(RLIMIT_NOFILE, &limit)
               ? -1
               : fcntl(fd, F_DUPFD, (int)VP_MIN(limit.rlim_cur * 7 / 8, HIGH_DESCRIPTOR));
}

static bool append_to_variable(const char *name, const char *text)
{
    const char *before = getenv(name);
    VP_AUTO_FREE char *all = NULL;
    return asprintf(&all, "%s%s%s", before ?: "", before ? ":" : "", text) >= 0 &&
           setenv(name, all, true) == 0;
}

/* AddressSanitizer would end a program in which another library comes before its own. */
struct vp_heap_region *vp_hook_files_preload(uint32_t distance)
{
    int hooks_fd = make_inherited(VP_HOOKS_NAME), region_fd = make_inherited(VP_REGION_NAME);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", hooks_fd);
    if (hooks_fd < 0 || region_fd < 0 || vp_hook_files_fill_hooks(hooks_fd, region_fd) ||
        !append_to_variable("LD_PRELOAD", path) ||
        !append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0"))
        return NULL;
    struct vp_heap_region *region = vp_hook_files_fill_region(region_fd, distance);
    if (region)
        region->owner = vp_hook_files_this_owner();
    return region;
}

bool vp_hook_files_is(const struct vp_proc_map *map, const char *name)
{
    static const char PREFIX[] = "/memfd:";
    return strncmp(map->path, PREFIX, strlen(PREFIX)) == 0 &&
           strcmp(map->path + strlen(PREFIX), name) == 0;
}

bool vp_hook_files_lie_at(const struct vp_remote *remote, uintptr_t base)
{
    struct vp_reader own = vp_hook_layout().code;
    size_t size = vp_reader_left(&own);
    VP_AUTO_FREE uint8_t *code = vp_alloc(size, 1);
    return vp_remote_read(remote, base + sizeof(ElfW(Ehdr)), code, size) &&
           memcmp(code, own.at, size) == 0;
}

/* The region is mapped last, so hooks without one are what is left of an attempt. */
uintptr_t vp_hook_files_find(const struct vp_remote *remote)
{
    VP_AUTO_LINES lines = vp_proc_open_maps(remote->pid);
    for (struct vp_proc_map map; vp_proc_next_map(&lines, &map);) {
        uintptr_t base = (uintptr_t)map.runtime_start - vp_hook_layout().region;
        if (vp_hook_files_is(&map, VP_REGION_NAME) && vp_hook_files_lie_at(remote, base))
            return base;
    }
    return 0;
}

struct vp_heap_owner vp_hook_files_read_owner(const struct vp_remote *remote, uintptr_t base)
{
    struct vp_heap_owner owner;
    uintptr_t at = base + vp_hook_layout().region + offsetof(struct vp_heap_region, owner);
    return base && VP_REMOTE_GET(remote, at, owner) ? owner : (struct vp_heap_owner){0};
}
