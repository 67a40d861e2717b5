#include "vp-store.h"

#include "vp-file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define CATCH_SUFFIX ".vprof"
#define PART_SUFFIX ".part"
#define LOCK_NAME "lock"
#define STATE_NAME "state"

enum {
    /* What must stay free of a disk: a tenth, within these bounds. */
    LEAST_SPARE = 4 << 20,
    MOST_SPARE = 256 << 20,
    MOST_IN_MEMORY = 16 << 20,
    MOST_STATE = 16 << 10,
};

static void join(char path[PATH_MAX], const char *folder, const char *name)
{
    snprintf(path, PATH_MAX, "%.*s/%.*s", VP_FOLDER_SIZE - 1, folder, NAME_MAX, name);
}

/* Root's do not go by the environment, which differs between ADB and SSH. */
void vp_store_find(struct vp_store *store, const char *home)
{
    struct stat status;
    bool has_data = stat("/data", &status) == 0 && S_ISDIR(status.st_mode);
    bool is_root = !home && geteuid() == 0;
    if (is_root)
        strcpy(store->lasting, has_data ? "/data/victor-profiler" : "/var/lib/victor-profiler");
    else
        snprintf(store->lasting, sizeof store->lasting, "%s%s", home ?: getenv("HOME") ?: "",
                 home ? "" : "/.victor-profiler-watch");
    snprintf(store->fleeting, sizeof store->fleeting, "%.*s", VP_FOLDER_SIZE - 1,
             is_root ? "/run/victor-profiler-watch" : store->lasting);
}

static bool has_two_folders(const struct vp_store *store)
{
    return strcmp(store->lasting, store->fleeting) != 0;
}

/* Others may write to /data, so a folder that is theirs, or a link, is not used. */
static int open_folder(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0)
        return -errno;
    if (fstat(fd, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 0022))
        return fd;
    close(fd);
    return -EACCES;
}

static int make_folder(const char *folder)
{
    if (mkdir(folder, 0700))
        return errno == EEXIST ? open_folder(folder) : -errno;
    int fd = open_folder(folder);
    VP_AUTO_FD parent = openat(fd, "..", O_RDONLY | O_CLOEXEC);
    fsync(parent);
    return fd;
}

static bool ends_in(const char *name, const char *suffix)
{
    size_t length = strlen(name);
    return length > strlen(suffix) && strcmp(name + length - strlen(suffix), suffix) == 0;
}

static void list_folder(const char *folder, const char *suffix, vp_catch_list *list)
{
    int fd = open_folder(folder);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries) {
        vp_fd_close(&fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        char path[PATH_MAX];
        struct stat status;
        join(path, folder, entry->d_name);
        if (ends_in(entry->d_name, suffix) && lstat(path, &status) == 0 && S_ISREG(status.st_mode))
            *VP_ARRAY_ADD(*list) = (struct vp_stored_catch){vp_strdup(path), status.st_size};
    }
    closedir(entries);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(strrchr(((const struct vp_stored_catch *)a)->path, '/'),
                  strrchr(((const struct vp_stored_catch *)b)->path, '/'));
}

static vp_catch_list list_both(const struct vp_store *store, const char *suffix)
{
    vp_catch_list list = {0};
    list_folder(store->lasting, suffix, &list);
    if (has_two_folders(store))
        list_folder(store->fleeting, suffix, &list);
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_names);
    return list;
}

vp_catch_list vp_store_list(const struct vp_store *store)
{
    return list_both(store, CATCH_SUFFIX);
}

void vp_catch_list_clear(vp_catch_list *list)
{
    VP_ARRAY_EACH (each, *list)
        free(each->path);
    free(list->items);
}

static uint64_t total_size(const vp_catch_list *list)
{
    uint64_t size = 0;
    VP_ARRAY_EACH (each, *list)
        size += each->size;
    return size;
}

/* The folder may not be there yet. */
static bool has_room(const char *folder, uint64_t size)
{
    char parent[VP_FOLDER_SIZE];
    struct statvfs disk;
    if (statvfs(folder, &disk) && statvfs(dirname(strcpy(parent, folder)), &disk))
        return true;
    uint64_t tenth = (uint64_t)disk.f_blocks * disk.f_frsize / 10;
    return (uint64_t)disk.f_bavail * disk.f_frsize >=
           size + VP_MIN(VP_MAX(tenth, LEAST_SPARE), MOST_SPARE);
}

/* Under its name only once it is whole; if it `lasts`, only once it is on the disk. */
static int write_file(int folder, const char *name, const struct vp_buffer *bytes, bool lasts)
{
    char part[NAME_MAX + 1];
    snprintf(part, sizeof part, "%s" PART_SUFFIX, name);
    VP_AUTO_FD fd = openat(folder, part, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int error = fd < 0 ? errno : 0;
    for (size_t done = 0; !error && done < bytes->size;) {
        ssize_t written = write(fd, bytes->bytes + done, bytes->size - done);
        error = written < 0 ? errno : 0;
        done += (size_t)written;
    }
    if (!error && ((lasts && fsync(fd)) || renameat(folder, part, folder, name)))
        error = errno;
    if (error)
        unlinkat(folder, part, 0);
    else if (lasts)
        fsync(folder);
    return -error;
}

static int save_in(const struct vp_store *store, const char *folder, const char *name,
                   const struct vp_buffer *bytes)
{
    VP_AUTO_CATCHES in_memory = {0};
    if (folder == store->fleeting && has_two_folders(store)) {
        list_folder(folder, CATCH_SUFFIX, &in_memory);
        if (total_size(&in_memory) + bytes->size > MOST_IN_MEMORY)
            return -ENOSPC;
    }
    if (!has_room(folder, bytes->size))
        return -ENOSPC;
    VP_AUTO_FD fd = make_folder(folder);
    return fd < 0 ? fd : write_file(fd, name, bytes, true);
}

/* A name is DATE-TIME-KIND-CHECKSUM.vprof. */
unsigned vp_store_count(const struct vp_store *store, const char *kind)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "*[0-9]-%s-????????" CATCH_SUFFIX, kind);
    VP_AUTO_CATCHES waiting = vp_store_list(store);
    unsigned count = 0;
    VP_ARRAY_EACH (each, waiting)
        count += fnmatch(pattern, each->path, 0) == 0;
    return count;
}

bool vp_store_allows(const struct vp_store *store, struct vp_quota quota, uint64_t size)
{
    VP_AUTO_CATCHES waiting = vp_store_list(store);
    return waiting.count < quota.count && total_size(&waiting) + size <= quota.bytes;
}

int vp_store_save(const struct vp_store *store, const char *name, const struct vp_buffer *bytes,
                  bool prefers_lasting, char path[PATH_MAX])
{
    const char *first = prefers_lasting ? store->lasting : store->fleeting;
    const char *second = prefers_lasting ? store->fleeting : store->lasting;
    int error = save_in(store, first, name, bytes);
    bool took_second = error && has_two_folders(store) && !save_in(store, second, name, bytes);
    join(path, took_second ? second : first, name);
    return took_second ? 0 : error;
}

int vp_store_remove(const struct vp_store *store, const char *name)
{
    VP_AUTO_CATCHES waiting = vp_store_list(store);
    VP_ARRAY_EACH (each, waiting)
        if (strcmp(strrchr(each->path, '/') + 1, name) == 0 && unlink(each->path) &&
            errno != ENOENT)
            return -errno;
    return 0;
}

/* A lock of this sort tells its holder's pid, and a child does not inherit it. */
int vp_store_lock(const struct vp_store *store)
{
    VP_AUTO_FD folder = make_folder(store->fleeting);
    if (folder < 0)
        return folder;
    int fd = openat(folder, LOCK_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    if (fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK})) {
        close(fd);
        return -EBUSY;
    }
    VP_AUTO_CATCHES parts = list_both(store, PART_SUFFIX);
    VP_ARRAY_EACH (part, parts)
        unlink(part->path);
    return fd;
}

int vp_store_watcher(const struct vp_store *store)
{
    VP_AUTO_FD folder = open_folder(store->fleeting);
    VP_AUTO_FD fd = openat(folder, LOCK_NAME, O_RDONLY | O_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK};
    return fd < 0 || fcntl(fd, F_GETLK, &lock) || lock.l_type == F_UNLCK ? 0 : lock.l_pid;
}

void vp_store_write_state(const struct vp_store *store, const struct vp_buffer *chunks)
{
    VP_AUTO_FD folder = open_folder(store->fleeting);
    write_file(folder, STATE_NAME, chunks, false);
}

void vp_store_read_state(const struct vp_store *store, struct vp_buffer *chunks)
{
    VP_AUTO_FD folder = open_folder(store->fleeting);
    VP_AUTO_FD fd = openat(folder, STATE_NAME, O_RDONLY | O_CLOEXEC);
    uint8_t bytes[MOST_STATE];
    ssize_t size = fd < 0 ? 0 : read(fd, bytes, sizeof bytes);
    vp_buffer_bytes(chunks, bytes, (size_t)VP_MAX(size, 0));
}

void vp_store_tidy(const struct vp_store *store)
{
    VP_AUTO_FD lock = vp_store_lock(store);
    VP_AUTO_FD folder = lock < 0 ? -1 : open_folder(store->fleeting);
    if (folder < 0)
        return;
    unlinkat(folder, STATE_NAME, 0);
    unlinkat(folder, LOCK_NAME, 0);
    rmdir(store->fleeting);
    rmdir(store->lasting);
}
