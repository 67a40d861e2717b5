/* What has come out of the rings, beside the samples that were sent. The ring reader adds to it,
 * and the ledger and the upkeep take from it. */
#pragma once

#include "vp-event.h"

/* Of the first event. */
struct vp_core_tally {
    uint64_t samples, periods; /* in the targets, whether sent or left out */
    uint64_t strangers;        /* periods in other processes */
    bool was_offline;
};

struct vp_tally {
    /* Since the last reading of the kernel's accounts. */
    uint64_t passed_over[VP_MAX_EVENTS]; /* periods of strangers, and of events being replaced */
    uint64_t throttled_ns[VP_MAX_EVENTS];
    struct vp_core_tally *cores;
    /* Since vp_storms_watch(), in the loads of vp-storm.h; and the window in which threads' waits
     * are counted. */
    uint64_t followed_load, other_load;
    uint32_t window;
    uint64_t storm_began_at; /* 0 unless the ring reader takes one to rage */
    uint64_t waits;          /* since vp_chains_watch() */
    /* Since the start. */
    uint64_t samples, ended_threads;
    uint64_t last_time; /* when a thread that is being recorded last ran or ended; 0 if none has */
    /* When records were first missed, and when a live thread first lost its events; 0 once that has
     * been made up for. */
    uint64_t missed_since, detached_at;
};
