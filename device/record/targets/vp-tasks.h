/* Processes and threads as the kernel's records tell of them, and their definitions in the stream.
 * A pointer to either stays good until vp_tasks_sweep(). */
#pragma once

#include "vp-binaries.h"
#include "vp-event.h"
#include "vp-id-table.h"
#include "vp-pause.h"
#include "vp-space.h"
#include "vp-wait.h"

/* CPU time by the kernel's accounts. It splits the whole by sampling, at its tick. */
struct vp_cpu_time {
    int64_t all_ns, user_ns, system_ns;
};

/* What vp-ledger.h keeps for a process. */
struct vp_process_books {
    struct vp_cpu_time own, children; /* at the last reading */
    int parent;
    bool gone;
    bool has_past; /* it became a target long after its start, so its first reading is no growth */
    /* During a reading. */
    bool ran, lost_threads, has_just_gone;
    bool has_reaped_outsider;
    struct vp_cpu_time rest;
    struct vp_cpu_time reaped, credit; /* of children: new, and the part that was in the books */
    uint64_t left_out[VP_MAX_EVENTS];
    struct vp_thread *any_thread;
};

struct vp_thread_books {
    struct vp_cpu_time time; /* at the last reading */
    uint64_t switches;
    uint64_t born_at; /* 0 if it was not seen to start */
    bool has_past;    /* it has taken over the main thread's id, with its own time */
    bool closed;      /* its end is in the books */
    /* Since the last reading. */
    bool sampled;
    uint64_t left_out[VP_MAX_EVENTS];
};

/* What a thread has to do with a storm of switches. */
struct vp_thread_storm {
    uint32_t window, waits; /* its latest, in that window of the tally */
    bool is_given_up, has_own_event;
    bool is_followed; /* though a storm rages */
    unsigned back_cpu;
    uint64_t back_at; /* when it was first seen to run since its last wait began, or 0 */
};

/* What vp-estimates.h keeps for a thread. */
struct vp_estimate {
    uint64_t looked_at, cpu_ns; /* 0 before the first look */
    uint64_t written_until;
    int64_t owed_ns; /* that it has waited, less what has been written */
};

/* What a watch knows of how a process has ended. */
struct vp_ending {
    bool has_status, has_fault, is_noticed;
    int status;    /* as from wait() */
    int tid;       /* that crashed, or 0 */
    int quitter;   /* the last that ended of its own accord, or 0 */
    uint64_t time; /* of the last thread's exit record, or 0 */
};

/* What a watch holds to its bounds. */
struct vp_levels {
    int64_t unseen_cpu_ns; /* since it last looked */
    uint64_t resident_kb;
    bool is_busy, is_large;
};

/* How a process stands with the heap's hooks. */
struct vp_hooking {
    bool is_known;
    bool is_counted;        /* it got them itself */
    unsigned channel;       /* that they write to, or 0 */
    uint64_t wanted_since;  /* it has begun a program that has none yet; or 0 */
    uint64_t gone_by;       /* when it was first found to have ended without them, or 0 */
    uint64_t own_kb;        /* of its resident memory, theirs */
    uint64_t door_distance; /* from libc's functions to their doors (vp-attach.c), or 0 */
    uint64_t program_since; /* its last exec, or 0 */
    bool was_seen;          /* at a reading of that */
};

struct vp_area {
    uint64_t start, end;
};

struct vp_process {
    struct vp_id_entry entry; /* by pid */
    char name[VP_COMM_SIZE];
    unsigned name_version;
    unsigned thread_count; /* in the table */
    bool is_kernel_thread;
    bool is_stranger; /* it has ended, and a stranger has its id */
    bool is_target;   /* the user named or launched it */
    bool before_exec; /* it is still a copy of the recorder */

    struct vp_space space;
    uint64_t changed_at;
    uint64_t space_id;              /* new with every change, and no other process's */
    bool maps_in_doubt;             /* records may have been missed */
    uint64_t maps_read_at;          /* from /proc */
    VP_ARRAY(struct vp_area) areas; /* in which a stack may lie */
    uint64_t areas_good_until;

    unsigned generation;  /* of the attachments that cover it; 0 for none */
    uint64_t attached_at; /* what it forks after this time inherits them */

    struct vp_process_books books;
    struct vp_ending ending;
    struct vp_levels levels;
    struct vp_hooking hooking;
};

struct vp_thread {
    struct vp_id_entry entry; /* by tid */
    struct vp_process *process;
    int creator; /* the thread that started it, or 0 */
    char name[VP_COMM_SIZE];
    bool defined;
    unsigned defined_version; /* of the process's name */
    uint32_t number;
    unsigned sweeps_since_end; /* plus one; 0 while it lives */
    uint64_t ended_at;         /* by its exit record, or 0 */

    unsigned generation;                  /* of its own attachment */
    uint32_t attachment, wait_attachment; /* the latest that have given a sample */
    bool kept_apart;                      /* by this event: */
    int apart_fd;
    bool seen_running;

    uint32_t stack_size; /* the copy that it needs; 0 for the least */
    unsigned deep_children;
    struct vp_area stack; /* the mapping that its stack was last seen in */
    uint64_t stack_sought_at;

    struct vp_wait wait;
    struct vp_pause pause;
    struct vp_standing standing;
    struct vp_thread_storm storm;
    struct vp_estimate estimate;
    struct vp_thread_books books;
    struct vp_pulse *pulse; /* for free(); NULL until a watch needs it */
};

/* A source whose records wait elsewhere than the kernel's. Both functions may write samples. */
struct vp_straggler {
    void (*catch_up)(void *data, uint64_t time); /* takes those from before that time */
    void (*at_exec)(void *data, struct vp_process *process, uint64_t time);
    void *data;
};

struct vp_tasks {
    struct vp_stream_writer *stream;
    struct vp_binaries *binaries;
    struct vp_id_table processes, threads;
    uint64_t space_changes;
    size_t thread_count;
    struct vp_straggler straggler; /* zeroed if there is none */
};

/* Those that are added meanwhile may be missed, and none may be removed. */
#define VP_EACH_THREAD(thread, tasks)                                                              \
    for (struct vp_thread * (thread) = NULL;                                                       \
         ((thread) = vp_id_table_next(&(tasks)->threads, thread));)
#define VP_EACH_PROCESS(process, tasks)                                                            \
    for (struct vp_process * (process) = NULL;                                                     \
         ((process) = vp_id_table_next(&(tasks)->processes, process));)

struct vp_tasks *vp_tasks_new(struct vp_stream_writer *stream, struct vp_binaries *binaries);
void vp_tasks_free(struct vp_tasks *tasks);

/* NULL if it is not known. */
struct vp_thread *vp_tasks_find_thread(struct vp_tasks *tasks, int tid);
struct vp_process *vp_tasks_find_process(struct vp_tasks *tasks, int pid);
/* Added, from what /proc says, if it is not known. */
struct vp_thread *vp_tasks_thread(struct vp_tasks *tasks, int pid, int tid);
/* Adds those of a process that are not known, and gives the others their present names. */
void vp_tasks_list_threads(struct vp_tasks *tasks, int pid);
/* The thread's number in the stream, under its present names. */
uint32_t vp_tasks_thread_number(struct vp_tasks *tasks, struct vp_thread *thread);

/* Before a change at that time, after which older stacks could not be walked or written. */
void vp_tasks_await_straggler(struct vp_tasks *tasks, uint64_t time);
void vp_tasks_fork(struct vp_tasks *tasks, uint64_t time, int pid, int tid,
                   const struct vp_thread *creator);
/* For a fork whose record was missed. */
void vp_tasks_inherit_maps(struct vp_tasks *tasks, uint64_t time, struct vp_process *process,
                           const struct vp_process *parent);
void vp_tasks_exec(struct vp_tasks *tasks, uint64_t time, struct vp_thread *thread);
void vp_tasks_rename(struct vp_thread *thread, const char *name);
void vp_tasks_exit(struct vp_thread *thread);
/* Between threads whose events were all inherited from one place, the kernel hands the events over
 * instead of switching them. A thread that ends then takes along what the other had counted toward
 * its next sample. An idle event of its own prevents that for the thread and those that it starts.
 */
void vp_tasks_keep_apart(struct vp_thread *thread);
void vp_tasks_map(struct vp_tasks *tasks, uint64_t time, struct vp_process *process,
                  const struct vp_proc_map *map);

/* Catches up with the process's maps file. */
void vp_tasks_read_maps(struct vp_tasks *tasks, uint64_t time, struct vp_process *process);
/* After records have been missed. */
void vp_tasks_doubt_maps(struct vp_tasks *tasks);

/* For a watch's new segment: keeps their definitions, and states their mappings anew. A binary that
 * none has mapped is forgotten a minute after the last catch that could need it. */
void vp_tasks_restate(struct vp_tasks *tasks, uint64_t time, uint64_t catch_ns);

/* Forgets what had ended before the previous sweep; a main thread, only once its process is gone.
 */
void vp_tasks_sweep(struct vp_tasks *tasks);
