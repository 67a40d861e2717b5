/* Where a thread stood when it left its core: whether it was put off, and else in which call. */
#pragma once

#include "vp-calls.h"
#include "vp-kernel.h"
#include "vp-tasks.h"

enum vp_stance {
    VP_STANCE_UNKNOWN,
    VP_STANCE_PREEMPTED,
    VP_STANCE_SEEMS_PREEMPTED, /* by its registers alone, where the kernel does not tell */
    VP_STANCE_STOPPED,
    VP_STANCE_FAULT,
    VP_STANCE_CALL,
};

enum {
    VP_CALL_ARGUMENTS = 5 /* a sixth never tells of a wait */
};

struct vp_scene {
    struct vp_thread *thread;
    uint64_t time; /* of the switch, or 0 if that was not seen */
    enum vp_stance stance;
    unsigned long pc;                  /* from a sample with registers */
    const struct vp_system_call *call; /* of VP_STANCE_CALL */
    /* Those of a call. A preempted thread has them too if it may be leaving one, but on ARM the
     * first may then be its result. */
    bool has_arguments;
    unsigned long arguments[VP_CALL_ARGUMENTS];
    struct vp_walk_stack stack; /* borrowed from the record; without one, only its address */
    bool is_present;            /* the thread was just seen to be there */
};

/* Remembers what the kernel's chains have meant. */
struct vp_scene_reader;

/* For free(). Borrows both. */
struct vp_scene_reader *vp_scene_reader_new(struct vp_kernel *kernel, struct vp_binaries *binaries);

/* Takes the body of a switch's sample from its call chain on. For one without a chain `ip` is its
 * address, and else NULL. The scene is valid until the next call. */
const struct vp_scene *vp_scene_from_sample(struct vp_scene_reader *reader,
                                            struct vp_thread *thread, uint64_t time,
                                            const uint64_t *ip, struct vp_reader body);
/* Fills a scene that has its thread and time. False if the thread is not asleep. */
bool vp_scene_from_proc(struct vp_scene_reader *reader, struct vp_scene *scene);

/* Reads from the copy of the stack; or else, if it `may_peek`, from the program as it is now. */
bool vp_scene_memory(const struct vp_scene *scene, uint64_t runtime_addr, void *bytes, size_t size,
                     bool may_peek);

/* By the name of the scheduler's caller: VP_STANCE_PREEMPTED, VP_STANCE_STOPPED, or VP_STANCE_CALL
 * for any place of sleep. VP_STANCE_UNKNOWN if it is the scheduler itself. */
enum vp_stance vp_scene_judge_function(const char *name);
