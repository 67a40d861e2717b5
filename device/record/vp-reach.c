#include "vp-reach.h"

#include "vp-time.h"

#define CALM_TIME VP_SECOND

enum {
    /* Each thread that ends loses half a sample on average: here a quarter of a percent. */
    BATCH_SAMPLES = 1000,
    BATCH_ENDS = 5,
    /* More take too long to open, and to open again. */
    MOST_FILES = 1024,
};

bool vp_reach_update(struct vp_reach *reach, const struct vp_reach_facts *facts)
{
    if (reach->settled)
        return false;
    bool churns = facts->ended_threads - reach->ends_before >= BATCH_ENDS;
    if (churns || facts->samples - reach->samples_before >= BATCH_SAMPLES) {
        reach->samples_before = facts->samples;
        reach->ends_before = facts->ended_threads;
    }
    if (churns || !reach->churned_at || facts->files_by_threads > MOST_FILES)
        reach->churned_at = facts->now;

    bool by_cores = reach->by_cores ? facts->now < reach->churned_at + CALM_TIME : churns;
    if (by_cores == reach->by_cores)
        return false;
    reach->by_cores = reach->settled = by_cores;
    return true;
}
