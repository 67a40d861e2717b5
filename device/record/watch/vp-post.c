#include "vp-post.h"

#include "vp-crc32.h"
#include "vp-fixed-text.h"
#include "vp-time.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TEXT_SIZE = 512,
    ENOUGH_OF_A_KIND = 3,
    PARTING_TRIES = 100,
    PARTING_POLL_US = 20000,
};

struct vp_post {
    const struct vp_record_request *options;
    struct vp_stream_writer *stream;
    struct vp_store store;
    int lock_fd;
    bool is_on_duty;
    struct vp_quota quota;
    uint64_t began_at; /* by the clock that counts from the boot */
    char target[TEXT_SIZE];

    uint64_t saved, skipped, snapshots;
    char skipped_why[TEXT_SIZE], snapshot_why[TEXT_SIZE];
    /* Of the catch that is being saved. */
    char chief[VP_TRIGGER_TEXT_SIZE];
    bool has_snapshot;
};

/* To the process that waits for a detached watch to be on duty. */
static int parent_fd = -1;

static void put_number(struct vp_chunk_writer *state, const char *key, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    VP_PUT(state, VP_CHUNK_INFO, .info = {key, text});
}

/* `ending` is NULL while it runs. */
static void write_state(const struct vp_post *post, const char *ending)
{
    const struct vp_record_request *options = post->options;
    char triggers[TEXT_SIZE] = "";
    for (vp_words word = options->triggers; *word; word++)
        vp_text_append(triggers, sizeof triggers, ",", *word);
    struct vp_chunk_writer state = {0};
    VP_PUT(&state, VP_CHUNK_INFO, .info = {"target", post->target});
    VP_PUT(&state, VP_CHUNK_INFO, .info = {"triggers", triggers});
    VP_PUT(&state, VP_CHUNK_INFO, .info = {"skipped_why", post->skipped_why});
    VP_PUT(&state, VP_CHUNK_INFO, .info = {"snapshot_why", post->snapshot_why});
    if (ending)
        VP_PUT(&state, VP_CHUNK_INFO, .info = {"ending", ending});
    put_number(&state, "detached", options->detach);
    put_number(&state, "began_ns", post->began_at);
    put_number(&state, "saved", post->saved);
    put_number(&state, "skipped", post->skipped);
    put_number(&state, "snapshots", post->snapshots);
    vp_chunk_writer_seal(&state);
    vp_store_write_state(&post->store, &state.chunks);
    vp_chunk_writer_clear(&state);
}

/* An attached watch's catches leave at once, so those that wait take nothing from them. */
static void set_quota(struct vp_post *post)
{
    post->quota = (struct vp_quota){post->options->max_catches, post->options->max_bytes};
    VP_AUTO_CATCHES waiting =
        post->options->detach ? (vp_catch_list){0} : vp_store_list(&post->store);
    post->quota.count += waiting.count;
    VP_ARRAY_EACH (each, waiting)
        post->quota.bytes += each->size;
    if (!vp_store_allows(&post->store, post->quota, 0))
        vp_stream_writer_tell(post->stream, VP_NOTICE_WARNING, "quota-full",
                              "The quota is full, so nothing will be saved until the catches that "
                              "wait are collected with 'vicprof watch --collect'.");
}

struct vp_post *vp_post_take(const struct vp_record_request *options,
                             struct vp_stream_writer *stream, const char *target)
{
    struct vp_post *post = VP_NEW(struct vp_post);
    post->options = options;
    post->stream = stream;
    post->began_at = vp_time_read(CLOCK_BOOTTIME);
    snprintf(post->target, sizeof post->target, "%s", target);
    vp_store_find(&post->store, options->home);
    post->lock_fd = vp_store_lock(&post->store);
    if (post->lock_fd >= 0) {
        prctl(PR_SET_NAME, "vicprof-watch");
        set_quota(post);
        return post;
    }
    if (post->lock_fd == -EBUSY)
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "watch-running",
                                "A watch is running already. 'vicprof watch --status' tells of it, "
                                "and --stop ends it.");
    else
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "no-folder",
                                "The watch cannot use %.200s: %s. It must be this user's alone.",
                                post->store.fleeting, strerror(-post->lock_fd));
    free(post);
    return NULL;
}

void vp_post_leave(struct vp_post *post)
{
    if (!post)
        return;
    if (post->is_on_duty)
        write_state(post, post->stream->first_error);
    vp_fd_close(&post->lock_fd);
    free(post);
}

/* systemd ends all of a service's processes with it, and the robot's adbd is started anew after
 * each connection. These are the places of its two kinds of hierarchy. */
static void leave_service(void)
{
    static const char *const ROOTS[] = {"/sys/fs/cgroup/systemd/cgroup.procs",
                                        "/sys/fs/cgroup/unified/cgroup.procs",
                                        "/sys/fs/cgroup/cgroup.procs"};
    for (size_t i = 0; i < VP_COUNT_OF(ROOTS) && access("/run/systemd/system", F_OK) == 0; i++)
        vp_file_write(ROOTS[i], "0");
}

int vp_post_detach(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return -errno;
    pid_t watch = fork();
    int error = watch < 0 ? -errno : 0;
    if (watch > 0) {
        close(ends[1]);
        int status = 0;
        if (read(ends[0], &(char){0}, 1) != 1)
            waitpid(watch, &status, 0);
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
    }
    close(ends[0]);
    parent_fd = ends[1];
    if (!error) {
        setsid();
        signal(SIGHUP, SIG_IGN);
    }
    return error;
}

static void let_go_of_host(struct vp_post *post)
{
    struct vp_stream_writer *stream = post->stream;
    if (!post->options->home)
        leave_service();
    vp_stream_writer_end(stream);
    for (int i = 0; i < PARTING_TRIES &&
                    vp_send_queue_backlog(&stream->queue) + vp_send_queue_in_flight(&stream->queue);
         i++) {
        usleep(PARTING_POLL_US);
        vp_send_queue_send(&stream->queue);
    }
    vp_send_queue_close(&stream->queue);
    stream->is_mute = true;
    stream->queue.error = 0;
    stream->queue.pending->size = stream->queue.pending_sent = 0;

    VP_AUTO_FD nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    if (chdir("/") == 0 && write(parent_fd, "", 1) == 1)
        vp_fd_close(&parent_fd);
}

void vp_post_go_on_duty(struct vp_post *post)
{
    if (!post)
        return;
    post->is_on_duty = true;
    write_state(post, NULL);
    vp_stream_writer_tell(post->stream, VP_NOTICE_INFO, "watching", post->target);
    if (post->options->detach)
        let_go_of_host(post);
}

/* The robot's calendar may start anew at each boot, so the time alone makes no name unique. */
static void make_name(const struct vp_catch *facts, char *name, size_t size)
{
    const struct vp_trigger_entry *chief =
        vp_trigger_find_chief(facts->triggers, facts->trigger_count);
    time_t seconds =
        (time_t)((facts->end_unix_ns - vp_growth(chief->to_ns, facts->end_ns)) / VP_SECOND);
    struct tm calendar;
    size_t length = strftime(name, size, "%Y%m%d-%H%M%S", gmtime_r(&seconds, &calendar));
    char boot[64];
    vp_file_read(boot, sizeof boot, "/proc/sys/kernel/random/boot_id");
    snprintf(name + length, size - length, "-%s-%08" PRIx32 ".vprof",
             vp_trigger_kind_name(chief->kind),
             vp_crc32(vp_crc32(0, boot, strlen(boot)), &facts->end_ns, sizeof facts->end_ns));
}

/* What comes again and again must leave room for the glitch that comes once. */
void vp_post_save(const struct vp_post *post, const struct vp_batch *batch,
                  const struct vp_catch *facts, struct vp_outcome *outcome)
{
    const struct vp_record_request *options = post->options;
    const char *kind =
        vp_trigger_kind_name(vp_trigger_find_chief(batch->entries, batch->count)->kind);
    bool is_repeat = options->detach && !batch->is_news &&
                     vp_store_count(&post->store, kind) >= ENOUGH_OF_A_KIND;
    uint64_t parts = is_repeat ? 2 : 1;
    struct vp_quota quota = {(post->quota.count + parts - 1) / parts, post->quota.bytes / parts};
    *outcome = (struct vp_outcome){-EDQUOT, .is_repeat = is_repeat};
    if (!vp_store_allows(&post->store, quota, 0))
        return;
    char name[64];
    make_name(facts, name, sizeof name);
    VP_AUTO_BUFFER file = vp_catch_encode(post->stream->history, facts);
    if (file.failed)
        outcome->error = -ENOMEM;
    else if (vp_store_allows(&post->store, quota, file.size))
        outcome->error = vp_store_save(&post->store, name, &file, options->detach, outcome->path);
}

void vp_post_expect(struct vp_post *post, const struct vp_batch *batch)
{
    vp_trigger_describe(vp_trigger_find_chief(batch->entries, batch->count), post->chief);
    post->has_snapshot = false;
    for (size_t i = 0; i < batch->count; i++)
        post->has_snapshot |= batch->entries[i].kind == VP_TRIGGER_SNAPSHOT;
}

static const char *explain(const struct vp_outcome *outcome)
{
    if (outcome->error == -EDQUOT && outcome->is_repeat)
        return "several like it wait already, and half of the quota is kept for others. Collect "
               "them";
    if (outcome->error == -EDQUOT)
        return "the quota is full. Collect the catches, or raise --max-catches or --max-bytes";
    return outcome->error == -ENOSPC ? "the robot's disk is nearly full"
                                     : strerror(-outcome->error);
}

void vp_post_report(struct vp_post *post, const struct vp_outcome *outcome)
{
    *(outcome->error ? &post->skipped : &post->saved) += 1;
    if (outcome->error)
        snprintf(post->skipped_why, sizeof post->skipped_why, "A catch (%s) was not saved: %s.",
                 post->chief, explain(outcome));
    if (post->has_snapshot) {
        post->snapshots++;
        strcpy(post->snapshot_why, outcome->error ? post->skipped_why : "");
    }
    write_state(post, NULL);
    if (outcome->error)
        vp_stream_writer_tell(post->stream, VP_NOTICE_WARNING, "catch-skipped", post->skipped_why);
    else
        vp_stream_writer_tell(post->stream, VP_NOTICE_INFO, "caught", outcome->path);
}
