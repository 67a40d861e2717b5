#include "vp-catches-command.h"

#include "vp-file.h"
#include "vp-store.h"
#include "vp-time.h"
#include "vp-trigger.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#define HOME_OPTION "--home="
#define PATIENCE (60 * VP_SECOND)

enum {
    POLL_US = 50000,
    /* A catch starts with its triggers, which fit in this. */
    HEAD_SIZE = 16 << 10,
};

/* The value of a key in the state, or "". */
static const char *find_fact(const struct vp_buffer *state, const char *key)
{
    struct vp_reader chunks = vp_reader_make(state->bytes, state->size);
    for (struct vp_chunk chunk; vp_chunk_next(&chunks, &chunk, NULL);) {
        VP_AUTO_CODEC codec = {chunk};
        for (struct vp_entry entry; chunk.type == VP_CHUNK_INFO && vp_codec_read(&codec, &entry);)
            if (strcmp(entry.info.key, key) == 0)
                return entry.info.value;
    }
    return "";
}

static uint64_t count_snapshots(const struct vp_store *store)
{
    VP_AUTO_BUFFER state = {0};
    vp_store_read_state(store, &state);
    return strtoull(find_fact(&state, "snapshots"), NULL, 10);
}

/* Until the watch has ended, or has dealt with more snapshots than these. False if it does neither.
 */
static bool await(const struct vp_store *store, int watcher, uint64_t snapshots,
                  struct vp_stream_writer *stream)
{
    for (uint64_t deadline = vp_time_now() + PATIENCE; vp_time_now() < deadline; usleep(POLL_US)) {
        if (vp_store_watcher(store) != watcher || count_snapshots(store) > snapshots)
            return true;
        vp_stream_writer_keep_alive(stream);
    }
    vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "watch-silent",
                            "The watch (process %d) has not answered for a minute.", watcher);
    return false;
}

static void snapshot(const struct vp_store *store, struct vp_stream_writer *stream)
{
    int watcher = vp_store_watcher(store);
    uint64_t before = count_snapshots(store);
    if (watcher <= 0 || kill(watcher, VP_SNAPSHOT_SIGNAL)) {
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "no-watch",
                                "No watch is running. 'vicprof watch --detach' starts one.");
        return;
    }
    if (!await(store, watcher, before, stream))
        return;
    VP_AUTO_BUFFER state = {0};
    vp_store_read_state(store, &state);
    const char *problem = count_snapshots(store) > before
                              ? find_fact(&state, "snapshot_why")
                              : "The watch ended before it had saved the snapshot.";
    if (*problem)
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "catch-skipped", "%s", problem);
}

static void stop(const struct vp_store *store, struct vp_stream_writer *stream)
{
    int watcher = vp_store_watcher(store);
    if (watcher > 0 && kill(watcher, SIGTERM) == 0 && await(store, watcher, UINT64_MAX, stream))
        vp_stream_writer_info_number(stream, "stopped", 1);
}

static void describe_catch(const char *path, char text[VP_TRIGGER_TEXT_SIZE])
{
    uint8_t head[HEAD_SIZE];
    VP_AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, head, sizeof head);
    struct vp_reader chunks = vp_reader_make(head, (size_t)VP_MAX(size, 0));
    VP_ARRAY(struct vp_trigger_entry) triggers = {0};
    for (struct vp_chunk chunk; vp_chunk_next(&chunks, &chunk, NULL);) {
        VP_AUTO_CODEC codec = {chunk};
        for (struct vp_entry entry;
             chunk.type == VP_CHUNK_TRIGGERS && vp_codec_read(&codec, &entry);)
            *VP_ARRAY_ADD(triggers) = entry.trigger;
    }
    *text = '\0';
    if (triggers.count)
        vp_trigger_describe(vp_trigger_find_chief(triggers.items, triggers.count), text);
    free(triggers.items);
}

static void write_status(const struct vp_store *store, struct vp_stream_writer *stream)
{
    int watcher = vp_store_watcher(store);
    vp_stream_writer_flush(stream);
    vp_store_read_state(store, &stream->chunks.chunks);
    vp_stream_writer_info_number(stream, "pid", (uint64_t)VP_MAX(watcher, 0));
    vp_stream_writer_info_number(stream, "now_ns", vp_time_read(CLOCK_BOOTTIME));
    VP_AUTO_CATCHES catches = vp_store_list(store);
    VP_ARRAY_EACH (each, catches) {
        char text[VP_TRIGGER_TEXT_SIZE];
        describe_catch(each->path, text);
        vp_stream_writer_info(stream, "catch", each->path);
        vp_stream_writer_info(stream, "catch_trigger", text);
        vp_stream_writer_info_number(stream, "catch_bytes", each->size);
        vp_stream_writer_info_number(stream, "catch_lasts",
                                     strncmp(each->path, store->lasting, strlen(store->lasting)) ==
                                         0);
    }
}

void vp_catches_command(char **arguments, struct vp_stream_writer *stream)
{
    bool has_home = *arguments && strncmp(*arguments, HOME_OPTION, strlen(HOME_OPTION)) == 0;
    struct vp_store store;
    vp_store_find(&store, has_home ? *arguments++ + strlen(HOME_OPTION) : NULL);
    const char *request = *arguments ?: "";
    int error = 0;
    if (strcmp(request, "snapshot") == 0)
        snapshot(&store, stream);
    else if (strcmp(request, "stop") == 0)
        stop(&store, stream);
    else if (strcmp(request, "tidy") == 0)
        vp_store_tidy(&store);
    else if (strcmp(request, "remove") == 0 && arguments[1])
        error = vp_store_remove(&store, arguments[1]);
    else if (strcmp(request, "status") != 0)
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "usage", "There is no request '%s'.",
                                request);
    if (error)
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "not-removed",
                                "Cannot remove %s from the robot: %s.", arguments[1],
                                strerror(-error));
    write_status(&store, stream);
}
