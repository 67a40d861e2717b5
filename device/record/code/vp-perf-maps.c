/* A runtime may append to its map, write it anew or replace it, and use an address again for other
 * code. So whole lines are sent as they appear, with their time. If the file has shrunk, or the end
 * of what was sent no longer has its checksum, all is sent again from the start. */
#include "vp-perf-maps.h"

#include "vp-alloc.h"
#include "vp-crc32.h"
#include "vp-file.h"
#include "vp-time.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_INTERVAL (2 * VP_MILLISECOND)
#define LONGEST_SEARCH_INTERVAL (100 * VP_MILLISECOND)

enum {
    STEP = 64 << 10,
    MAX_SENT = 64 << 20,
    /* A map waits while this much is unsent; then it is the samples' turn. */
    MAX_BACKLOG = 1 << 20,
    /* How much of what was sent is read again, to see whether the file has been rewritten. */
    CHECKED_SIZE = 16 << 10,
};

struct watch {
    int pid;
    int own_pid; /* in its namespace */
    bool ended;
    uint64_t next_search, search_interval; /* by vp_time_now() */

    int fd;
    struct stat seen;
    uint64_t seen_at;    /* on the samples' clock */
    uint64_t written_at; /* likewise, of the lines up to the size that was seen */
    off_t done;          /* where the first unsent line starts */
    bool waiting;        /* for the link */
    uint32_t done_crc;
    size_t sent;
};

struct vp_perf_maps {
    struct vp_stream_writer *stream;
    VP_ARRAY(struct watch) watches;
    uint64_t next_poll;
    uint8_t bytes[STEP];
};

struct vp_perf_maps *vp_perf_maps_new(struct vp_stream_writer *stream)
{
    struct vp_perf_maps *maps = VP_NEW(struct vp_perf_maps);
    maps->stream = stream;
    return maps;
}

void vp_perf_maps_free(struct vp_perf_maps *maps)
{
    VP_ARRAY_EACH (watch, maps->watches)
        vp_fd_close(&watch->fd);
    free(maps->watches.items);
    free(maps);
}

static bool is_watched(const struct vp_perf_maps *maps, int pid)
{
    VP_ARRAY_EACH (watch, maps->watches)
        if (watch->pid == pid)
            return true;
    return false;
}

static int pid_in_own_namespace(int pid)
{
    VP_AUTO_LINES lines = vp_lines_open("/proc/%d/status", pid);
    const char *last = strrchr(vp_lines_find(&lines, "NSpid:") ?: "", '\t');
    return last ? atoi(last) : pid;
}

void vp_perf_maps_watch(struct vp_perf_maps *maps, int pid)
{
    if (!is_watched(maps, pid))
        *VP_ARRAY_ADD(maps->watches) = (struct watch){pid, pid_in_own_namespace(pid), .fd = -1,
                                                      .search_interval = POLL_INTERVAL};
}

void vp_perf_maps_fork(struct vp_perf_maps *maps, int pid, int parent_pid)
{
    if (is_watched(maps, parent_pid))
        vp_perf_maps_watch(maps, pid);
}

/* Anyone can write to /tmp, so this follows no link and opens only a plain file. */
static bool open_map(struct watch *watch, const char *path)
{
    struct stat status;
    if (lstat(path, &status) || !S_ISREG(status.st_mode) || status.st_nlink != 1)
        return false;
    if (watch->fd >= 0 && status.st_ino == watch->seen.st_ino &&
        status.st_dev == watch->seen.st_dev)
        return true;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_nlink != 1) {
        vp_fd_close(&fd);
        return false;
    }
    vp_fd_close(&watch->fd);
    watch->fd = fd;
    watch->seen = (struct stat){.st_ino = status.st_ino, .st_dev = status.st_dev};
    watch->done = 0;
    return true;
}

/* A process in a container writes to its own /tmp, under the pid that it knows. */
static void search(struct watch *watch, uint64_t now)
{
    char path[64];
    watch->ended = kill(watch->pid, 0) != 0 && errno == ESRCH;
    watch->search_interval = VP_MIN(2 * watch->search_interval, LONGEST_SEARCH_INTERVAL);
    watch->next_search = now + watch->search_interval;
    snprintf(path, sizeof path, "/proc/%d/root/tmp/perf-%d.map", watch->pid, watch->own_pid);
    if (open_map(watch, path))
        return;
    snprintf(path, sizeof path, "/tmp/perf-%d.map", watch->pid);
    open_map(watch, path);
}

static uint32_t crc_of_done(struct vp_perf_maps *maps, const struct watch *watch)
{
    size_t size = (size_t)VP_MIN(watch->done, CHECKED_SIZE);
    ssize_t got = pread(watch->fd, maps->bytes, size, watch->done - (off_t)size);
    return vp_crc32(0, maps->bytes, (size_t)VP_MAX(got, 0));
}

static uint64_t age_of(struct timespec modified)
{
    uint64_t then = (uint64_t)modified.tv_sec * VP_SECOND + (uint64_t)modified.tv_nsec;
    return vp_growth(then, vp_time_read(CLOCK_REALTIME));
}

/* The file's time is more exact than that of our look, unless the calendar has been set. */
static bool notice_change(struct vp_perf_maps *maps, struct watch *watch,
                          const struct vp_clock *clock)
{
    struct stat status;
    uint64_t before = watch->seen_at;
    watch->seen_at = vp_clock_now(clock);
    if (watch->fd < 0 || fstat(watch->fd, &status))
        return false;
    if (!status.st_nlink)
        watch->next_search = 0;
    if (status.st_size == watch->seen.st_size &&
        status.st_mtim.tv_sec == watch->seen.st_mtim.tv_sec &&
        status.st_mtim.tv_nsec == watch->seen.st_mtim.tv_nsec)
        return false;
    if (status.st_size < watch->done || crc_of_done(maps, watch) != watch->done_crc ||
        (status.st_size == watch->seen.st_size && watch->done > CHECKED_SIZE))
        watch->done = 0;
    uint64_t written_at = vp_growth(age_of(status.st_mtim), watch->seen_at);
    bool is_first_look = !watch->seen.st_mode;
    watch->written_at = VP_MAX(written_at, is_first_look ? watch->written_at : before);
    watch->seen = status;
    return true;
}

static void send_lines(struct vp_perf_maps *maps, struct watch *watch, bool last)
{
    const struct vp_send_queue *queue = &maps->stream->queue;
    watch->waiting = false;
    while (watch->done < watch->seen.st_size && (watch->sent < MAX_SENT || maps->stream->history)) {
        if ((watch->waiting = !last && vp_send_queue_backlog(queue) >= MAX_BACKLOG))
            break;
        ssize_t got = pread(watch->fd, maps->bytes,
                            (size_t)VP_MIN(watch->seen.st_size - watch->done, STEP), watch->done);
        const uint8_t *newline = got > 0 ? memrchr(maps->bytes, '\n', (size_t)got) : NULL;
        if (got <= 0 || (!newline && got < STEP && !last && !watch->ended))
            break;
        size_t size = newline ? (size_t)(newline + 1 - maps->bytes) : (size_t)got;
        VP_STREAM_PUT(
            maps->stream, VP_CHUNK_PERF_MAP,
            .perf_map = {watch->pid, watch->written_at, vp_reader_make(maps->bytes, size)});
        vp_stream_writer_flush(maps->stream);
        watch->done += (off_t)size;
        watch->sent += size;
    }
    watch->done_crc = crc_of_done(maps, watch);
}

static void read_on(struct vp_perf_maps *maps, struct watch *watch, const struct vp_clock *clock,
                    bool last)
{
    if (watch->waiting)
        send_lines(maps, watch, last);
    if (!watch->waiting && (notice_change(maps, watch, clock) || last || watch->ended))
        send_lines(maps, watch, last);
}

static void poll_all(struct vp_perf_maps *maps, const struct vp_clock *clock, bool last)
{
    uint64_t now = vp_time_now();
    maps->next_poll = now + POLL_INTERVAL;
    for (size_t i = maps->watches.count; i-- > 0;) {
        struct watch *watch = &maps->watches.items[i];
        read_on(maps, watch, clock, last);
        if (!watch->waiting && (last || now >= watch->next_search)) {
            search(watch, now);
            read_on(maps, watch, clock, last);
        }
        if (watch->ended && !watch->waiting) {
            vp_fd_close(&watch->fd);
            VP_ARRAY_REMOVE(maps->watches, i);
        }
    }
}

void vp_perf_maps_poll(struct vp_perf_maps *maps, const struct vp_clock *clock)
{
    if (maps->watches.count && vp_time_now() >= maps->next_poll)
        poll_all(maps, clock, false);
}

void vp_perf_maps_finish(struct vp_perf_maps *maps, const struct vp_clock *clock)
{
    poll_all(maps, clock, true);
}
