/* In the robot's C library printf has an entry and snprintf, which follows it, has none:
 *
 *     printf:   push {r0-r3}; push {lr}; sub sp, #12; ...; bx lr
 *     snprintf: push {r2, r3}; push {lr}; sub sp, #12; bl vsnprintf; ...
 *
 * Going back from the call meets a push that printf's first instructions do not run into. */
#include "vp-exidx-owner.h"

#include "vp-arm-looks.h"

enum {
    LONGEST_PROLOGUE = 64, /* instructions */
    REST_OF_PROLOGUE = 16,
    LARGEST_FUNCTION = 96 * 1024,
};

static bool runs_into(const struct vp_arm_code *code, uint32_t from, uint32_t to, bool thumb)
{
    for (int count = 0; from < to && count < LONGEST_PROLOGUE; count++) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, from, thumb, &insn);
        if (insn.op == VP_ARM_INVALID || insn.op == VP_ARM_TRAP || insn.op == VP_ARM_CALL ||
            vp_arm_insn_leaves(&insn))
            return false;
        from += insn.size;
    }
    return from == to;
}

/* gcc may put a call that needs no frame, as of __aeabi_read_tp, into the prologue. */
static bool frame_grows_after(const struct vp_arm_code *code, uint32_t addr, bool thumb)
{
    for (int count = 0; count < REST_OF_PROLOGUE; count++) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, addr, thumb, &insn);
        if (vp_arm_insn_moves_sp(&insn))
            return insn.writeback < 0 || (insn.op == VP_ARM_ADD && insn.imm < 0);
        if (insn.op == VP_ARM_CALL || insn.op == VP_ARM_BRANCH || vp_arm_insn_jumps(&insn))
            break;
        addr += insn.size;
    }
    return false;
}

bool vp_exidx_is_own(const struct vp_elf *elf, const struct vp_exidx_entry *entry,
                     uint32_t elf_vaddr, bool thumb)
{
    struct vp_arm_code code = vp_arm_code_around(elf, elf_vaddr);
    uint32_t next = (elf_vaddr + 1) & ~1U;
    if (elf_vaddr - entry->start > LARGEST_FUNCTION ||
        (frame_grows_after(&code, next, thumb) && runs_into(&code, entry->start, next - 4, thumb)))
        return false;
    bool found_thumb;
    for (uint32_t at = elf_vaddr & ~1U;
         vp_arm_find_prologue(&code, entry->start, &at, &found_thumb); at -= 2)
        if (found_thumb == thumb)
            return runs_into(&code, entry->start, at, thumb);
    return true;
}
