/* A source of data: a function for each moment of a recording at which it has work to do, and a row
 * in the table of vp-sources.c. All run on the recorder's one thread, and none may block. A source
 * ends the recording by writing a notice of an error. */
#pragma once

#include "vp-clock.h"
#include "vp-family.h"
#include "vp-post.h"
#include "vp-targets.h"
#include "vp-time.h"
#include "vp-tracks.h"

#include <poll.h>

#define VP_TICK_INTERVAL (200 * VP_MILLISECOND)
#define VP_TICKS_A_SECOND (VP_SECOND / VP_TICK_INTERVAL)

enum vp_moment {
    VP_AT_OPEN,    /* before a command is forked or an event opened: for what children inherit */
    VP_AT_PREPARE, /* the targets may have yet to start: for slow work, and what may be refused */
    VP_AT_START,   /* the recording's clock runs */
    VP_AT_POLL,    /* after every wake-up, and whenever the tasks must be up to date */
    /* In a watch, a segment has begun: for keeping the definitions that it may use (vp-history.h).
     */
    VP_AT_SEGMENT,
    VP_AT_CATCH, /* in the copy of a watch that saves a catch, and as at the finish */
    VP_AT_FINISH,
    VP_AT_CLOSE, /* always, however far the recording came */
    VP_MOMENT_COUNT,
};

/* What the sources of one recording share. */
struct vp_context {
    const struct vp_record_request *options;
    struct vp_stream_writer *stream;
    struct vp_sample_writer *samples; /* also knows of congestion, and counts losses */
    struct vp_tracks tracks;
    struct vp_targets targets;
    struct vp_family family;
    struct vp_binaries *binaries;
    struct vp_tasks *tasks;
    bool walks; /* stacks are walked here, not left to the host */

    /* NULL unless it is a watch. */
    struct vp_post *post;
    struct vp_triggers *triggers;
    uint64_t segment_due;       /* by vp_time_now(): the next begins with the second after that */
    uint64_t accounts_interval; /* the least; 0 for every second */
    bool is_done;

    /* From the session. */
    uint64_t started_at, now; /* by vp_time_now(): the start, and the last wake-up */
    uint64_t start_ns;        /* on the samples' clock; 0 until then */
    bool is_tick;  /* five polls a second are; the targets have just been read, but in a watch */
    unsigned tick; /* within its second */
    uint64_t joined_since; /* for one poll: a new target may have run unseen since then; or 0 */
    bool targets_ended;

    /* From the first source, which keeps the time. */
    struct vp_clock clock;
    struct vp_unwinder *unwinder;
    unsigned event_count;      /* that it defines, by its start */
    uint64_t stopped_at;       /* by vp_time_now() */
    uint64_t end_ns;           /* on the samples' clock */
    uint64_t segment_began_at; /* likewise */
    uint64_t accounted_at;     /* by vp_time_now() */
    bool has_states;
    bool target_has_ended; /* since the targets were last read */

    /* What must bring the next poll: each poll lowers the one, and adds to the other. */
    uint64_t wake_at; /* by vp_time_now() */
    VP_ARRAY(struct pollfd) wake_on;

    void *states[]; /* of the sources, by row */
};

struct vp_source {
    size_t state_size; /* of what its functions get first, which starts zeroed */
    void (*at[VP_MOMENT_COUNT])(void *state, struct vp_context *context);
};

/* Borrows both, and calls no source. */
struct vp_context *vp_sources_new(const struct vp_record_request *options,
                                  struct vp_stream_writer *stream);
void vp_sources_run(struct vp_context *context, enum vp_moment moment);
/* Closes the sources first. */
void vp_sources_free(struct vp_context *context);
