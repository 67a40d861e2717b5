#include "vp-spacing.h"

#include "vp-alloc.h"
#include "vp-heap-region.h"
#include "vp-time.h"

/* The load forgets at this pace. */
#define MEMORY ((sizeof(long) == 4 ? 1 : 2) * VP_SECOND)

enum {
    /* The most in the long run, and at least half of that. */
    SAMPLES_A_SECOND = sizeof(long) == 4 ? 1000 : 4000,
    /* So much stack costs as much as the rest of a sample. */
    DEAR_STACK = 8 << 10,
    /* A block that is far larger than the distance is still only one sample. */
    MOST_DISTANCES = 4,
};

/* size / (1 - exp(-x)), by the series of x / (1 - exp(-x)), which is right to a millionth below 1.
 */
uint64_t vp_spacing_weigh(uint64_t size, uint32_t distance)
{
    if (size >= distance || !size)
        return size;
    double x = (double)size / distance, square = x * x;
    double factor = 1 + x / 2 + square * (1.0 / 12 - square * (1.0 / 720 - square * (1.0 / 30240)));
    return (uint64_t)(distance * factor + 0.5);
}

void vp_spacing_count(struct vp_spacing *spacing, uint64_t bytes, uint32_t distance,
                      uint32_t stack_size)
{
    double counted = (double)VP_MIN(bytes, (uint64_t)MOST_DISTANCES * distance);
    spacing->load += counted * (1 + (double)stack_size / DEAR_STACK);
}

uint32_t vp_spacing_shift(struct vp_spacing *spacing, uint64_t time)
{
    double fading = 1 + (double)vp_growth(spacing->time ?: time, time) / MEMORY;
    spacing->load /= fading;
    spacing->mappings /= fading;
    spacing->time = time;
    double wanted = spacing->load / (SAMPLES_A_SECOND * ((double)MEMORY / VP_SECOND));
    uint32_t shift = 0;
    while (VP_LEAST_AUTOMATIC_DISTANCE << shift < VP_MIN(wanted, VP_HEAP_MAX_DISTANCE))
        shift++;
    return shift;
}

bool vp_spacing_has_many_mappings(const struct vp_spacing *spacing)
{
    return spacing->mappings > SAMPLES_A_SECOND * ((double)MEMORY / VP_SECOND) / 2;
}
