/* In the robot's C library printf has an entry and snprintf, which follows it, has none:
 *
 *     printf:   push {r0-r3}; push {lr}; sub sp, #12; ...; bx lr
 *     snprintf: push {r2, r3}; push {lr}; sub sp, #12; bl vsnprintf; ...
 *
 * Going back from the call meets a push that printf's first instructions do not run into.
 *
 * Linkers also merge the equal entries of neighbours, so most of a program's functions lie under
 * another's entry that is right for them. Their prologues show that, for far less than it costs to
 * analyse them. */
#include "vp-exidx-owner.h"

#include "vp-arm-looks.h"
#include "vp-arm-state.h"
#include "vp-arm-stubs.h"
#include "vp-arm-switch.h"

enum {
    LONGEST_PROLOGUE = 64, /* instructions */
    REST_OF_PROLOGUE = 16,
    LONGEST_BODY = 400,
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

static bool grows_frame(const struct vp_arm_insn *insn)
{
    return insn->writeback < 0 || (insn->op == VP_ARM_ADD && insn->imm < 0);
}

/* gcc may put a call that needs no frame, as of __aeabi_read_tp, into the prologue. */
static bool frame_grows_after(const struct vp_arm_code *code, uint32_t addr, bool thumb)
{
    for (int count = 0; count < REST_OF_PROLOGUE; count++) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, addr, thumb, &insn);
        if (vp_arm_insn_moves_sp(&insn))
            return grows_frame(&insn);
        if (insn.op == VP_ARM_CALL || insn.op == VP_ARM_BRANCH || vp_arm_insn_jumps(&insn))
            break;
        addr += insn.size;
    }
    return false;
}

/* Moves `addr` down to the nearest instruction of that mode that may open a frame. */
static bool find_opening(const struct vp_arm_code *code, uint32_t floor, uint32_t *addr, bool thumb)
{
    bool found_thumb;
    for (; vp_arm_find_prologue(code, floor, addr, &found_thumb); *addr -= 2)
        if (found_thumb == thumb)
            return true;
    return false;
}

bool vp_exidx_is_own(const struct vp_elf *elf, const struct vp_exidx_entry *entry,
                     uint32_t elf_vaddr, bool thumb)
{
    struct vp_arm_code code = vp_arm_code_around(elf, elf_vaddr);
    uint32_t next = (elf_vaddr + 1) & ~1U, at = elf_vaddr & ~1U;
    if (elf_vaddr - entry->start > LARGEST_FUNCTION ||
        (frame_grows_after(&code, next, thumb) && runs_into(&code, entry->start, next - 4, thumb)))
        return false;
    return !find_opening(&code, entry->start, &at, thumb) ||
           runs_into(&code, entry->start, at, thumb);
}

static bool has_place(const struct vp_rule *rule, const struct vp_place *place)
{
    for (unsigned i = 0; i < rule->place_count; i++)
        if (vp_place_equal(rule->places[i], *place))
            return true;
    return false;
}

static bool are_alike(const struct vp_rule *a, const struct vp_rule *b)
{
    bool alike = a->cfa_offset == b->cfa_offset && a->place_count == b->place_count &&
                 vp_place_equal(a->return_address, b->return_address);
    for (unsigned i = 0; i < a->place_count && alike; i++)
        alike = has_place(b, &a->places[i]);
    return alike;
}

/* Returns the end of the prologue that opens at `at`, or 0 if it does not build the rule's frame.
 */
static uint32_t pass_prologue(const struct vp_arm_code *code, uint32_t at, bool thumb,
                              const struct vp_rule *rule)
{
    for (uint32_t earlier = at - 2;
         at > REST_OF_PROLOGUE && find_opening(code, at - REST_OF_PROLOGUE, &earlier, thumb) &&
         runs_into(code, earlier, at, thumb);
         earlier -= 2)
        at = earlier;

    struct vp_arm_state state;
    vp_arm_state_init(&state, UINT16_MAX);
    for (int count = 0; count < REST_OF_PROLOGUE; count++) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, at, thumb, &insn);
        if (insn.cond != VP_ARM_ALWAYS || insn.op == VP_ARM_IT || insn.op == VP_ARM_CALL ||
            insn.op == VP_ARM_BRANCH || insn.op == VP_ARM_INVALID || vp_arm_insn_jumps(&insn))
            break;
        vp_arm_state_step(&state, &insn, code);
        at += insn.size;
        struct vp_rule built;
        if ((vp_arm_insn_moves_sp(&insn) || insn.writes >> rule->cfa_reg & 1) &&
            vp_arm_state_rule_here(&state, rule->cfa_reg, &built) && are_alike(&built, rule))
            return at;
    }
    return 0;
}

static bool shrinks_frame(const struct vp_arm_insn *insn)
{
    return insn->writeback > 0 ||
           (insn->op == VP_ARM_ADD && insn->rn == VP_ARM_SP && insn->imm > 0);
}

/* A signal's trampoline may follow a call that never returns. */
static bool is_return_address(const struct vp_arm_code *code, const struct vp_arm_insn *call,
                              uint32_t end)
{
    struct vp_rule signal;
    return !vp_arm_call_strays(code, call) && !vp_arm_signal_rule(code, end, &signal);
}

/* Goes straight through a function's body, for as long as only epilogues touch the frame. Code is
 * known to have the frame if it runs into a call or an epilogue. Returns whether the query's did.
 */
static bool report_body(const struct vp_arm_code *code, uint32_t at,
                        const struct vp_arm_query *query, const struct vp_rule *rule,
                        const struct vp_arm_sink *before_returns)
{
    uint32_t stretch = at, furthest_branch = at, literals = UINT32_MAX;
    unsigned it_state = 0;
    bool in_epilogue = false, met = false;
    for (int count = 0; count < LONGEST_BODY && at < literals; count++) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, at, query->thumb, &insn);
        vp_arm_follow_it(&insn, &it_state);
        at += insn.size;
        if (insn.op == VP_ARM_CALL)
            vp_arm_switch_read_call(code, &insn, &(struct vp_arm_switch_hints){0});
        bool calls = insn.op == VP_ARM_CALL, moves_sp = vp_arm_insn_moves_sp(&insn);
        if (insn.op == VP_ARM_INVALID || insn.op == VP_ARM_TABLE || (calls && in_epilogue) ||
            (moves_sp ? !shrinks_frame(&insn) : insn.writes >> rule->cfa_reg & 1))
            break;

        if (calls || (moves_sp && !in_epilogue)) {
            const struct vp_arm_sink *sink =
                calls && is_return_address(code, &insn, at) ? before_returns : &query->sink;
            sink->put(sink->data, stretch, at - stretch, rule);
            met |= query->addr >= stretch && query->addr < at;
            stretch = at;
            in_epilogue = moves_sp && !vp_arm_insn_jumps(&insn);
        } else if (insn.op == VP_ARM_LITERAL || insn.op == VP_ARM_ADDRESS) {
            literals = insn.target >= at && insn.target < literals ? insn.target : literals;
        } else if (insn.op == VP_ARM_BRANCH && !in_epilogue && insn.target > furthest_branch) {
            furthest_branch = insn.target;
        }
        if (!calls && vp_arm_insn_leaves(&insn)) {
            if (at > furthest_branch)
                break;
            stretch = at;
            in_epilogue = false;
        }
    }
    return met;
}

bool vp_exidx_fits_function(const struct vp_rule *rule, const struct vp_arm_query *query,
                            const struct vp_arm_sink *before_returns)
{
    struct vp_arm_code code = vp_arm_code_around(query->elf, query->addr);
    uint32_t opening = query->addr;
    if (!find_opening(&code, opening > 4 * LONGEST_BODY ? opening - 4 * LONGEST_BODY : 2, &opening,
                      query->thumb))
        return false;
    uint32_t body = pass_prologue(&code, opening, query->thumb, rule);
    return body && report_body(&code, body, query, rule, before_returns);
}
