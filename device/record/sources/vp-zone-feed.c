/* Finds the zones of the recorded processes as those come and go, and keeps their rings empty. */
#include "vp-zone-reader.h"

#include <errno.h>

/* Below the session's tick, so that a calm feed causes no wake-up of its own. */
#define CALM_INTERVAL (100 * VP_MILLISECOND)
#define WATCH_INTERVAL (190 * VP_MILLISECOND)
#define HASTY_INTERVAL (20 * VP_MILLISECOND)
#define HASTE_TIME (400 * VP_MILLISECOND)
/* Zones appear with new code, so a process is searched for this long after it has mapped some. */
#define SEARCH_TIME (2 * VP_SECOND)
/* The kernel's records, which tell when a process died, are read within this time. */
#define MOURNING_TIME (400 * VP_MILLISECOND)

enum {
    /* Each takes 14 MB of a 32-bit address space. */
    MAX_READERS = 64,
    /* The share of a ring, in percent, that may fill in one hasty interval without haste. */
    CALM_FILLING = 2,
};

struct feed {
    struct vp_context *context;
    VP_ARRAY(struct vp_zone_reader *) readers;
    /* By vp_time_now(). */
    uint64_t polled_at, hasty_until, searched_all_at;
    bool warned;
};

static bool has_reader(const struct feed *feed, int pid)
{
    VP_ARRAY_EACH (reader, feed->readers)
        if (vp_zone_reader_pid(*reader) == pid && !vp_zone_reader_died_unawares(*reader))
            return true;
    return false;
}

static void add_reader(struct feed *feed, const struct vp_process *process, uint64_t now)
{
    struct vp_zone_reader *reader;
    int error = vp_zone_reader_open(&reader, feed->context, process->entry.id);
    if (!error && feed->readers.count < MAX_READERS) {
        *VP_ARRAY_ADD(feed->readers) = reader;
        feed->hasty_until = now + HASTE_TIME;
        return;
    }
    if (!error)
        vp_zone_reader_close(reader);
    if ((!error || error == -EPROTO) && !feed->warned) {
        feed->warned = true;
        vp_stream_writer_notice(feed->context->stream, VP_NOTICE_WARNING, "zones-missed",
                                "The zones of %s (%d) are left out. %s", process->name,
                                process->entry.id,
                                error ? "Build it with this version of the zones library."
                                      : "Record fewer processes that have zones.");
    }
}

/* Looks at the processes whose code has changed since a time on the samples' clock. */
static void search(struct feed *feed, uint64_t since, uint64_t now)
{
    VP_EACH_PROCESS (process, feed->context->tasks)
        if (process->changed_at >= since && !process->is_kernel_thread &&
            !has_reader(feed, process->entry.id))
            add_reader(feed, process, now);
}

static void search_where_likely(struct feed *feed, uint64_t now)
{
    const struct vp_context *context = feed->context;
    /* For a program that was slow to start. The whole system has too many files for that. */
    if (!context->options->whole_system && now >= feed->searched_all_at + SEARCH_TIME) {
        feed->searched_all_at = now;
        search(feed, 0, now);
    } else {
        uint64_t since = VP_MAX(now, context->started_at + SEARCH_TIME) - SEARCH_TIME;
        search(feed, since + context->clock.offset, now);
    }
}

static void start(void *state, struct vp_context *context)
{
    struct feed *feed = state;
    uint64_t now = context->started_at;
    feed->context = context;
    feed->polled_at = feed->searched_all_at = now;
    if (context->options->command)
        feed->hasty_until = now + HASTE_TIME;
    search(feed, 0, now);
}

static void drain(struct feed *feed, uint64_t now)
{
    uint64_t elapsed = now - feed->polled_at;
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

static void drain_when_due(void *state, struct vp_context *context)
{
    struct feed *feed = state;
    bool is_hasty = feed->polled_at < feed->hasty_until;
    uint64_t calm_interval = context->post ? WATCH_INTERVAL : CALM_INTERVAL;
    if (context->now - feed->polled_at >= (is_hasty ? HASTY_INTERVAL : calm_interval))
        drain(feed, context->now);
    if (feed->polled_at < feed->hasty_until)
        context->wake_at = VP_MIN(context->wake_at, feed->polled_at + HASTY_INTERVAL);
}

static void keep(void *state, struct vp_context *context)
{
    struct feed *feed = state;
    VP_ARRAY_EACH (reader, feed->readers)
        vp_zone_reader_keep(*reader);
}

/* The last drain, of the zones that began before the stop. */
static void finish(void *state, struct vp_context *context)
{
    struct feed *feed = state;
    VP_ARRAY_EACH (reader, feed->readers)
        vp_zone_reader_finish(*reader);
}

/* Leaves the processes as they were. */
static void close_all(void *state, struct vp_context *context)
{
    struct feed *feed = state;
    VP_ARRAY_EACH (reader, feed->readers)
        vp_zone_reader_close(*reader);
    free(feed->readers.items);
}

const struct vp_source vp_zone_source = {
    sizeof(struct feed),
    {[VP_AT_START] = start,
     [VP_AT_POLL] = drain_when_due,
     [VP_AT_SEGMENT] = keep,
     [VP_AT_CATCH] = finish,
     [VP_AT_FINISH] = finish,
     [VP_AT_CLOSE] = close_all},
};
