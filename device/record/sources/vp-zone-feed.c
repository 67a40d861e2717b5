#include "vp-zone-feed.h"

#include "vp-time.h"
#include "vp-zone-region.h"

#include <errno.h>
#include <unistd.h>

/* Below the session's tick, so that a calm feed causes no wake-up of its own. */
#define CALM_INTERVAL (100 * VP_MILLISECOND)
#define HASTY_INTERVAL (20 * VP_MILLISECOND)
#define HASTE_TIME (400 * VP_MILLISECOND)
/* Zones appear with new code, so a process is searched for this long after it has mapped some. */
#define SEARCH_TIME (2 * VP_SECOND)
/* The kernel's records, which tell when a process died, are read within this time. */
#define MOURNING_TIME (400 * VP_MILLISECOND)

enum {
    /* Each takes 14 MB of a 32-bit address space. */
    MAX_SOURCES = 64,
    /* The share of a ring, in percent, that may fill in one hasty interval without haste. */
    CALM_FILLING = 2,
};

struct vp_zone_feed {
    struct vp_zone_sink sink;
    VP_ARRAY(struct vp_zone_reader *) readers;
    /* By vp_time_now(). */
    uint64_t polled_at, hasty_until, searched_all_at;
    bool warned;
};

void vp_zone_feed_announce(void)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    setenv(VP_ZONE_RECORDER_VARIABLE, pid, true);
}

static bool has_source(const struct vp_zone_feed *feed, int pid)
{
    VP_ARRAY_EACH (reader, feed->readers)
        if (vp_zone_reader_pid(*reader) == pid && !vp_zone_reader_died_unawares(*reader))
            return true;
    return false;
}

static void add_source(struct vp_zone_feed *feed, const struct vp_process *process, uint64_t now)
{
    struct vp_zone_reader *reader;
    int error = vp_zone_reader_open(&reader, &feed->sink, process->entry.id);
    if (!error && feed->readers.count < MAX_SOURCES) {
        *VP_ARRAY_ADD(feed->readers) = reader;
        feed->hasty_until = now + HASTE_TIME;
        return;
    }
    if (!error)
        vp_zone_reader_close(reader);
    if ((!error || error == -EPROTO) && !feed->warned) {
        feed->warned = true;
        vp_stream_writer_notice(feed->sink.pipeline->stream, VP_NOTICE_WARNING, "zones-missed",
                                "The zones of %s (%d) are left out. %s", process->name,
                                process->entry.id,
                                error ? "Build it with this version of the zones library."
                                      : "Record fewer processes that have zones.");
    }
}

/* Looks at the processes whose code has changed since a time on the samples' clock. */
static void search(struct vp_zone_feed *feed, uint64_t since, uint64_t now)
{
    const struct vp_id_table *processes = &feed->sink.pipeline->tasks->processes;
    for (struct vp_process *process = NULL; (process = vp_id_table_next(processes, process));)
        if (process->changed_at >= since && !process->is_kernel_thread &&
            !has_source(feed, process->entry.id))
            add_source(feed, process, now);
}

static void search_where_likely(struct vp_zone_feed *feed, uint64_t now)
{
    const struct vp_pipeline *pipeline = feed->sink.pipeline;
    /* For a program that was slow to start. The whole system has too many files for that. */
    if (!pipeline->options->whole_system && now >= feed->searched_all_at + SEARCH_TIME) {
        feed->searched_all_at = now;
        search(feed, 0, now);
    } else {
        uint64_t since = VP_MAX(now, feed->sink.started + SEARCH_TIME) - SEARCH_TIME;
        search(feed, since + pipeline->clock.offset, now);
    }
}

struct vp_zone_feed *vp_zone_feed_new(struct vp_pipeline *pipeline, struct vp_tracks *tracks)
{
    struct vp_zone_feed *feed = VP_NEW(struct vp_zone_feed);
    uint64_t now = vp_time_now();
    feed->sink = (struct vp_zone_sink){.pipeline = pipeline, .tracks = tracks, .started = now};
    feed->polled_at = feed->searched_all_at = now;
    if (pipeline->options->command)
        feed->hasty_until = now + HASTE_TIME;
    search(feed, 0, now);
    return feed;
}

void vp_zone_feed_free(struct vp_zone_feed *feed)
{
    if (!feed)
        return;
    VP_ARRAY_EACH (reader, feed->readers)
        vp_zone_reader_close(*reader);
    free(feed->readers.items);
    free(feed);
}

void vp_zone_feed_finish(struct vp_zone_feed *feed, uint64_t stopped)
{
    feed->sink.stopped = stopped;
    VP_ARRAY_EACH (reader, feed->readers)
        vp_zone_reader_finish(*reader);
}

void vp_zone_feed_poll(struct vp_zone_feed *feed, uint64_t now)
{
    uint64_t elapsed = now - feed->polled_at;
    if (elapsed < (feed->polled_at < feed->hasty_until ? HASTY_INTERVAL : CALM_INTERVAL))
        return;
    feed->polled_at = now;
    for (size_t i = feed->readers.count; i--;) {
        struct vp_zone_reader *reader = feed->readers.items[i];
        bool alive = vp_zone_reader_is_alive(reader);
        if (vp_zone_reader_drain(reader) * HASTY_INTERVAL > CALM_FILLING * elapsed)
            feed->hasty_until = now + HASTE_TIME;
        if (!alive && now >= vp_zone_reader_died_unawares(reader) + MOURNING_TIME) {
            vp_zone_reader_finish(reader);
            vp_zone_reader_close(reader);
            VP_ARRAY_REMOVE(feed->readers, i);
        }
    }
    search_where_likely(feed, now);
}

uint64_t vp_zone_feed_deadline(const struct vp_zone_feed *feed)
{
    return feed->polled_at < feed->hasty_until ? feed->polled_at + HASTY_INTERVAL : UINT64_MAX;
}
