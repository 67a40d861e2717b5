/* The decoder of x86-64, after the opcode maps of Intel's manual, volume 2, appendix A. */
#include "vp-flat-insn.h"

enum {
    RBP = 6,
    RSP = 7,
    /* rax, rdx, rcx, rsi, rdi and r11: all that an instruction writes without naming it, but rbx.
     */
    IMPLICIT = 0x837,
    REX_W = 8,
    REX_R = 4,
    REX_X = 2,
    REX_B = 1,
};

/* What follows each opcode, sixteen to a line: . nothing, b a byte, w two, z two or four, v up to
 * eight, q eight; m a ModRM operand, B and Z that and a b or z; x for no instruction. */
static const char ONE_BYTE[] = "mmmmbzxxmmmmbzxx"
                               "mmmmbzxxmmmmbzxx"
                               "mmmmbzxxmmmmbzxx"
                               "mmmmbzxxmmmmbzxx"
                               "xxxxxxxxxxxxxxxx"
                               "................"
                               "xxxmxxxxzZbBxxxx"
                               "bbbbbbbbbbbbbbbb"
                               "BZxBmmmmmmmmmmmm"
                               "..........x....."
                               "qqqq....bz......"
                               "bbbbbbbbvvvvvvvv"
                               "BBw.xxBZx.xx.bxx"
                               "mmmmxxx.mmmmmmmm"
                               "bbbbxxxxzzxbxxxx"
                               "xxxx..mm..xx..mm";
static const char TWO_BYTE[] = "mmmmx.xxxxx.xm.B"
                               "mmmmmmmmmmmmmmmm"
                               "xxxxxxxxmmmmmmmm"
                               "x.x.xxxxxxxxxxxx"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "BBBBmmm.mmmmmmmm"
                               "zzzzzzzzzzzzzzzz"
                               "mmmmmmmmmmmmmmmm"
                               "xx.mBmxxxxxmBmmm"
                               "mmmmmmmmmmBmmmmm"
                               "mmBmBBBm........"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm";

struct fields {
    unsigned rex; /* with 0x40 if there is one */
    bool narrow;  /* the operand size prefix */
    bool repeats; /* f2 or f3 */
    bool vex;
    unsigned vvvv;
    unsigned map; /* 0 for one byte; 1, 2 and 3 for 0f, 0f38 and 0f3a */
    unsigned opcode;
    unsigned reg, rm; /* as encoded, with their REX bits */
    bool direct;      /* rm is a register */
    bool plain;       /* or memory at rm + displacement */
    bool relative;    /* or memory relative to rip */
    int32_t displacement;
    int32_t imm;
};

static unsigned dwarf_number(unsigned encoded)
{
    static const uint8_t LOW[] = {0, 2, 1, 3, RSP, RBP, 4, 5};
    return encoded < 8 ? LOW[encoded] : encoded;
}

static void read_vex(struct vp_reader *reader, unsigned first, struct fields *fields)
{
    unsigned byte = vp_reader_u8(reader);
    fields->vex = true;
    fields->map = first == 0xc5 ? 1 : byte & (first == 0x62 ? 7 : 0x1f);
    fields->rex = 0x40 | (~byte >> 5 & (first == 0xc5 ? REX_R : REX_R | REX_X | REX_B));
    if (first != 0xc5)
        byte = vp_reader_u8(reader);
    fields->vvvv = ~byte >> 3 & 0xf;
    fields->repeats = byte & 2;
    if (first == 0x62)
        vp_reader_u8(reader);
}

static void read_opcode(struct vp_reader *reader, struct fields *fields)
{
    unsigned byte;
    for (;;) {
        byte = vp_reader_u8(reader);
        bool rex = byte >> 4 == 4;
        if (!rex && (byte & 0xe7) != 0x26 && (byte & 0xfc) != 0x64 && byte != 0xf0 &&
            (byte & 0xfe) != 0xf2)
            break;
        fields->rex = rex ? byte : 0;
        fields->narrow |= byte == 0x66;
        fields->repeats |= (byte & 0xfe) == 0xf2;
    }
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        read_vex(reader, byte, fields);
        byte = vp_reader_u8(reader);
    } else if (byte == 0x0f) {
        byte = vp_reader_u8(reader);
        fields->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
        byte = fields->map == 1 ? byte : vp_reader_u8(reader);
    }
    fields->opcode = byte;
    fields->rm = (byte & 7) | (fields->rex & REX_B) << 3;
}

static void read_modrm(struct vp_reader *reader, struct fields *fields)
{
    unsigned modrm = vp_reader_u8(reader), mod = modrm >> 6, base = modrm & 7;
    fields->reg = (modrm >> 3 & 7) | (fields->rex & REX_R) << 1;
    fields->direct = mod == 3;
    fields->relative = mod == 0 && base == 5;
    fields->plain = !fields->direct;
    if (!fields->direct && base == 4) {
        unsigned sib = vp_reader_u8(reader);
        fields->plain = (sib >> 3 & 7) == 4 && !(fields->rex & REX_X);
        base = sib & 7;
    }
    bool no_base = mod == 0 && base == 5;
    fields->plain &= !no_base;
    fields->rm = base | (fields->rex & REX_B) << 3;
    if (mod == 1)
        fields->displacement = (int32_t)(vp_reader_u8(reader) ^ 0x80) - 0x80;
    else if (mod == 2 || no_base)
        fields->displacement = (int32_t)vp_reader_u32(reader);
}

static bool read_operands(struct vp_reader *reader, struct fields *fields)
{
    char form = fields->map == 0   ? ONE_BYTE[fields->opcode]
                : fields->map == 1 ? TWO_BYTE[fields->opcode]
                : fields->map == 3 ? 'B'
                                   : 'm';
    if (form == 'm' || form == 'B' || form == 'Z')
        read_modrm(reader, fields);
    if (!fields->map && (fields->opcode & 0xfe) == 0xf6 && (fields->reg & 7) < 2)
        form = fields->opcode & 1 ? 'Z' : 'B'; /* test */

    bool wide = fields->rex & REX_W;
    if (form == 'b' || form == 'B')
        fields->imm = (int32_t)(vp_reader_u8(reader) ^ 0x80) - 0x80;
    else if (form == 'q' || (form == 'v' && wide))
        vp_reader_u64(reader);
    else if (form == 'z' || form == 'Z' || form == 'v' || form == 'w')
        fields->imm = form == 'w' || (fields->narrow && !wide) ? vp_reader_u16(reader)
                                                               : (int32_t)vp_reader_u32(reader);
    return form != 'x' && !reader->failed;
}

/* Without a REX prefix, bytes 4 to 7 are the second ones of registers 0 to 3. */
static uint32_t bit_of(const struct fields *fields, unsigned encoded, bool byte)
{
    return 1U << dwarf_number(byte && !fields->rex ? encoded & 3 : encoded);
}

static uint32_t one_byte_writes(const struct fields *fields)
{
    unsigned opcode = fields->opcode, digit = fields->reg & 7;
    bool byte = !(opcode & 1);
    uint32_t reg = bit_of(fields, fields->reg, byte);
    uint32_t rm = fields->direct ? bit_of(fields, fields->rm, byte) : 0;
    switch (opcode) {
    case 0x00 ... 0x37: /* arithmetic, but for cmp */
        return opcode & 4 ? 1 : opcode & 2 ? reg : rm;
    case 0x38 ... 0x3d:
    case 0x84 ... 0x85:
    case 0xa8 ... 0xa9:
        return 0;
    case 0x63 ... 0x6b:
    case 0x8a ... 0x8b:
    case 0x8d:
        return reg;
    case 0x80 ... 0x83:
        return digit == 7 ? 0 : rm;
    case 0x86 ... 0x87:
        return reg | rm;
    case 0x88 ... 0x89:
    case 0xc0 ... 0xc7:
    case 0xd0 ... 0xd3:
    case 0xfe ... 0xff:
        return rm;
    case 0x90 ... 0x97:
        return 1 | bit_of(fields, fields->rm, false);
    case 0xb0 ... 0xbf:
        return bit_of(fields, fields->rm, opcode < 0xb8);
    case 0xf6 ... 0xf7:
        return digit < 2 ? 0 : digit < 4 ? rm : IMPLICIT;
    default:
        return IMPLICIT;
    }
}

/* Most of these work on vector registers, and write no general one. */
static uint32_t escaped_writes(const struct fields *fields)
{
    uint32_t reg = bit_of(fields, fields->reg, false);
    uint32_t rm = fields->direct ? bit_of(fields, fields->rm, false) : 0;
    switch (fields->map << 8 | fields->opcode) {
    case 0x101:
    case 0x105:
    case 0x131:
        return IMPLICIT;
    case 0x1a2: /* cpuid */
        return IMPLICIT | bit_of(fields, 3, false);
    case 0x140 ... 0x14f: /* cmov; with VEX, work on masks */
        return fields->vex ? 0 : reg;
    case 0x12c ... 0x12d:
        return fields->repeats ? reg : 0;
    case 0x150:
    case 0x1af:
    case 0x1b6 ... 0x1b8:
    case 0x1bc ... 0x1bf:
    case 0x1c5:
    case 0x1d7:
    case 0x2f0 ... 0x2f2:
    case 0x2f5:
    case 0x2f7:
    case 0x3f0:
        return reg;
    case 0x2f3:
        return bit_of(fields, fields->vvvv, false);
    case 0x2f6: /* mulx, adcx */
        return reg | (fields->vex ? bit_of(fields, fields->vvvv, false) : 0);
    case 0x17e:
        return fields->repeats ? 0 : rm;
    case 0x190 ... 0x19f: /* setcc; with VEX, kmov */
        if (fields->vex)
            return fields->opcode == 0x93 ? reg : 0;
        return fields->direct ? bit_of(fields, fields->rm, true) : 0;
    case 0x1a4 ... 0x1a5:
    case 0x1ab ... 0x1ad:
    case 0x1b0 ... 0x1b3:
    case 0x1bb:
    case 0x1c7:
    case 0x314 ... 0x317:
        return rm | IMPLICIT;
    case 0x1ba:
        return (fields->reg & 7) == 4 ? 0 : rm;
    case 0x1c0 ... 0x1c1:
        return reg | rm;
    case 0x1c8 ... 0x1cf:
        return bit_of(fields, fields->rm, false);
    default:
        return 0;
    }
}

static bool push(struct vp_flat_insn *insn, unsigned reg)
{
    insn->writeback = -8;
    return vp_flat_insn_set(insn, VP_FLAT_STORE, reg, RSP, -8);
}

static bool pop(struct vp_flat_insn *insn, unsigned reg)
{
    insn->writeback = 8;
    return vp_flat_insn_set(insn, VP_FLAT_LOAD, reg, RSP, 0);
}

/* False for an instruction that is none of the followed moves of whole registers. */
static bool describe_move(const struct fields *fields, struct vp_flat_insn *insn)
{
    unsigned reg = dwarf_number(fields->reg), rm = dwarf_number(fields->rm);
    unsigned digit = fields->reg & 7;
    bool wide = fields->rex & REX_W;
    switch (fields->opcode) {
    case 0x50 ... 0x57:
        return push(insn, rm);
    case 0x58 ... 0x5f:
        return pop(insn, rm);
    case 0x68:
    case 0x6a:
    case 0x9c:
        return push(insn, VP_FLAT_NO_REG);
    case 0xff:
        return digit == 6 && push(insn, fields->direct ? rm : VP_FLAT_NO_REG);
    case 0x8f:
    case 0x9d:
        return pop(insn, fields->direct ? rm : VP_FLAT_NO_REG);
    case 0xc9:
        return vp_flat_insn_set(insn, VP_FLAT_LEAVE, RBP, RSP, 0);
    case 0x31:
    case 0x33:
        return fields->direct && reg == rm &&
               vp_flat_insn_set(insn, VP_FLAT_CONST, reg, VP_FLAT_NO_REG, 0);
    case 0x81:
    case 0x83:
        return wide && fields->direct && (digit == 0 || digit == 5) && fields->imm != INT32_MIN &&
               vp_flat_insn_set(insn, VP_FLAT_ADD, rm, rm, digit ? -fields->imm : fields->imm);
    case 0x89:
        if (wide && fields->direct)
            return vp_flat_insn_set(insn, VP_FLAT_ADD, rm, reg, 0);
        return wide && fields->plain &&
               vp_flat_insn_set(insn, VP_FLAT_STORE, reg, rm, fields->displacement);
    case 0x8b:
        if (wide && fields->direct)
            return vp_flat_insn_set(insn, VP_FLAT_ADD, reg, rm, 0);
        return wide && fields->plain &&
               vp_flat_insn_set(insn, VP_FLAT_LOAD, reg, rm, fields->displacement);
    case 0x8d:
        return wide && fields->plain &&
               vp_flat_insn_set(insn, VP_FLAT_ADD, reg, rm, fields->displacement);
    default:
        return false;
    }
}

static enum vp_flat_op control_of(const struct fields *fields)
{
    unsigned digit = fields->reg & 7;
    switch (fields->vex ? 0 : fields->map << 8 | fields->opcode) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case 0x180 ... 0x18f:
        return VP_FLAT_BRANCH_IF;
    case 0xe9:
    case 0xeb:
        return VP_FLAT_BRANCH;
    case 0xe8:
        return VP_FLAT_CALL;
    case 0xc2 ... 0xc3:
        return VP_FLAT_RETURN;
    case 0xcc:
    case 0xf4:
    case 0x10b:
    case 0x1b9:
        return VP_FLAT_TRAP;
    case 0x90:
        return fields->rm || fields->repeats ? VP_FLAT_OTHER : VP_FLAT_NOP;
    case 0x11f:
        return VP_FLAT_NOP;
    case 0xff:
        if (digit == 4)
            return fields->relative ? VP_FLAT_LINKED : VP_FLAT_JUMP;
        return digit == 2                ? VP_FLAT_CALL
               : digit < 2 || digit == 6 ? VP_FLAT_OTHER
                                         : VP_FLAT_INVALID;
    default:
        return VP_FLAT_OTHER;
    }
}

void vp_x86_64_decode(const struct vp_elf *elf, uint64_t elf_vaddr, struct vp_flat_insn *insn)
{
    struct vp_reader reader = vp_elf_read_at(elf, elf_vaddr);
    if (vp_reader_left(&reader) > VP_FLAT_LONGEST)
        reader = vp_reader_sub(&reader, VP_FLAT_LONGEST);
    const uint8_t *start = reader.at;
    struct fields fields = {0};
    *insn =
        (struct vp_flat_insn){VP_FLAT_INVALID, 1, VP_FLAT_NO_REG, VP_FLAT_NO_REG, VP_FLAT_NO_REG};
    read_opcode(&reader, &fields);
    if (!read_operands(&reader, &fields))
        return;
    insn->size = reader.at - start;
    if (!fields.map && !fields.vex && describe_move(&fields, insn))
        return;

    insn->op = control_of(&fields);
    if (insn->op == VP_FLAT_OTHER)
        insn->writes = fields.map ? escaped_writes(&fields) : one_byte_writes(&fields);
    else if (insn->op == VP_FLAT_JUMP && fields.direct)
        insn->rn = dwarf_number(fields.rm);
    else if (fields.opcode != 0xff)
        insn->target = elf_vaddr + insn->size + fields.imm;
}
