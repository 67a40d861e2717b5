/* How often to sample: what was asked for, less what the kernel, the rings and the CPU ceiling
 * take away. Each lowering is said once. */
#pragma once

#include "vp-event-choice.h"
#include "vp-period.h"

enum {
    /* The stack copy that a thread starts with. A computer's stacks are wider. */
    VP_FIRST_STACK_SIZE = sizeof(long) == 4 ? 8 << 10 : 16 << 10,
};

struct vp_rate {
    struct vp_stream_writer *stream;
    uint64_t frequency; /* 0 with a period */
    uint64_t period;
    uint64_t full_frequency, full_period; /* but for the CPU ceiling */
    unsigned calm_seconds;
    bool has_estimates;   /* there has been a storm */
    double slowdown;      /* by the CPU ceiling, in all */
    uint64_t lowest_said; /* for large stacks */
    /* Slow to find, so kept. */
    uint64_t known_frequency;
    struct vp_period known_period;
    bool cycles_measured;
    double cycles_a_ns;
};

struct vp_rate vp_rate_make(const struct vp_record_request *options,
                            struct vp_stream_writer *stream);

/* These return whether the rate changed. */
bool vp_rate_obey_limit(struct vp_rate *rate, uint64_t kernel_limit);
bool vp_rate_obey_ceiling(struct vp_rate *rate, double used_percent, unsigned ceiling_percent);
/* Once a second: gives back what the ceiling took, while the load stays far below it. */
bool vp_rate_recover(struct vp_rate *rate, double used_percent, unsigned ceiling_percent);

/* When, by vp_time_now(), to look at threads again: after about `interval`, or later past the CPU
 * ceiling. At uneven times, so as not to keep step with a thread's loop. */
uint64_t vp_rate_next_look(const struct vp_rate *rate, uint64_t interval);

/* The frequency for a thread whose every sample takes `stack_size` bytes of the ring. */
uint64_t vp_rate_for_stack(struct vp_rate *rate, uint32_t stack_size, size_t ring_size);

const struct vp_period *vp_rate_clock_period(struct vp_rate *rate, uint64_t frequency);
/* The event's period at `frequency`, which is 0 for the period that was asked for. 0 where the
 * kernel must find it as it goes. Clocks and cycles get a fixed one: the kernel's would keep step
 * with loops, and on a core that is mostly idle would shrink until a short tick is all samples. */
uint64_t vp_rate_period(struct vp_rate *rate, const struct vp_event *event, uint64_t frequency);

/* Defines, or redefines, the events as sampled at `frequency`. */
void vp_rate_write_events(const struct vp_rate *rate, const struct vp_event_choice *choice,
                          uint64_t frequency);
