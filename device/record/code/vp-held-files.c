#include "vp-held-files.h"

#include "vp-alloc.h"
#include "vp-file.h"

#include <linux/memfd.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* The events need the other descriptors. */
    SHARE_OF_DESCRIPTORS = 8,
    /* A descriptor is no help against cp, which writes into the old file. That mostly happens to
     * programs that are being worked on, so new files are copied into memory. */
    NEW_FOR_SECONDS = 3600,
    MAX_COPIED = sizeof(long) == 4 ? 4 << 20 : 64 << 20,
};

struct held {
    uint32_t binary;
    char *path;
    struct stat status;
    int fd; /* also keeps the inode's number from being used again */
    int copy_fd;
};

/* They outlast the recording, so they belong to the process. */
static VP_ARRAY(struct held) files;
static off_t copied;

static int copy_if_new(int fd, const struct stat *status)
{
    if (time(NULL) - status->st_mtime > NEW_FOR_SECONDS || !status->st_nlink ||
        status->st_size > (MAX_COPIED - copied) / 2)
        return -1;
    int copy_fd = (int)syscall(SYS_memfd_create, "vicprof-held", MFD_CLOEXEC);
    if (copy_fd >= 0 &&
        sendfile(copy_fd, fd, &(off_t){0}, (size_t)status->st_size) == status->st_size)
        copied += status->st_size;
    else
        vp_fd_close(&copy_fd);
    return copy_fd;
}

static bool is_at_path(const char *path, const struct stat *then)
{
    struct stat now;
    return stat(path, &now) == 0 && now.st_ino == then->st_ino && now.st_dev == then->st_dev &&
           now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

void vp_held_files_add(uint32_t binary, const char *path, int fd)
{
    struct stat status;
    struct rlimit limit;
    if (fstat(fd, &status) || getrlimit(RLIMIT_NOFILE, &limit) ||
        files.count >= limit.rlim_cur / SHARE_OF_DESCRIPTORS / (is_at_path(path, &status) ? 2 : 1))
        vp_fd_close(&fd);
    else
        *VP_ARRAY_ADD(files) =
            (struct held){binary, vp_strdup(path), status, fd, copy_if_new(fd, &status)};
}

void vp_held_files_drop(uint32_t binary)
{
    for (size_t i = files.count; i--;) {
        struct held *file = &files.items[i];
        if (file->binary != binary)
            continue;
        copied -= file->copy_fd >= 0 ? file->status.st_size : 0;
        vp_fd_close(&file->fd);
        vp_fd_close(&file->copy_fd);
        free(file->path);
        VP_ARRAY_REMOVE(files, i);
    }
}

bool vp_held_files_offer(struct vp_stream_writer *stream, int pid)
{
    bool any = false;
    VP_ARRAY_EACH (file, files) {
        if (is_at_path(file->path, &file->status))
            continue;
        char path[48];
        snprintf(path, sizeof path, "/proc/%d/fd/%d", pid,
                 file->copy_fd >= 0 ? file->copy_fd : file->fd);
        VP_STREAM_PUT(stream, VP_CHUNK_HELD, .detail = {file->binary, .text = path});
        any = true;
    }
    return any;
}
