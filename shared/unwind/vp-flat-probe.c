#include "vp-flat-probe.h"

#include "vp-flat-state.h"

enum {
    BUDGET = 400, /* instructions */
    MAX_FORKS = 32,
    LONGEST_STUB = 4,
};

struct probe {
    const struct vp_elf *elf;
    struct vp_rule *rule;
    unsigned budget;
    size_t target_count;
    uint64_t targets[BUDGET]; /* of the branches that have been taken */
};

static bool is_new_target(struct probe *probe, uint64_t target)
{
    for (size_t i = 0; i < probe->target_count; i++)
        if (probe->targets[i] == target)
            return false;
    probe->targets[probe->target_count++] = target;
    return true;
}

/* A state does not know what such a push stores, and would take it for what lay there before. */
static bool overwrites_popped_slots(const struct vp_flat_state *state,
                                    const struct vp_flat_insn *insn)
{
    unsigned sp = state->machine->sp;
    return insn->op == VP_FLAT_STORE && insn->rn == sp && insn->writeback < 0 &&
           (!vp_flat_on_stack(state, sp) || state->regs[sp].offset > 0);
}

static bool follow(struct probe *probe, uint64_t addr, struct vp_flat_state state, unsigned forks)
{
    while (probe->budget) {
        probe->budget--;
        struct vp_flat_insn insn;
        state.machine->decode(probe->elf, addr, &insn);
        addr += insn.size;
        switch (insn.op) {
        case VP_FLAT_RETURN:
        case VP_FLAT_LINKED:
            return vp_flat_state_rule_at_start(&state, &insn, probe->rule);
        case VP_FLAT_INVALID:
        case VP_FLAT_TRAP:
        case VP_FLAT_CALL:
        case VP_FLAT_JUMP:
            return false;
        case VP_FLAT_BRANCH_IF:
        case VP_FLAT_BRANCH:
            if (insn.op == VP_FLAT_BRANCH_IF && forks == MAX_FORKS)
                break;
            if (insn.op == VP_FLAT_BRANCH_IF && follow(probe, addr, state, forks + 1))
                return true;
            if (!is_new_target(probe, insn.target))
                return false;
            addr = insn.target;
            break;
        default:
            if (overwrites_popped_slots(&state, &insn))
                return false;
            vp_flat_state_step(&state, &insn);
        }
    }
    return false;
}

bool vp_flat_probe(const struct vp_machine *machine, const struct vp_elf *elf, uint64_t elf_vaddr,
                   struct vp_rule *rule)
{
    struct probe probe = {elf, rule, BUDGET};
    struct vp_flat_state state;
    vp_flat_state_init(&state, machine);
    return follow(&probe, elf_vaddr, state, 0);
}

bool vp_flat_calls_without_frame(const struct vp_machine *machine, const struct vp_elf *elf,
                                 uint64_t elf_vaddr)
{
    for (int count = 0; count < LONGEST_STUB; count++) {
        struct vp_flat_insn insn;
        machine->decode(elf, elf_vaddr, &insn);
        if (insn.op == VP_FLAT_INVALID || insn.op == VP_FLAT_TRAP || insn.op >= VP_FLAT_LEAVE ||
            insn.writeback || insn.rd == machine->sp)
            return insn.op == VP_FLAT_CALL;
        elf_vaddr += insn.size;
    }
    return false;
}
