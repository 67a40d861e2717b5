/* The decoder of AArch64, after the Arm Architecture Reference Manual for A-profile, C4.1. */
#include "vp-arm-forms.h"
#include "vp-flat-insn.h"

enum {
    X17 = 17,
    LR = 30,
    /* In a register's field, this is sp for some operands and zero for the others. */
    SP_OR_ZERO = 31,
};

static const uint32_t NOP = 0xd503201f;

static unsigned unless_zero(unsigned reg)
{
    return reg == SP_OR_ZERO ? VP_FLAT_NO_REG : reg;
}

static uint32_t bit_unless_zero(unsigned reg)
{
    return reg == SP_OR_ZERO ? 0 : 1U << reg;
}

static int32_t signed_bits(uint32_t word, unsigned high, unsigned low)
{
    return (int32_t)vp_sign_extend(vp_bits(word, high, low), high - low + 1);
}

static void with_immediate(struct vp_flat_insn *insn, uint32_t word)
{
    unsigned rd = vp_bits(word, 4, 0);
    int32_t imm = (int32_t)vp_bits(word, 21, 10) << 12 * vp_bit(word, 22);
    bool sets_flags = vp_bits(word, 30, 29) == 3;
    if ((word & 0xbf800000) == 0x91000000) /* add, sub */
        vp_flat_insn_set(insn, VP_FLAT_ADD, rd, vp_bits(word, 9, 5), vp_bit(word, 30) ? -imm : imm);
    else if ((word & 0x7fe00000) == 0x52800000) /* movz */
        vp_flat_insn_set(insn, VP_FLAT_CONST, unless_zero(rd), VP_FLAT_NO_REG,
                         (int32_t)vp_bits(word, 20, 5));
    else if (vp_bits(word, 28, 23) == 0x24 && !sets_flags) /* and, which realigns sp */
        insn->writes = 1U << rd;
    else
        insn->writes = bit_unless_zero(rd);
}

static void with_registers(struct vp_flat_insn *insn, uint32_t word)
{
    unsigned rd = vp_bits(word, 4, 0), rm = vp_bits(word, 20, 16);
    if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
        vp_flat_insn_set(insn, rm == SP_OR_ZERO ? VP_FLAT_CONST : VP_FLAT_ADD, unless_zero(rd), rm,
                         0);
    } else if ((word & 0xbfe00000) == 0x8b200000) { /* add and sub of an extended register */
        int32_t factor = 1 << vp_bits(word, 12, 10);
        vp_flat_insn_set(insn, VP_FLAT_ADD_REG, rd, vp_bits(word, 9, 5),
                         vp_bit(word, 30) ? -factor : factor);
        insn->rm = unless_zero(rm);
    } else if (vp_bits(word, 28, 21) != 0xd2) { /* all but ccmp */
        insn->writes = bit_unless_zero(rd);
    }
}

static void control(struct vp_flat_insn *insn, uint32_t word, uint64_t addr)
{
    unsigned rn = vp_bits(word, 9, 5);
    if (vp_bits(word, 30, 26) == 5) {
        insn->op = vp_bit(word, 31) ? VP_FLAT_CALL : VP_FLAT_BRANCH;
        insn->target = addr + 4 * (int64_t)signed_bits(word, 25, 0);
    } else if (vp_bits(word, 30, 26) == 0xd || word >> 24 == 0x54) { /* cbz, tbz, b.cond */
        insn->op = VP_FLAT_BRANCH_IF;
        insn->target = addr + 4 * (int64_t)signed_bits(word, vp_bit(word, 25) ? 18 : 23, 5);
    } else if (word >> 25 == 0x6b && vp_bits(word, 23, 21) == 2) { /* ret, retaa */
        vp_flat_insn_set(insn, VP_FLAT_RETURN, VP_FLAT_NO_REG, rn == SP_OR_ZERO ? LR : rn, 0);
    } else if (word >> 25 == 0x6b && vp_bits(word, 23, 21) < 2) { /* br, blr */
        vp_flat_insn_set(insn, vp_bit(word, 21) ? VP_FLAT_CALL : VP_FLAT_JUMP, VP_FLAT_NO_REG,
                         unless_zero(rn), 0);
    } else if (word >> 24 == 0xd4) { /* svc, else brk and its kin */
        insn->op = (word & 0xffe0001f) == 0xd4000001 ? VP_FLAT_OTHER : VP_FLAT_TRAP;
        insn->writes = 1;
    } else if (word >> 22 == 0x354) { /* hints, barriers, mrs */
        insn->op = word == NOP ? VP_FLAT_NOP : VP_FLAT_OTHER;
        insn->writes = vp_bit(word, 21) ? bit_unless_zero(vp_bits(word, 4, 0)) : 0;
    } else {
        insn->op = VP_FLAT_INVALID;
    }
}

/* `form` is 1 for a writeback after the access, and 3 for one before it. */
static void transfer(struct vp_flat_insn *insn, uint32_t word, bool load, bool whole, unsigned form,
                     int32_t offset)
{
    unsigned rt = vp_bits(word, 4, 0);
    vp_flat_insn_set(insn, load ? VP_FLAT_LOAD : VP_FLAT_STORE,
                     whole ? unless_zero(rt) : VP_FLAT_NO_REG, vp_bits(word, 9, 5),
                     form == 1 ? 0 : offset);
    insn->writeback = form & 1 ? offset : 0;
    insn->writes = load && !whole && !vp_bit(word, 26) ? bit_unless_zero(rt) : 0;
}

static void memory(struct vp_flat_insn *insn, uint32_t word)
{
    bool vector = vp_bit(word, 26);
    unsigned size = vp_bits(word, 31, 30), kind = vp_bits(word, 29, 28),
             opc = vp_bits(word, 23, 22);
    unsigned rt = vp_bits(word, 4, 0), second = vp_bits(word, 14, 10);
    bool whole = !vector && size == 3 && opc < 2, prefetches = !vector && size == 3 && opc == 2;
    if (kind == 2) { /* a pair */
        whole = !vector && size == 2;
        transfer(insn, word, vp_bit(word, 22), whole, vp_bits(word, 24, 23),
                 signed_bits(word, 21, 15) * (vector  ? 4 << size
                                              : whole ? 8
                                                      : 4));
        insn->rm = whole ? unless_zero(second) : VP_FLAT_NO_REG;
        insn->writes |= !whole && !vector && vp_bit(word, 22) ? bit_unless_zero(second) : 0;
    } else if (kind == 3 && vp_bit(word, 24)) {
        transfer(insn, word, opc && !prefetches, whole, 0, (int32_t)vp_bits(word, 21, 10) << size);
    } else if (kind == 3 && !vp_bit(word, 21)) {
        transfer(insn, word, opc && !prefetches, whole, vp_bits(word, 11, 10),
                 signed_bits(word, 20, 12));
    } else if (kind == 3) { /* with a register's offset, or atomic */
        bool loads = vp_bits(word, 11, 10) != 2 || (opc && !prefetches);
        insn->writes = loads && !vector ? bit_unless_zero(rt) : 0;
    } else if (vector) { /* ld1 and its kin, or a literal */
        insn->writes = !kind && vp_bit(word, 23) ? 1U << vp_bits(word, 9, 5) : 0;
    } else if (kind == 1) {
        insn->writes = bit_unless_zero(rt);
    } else { /* exclusive and ordered */
        insn->writes = bit_unless_zero(vp_bits(word, 20, 16)) |
                       (vp_bit(word, 22) ? bit_unless_zero(rt) | bit_unless_zero(second) : 0);
    }
}

static bool moves_from_vector(uint32_t word)
{
    unsigned opcode = vp_bits(word, 18, 16);
    bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
    return (converts && opcode != 2 && opcode != 3 && opcode != 7) ||
           (word & 0xbfe0ec00) == 0x0e002c00; /* smov, umov */
}

void vp_a64_decode(const struct vp_elf *elf, uint64_t elf_vaddr, struct vp_flat_insn *insn)
{
    struct vp_reader reader = vp_elf_read_at(elf, elf_vaddr);
    uint32_t word = vp_reader_u32(&reader);
    unsigned group = vp_bits(word, 28, 25);
    *insn = (struct vp_flat_insn){VP_FLAT_OTHER, 4, VP_FLAT_NO_REG, VP_FLAT_NO_REG, VP_FLAT_NO_REG};
    if (reader.failed || group == 1 || group == 3)
        insn->op = VP_FLAT_INVALID;
    else if (group == 0)
        insn->op = word >> 16 ? VP_FLAT_INVALID : VP_FLAT_TRAP;
    else if (group == 2) /* SVE, whose addvl makes room for its vectors */
        insn->writes = (word & 0xffa0f800) == 0x04205000 ? 1U << vp_bits(word, 4, 0) : 0;
    else if (group >> 1 == 4)
        with_immediate(insn, word);
    else if (group >> 1 == 5)
        control(insn, word, elf_vaddr);
    else if (!(group & 1))
        memory(insn, word);
    else if (!(group & 2))
        with_registers(insn, word);
    else if (moves_from_vector(word))
        insn->writes = bit_unless_zero(vp_bits(word, 4, 0));

    /* A PLT entry ends in add x16, x16, #n; br x17. */
    if (insn->op == VP_FLAT_JUMP && insn->rn == X17) {
        reader = vp_elf_read_at(elf, elf_vaddr - 4);
        insn->op = (vp_reader_u32(&reader) & 0xffc003ff) == 0x91000210 ? VP_FLAT_LINKED : insn->op;
    }
}
