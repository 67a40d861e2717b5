/* Follows every switch on the cores, and writes the states of threads: their turns, and the pauses
 * between those with their reasons, holders and priorities. Records must come in time order. */
#pragma once

#include "vp-clock.h"
#include "vp-kernel.h"
#include "vp-rings.h"
#include "vp-tasks.h"
#include "vp-time.h"
#include "vp-triggers.h"

/* What it works with, all borrowed. */
struct vp_follower_parts {
    struct vp_tasks *tasks;
    struct vp_sample_writer *samples;
    struct vp_kernel *kernel;
    const struct vp_clock *clock;
    unsigned cpu_count;
    struct vp_triggers *triggers; /* NULL unless it is a watch */
};

struct vp_follower;

struct vp_follower *vp_follower_new(struct vp_follower_parts parts);
void vp_follower_free(struct vp_follower *follower);

/* Opening or closing all events takes so long only on a machine that is overloaded. */
#define VP_SLOW_CHANGE (20 * VP_MILLISECOND)

/* Every switch from `time` on will be told. */
void vp_follower_start(struct vp_follower *follower, uint64_t time);
/* Every thread has its events now. Pauses that ended before that have no reasons, which is a loss
 * if it took long. */
void vp_follower_settle(struct vp_follower *follower);
/* None after `time` will be told, or not on every core. */
void vp_follower_stop(struct vp_follower *follower, uint64_t time);
/* Some since `time` have not been. */
void vp_follower_miss(struct vp_follower *follower, uint64_t time);
/* Writes the present turns and pauses as far as `time`. They go on from there. */
void vp_follower_cut(struct vp_follower *follower, uint64_t time);

/* For a watch's new segment, after such a cut. */
void vp_follower_keep(struct vp_follower *follower);

/* While a storm `rages` the cores' switches are not told, and only some threads are followed. */
void vp_follower_set_storm(struct vp_follower *follower, bool rages, uint64_t time);
/* Such a thread got the core at that time. Returns when its turn is taken to have begun. */
uint64_t vp_follower_switch_in(struct vp_follower *follower, struct vp_thread *thread, unsigned cpu,
                               uint64_t time);

/* A record shows that this thread, of any process, has the core. */
void vp_follower_see(struct vp_follower *follower, const struct vp_record *record, int pid,
                     int tid);
/* Likewise, and ends its pause. `wait` is the sample that has just been written for that, or NULL.
 */
void vp_follower_resume(struct vp_follower *follower, const struct vp_record *record,
                        struct vp_thread *thread, const struct vp_sample *wait);
/* The thread leaves the core. Its own sample and the core's both tell of that, so this returns the
 * time of the first. `thread` is NULL unless it is known. */
uint64_t vp_follower_switch(struct vp_follower *follower, const struct vp_record *record, int pid,
                            int tid, struct vp_thread *thread);
/* The thread that left the core last has had it again since. */
void vp_follower_forget_switch(struct vp_follower *follower, unsigned cpu);
/* Takes the reason of a switch from the record's body, as vp_scene_from_sample() does. */
void vp_follower_explain(struct vp_follower *follower, const struct vp_record *record,
                         const uint64_t *ip, struct vp_thread *thread);
/* The thread has come through a major page fault at that address. Before vp_follower_resume(). */
void vp_follower_end_fault(struct vp_follower *follower, struct vp_thread *thread, uint64_t pc);
/* A record of a fork, a new name or an end, in any process. */
void vp_follower_take_task(struct vp_follower *follower, const struct vp_record *record);
/* The thread has just been made, and is ready. */
void vp_follower_add_thread(struct vp_follower *follower, struct vp_thread *thread, uint64_t time);

/* To be called right after a drain, and again within the time that it returns: looks at the waits
 * that go on. Behind a link that is congested, it writes nothing but the loss. */
uint64_t vp_follower_poll(struct vp_follower *follower, uint64_t now, bool is_tick);
