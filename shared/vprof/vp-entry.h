/* The entries of a .vprof's chunks, as plain structs. docs/vprof-format.md says what they mean.
 * Those that the profile keeps as they are lie in vp-kinds.h. An entry owns nothing. */
#pragma once

#include "vp-chunk.h"
#include "vp-kinds.h"
#include "vp-skeleton.h"

struct vp_event_entry {
    uint64_t number;
    const char *name;
    uint32_t type, flags;
    uint64_t config, frequency, period;
};

struct vp_binary_entry {
    enum vp_binary_kind kind;
    enum vp_arch arch;
    const char *path, *source;
    struct vp_reader build_id;
    uint64_t size;
    uint32_t crc;
};

/* Something more about a binary: its BINARY_BYTES, LAYOUTS, SYMBOLS or HELD. */
struct vp_detail_entry {
    uint32_t binary;
    uint64_t offset, size;
    const char *text;
    struct vp_reader bytes;
};

struct vp_space_entry {
    enum vp_space_change change;
    int32_t pid, parent_pid;
    uint32_t binary;
    uint64_t time_ns, runtime_start, length, file_offset;
};

struct vp_node_entry {
    uint64_t parent_distance;
    struct vp_walk_frame frame;
};

struct vp_walk_entry {
    uint64_t sample;
    enum vp_walk_end end;
    uint32_t node;
};

struct vp_raw_stack_entry {
    uint64_t sample;
    struct vp_walk_state *state;
    struct vp_walk_stack stack;
};

/* A pointer into the stack is small when counted from its own place, and one into code from the
 * last such. */
struct vp_skeleton_word {
    uint64_t above; /* 1 more than the distance; or 0, and then `step` tells */
    int64_t step;
};

struct vp_skeleton_entry {
    enum vp_skeleton_part part;
    uint32_t size, zeros, known, kept;
    uint8_t arch, flags, filled;
    uint64_t number; /* the distance to the parent; for a use, its top */
    uint64_t place;
    int64_t sample_step;
    struct vp_skeleton_word value, *registers; /* of those that are kept */
};

/* Of ZONES, or with flags of CUT_ZONES. */
struct vp_zone_entry {
    uint32_t flags, kind, thread, depth;
    uint64_t start_ns, duration_ns, cpu_ns;
    bool is_cpu_timed; /* as its kind is */
};

enum {
    VP_MAX_CORES = 4096,
    /* A pause with a sample places its wake-up in steps of 1,024 ns. */
    VP_WAKE_SHIFT = 10,
};
#define VP_ALL_THE_REST UINT64_MAX

/* A pause as it is stored. Its wake-up counts back from its end, so that it needs no times. */
struct vp_stored_pause {
    uint32_t flags, reason;
    uint64_t ready_ns, doubt_ns; /* before the end, and before that; or VP_ALL_THE_REST */
    bool has_sample;
    /* With a sample, which has the rest. */
    bool follows_turn; /* on the sample's core, since the end of the thread's previous pause */
    uint64_t sample;
    /* Without. */
    uint32_t thread;
    uint64_t from_ns, length_ns;
};

static inline struct vp_stored_pause vp_pause_store(const struct vp_pause_entry *pause)
{
    return (struct vp_stored_pause){
        pause->flags,
        pause->reason,
        pause->woken_by_ns > pause->from_ns ? pause->to_ns - pause->woken_by_ns : VP_ALL_THE_REST,
        pause->asleep_until_ns > pause->from_ns ? pause->woken_by_ns - pause->asleep_until_ns
                                                : VP_ALL_THE_REST,
        .thread = pause->thread,
        .from_ns = pause->from_ns,
        .length_ns = pause->to_ns - pause->from_ns};
}

/* What a sample of the heap has beside its stack. Its period is the bytes that it stands for. */
struct vp_block_entry {
    uint64_t sample;
    uint64_t size;   /* that was asked for */
    uint32_t flags;  /* enum vp_block_flag */
    uint64_t age_ns; /* at its sample's time; 0 unless it is older than the recording */
};

struct vp_free_entry {
    uint64_t sample, time_ns;
    enum vp_free_kind kind;
    uint64_t size; /* of a part */
};

struct vp_process_entry {
    uint32_t pid, uid, threads;
    uint64_t cpu_per_mille, resident_kb;
    const char *name, *executable;
};

/* The heading of ACCOUNTS. */
struct vp_stretch_entry {
    uint64_t from_ns, length_ns;
    uint32_t flags, event_count, core_count;
    struct vp_event_count *counts;
    struct vp_core_account *cores;
};

struct vp_account_entry {
    struct vp_account of;
    uint32_t event_count; /* as in the heading */
    uint64_t *left_out;
};

/* The heading of NAMES, and without a quality of ORIGINS. */
struct vp_strings_entry {
    uint32_t binary;
    uint64_t quality, count;
    const char **at;
};

/* Names and files are indexes into the heading's strings. */
struct vp_named_frame {
    uint32_t name, raw_name, function_file, function_line, file, line;
    uint64_t function_offset;
};

struct vp_place_entry {
    uint64_t file_offset, elf_vaddr;
    uint32_t flags, frame_count;
    struct vp_named_frame *frames;
};

struct vp_origin_entry {
    uint64_t file_offset, frame, order;
    uint32_t variant, file;
};

struct vp_callee_entry {
    struct vp_call_site callee, caller;
};

struct vp_entry {
    enum vp_chunk_type type;
    bool is_heading;
    union {
        uint64_t version, status;
        struct {
            const char *key, *value;
        } info;
        struct {
            uint64_t event;
            const char *name;
        } unit;
        struct {
            int32_t pid;
            uint64_t time_ns;
            struct vp_reader lines;
        } perf_map;
        struct {
            uint64_t next_sample, time_ns;
        } boundary;
        struct vp_notice_entry notice;
        struct vp_event_entry event;
        struct vp_binary_entry binary;
        struct vp_detail_entry detail;
        struct vp_space_entry space;
        struct vp_thread_entry thread;
        struct vp_node_entry node;
        struct vp_sample_entry sample;
        struct vp_walk_entry walk;
        struct vp_raw_stack_entry raw_stack;
        struct vp_skeleton_entry skeleton;
        struct vp_loss_entry loss;
        struct vp_track_entry track;
        struct vp_reading_entry reading;
        struct vp_zone_kind_entry zone_kind;
        struct vp_zone_entry zone;
        struct vp_zone_watch_entry zone_watch;
        struct vp_reason_entry reason;
        struct vp_stored_pause pause;
        struct vp_turn_entry turn;
        struct vp_hold_entry hold;
        struct vp_priority_entry priority;
        struct vp_trigger_entry trigger;
        struct vp_block_entry block;
        struct vp_free_entry free;
        struct vp_process_entry process;
        struct vp_stretch_entry stretch;
        struct vp_account_entry account;
        struct vp_balance_entry balance;
        struct vp_strings_entry strings;
        struct vp_place_entry place;
        struct vp_origin_entry origin;
        struct vp_callee_entry call;
        struct vp_source_entry source;
    };
};
