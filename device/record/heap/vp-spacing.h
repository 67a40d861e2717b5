/* How far apart the heap's samples are, and what each stands for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    VP_LEAST_AUTOMATIC_DISTANCE = 512
};

/* The bytes that a block stands for if it was sampled at that distance. */
uint64_t vp_spacing_weigh(uint64_t size, uint32_t distance);

/* Suits the distance to a program: close for one that allocates little, so that a slow leak shows
 * soon, and otherwise such that the recorder has a steady, small load. Starts zeroed. */
struct vp_spacing {
    double load;     /* bytes of the last seconds, more where their stacks are long */
    double mappings; /* how many were made in those seconds; the caller adds to it */
    uint64_t time;
};

void vp_spacing_count(struct vp_spacing *spacing, uint64_t bytes, uint32_t distance,
                      uint32_t stack_size);
/* How often to double the least distance, at that time. */
uint32_t vp_spacing_shift(struct vp_spacing *spacing, uint64_t time);
/* Whether they are too many to take all. */
bool vp_spacing_has_many_mappings(const struct vp_spacing *spacing);
