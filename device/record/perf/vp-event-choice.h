/* Turns the events that were asked for into those that this machine can sample. */
#pragma once

#include "vp-event.h"
#include "vp-pmu.h"

struct vp_event_choice {
    struct vp_event events[VP_MAX_EVENTS];
    size_t count;
    int wait_event;  /* the index of the one whose samples begin waits, which is the last; or -1 */
    uint64_t nap_ip; /* the address that such a sample has for a nanosleep */
    bool has_chains; /* some samples have frames in the kernel */
    bool may_use_cores; /* this user may put events on the cores */
    bool sees_kernel;   /* a clock's samples cover the kernel, if only to be counted */
    /* Only where the events need it. Whoever opens them releases it, also after an error. */
    struct vp_pmu *pmu;
};

/* Says what it changes. False after an error, which it has reported. */
bool vp_event_choose(struct vp_event_choice *choice, const struct vp_record_request *options,
                     struct vp_stream_writer *stream);
