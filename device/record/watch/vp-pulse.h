/* Learns the rhythm of a thread as it runs, to tell at once when a tick is late or none comes. It
 * only decides when to save: the host finds the loops anew, and gives the verdict. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    VP_PULSE_PLACES = 4,
    VP_PULSE_GAPS = 16,
};

/* A wait that the thread comes back to, or a kind of marked tick. */
struct vp_pulse_place {
    uint32_t key;
    uint32_t count;          /* of its gaps */
    uint64_t first_at;       /* when it was first met */
    uint64_t start;          /* of its latest tick */
    uint64_t length, budget; /* of that, if it is marked */
    uint32_t gaps_us[VP_PULSE_GAPS], lengths_us[VP_PULSE_GAPS];
    uint64_t period, usual_length;         /* the period is 0 unless it is steady */
    uint64_t rested, punctual, unpunctual; /* sums of time, which fade */
    uint64_t habit;                        /* the longest gap of its first second */
    uint16_t timeouts;                     /* a bit for each of its last waits */
    uint8_t early_lapses;
    bool is_off_beat; /* the thread is at work that no tick began */
    bool has_stalled;
    char name[32]; /* of a marked tick, for the caller */
};

/* Starts zeroed. Times are nanoseconds. */
struct vp_pulse {
    bool is_marked; /* its waits no longer count */
    struct vp_pulse_place places[VP_PULSE_PLACES];
};

/* A late or stalled tick, from when it was due or began. `by` is 0 for none. */
struct vp_lateness {
    uint64_t from, to, by;
    struct vp_pulse_place *place;
};

/* A wait that could pace a loop. */
struct vp_rest {
    uint32_t key;
    uint64_t from, to; /* until the thread had a core again */
    uint64_t deadline; /* or 0 */
};

struct vp_marked_tick {
    uint32_t key;
    const char *name;
    uint64_t start, length, budget;
};

/* Ticks may have been missed until `blind_until`. */
struct vp_lateness vp_pulse_wake(struct vp_pulse *pulse, struct vp_rest rest, uint64_t blind_until);
struct vp_lateness vp_pulse_tick(struct vp_pulse *pulse, struct vp_marked_tick tick,
                                 uint64_t blind_until);

/* These tell of each stall once. `rest` is the wait that goes on until `to`, which is now; its key
 * is 0 if there is none. */
struct vp_lateness vp_pulse_check(struct vp_pulse *pulse, struct vp_rest rest,
                                  uint64_t blind_until);
/* For a marked tick that has not ended. */
struct vp_lateness vp_pulse_check_open(struct vp_pulse *pulse, struct vp_marked_tick tick);
