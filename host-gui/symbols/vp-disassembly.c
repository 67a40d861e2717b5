#include "vp-disassembly.h"

#include "vp-bisect.h"
#include "vp-error.h"
#include "vp-image-private.h"

#include <capstone.h>
#include <gio/gio.h>

#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#define aarch64 arm64
#endif

enum {
    /* How much is shown where nothing tells the function's bounds. */
    UNBOUNDED_SIZE = 256,
    MAX_FUNCTION_SIZE = 4 << 20,
};

typedef struct {
    const char *name;
    cs_arch arch;
    cs_mode mode;
    guint unit; /* instructions are made of words of this size */
} Mode;

typedef struct {
    VpImage *image;
    VpDisassembly *result;
    const Mode *mode;
    csh capstone;
    cs_insn *decoded;
    struct vp_function_span span;
    guint8 *is_literal; /* for each byte of the span: an instruction before it reads it as data */
    guint table_cases;  /* the last constant that was compared with, plus one */
} Decoder;

static const Mode *mode_for(enum vp_arch arch, gboolean thumb)
{
    static const Mode thumb_mode = {"Thumb", CS_ARCH_ARM, CS_MODE_THUMB, 2};
    static const Mode modes[] = {
        [VP_ARCH_ARM] = {"ARM", CS_ARCH_ARM, CS_MODE_ARM, 4},
        [VP_ARCH_AARCH64] = {"AArch64", CS_ARCH_AARCH64, CS_MODE_ARM, 4},
        [VP_ARCH_X86_64] = {"x86-64", CS_ARCH_X86, CS_MODE_64, 1},
        [VP_ARCH_X86] = {"x86", CS_ARCH_X86, CS_MODE_32, 1},
    };
    if (arch == VP_ARCH_ARM && thumb)
        return &thumb_mode;
    return arch < G_N_ELEMENTS(modes) && modes[arch].name ? &modes[arch] : NULL;
}

static const char *keep(Decoder *decoder, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(decoder->result->strings, valid);
}

static const char *format_bytes(Decoder *decoder, struct vp_reader bytes, guint unit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (vp_reader_left(&bytes)) {
        guint size = MIN(unit, vp_reader_left(&bytes));
        g_string_append_printf(text, "%s%0*" G_GINT64_MODIFIER "x", text->len ? " " : "",
                               2 * (int)size, vp_reader_uint(&bytes, size));
    }
    return keep(decoder, text->str);
}

static void mark_literal(Decoder *decoder, guint64 file_offset, guint64 size)
{
    if (file_offset >= decoder->span.start && file_offset < decoder->span.end)
        memset(decoder->is_literal + (file_offset - decoder->span.start), 1,
               MIN(size, decoder->span.end - file_offset));
}

static guint literal_size(const cs_insn *decoded)
{
    int target = decoded->detail->arm.operands[0].reg;
    gboolean is_double = target >= ARM_REG_D0 && target <= ARM_REG_D31;
    return decoded->id == ARM_INS_LDRD || (decoded->id == ARM_INS_VLDR && is_double) ? 8 : 4;
}

/* Stripped code has no mapping symbols, so data is known by the instructions that read it: loads
 * relative to pc, and a table branch, whose range check says how long its table is. */
static void note_arm_data(Decoder *decoder, guint64 file_offset)
{
    const cs_insn *decoded = decoder->decoded;
    const cs_arm *arm = &decoded->detail->arm;
    if (!arm->op_count)
        return;
    const cs_arm_op *last = &arm->operands[arm->op_count - 1];
    guint64 pc = file_offset + 2 * decoder->mode->unit;
    if (decoded->id == ARM_INS_CMP && last->type == ARM_OP_IMM)
        decoder->table_cases = (guint)last->imm + 1;
    if (last->type != ARM_OP_MEM || last->mem.base != ARM_REG_PC)
        return;
    if (decoded->id == ARM_INS_TBB)
        mark_literal(decoder, pc, ((guint64)decoder->table_cases + 1) / 2 * 2);
    else if (decoded->id == ARM_INS_TBH)
        mark_literal(decoder, pc, (guint64)decoder->table_cases * 2);
    else if (last->mem.index == ARM_REG_INVALID && decoded->id != ARM_INS_PLD)
        mark_literal(decoder, (pc & ~(guint64)3) + (guint64)last->mem.disp, literal_size(decoded));
}

static gboolean find_target(const Decoder *decoder, guint64 *elf_vaddr)
{
    const cs_insn *decoded = decoder->decoded;
    const cs_detail *detail = decoded->detail;
    if (!cs_insn_group(decoder->capstone, decoded, CS_GRP_JUMP) &&
        !cs_insn_group(decoder->capstone, decoded, CS_GRP_CALL) &&
        !cs_insn_group(decoder->capstone, decoded, CS_GRP_BRANCH_RELATIVE))
        return FALSE;
    int count = cs_op_count(decoder->capstone, decoded, CS_OP_IMM);
    if (count <= 0)
        return FALSE;
    int last = cs_op_index(decoder->capstone, decoded, CS_OP_IMM, (unsigned)count);
    if (decoder->mode->arch == CS_ARCH_ARM)
        *elf_vaddr = (guint32)detail->arm.operands[last].imm;
    else if (decoder->mode->arch == CS_ARCH_AARCH64)
        *elf_vaddr = (guint64)detail->aarch64.operands[last].imm;
    else
        *elf_vaddr = (guint64)detail->x86.operands[last].imm;
    return TRUE;
}

static const char *name_target(Decoder *decoder, guint64 file_offset)
{
    VpImagePlace place = vp_image_lookup(decoder->image, file_offset);
    gint64 distance = (gint64)(file_offset - place.frames->function_offset);
    if (place.unnamed || !distance)
        return keep(decoder, place.frames->name);
    g_autofree char *name = g_strdup_printf("%s%c0x%" G_GINT64_MODIFIER "x", place.frames->name,
                                            distance < 0 ? '-' : '+', (guint64)ABS(distance));
    return keep(decoder, name);
}

static gboolean is_data(Decoder *decoder, guint64 file_offset)
{
    return decoder->is_literal[file_offset - decoder->span.start] ||
           vp_image_content(decoder->image, file_offset) == VP_CONTENT_DATA;
}

static gboolean decode_code(Decoder *decoder, struct vp_reader rest, VpInstruction *instruction)
{
    size_t size = vp_reader_left(&rest);
    guint64 address = instruction->elf_vaddr;
    const cs_insn *decoded = decoder->decoded;
    if (!cs_disasm_iter(decoder->capstone, &rest.at, &size, &address, decoder->decoded))
        return FALSE;
    /* Padding may run into the data behind it. */
    if (is_data(decoder, instruction->file_offset + decoded->size - 1))
        return FALSE;
    g_autofree char *text = g_strconcat(decoded->mnemonic, " ", decoded->op_str, NULL);
    instruction->size = decoded->size;
    instruction->text = keep(decoder, g_strchomp(text));
    instruction->bytes =
        format_bytes(decoder, vp_reader_make(decoded->bytes, decoded->size), decoder->mode->unit);
    guint64 target = 0;
    instruction->has_target = find_target(decoder, &target);
    if (instruction->has_target) {
        instruction->target_offset = vp_image_file_offset(decoder->image, target);
        instruction->target = name_target(decoder, instruction->target_offset);
    }
    if (decoder->mode->arch == CS_ARCH_ARM)
        note_arm_data(decoder, instruction->file_offset);
    return TRUE;
}

/* Also for an instruction that capstone does not know. */
static void decode_data(Decoder *decoder, struct vp_reader rest, VpInstruction *instruction)
{
    static const char *const directives[] = {[1] = ".byte", [2] = ".short", [4] = ".word"};
    guint size = decoder->mode->unit;
    if (size == 2 && vp_reader_left(&rest) >= 4 && instruction->elf_vaddr % 4 == 0 &&
        is_data(decoder, instruction->file_offset + 2))
        size = 4;
    if (vp_reader_left(&rest) < size)
        size = 1;
    instruction->size = size;
    instruction->is_data = TRUE;
    instruction->bytes = format_bytes(decoder, vp_reader_slice(rest, 0, size), size);
    g_autofree char *text = g_strdup_printf("%s 0x%s", directives[size], instruction->bytes);
    instruction->text = keep(decoder, text);
}

static void decode_all(Decoder *decoder, struct vp_reader rest)
{
    for (guint64 offset = decoder->span.start; vp_reader_left(&rest);) {
        VpInstruction instruction = {offset, vp_image_elf_vaddr(decoder->image, offset),
                                     .target = ""};
        if (is_data(decoder, offset) || !decode_code(decoder, rest, &instruction))
            decode_data(decoder, rest, &instruction);
        VpImagePlace place = vp_image_lookup(decoder->image, offset);
        instruction.file = keep(decoder, place.frames[place.frame_count - 1].file);
        instruction.line = place.frames[place.frame_count - 1].line;
        instruction.outer_file = keep(decoder, place.frames->file);
        instruction.outer_line = place.frames->line;
        g_array_append_val(decoder->result->instructions, instruction);
        vp_reader_bytes(&rest, instruction.size);
        offset += instruction.size;
    }
}

static gboolean find_span(VpImage *image, guint64 file_offset, gboolean thumb,
                          struct vp_function_span *span)
{
    guint64 start = 0;
    guint64 end = 0;
    if (!vp_image_code_span(image, file_offset, &start, &end))
        return FALSE;
    if (!vp_image_function_span(image, file_offset, span) || span->start > file_offset ||
        span->end <= file_offset || span->end - span->start > MAX_FUNCTION_SIZE)
        *span = (struct vp_function_span){file_offset, file_offset + UNBOUNDED_SIZE, thumb};
    VpContent content = vp_image_content(image, span->start);
    span->thumb =
        content == VP_CONTENT_UNKNOWN ? span->thumb || thumb : content == VP_CONTENT_THUMB;
    span->start = MAX(span->start, start);
    span->end = MIN(span->end, end);
    return TRUE;
}

VpDisassembly *vp_disassembly_new(VpImage *image, guint64 file_offset, gboolean thumb,
                                  GError **error)
{
    Decoder decoder = {image};
    struct vp_reader code = vp_image_bytes(image);
    if (!vp_reader_left(&code))
        return vp_fail_null(error, G_IO_ERROR_NOT_FOUND,
                            "Only the debug file was found, and it holds no code. Put the "
                            "binary itself in a symbol folder");
    if (!find_span(image, file_offset, thumb, &decoder.span))
        return vp_fail_null(error, G_IO_ERROR_INVALID_ARGUMENT,
                            "The binary has no code at this address");
    code = vp_reader_slice(code, decoder.span.start, decoder.span.end - decoder.span.start);
    if (code.failed)
        return vp_fail_null(error, G_IO_ERROR_INVALID_DATA, "The binary is cut short");
    decoder.mode = mode_for(vp_image_arch(image), decoder.span.thumb);
    if (!decoder.mode || cs_open(decoder.mode->arch, decoder.mode->mode, &decoder.capstone))
        return vp_fail_null(error, G_IO_ERROR_NOT_SUPPORTED,
                            "Only ARM, AArch64 and x86 code can be disassembled");
    cs_option(decoder.capstone, CS_OPT_DETAIL, CS_OPT_ON);
    /* r9 to r12 by number, as in ARM's manuals. */
    if (decoder.mode->arch == CS_ARCH_ARM)
        cs_option(decoder.capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_NOREGNAME);

    decoder.result = g_new(VpDisassembly, 1);
    *decoder.result =
        (VpDisassembly){decoder.mode->name, g_array_new(FALSE, FALSE, sizeof(VpInstruction)),
                        g_string_chunk_new(4096)};
    decoder.decoded = cs_malloc(decoder.capstone);
    decoder.is_literal = g_malloc0(vp_reader_left(&code));
    decode_all(&decoder, code);
    g_free(decoder.is_literal);
    cs_free(decoder.decoded, 1);
    cs_close(&decoder.capstone);
    return decoder.result;
}

void vp_disassembly_free(VpDisassembly *disassembly)
{
    g_array_unref(disassembly->instructions);
    g_string_chunk_free(disassembly->strings);
    g_free(disassembly);
}

int vp_disassembly_index(const VpDisassembly *disassembly, guint64 file_offset)
{
    const VpInstruction *all = (const VpInstruction *)disassembly->instructions->data;
    int at =
        (int)VP_BISECT(i, 0, disassembly->instructions->len, all[i].file_offset <= file_offset) - 1;
    return at >= 0 && file_offset - all[at].file_offset < all[at].size ? at : -1;
}
