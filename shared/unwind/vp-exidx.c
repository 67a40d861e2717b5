/* An entry is a program that undoes a frame on a virtual sp. Run on offsets in place of values, it
 * gives a rule: 01 a8 b0 says "add 8; pop {r4, lr}; finish", so the CFA is sp + 16. */
#include "vp-exidx.h"

#include "vp-arm-forms.h"
#include "vp-bisect.h"

enum {
    ENTRY_SIZE = 8,
    CANT_UNWIND = 1,
    FINISH = 0xb0,
    MAX_FRAME_SIZE = 1 << 28,
};

static uint32_t prel31(uint32_t word, uint32_t addr)
{
    return addr + vp_sign_extend(vp_bits(word, 30, 0), 31);
}

/* `index` is that of a whole entry in `table`. */
static uint32_t entry_start(const struct vp_elf *elf, struct vp_reader table, size_t index)
{
    size_t offset = index * ENTRY_SIZE;
    struct vp_reader entry = vp_reader_make(table.at + offset, 4);
    return prel31(vp_reader_u32(&entry), elf->exidx.elf_vaddr + offset) & ~1U;
}

struct vp_exidx_entry vp_exidx_find(const struct vp_elf *elf, uint32_t elf_vaddr)
{
    struct vp_reader table = vp_reader_slice(elf->file, elf->exidx.file_offset, elf->exidx.size);
    size_t count = vp_reader_left(&table) / ENTRY_SIZE;
    size_t next = VP_BISECT(i, 0, count, entry_start(elf, table, i) <= elf_vaddr);
    struct vp_exidx_entry entry = {.end =
                                       next < count ? entry_start(elf, table, next) : UINT32_MAX};
    if (next > 0) {
        entry.start = entry_start(elf, table, next - 1);
        entry.content_addr = elf->exidx.elf_vaddr + (next - 1) * ENTRY_SIZE + 4;
    }
    return entry;
}

/* The unwind instructions: bytes taken from the top of each word down. */
struct program {
    struct vp_reader words;
    uint32_t word;
    unsigned bytes_left;
};

static bool program_ended(const struct program *program)
{
    return !program->bytes_left && !vp_reader_left(&program->words);
}

static unsigned program_next(struct program *program)
{
    if (!program->bytes_left) {
        program->word = vp_reader_u32(&program->words);
        program->bytes_left = 4;
    }
    return (program->word >> 8 * --program->bytes_left) & 0xff;
}

static bool program_open(struct program *program, const struct vp_elf *elf, uint32_t content_addr)
{
    struct vp_reader reader = vp_elf_read_at(elf, content_addr);
    uint32_t word = vp_reader_u32(&reader);
    if (reader.failed || word == CANT_UNWIND)
        return false;
    if (!vp_bit(word, 31)) {
        reader = vp_elf_read_at(elf, prel31(word, content_addr));
        word = vp_reader_u32(&reader);
    }

    unsigned more_words = 0;
    program->bytes_left = 3;
    if (!vp_bit(word, 31)) {
        /* The generic model. gcc and clang lay out every personality routine's data like this. */
        word = vp_reader_u32(&reader);
        more_words = word >> 24;
    } else if (word >> 24 == 0x81 || word >> 24 == 0x82) {
        more_words = vp_bits(word, 23, 16);
        program->bytes_left = 2;
    } else if (word >> 24 != 0x80) {
        return false;
    }
    program->word = word;
    program->words = vp_reader_sub(&reader, 4 * more_words);
    return !reader.failed;
}

struct address {
    unsigned base;
    int32_t offset;
};

struct machine {
    struct address vsp;
    unsigned popped;
    struct address slots[VP_ARM_REG_COUNT];
};

static bool pop(struct machine *machine, unsigned list)
{
    for (unsigned reg = 0; reg < VP_ARM_REG_COUNT; reg++) {
        if (vp_bit(list, reg)) {
            machine->slots[reg] = machine->vsp;
            machine->vsp.offset += 4;
        }
    }
    machine->popped |= list;
    return list;
}

static bool skip(struct machine *machine, int64_t bytes)
{
    int64_t offset = machine->vsp.offset + bytes;
    machine->vsp.offset = (int32_t)offset;
    return offset > -MAX_FRAME_SIZE && offset < MAX_FRAME_SIZE;
}

static bool skip_far(struct machine *machine, struct program *program)
{
    int64_t words = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
        unsigned byte = program_next(program);
        words |= (int64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return skip(machine, 0x204 + 4 * words);
    }
    return false;
}

/* The table in section 10.3. False for "refuse to unwind" and for spare and reserved codes. */
static bool execute(struct machine *machine, unsigned op, struct program *program)
{
    unsigned operand;
    switch (op) {
    case 0x00 ... 0x3f:
        return skip(machine, 4 * (int64_t)op + 4);
    case 0x40 ... 0x7f:
        return skip(machine, -4 * (int64_t)(op & 0x3f) - 4);
    case 0x80 ... 0x8f:
        return pop(machine, (op & 0xf) << 12 | program_next(program) << 4);
    case 0x90 ... 0x9c:
    case 0x9e:
        machine->vsp = (struct address){op & 0xf, 0};
        return !vp_bit(machine->popped, op & 0xf);
    case 0xa0 ... 0xaf:
        return pop(machine, ((2U << (op & 7)) - 1) << 4 | vp_bit(op, 3) << VP_ARM_LR);
    case 0xb1:
        operand = program_next(program);
        return operand < 0x10 && pop(machine, operand);
    case 0xb2:
        return skip_far(machine, program);
    case 0xb3: /* VFP registers saved by fstmfdx, which adds a word */
        return skip(machine, 8 * (program_next(program) & 0xf) + 12);
    case 0xb8 ... 0xbf:
        return skip(machine, 8 * (op & 7) + 12);
    case 0xc0 ... 0xc5: /* iWMMXt data registers */
    case 0xd0 ... 0xd7: /* VFP registers saved by vpush */
        return skip(machine, 8 * (op & 7) + 8);
    case 0xc6:
    case 0xc8 ... 0xc9:
        return skip(machine, 8 * (program_next(program) & 0xf) + 8);
    case 0xc7: /* iWMMXt control registers */
        operand = program_next(program);
        return operand && operand < 0x10 && skip(machine, 4 * __builtin_popcount(operand));
    default:
        return false;
    }
}

static void place(struct vp_rule *rule, unsigned reg, struct address slot)
{
    if (slot.base == rule->cfa_reg && !(rule->flags & VP_RULE_INDIRECT))
        vp_rule_place(rule, reg, VP_PLACE_AT_CFA, 0, slot.offset - rule->cfa_offset);
    else
        vp_rule_place(rule, reg, VP_PLACE_AT_REGISTER, slot.base, slot.offset);
}

static struct vp_rule rule_of(const struct machine *machine)
{
    bool indirect = vp_bit(machine->popped, VP_ARM_SP);
    struct address cfa = indirect ? machine->slots[VP_ARM_SP] : machine->vsp;
    struct vp_rule rule = vp_rule_frame(cfa.base, cfa.offset);
    rule.flags = indirect ? VP_RULE_INDIRECT : 0;

    for (unsigned reg = VP_ARM_R4; reg <= VP_ARM_R11; reg++)
        if (vp_bit(machine->popped, reg))
            place(&rule, reg, machine->slots[reg]);
    if (vp_bit(machine->popped, VP_ARM_PC))
        place(&rule, VP_RULE_RETURN, machine->slots[VP_ARM_PC]);
    else if (vp_bit(machine->popped, VP_ARM_LR))
        place(&rule, VP_RULE_RETURN, machine->slots[VP_ARM_LR]);
    else
        vp_rule_place(&rule, VP_RULE_RETURN, VP_PLACE_IN_REGISTER, VP_ARM_LR, 0);
    return rule;
}

bool vp_exidx_rule(const struct vp_elf *elf, const struct vp_exidx_entry *entry,
                   struct vp_rule *rule)
{
    struct program program;
    if (!entry->content_addr || !program_open(&program, elf, entry->content_addr))
        return false;

    struct machine machine = {.vsp = {VP_ARM_SP, 0}};
    while (!program_ended(&program)) {
        unsigned op = program_next(&program);
        if (op == FINISH)
            break;
        /* A rule cannot go on from a stack pointer that was itself popped. */
        if (vp_bit(machine.popped, VP_ARM_SP) || !execute(&machine, op, &program))
            return false;
    }
    *rule = rule_of(&machine);
    return !program.words.failed;
}

bool vp_exidx_has_handlers(const struct vp_elf *elf, const struct vp_exidx_entry *entry)
{
    struct vp_reader reader = vp_elf_read_at(elf, entry->content_addr);
    uint32_t word = vp_reader_u32(&reader);
    if (reader.failed || word == CANT_UNWIND || vp_bit(word, 31))
        return false;
    reader = vp_elf_read_at(elf, prel31(word, entry->content_addr));
    return !vp_bit(vp_reader_u32(&reader), 31) && !reader.failed;
}
