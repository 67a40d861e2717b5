/* Follows every path through x86-64 or AArch64 code from a supposed entry, tracking the frame.
 *
 * Nothing says whether a call returns, so the code after each is explored as a stretch of its own,
 * and one that contradicts what is known is taken back. A stretch is confirmed when it, or one that
 * it leads to, returns with the starting sp and return address, or joins confirmed code. */
#pragma once

#include "vp-buffer.h"
#include "vp-flat-state.h"

enum {
    /* How far from the address in question code is followed. */
    VP_FLAT_REACH = 128 * 1024,
    VP_FLAT_FUNCTION_ALIGNMENT = 16,
};

struct vp_flat_visit {
    uint64_t addr;
    struct vp_rule rule;
    uint32_t stretch;
    uint8_t size;
    bool calls;
    bool has_record;
};

/* A place to go on from. */
struct vp_flat_path {
    uint64_t addr;
    struct vp_flat_state state;
    uint32_t parent; /* the stretch that it comes from */
    bool opened : 1; /* it has had a frame */
    bool past_call : 1;
    bool aligned : 1;    /* it has made a call with sp aligned as the ABI demands */
    bool misaligned : 1; /* or one without */
    bool doubtful : 1;   /* such a call without a frame, as from the middle of a function */
    bool must_fit : 1;   /* it follows a call that is known to return */
};

/* The evidence of one search. */
struct vp_flat_findings {
    unsigned returns;
    unsigned calls;
    bool confirms;   /* the stretch at hand */
    bool uses_frame; /* it loops, joins other code or writes a saved register */
    bool opens_frame;
    bool builds_record;
    bool misaligned;    /* a call of something that may never return was */
    bool jumps_away;    /* without a frame, to where it is not followed */
    bool has_open_jump; /* one with a frame up and no known targets */
};

struct vp_flat_flow {
    const struct vp_machine *machine;
    const struct vp_elf *elf;
    uint64_t floor;
    size_t budget;     /* instructions that all further searches together may decode */
    uint32_t *numbers; /* by address from `floor`: of its visit, from 1 */
    bool sure_entry;   /* it follows a filling of traps, which lies only between functions */
    bool contradicted; /* some stretch was taken back */
    bool misfit;       /* some code belongs to a larger frame than the entry has made */
    struct vp_flat_findings found;
    struct vp_flat_path open_jump;
    struct vp_buffer visits, stretches, branches, after_calls;
};

/* False if memory runs out. */
bool vp_flat_flow_init(struct vp_flat_flow *flow, const struct vp_machine *machine,
                       const struct vp_elf *elf, uint64_t around);
void vp_flat_flow_clear(struct vp_flat_flow *flow);
#define VP_AUTO_FLAT_FLOW __attribute__((cleanup(vp_flat_flow_clear))) struct vp_flat_flow

/* Supposes that a function starts at `entry`; false if the code contradicts that. */
bool vp_flat_flow_function(struct vp_flat_flow *flow, uint64_t entry);
/* After that: takes the holes from `entry` to `last` for the cases of a switch. */
void vp_flat_flow_fill_holes(struct vp_flat_flow *flow, uint64_t entry, uint64_t last);

const struct vp_flat_visit *vp_flat_flow_visit_at(const struct vp_flat_flow *flow, uint64_t addr);
const struct vp_flat_visit *vp_flat_flow_visits(const struct vp_flat_flow *flow, size_t *count);
bool vp_flat_flow_confirms(const struct vp_flat_flow *flow, const struct vp_flat_visit *visit);
