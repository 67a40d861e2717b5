/* The processes that the user named or launched: finding them, and watching them live and end. */
#pragma once

#include "vp-option-table.h"
#include "vp-proc.h"
#include "vp-stream-writer.h"

#define VP_MAX_TARGETS 64

struct vp_target {
    int pid;
    uint64_t wanted_by; /* a bit for each name of the options that means it */
    bool is_new;        /* whoever attaches to it clears this */
    struct vp_proc_stat last;
};

struct vp_targets {
    const struct vp_record_request *options;
    struct vp_stream_writer *stream;
    VP_ARRAY(struct vp_target) live; /* the owner frees the items */
    uint64_t missed; /* the names of which a process has ended, and none has come since */
    bool searched;
};

/* Returns whether it is new. */
bool vp_targets_add(struct vp_targets *targets, int pid, uint64_t wanted_by);
/* Looks for the names that have no live process, or are missed. Returns whether it found any. */
bool vp_targets_search(struct vp_targets *targets);
/* Writes the error for the first name without a process that is not to be waited for. */
bool vp_targets_check_present(const struct vp_targets *targets);
/* Whether one that ends may come back. */
bool vp_targets_awaited(const struct vp_targets *targets);

/* Reads their state again, and lets go of those that have ended. */
void vp_targets_update(struct vp_targets *targets);
