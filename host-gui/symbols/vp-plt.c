#include "vp-plt.h"

#include "vp-arm-forms.h"
#include "vp-ranges.h"

/* Each decoder is at an instruction. If a stub starts there, it consumes the stub and gives the
 * address of its slot; otherwise it gives 0. */
typedef guint64 (*Decoder)(struct vp_reader *code, VpPltStub *stub);

static gboolean take(struct vp_reader *code, guint32 wanted, gsize size)
{
    struct vp_reader ahead = *code;
    if (vp_reader_uint(&ahead, size) != wanted)
        return FALSE;
    *code = ahead;
    return TRUE;
}

static guint64 decode_x86_64(struct vp_reader *code, VpPltStub *stub)
{
    const guint8 *start = code->at;
    take(code, 0xfa1e0ff3, 4);  /* endbr64 */
    take(code, 0xf2, 1);        /* bnd */
    if (!take(code, 0x25ff, 2)) /* jmp *disp(%rip) */
        return 0;
    gint32 displacement = (gint32)vp_reader_u32(code);
    guint64 slot = stub->elf_vaddr + (guint64)(code->at - start) + (guint64)displacement;
    if (take(code, 0x68, 1)) /* push, then jmp: lazy binding */
        vp_reader_bytes(code, 9);
    vp_reader_bytes(code, (guint64)(start - code->at) % 8);
    return slot;
}

static guint64 decode_aarch64(struct vp_reader *code, VpPltStub *stub)
{
    guint64 pc = stub->elf_vaddr + (take(code, 0xd503245f, 4) ? 4 : 0); /* bti c */
    guint32 adrp = vp_reader_u32(code);                                 /* adrp x16, page */
    guint32 ldr = vp_reader_u32(code);                                  /* ldr x17, [x16, #n] */
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    vp_reader_u32(code);       /* add x16, x16, #n */
    take(code, 0xd503219f, 4); /* autia1716 */
    vp_reader_u32(code);       /* br x17 */
    gint64 pages = (adrp >> 3 & 0xffffc) | (adrp >> 29 & 3);
    pages -= adrp & 0x800000 ? 1 << 20 : 0;
    return (pc & ~(guint64)0xfff) + (guint64)(pages * 4096) + (ldr >> 10 & 0xfff) * 8;
}

static guint32 arm_immediate(guint32 instruction)
{
    return vp_rotate_right(instruction & 0xff, 2 * vp_bits(instruction, 11, 8));
}

static guint64 decode_arm(struct vp_reader *code, VpPltStub *stub)
{
    stub->starts_in_thumb = take(code, 0x4778, 2); /* bx pc, then padding */
    if (stub->starts_in_thumb)
        vp_reader_u16(code);
    guint32 pc = (guint32)stub->elf_vaddr + (stub->starts_in_thumb ? 4 : 0) + 8;

    /* lld's long form: ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; the distance. */
    if (take(code, 0xe59fc004, 4))
        return take(code, 0xe08cc00f, 4) && take(code, 0xe59cf000, 4) ? pc + 4 + vp_reader_u32(code)
                                                                      : 0;
    guint32 instruction = vp_reader_u32(code);
    if (instruction >> 12 != 0xe28fc) /* add ip, pc, #n */
        return 0;
    guint32 slot = pc + arm_immediate(instruction);
    while ((instruction = vp_reader_u32(code)) >> 12 == 0xe28cc) /* add ip, ip, #n */
        slot += arm_immediate(instruction);
    return instruction >> 12 == 0xe5bcf ? slot + (instruction & 0xfff) : 0; /* ldr pc, [ip, #n]! */
}

/* Each range's data is the stub's index. */
static void decode_section(const VpElfFile *file, const char *name, GArray *stubs, VpRanges *slots)
{
    static const Decoder decoders[] = {[VP_ARCH_ARM] = decode_arm,
                                       [VP_ARCH_AARCH64] = decode_aarch64,
                                       [VP_ARCH_X86_64] = decode_x86_64};
    GElf_Shdr header;
    if (file->arch >= G_N_ELEMENTS(decoders) || !decoders[file->arch] ||
        !vp_elf_section(file->elf, name, &header))
        return;
    struct vp_reader section = vp_elf_section_bytes(file->elf, name);
    const guint8 *start = section.at;
    while (vp_reader_left(&section)) {
        VpPltStub stub = {.elf_vaddr = header.sh_addr + (guint64)(section.at - start)};
        struct vp_reader code = section;
        guint64 slot = decoders[file->arch](&code, &stub);
        if (!slot || code.failed) {
            vp_reader_bytes(&section, file->arch == VP_ARCH_X86_64 ? 8 : 4);
            continue;
        }
        stub.size = (guint)(code.at - section.at);
        vp_ranges_add(slots, slot, slot + 1, GUINT_TO_POINTER(stubs->len));
        g_array_append_val(stubs, stub);
        section = code;
    }
}

/* For the format without addends, the addend is what the slot holds. */
static gboolean get_relocation(const VpElfFile *file, Elf_Data *data, int index, GElf_Rela *rela)
{
    GElf_Rel rel;
    if (!data || data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, rela) != NULL;
    if (!gelf_getrel(data, index, &rel))
        return FALSE;
    *rela = (GElf_Rela){rel.r_offset, rel.r_info, 0};
    if (GELF_R_TYPE(rel.r_info) == R_ARM_IRELATIVE) {
        struct vp_reader slot = vp_reader_slice(vp_reader_make(file->bytes, file->size),
                                                vp_elf_file_offset(file, rel.r_offset), 4);
        rela->r_addend = vp_reader_u32(&slot) & ~1U;
    }
    return TRUE;
}

static void name_stubs(const VpElfFile *file, const char *section_name, GArray *stubs,
                       VpRanges *slots)
{
    GElf_Shdr header;
    GElf_Shdr symbols_header = {0};
    Elf_Scn *section = vp_elf_section(file->elf, section_name, &header);
    if (!section)
        return;
    Elf_Scn *symbols = elf_getscn(file->elf, header.sh_link);
    gelf_getshdr(symbols, &symbols_header);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela rela;
    for (int i = 0; get_relocation(file, data, i, &rela); i++) {
        const VpRange *slot = vp_ranges_find(slots, rela.r_offset);
        if (!slot)
            continue;
        VpPltStub *stub = &g_array_index(stubs, VpPltStub, GPOINTER_TO_UINT(slot->data));
        GElf_Sym symbol;
        if (!GELF_R_SYM(rela.r_info))
            stub->resolver = (guint64)rela.r_addend;
        else if (gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(rela.r_info), &symbol))
            stub->name = elf_strptr(file->elf, symbols_header.sh_link, symbol.st_name);
    }
}

GArray *vp_plt_read(const VpElfFile *file)
{
    static const char *const code[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    static const char *const relocations[] = {".rel.plt", ".rela.plt", ".rel.dyn", ".rela.dyn"};
    GArray *stubs = g_array_new(FALSE, FALSE, sizeof(VpPltStub));
    g_autoptr(VpRanges) slots = vp_ranges_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(code); i++)
        decode_section(file, code[i], stubs, slots);
    for (gsize i = 0; i < G_N_ELEMENTS(relocations); i++)
        name_stubs(file, relocations[i], stubs, slots);
    return stubs;
}
