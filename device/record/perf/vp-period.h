/* Periods that do not keep step with a program's loops. */
#pragma once

#include <stdint.h>

enum {
    VP_CLOCK_PARTS = 4
};

/* Nanoseconds between samples, for a rate at most 1% below the one asked for. */
struct vp_period {
    uint64_t single_ns;
    /* For clocks that run side by side, and what each of their samples stands for. */
    uint64_t parts_ns[VP_CLOCK_PARTS], joint_ns;
};

struct vp_period vp_period_for(uint64_t frequency);

/* The most cycles that a core of this machine runs through in a nanosecond; 0 if it cannot count
 * them. It spins for two milliseconds. */
double vp_period_cycles_a_ns(void);
