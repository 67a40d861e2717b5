/* The stack walker: registers, stack bytes and rules in; frames and a reason out. No I/O.
 *
 * A module caches rules, so it belongs to one thread at a time. */
#pragma once

#include "vp-arch.h"
#include "vp-rule.h"
#include "vp-walk-end.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One binary's code and tables. It borrows its bytes. */
struct vp_module;

/* From a whole ELF file, stripped or not. NULL if it is none, or memory ran out. */
struct vp_module *vp_module_new(const void *elf, size_t size);
/* From bare code, such as ARM's vectors and signal pages. File offsets count from `code`. */
struct vp_module *vp_module_new_bare(enum vp_arch arch, const void *code, size_t size);
void vp_module_free(struct vp_module *module);

/* Optional: reads the module's index now, so that the first samples need not wait for it. */
void vp_module_prepare(struct vp_module *module);
/* Replaces the module's further source of rules, and forgets the cached ones. The source's data
 * must outlive its use. */
void vp_module_set_source(struct vp_module *module, struct vp_rule_source source);

struct vp_function_span {
    uint64_t start; /* file offsets, without the Thumb bit */
    uint64_t end;
    bool thumb;
};

/* The function around a byte of ARM code, found without symbols. False if none is. */
bool vp_module_find_function(struct vp_module *module, uint64_t file_offset,
                             struct vp_function_span *span);

enum {
    VP_REG_COUNT = 32
};

enum vp_walk_flag {
    /* `pc` is a return address, not the instruction that was interrupted. */
    VP_WALK_AFTER_CALL = 1 << 0,
    /* The code is known to be Thumb. */
    VP_WALK_THUMB = 1 << 1,
};

/* Where a walk stands. A walk that stops leaves this at its last frame, so that another walker
 * with more knowledge can go on from there. */
struct vp_walk_state {
    enum vp_arch arch;
    unsigned flags;
    uint64_t pc;                 /* without the Thumb bit */
    uint32_t known;              /* bit n: regs[n] holds a value */
    uint64_t regs[VP_REG_COUNT]; /* by DWARF number */
};

/* Fills a state from PERF_SAMPLE_REGS_USER: `values` holds an unaligned u64 for each bit of
 * `mask`. False if pc or sp is missing, or the architecture cannot be walked. */
bool vp_walk_state_from_perf(struct vp_walk_state *state, enum vp_arch arch, uint64_t mask,
                             const void *values);
uint64_t vp_walk_state_sp(const struct vp_walk_state *state);

struct vp_walk_stack {
    uint64_t runtime_addr; /* of bytes[0] */
    const uint8_t *bytes;
    size_t size;
    bool filled; /* the kernel copied all that was asked for, so there may be more */
};

/* For a call that has found no code: takes the state back to the caller. False if that is not
 * known. */
bool vp_walk_state_undo_call(struct vp_walk_state *state, const struct vp_walk_stack *stack);

/* The mapping that holds an address. */
struct vp_walk_mapping {
    uint64_t runtime_start;
    uint64_t runtime_end;
    uint64_t file_offset;     /* of runtime_start */
    uint32_t binary;          /* the caller's own id, copied into frames */
    struct vp_module *module; /* NULL where the code is not at hand */
    bool generated;           /* no file holds the code, so only frame pointers can lead on */
};

struct vp_walk_space {
    bool (*find)(void *data, uint64_t runtime_addr, struct vp_walk_mapping *mapping);
    void *data;
};

struct vp_walk_frame {
    uint64_t file_offset; /* of pc, without the Thumb bit */
    uint32_t binary;
    uint32_t flags; /* enum vp_walk_flag */
};

/* Writes frames, innermost first, starting with the state's own; at most VP_WALK_MAX_FRAMES.
 * Only trusted frames are written, so there are none when the state's pc is in no mapping. */
enum vp_walk_end vp_walk(const struct vp_walk_space *space, const struct vp_walk_stack *stack,
                         struct vp_walk_state *state, struct vp_walk_frame *frames,
                         size_t *frame_count);
