/* Events, as perf spells them. */
#pragma once

#include "vp-option-table.h"

enum {
    VP_EVENT_NAME_SIZE = 48,
    VP_MAX_EVENTS = 8,
};

struct vp_event {
    char name[VP_EVENT_NAME_SIZE];
    uint32_t type; /* perf's */
    uint64_t config;
    bool user, kernel, hypervisor; /* where it counts */
    bool levels_named;             /* the spelling says where */
    unsigned precision;            /* perf's precise_ip */
    bool automatic;                /* nobody asked for this one: the clock would do */
    bool off_cpu;                  /* its samples begin waits */
    bool peeked;                   /* whose stacks come from vp-peek.h instead */
    bool needs_no_chain;           /* of the kernel's, as that is of no use or too dear */
    bool needs_faults;             /* then, unless the sampled address tells of them */
};

/* Such as "cycles", "L1-dcache-load-misses:u" or "r11:kp". False if it is no known spelling. */
bool vp_event_parse(const char *text, size_t length, struct vp_event *event);
/* Lists of those and of "auto", with commas. Returns their count, which leaves room for off-cpu; or
 * 0, with a sentence in `error`. */
size_t vp_event_parse_lists(vp_words lists, struct vp_event events[VP_MAX_EVENTS], char *error,
                            size_t error_size);

/* The CPU clock, counting where `event` does. */
struct vp_event vp_event_clock_like(const struct vp_event *event);
/* The same event with ":u". */
struct vp_event vp_event_user_only(const struct vp_event *event);
struct vp_event vp_event_off_cpu(void);

bool vp_event_needs_pmu(const struct vp_event *event);
bool vp_event_is_clock(const struct vp_event *event);
bool vp_event_is_cycles(const struct vp_event *event);
/* Of enum vp_event_flag. */
unsigned vp_event_flags(const struct vp_event *event);
