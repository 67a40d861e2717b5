/* Periods that do not keep step with a program's loops. */
#pragma once

#include <stdint.h>

/* Nanoseconds between samples, for a rate at most 1% below `frequency`. */
uint64_t vp_period_ns(uint64_t frequency);

/* The most cycles that a core of this machine runs through in a nanosecond; 0 if it cannot count
 * them. It spins for two milliseconds. */
double vp_period_cycles_a_ns(void);
