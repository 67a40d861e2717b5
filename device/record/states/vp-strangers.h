/* Names for the threads that take turns on the cores without being recorded. */
#pragma once

#include "vp-tasks.h"

struct vp_stranger {
    struct vp_id_entry entry; /* by tid */
    int pid;
    char name[VP_COMM_SIZE];
    bool defined;
    uint32_t number;
    unsigned sweeps_since_end; /* plus one; 0 while it lives */
    unsigned sweeps_in_doubt;  /* likewise */
    struct vp_standing standing;
};

struct vp_strangers {
    struct vp_stream_writer *stream;
    struct vp_id_table table;
    uint32_t definitions;
    struct vp_stranger nameless; /* for all without an id, and for those past a bound */
};

void vp_strangers_clear(struct vp_strangers *strangers);
/* After records have been missed, any id may have changed hands or names. */
void vp_strangers_doubt(struct vp_strangers *strangers);
/* Forgets those that had ended before the previous sweep. */
void vp_strangers_sweep(struct vp_strangers *strangers);

/* For a watch's new segment. */
void vp_strangers_keep(struct vp_strangers *strangers);

/* Added, from what /proc says, if it is not known. Valid until the next sweep. */
struct vp_stranger *vp_strangers_find(struct vp_strangers *strangers, int pid, int tid);
/* Its number in the stream, under its present name. */
uint32_t vp_strangers_number(struct vp_strangers *strangers, struct vp_stranger *stranger);

/* Takes a record of a fork, a new name or an end. */
void vp_strangers_take(struct vp_strangers *strangers, uint32_t type, struct vp_reader body);
