#include "vp-mapped-file.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MAX_PARTIAL_SIZE = 16 << 20
};

/* Any other file than a regular one might block, or do something, when it is opened. */
static bool map_file(struct vp_mapped_file *file, const char *path, const struct vp_proc_map *map,
                     bool on_other_device)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return false;
    VP_AUTO_FD fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) || (uint64_t)status.st_size > SIZE_MAX)
        return false;
    if (on_other_device ? status.st_dev == map->device : status.st_ino != map->inode)
        return false;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return false;
    *file = (struct vp_mapped_file){.bytes = bytes, .size = (size_t)status.st_size, .fd = fd};
    fd = -1;
    return true;
}

/* Only root may use map_files, but a library in a memfd is mostly still open. */
static bool map_open_file(struct vp_mapped_file *file, int pid, const struct vp_proc_map *map,
                          char source[VP_SOURCE_SIZE])
{
    snprintf(source, VP_SOURCE_SIZE, "/proc/%d/fd", pid);
    DIR *folder = map->deleted ? opendir(source) : NULL;
    if (!folder)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        struct stat status;
        snprintf(source, VP_SOURCE_SIZE, "/proc/%d/fd/%s", pid, entry->d_name);
        found = stat(source, &status) == 0 && status.st_dev == map->device &&
                map_file(file, source, map, false);
    }
    closedir(folder);
    return found;
}

static bool map_through_proc(struct vp_mapped_file *file, int pid, const struct vp_proc_map *map,
                             char source[VP_SOURCE_SIZE])
{
    snprintf(source, VP_SOURCE_SIZE, "/proc/%d/exe", pid);
    if (map_file(file, source, map, false))
        return true;
    snprintf(source, VP_SOURCE_SIZE, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
             map->runtime_start, map->runtime_end);
    if (map_file(file, source, map, false))
        return true;
    snprintf(source, VP_SOURCE_SIZE, "/proc/%d/root%s", pid, map->path);
    if (map_file(file, source, map, false) || map_open_file(file, pid, map, source))
        return true;
    source[0] = '\0';
    return false;
}

/* The last resort, as Linux 3.18 has map_files only with CONFIG_CHECKPOINT_RESTORE. Code, unwind
 * tables and build id are all loaded, so they can be read back from the process. */
static void copy_loaded_parts(struct vp_mapped_file *file, int pid,
                              const struct vp_proc_map *wanted)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    VP_AUTO_FD memory = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t *bytes = memory < 0 ? MAP_FAILED
                                : mmap(NULL, MAX_PARTIAL_SIZE, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return;

    size_t size = 0;
    VP_AUTO_LINES lines = vp_proc_open_maps(pid);
    for (struct vp_proc_map map; vp_proc_next_map(&lines, &map);) {
        uint64_t length = map.runtime_end - map.runtime_start;
        if (map.inode == wanted->inode && map.device == wanted->device && map.readable &&
            map.file_offset + length <= MAX_PARTIAL_SIZE &&
            pread(memory, bytes + map.file_offset, (size_t)length, (off_t)map.runtime_start) > 0)
            size = VP_MAX(size, (size_t)(map.file_offset + length));
    }
    munmap(bytes + size, MAX_PARTIAL_SIZE - size);
    *file = (struct vp_mapped_file){
        .bytes = size ? bytes : NULL, .size = size, .partial = true, .fd = -1};
}

static bool is_on_overlay(const char *path)
{
    enum {
        OVERLAY_MAGIC = 0x794c7630
    };
    struct statfs system;
    return statfs(path, &system) == 0 && system.f_type == OVERLAY_MAGIC;
}

/* An overlay may give other inode numbers than the file system below it, which maps shows. Anywhere
 * else, another file at the path is a namesake outside the process's container. */
static bool map_on_overlay(struct vp_mapped_file *file, int pid, const struct vp_proc_map *map,
                           char source[VP_SOURCE_SIZE])
{
    snprintf(source, VP_SOURCE_SIZE, "/proc/%d/root%s", pid, map->path);
    if (is_on_overlay(source) && map_file(file, source, map, true))
        return true;
    source[0] = '\0';
    return is_on_overlay(map->path) && map_file(file, map->path, map, true);
}

struct vp_mapped_file vp_mapped_file_load(int pid, const struct vp_proc_map *map,
                                          char source[VP_SOURCE_SIZE])
{
    struct vp_mapped_file file = {.fd = -1};
    source[0] = '\0';
    if (map_file(&file, map->path, map, false) || map_through_proc(&file, pid, map, source))
        return file;
    if (map->deleted || !map_on_overlay(&file, pid, map, source))
        copy_loaded_parts(&file, pid, map);
    return file;
}

void vp_mapped_file_unload(struct vp_mapped_file *file)
{
    if (file->bytes)
        munmap((void *)file->bytes, file->size);
    *file = (struct vp_mapped_file){.fd = -1};
}

bool vp_mapped_file_is_foreign(const struct vp_mapped_file *file)
{
    return file->bytes && (file->size < SELFMAG || memcmp(file->bytes, ELFMAG, SELFMAG) != 0);
}

void vp_mapped_file_release_pages(const struct vp_mapped_file *file)
{
    if (file->bytes && !file->partial)
        madvise((void *)file->bytes, file->size, MADV_DONTNEED);
}

static void replace_page(int number, siginfo_t *info, void *context)
{
    uintptr_t page_size = (uintptr_t)getpagesize();
    uint8_t *page = (uint8_t *)info->si_addr - ((uintptr_t)info->si_addr & (page_size - 1));
    if (info->si_code == BUS_ADRERR &&
        mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

void vp_mapped_file_survive_truncation(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_page, .sa_flags = SA_SIGINFO},
              NULL);
}
