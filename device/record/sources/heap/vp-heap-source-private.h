/* What the files vp-heap-*.c share. */
#pragma once

#include "vp-attach.h"
#include "vp-channel.h"
#include "vp-detacher.h"
#include "vp-elders.h"
#include "vp-source.h"
#include "vp-spacing.h"

#define BUSY_INTERVAL (2 * VP_MILLISECOND) /* between two readings of a ring that fills */
#define MOST_CREDIT ((int64_t)VP_SECOND)

enum {
    MAX_ALIKE = 8, /* notices of one code */
    MAX_WARNINGS = 3 * MAX_ALIKE,
    RECENT_UNMAPS = 8,
};

/* A region, which one attached process or a launched command shares with its forks. */
struct line {
    unsigned number; /* from 1 */
    struct vp_channel channel;
    int pid, lock_fd;    /* 0 and -1 for a command */
    unsigned ticks;      /* that it has lived */
    uint64_t read_until; /* all records before this time have been taken */
};

/* A process with sampled blocks. */
struct holder {
    struct vp_id_entry entry; /* by pid */
    struct vp_blocks blocks;
    uint64_t gone_by; /* when it was first found to have ended, or 0 */
    /* mremap() tells of its old mapping's end before it tells of the new one. */
    struct {
        uintptr_t runtime_addr;
        float scale;
    } unmapped[RECENT_UNMAPS];
    unsigned unmap_count;
};

struct heap {
    struct vp_context *context; /* NULL unless the heap is recorded */
    uint32_t distance;
    struct vp_detacher *detacher;
    struct vp_elders *elders; /* only in a watch */
    VP_ARRAY(struct line) lines;
    unsigned line_count; /* ever */

    struct vp_id_table holders;
    size_t block_count;
    struct vp_spacing spacing;
    uint32_t strain;                        /* the shift that a full ring has lately asked for */
    uint32_t least_distance, most_distance; /* that were used; 0 before the first */
    uint64_t lost;                          /* blocks and frees */
    bool has_event;
    bool is_reading; /* which may tell the tasks of a fork, and they then ask for a reading */

    uint64_t programs; /* that were hooked, and have not given way to another */
    uint64_t longest_stop_ns;
    char last_refusal[VP_REFUSAL_SIZE + 64];

    struct warning {
        enum vp_notice_level level;
        const char *code;
        char *text;
        uint32_t segment;
    } warnings[MAX_WARNINGS]; /* for catches to repeat */
    size_t warning_count;

    /* By vp_time_now(). */
    uint64_t polled_at, next_residence, strained_at;
    int64_t credit_ns; /* of CPU time, for taking records */
};

/* Writes a notice that holds for the rest of the recording. With `once`, only the first of its
 * code. */
__attribute__((format(printf, 5, 6))) void vp_heap_say(struct heap *heap,
                                                       enum vp_notice_level level, const char *code,
                                                       bool once, const char *format, ...);

/* Defines the event. False while the others, which come first, are not defined. */
bool vp_heap_define_event(struct heap *heap);
/* Takes the records from before `time`, but gives up at `deadline`, by vp_time_now(). Returns
 * whether it took them all. */
bool vp_heap_read(struct heap *heap, uint64_t time, uint64_t deadline);
/* The time before which no ring has a record left. */
uint64_t vp_heap_read_until(const struct heap *heap);
/* Ends all blocks of a process. */
void vp_heap_drop_holder(struct heap *heap, struct holder *holder, uint64_t time,
                         enum vp_free_kind kind);

/* At each poll: takes as many records as it may, and tells the hooks how often to sample. */
void vp_heap_keep_pace(struct heap *heap, struct vp_context *context);

/* Attaches to the targets that are there, or reports why none can be. */
void vp_heap_cover_first(struct heap *heap);
/* At each tick: hooks the programs that have begun, and lets go of those that have ended. */
void vp_heap_cover(struct heap *heap);
/* A command's program has told how its hooks fare. */
void vp_heap_greet(struct heap *heap, struct vp_process *process, enum vp_heap_obstacle obstacle);
/* At the end: reports those that never got hooks. */
void vp_heap_cover_last(struct heap *heap);

void vp_heap_add_line(struct heap *heap, struct vp_heap_region *region, int pid, int lock_fd);
void vp_heap_close_line(struct heap *heap, struct line *line);
