#include "vp-reach.h"

#include "vp-time.h"

#define CALM_TIME VP_SECOND

enum {
    /* Each thread that ends loses two samples of a split clock on average: here half a percent. */
    BATCH_SAMPLES = 2000,
    BATCH_ENDS = 5,
    /* So does each that lives to the end, which matters where many have little to do. */
    SAMPLES_A_THREAD = 50,
    FEW_THREADS = 8,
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
    bool are_light =
        facts->threads > FEW_THREADS && facts->samples < SAMPLES_A_THREAD * facts->threads;
    bool needs_cores = churns || are_light || facts->is_crowd || facts->storms;
    if (needs_cores || !reach->needed_at)
        reach->needed_at = facts->now;

    bool by_cores = reach->by_cores ? facts->now < reach->needed_at + CALM_TIME : needs_cores;
    if (by_cores == reach->by_cores)
        return false;
    reach->by_cores = reach->settled = by_cores;
    return true;
}
