/* The registers and saved stack slots of x86-64 or AArch64, in terms of what the registers held at
 * a starting point. */
#pragma once

#include "vp-flat-insn.h"
#include "vp-machine.h"

enum vp_flat_kind {
    VP_FLAT_UNKNOWN,
    VP_FLAT_NUMBER,   /* the offset alone */
    VP_FLAT_REGISTER, /* what `base` held at the start, plus the offset */
    VP_FLAT_MEMORY,   /* the word that was at that address at the start */
};

struct vp_flat_value {
    uint8_t kind;
    uint8_t base; /* the machine's `link` stands for the return address */
    int32_t offset;
};

struct vp_flat_state {
    const struct vp_machine *machine;
    struct vp_flat_value regs[VP_FLAT_NO_REG + 1];
    int32_t slots[VP_RULE_RETURN + 1]; /* where each starting value lies, from the starting sp */
    uint64_t saved;                    /* bit n: slots[n] counts */
    uint64_t loaded;                   /* bit n: the register has been loaded since it was saved */
};

void vp_flat_state_init(struct vp_flat_state *state, const struct vp_machine *machine);
/* The same at a function's first instruction, where the return address has a known place. */
void vp_flat_state_enter(struct vp_flat_state *state, const struct vp_machine *machine);

/* A call destroys the registers that it may. Other transfers of control change nothing. */
void vp_flat_state_step(struct vp_flat_state *state, const struct vp_flat_insn *insn);

static inline bool vp_flat_is_initial(struct vp_flat_value value, unsigned reg)
{
    return value.kind == VP_FLAT_REGISTER && value.base == reg && !value.offset;
}

/* Whether a register holds the starting sp plus an offset. */
static inline bool vp_flat_on_stack(const struct vp_flat_state *state, unsigned reg)
{
    return state->regs[reg].kind == VP_FLAT_REGISTER && state->regs[reg].base == state->machine->sp;
}

/* Where a return goes; or, for any other instruction, the return address that a tail call passes.
 */
struct vp_flat_value vp_flat_state_destination(const struct vp_flat_state *state,
                                               const struct vp_flat_insn *insn);

/* For a state that entered a function: whether the frame pointer points at its saved self. */
bool vp_flat_state_has_record(const struct vp_flat_state *state);
/* For such a state: the present rule, which is of kind NONE if the frame is lost. */
struct vp_rule vp_flat_state_rule_here(const struct vp_flat_state *state);

/* For a state that leaves by `insn`: the rule at its starting point. */
bool vp_flat_state_rule_at_start(const struct vp_flat_state *state, const struct vp_flat_insn *insn,
                                 struct vp_rule *rule);
