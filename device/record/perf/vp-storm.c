/* The load runs into a bucket that leaks at the limit, and a storm begins when that overflows. So a
 * short burst is followed, and the heavier a storm is the sooner it is noticed. It is over once the
 * whole load has stayed well below the limit for a while. Each change costs a renewal of all
 * events, so that while doubles for a storm that comes straight back. */
#include "vp-storm.h"

#include "vp-proc.h"
#include "vp-time.h"

#include <unistd.h>

#define LEAST_CALM_TIME (400 * VP_MILLISECOND)
#define MOST_CALM_TIME (8 * LEAST_CALM_TIME)

enum {
    /* The bucket holds what leaks in a sixth of a second. A tick that reads a few hundred pages
     * must still be explained. */
    BUCKETS_A_SECOND = 6,
    /* Of one core. */
    PERCENT_FOR_STATES = 15,
    /* By counted instructions on the virtual robot. */
    LOADS_A_PROBE = 9,
    PROBES = 8,
    /* 3,000 waits a second, each with its switch out and in, are followed on any machine. Past
     * 25,000 the rings and the file grow too fast. */
    LEAST_LIMIT = 3000 * (VP_WAIT_LOAD + 2),
    MOST_LIMIT = 25000 * (VP_WAIT_LOAD + 2),
    CALM_PERCENT = 80,
};

uint64_t vp_storm_find_limit(void)
{
    uint64_t fastest = VP_SECOND;
    for (int i = 0; i < PROBES; i++) {
        struct vp_proc_stat stat;
        uint64_t began = vp_time_now();
        vp_proc_read_stat(getpid(), &stat);
        uint64_t took = vp_time_now() - began;
        fastest = VP_MIN(fastest, VP_MAX(took, 1));
    }
    uint64_t limit = VP_SECOND / 100 * PERCENT_FOR_STATES * LOADS_A_PROBE / fastest;
    return VP_MIN(VP_MAX(limit, LEAST_LIMIT), MOST_LIMIT);
}

static uint64_t allowed_in(const struct vp_storm *storm, uint64_t time)
{
    return storm->limit * time / VP_SECOND;
}

static void watch_anew(struct vp_storm *storm, uint64_t now)
{
    storm->watched_since = now;
    storm->watched_load = 0;
}

static void begin(struct vp_storm *storm, uint64_t now)
{
    bool is_back = storm->ended_at && now - storm->ended_at < MOST_CALM_TIME;
    storm->calm_time = is_back ? VP_MIN(2 * storm->calm_time, MOST_CALM_TIME) : LEAST_CALM_TIME;
    storm->rages = true;
}

static bool has_calmed(struct vp_storm *storm, uint64_t now, uint64_t load)
{
    storm->watched_load += load;
    uint64_t watched = now - storm->watched_since;
    if (storm->watched_load >
        allowed_in(storm, VP_MAX(watched, storm->calm_time)) / 100 * CALM_PERCENT)
        watch_anew(storm, now);
    return now - storm->watched_since >= storm->calm_time;
}

enum vp_storm_news vp_storm_update(struct vp_storm *storm, uint64_t now, uint64_t followed_load,
                                   uint64_t other_load)
{
    uint64_t leaked = allowed_in(storm, now - (storm->updated_at ?: now));
    storm->updated_at = now;
    storm->excess = vp_growth(leaked, storm->excess + followed_load);
    if (storm->excess * BUCKETS_A_SECOND > storm->limit) {
        if (!storm->rages)
            begin(storm, now);
        storm->excess = 0;
        watch_anew(storm, now);
        return VP_STORM_TOO_MUCH;
    }
    if (!storm->rages || !has_calmed(storm, now, followed_load + other_load))
        return VP_STORM_NO_NEWS;
    storm->rages = false;
    storm->ended_at = now;
    return VP_STORM_OVER;
}
