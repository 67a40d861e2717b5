/* The file is its header, the program headers, the sections' contents and their headers. It is put
 * together field by field, since the two classes differ mostly in the size of a word. */
#include "vp-stand-in.h"

#include "vp-elf-file.h"

enum {
    SECTION_TEXT = 1,
    SECTION_STRINGS,
    SECTION_SYMBOLS,
    SECTION_MARK,
    SECTION_BUILD_ID,
    PAGE = 0x1000,
};

typedef struct {
    GString *out;
    guint word; /* 4 or 8 */
} Fields;

/* Both the file and this computer are little-endian. */
static void put(Fields to, guint size, guint64 value)
{
    g_string_append_len(to.out, (const char *)&value, size);
}

static void put_words(Fields to, const guint64 *values, gsize count)
{
    for (gsize i = 0; i < count; i++)
        put(to, to.word, values[i]);
}

static void align(GString *out)
{
    while (out->len % 8)
        g_string_append_c(out, 0);
}

static guint32 add_string(GString *strings, const char *text)
{
    gsize at = strings->len;
    g_string_append_len(strings, text, (gssize)strlen(text) + 1);
    return at;
}

/* Readers match a debug file to its code by these, so they are the code file's where there is one.
 */
static GArray *list_segments(const VpStandIn *stand_in, const VpElfFile *code, guint64 end_vaddr)
{
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    GElf_Phdr segment;
    for (int i = 0; code && gelf_getphdr(code->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            g_array_append_val(segments, segment);
    if (code)
        return segments;
    guint64 first = stand_in->first_vaddr, bias = stand_in->bias;
    if (first != bias) {
        segment = (GElf_Phdr){PT_LOAD, PF_R, 0, first, first, 1, 1, PAGE};
        g_array_append_val(segments, segment);
    }
    segment =
        (GElf_Phdr){PT_LOAD, PF_R | PF_X, 0, bias, bias, end_vaddr - bias, end_vaddr - bias, PAGE};
    return g_array_append_val(segments, segment);
}

static void put_segment(Fields to, const GElf_Phdr *segment)
{
    put(to, 4, segment->p_type);
    if (to.word == 8)
        put(to, 4, segment->p_flags);
    put_words(to,
              (guint64[]){segment->p_offset, segment->p_vaddr, segment->p_paddr, segment->p_filesz,
                          segment->p_memsz},
              5);
    if (to.word == 4)
        put(to, 4, segment->p_flags);
    put(to, to.word, segment->p_align);
}

static void put_symbol(Fields to, guint32 name, const VpStandInSymbol *symbol)
{
    guint64 extent[] = {symbol->elf_vaddr, symbol->size};
    put(to, 4, name);
    if (to.word == 4)
        put_words(to, extent, 2);
    put(to, 2, name ? GELF_ST_INFO(STB_GLOBAL, STT_FUNC) : 0);
    put(to, 2, name ? SECTION_TEXT : SHN_UNDEF);
    if (to.word == 8)
        put_words(to, extent, 2);
}

static void put_build_id(Fields to, const char *hex)
{
    put(to, 4, sizeof ELF_NOTE_GNU);
    put(to, 4, strlen(hex) / 2);
    put(to, 4, NT_GNU_BUILD_ID);
    add_string(to.out, ELF_NOTE_GNU);
    for (; hex[0] && hex[1]; hex += 2)
        put(to, 1, 16 * g_ascii_xdigit_value(hex[0]) + g_ascii_xdigit_value(hex[1]));
    while (to.out->len % 4)
        put(to, 1, 0);
}

static void put_section(Fields to, const GElf_Shdr *section)
{
    put(to, 4, section->sh_name);
    put(to, 4, section->sh_type);
    put_words(
        to, (guint64[]){section->sh_flags, section->sh_addr, section->sh_offset, section->sh_size},
        4);
    put(to, 4, section->sh_link);
    put(to, 4, section->sh_info);
    put_words(to, (guint64[]){section->sh_addralign, section->sh_entsize}, 2);
}

/* Fills in where they are. */
static void put_contents(Fields to, const VpStandIn *stand_in, GElf_Shdr *sections)
{
    static const char *const NAMES[] = {
        "", ".text", ".strtab", ".symtab", VP_STAND_IN_SECTION, ".note.gnu.build-id"};
    static const guint ORDER[] = {SECTION_SYMBOLS, SECTION_BUILD_ID, SECTION_MARK, SECTION_STRINGS};
    g_autoptr(GString) strings = g_string_new(NULL);
    for (guint i = 0; i < G_N_ELEMENTS(NAMES); i++)
        sections[i].sh_name = add_string(strings, NAMES[i]);
    for (guint n = 0; n < G_N_ELEMENTS(ORDER); n++) {
        GElf_Shdr *section = &sections[ORDER[n]];
        section->sh_offset = to.out->len;
        if (ORDER[n] == SECTION_SYMBOLS) {
            put_symbol(to, 0, &(VpStandInSymbol){0});
            for (guint i = 0; i < stand_in->symbol_count; i++)
                put_symbol(to, add_string(strings, stand_in->symbols[i].raw_name),
                           &stand_in->symbols[i]);
        } else if (ORDER[n] == SECTION_BUILD_ID) {
            put_build_id(to, stand_in->build_id);
        } else if (ORDER[n] == SECTION_MARK) {
            add_string(to.out, "The names of the functions that a recording hit, and no code");
        } else {
            g_string_append_len(to.out, strings->str, (gssize)strings->len);
        }
        section->sh_size = to.out->len - section->sh_offset;
        align(to.out);
    }
}

static GElf_Ehdr make_header(enum vp_arch arch, const VpElfFile *code)
{
    GElf_Ehdr header = {ELFMAG, ET_DYN, VP_ELF_MACHINES[arch], EV_CURRENT};
    header.e_ident[EI_CLASS] = arch == VP_ARCH_ARM || arch == VP_ARCH_X86 ? ELFCLASS32 : ELFCLASS64;
    header.e_ident[EI_DATA] = ELFDATA2LSB;
    header.e_ident[EI_VERSION] = EV_CURRENT;
    if (code)
        gelf_getehdr(code->elf, &header);
    return header;
}

static void put_header(Fields to, const GElf_Ehdr *header)
{
    gboolean wide = to.word == 8;
    guint size = wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    g_string_append_len(to.out, (const char *)header->e_ident, EI_NIDENT);
    put(to, 2, header->e_type);
    put(to, 2, header->e_machine);
    put(to, 4, header->e_version);
    put_words(to, (guint64[]){0, size, header->e_shoff}, 3);
    put(to, 4, header->e_flags);
    put(to, 2, size);
    put(to, 2, wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
    put(to, 2, header->e_phnum);
    put(to, 2, wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
    put(to, 2, header->e_shnum);
    put(to, 2, SECTION_STRINGS);
}

GBytes *vp_stand_in_write(const VpStandIn *stand_in)
{
    g_autoptr(VpElfFile) code = vp_elf_file_open(stand_in->code_path, NULL);
    const VpStandInSymbol *last = &stand_in->symbols[stand_in->symbol_count - 1];
    guint64 start_vaddr = stand_in->symbols[0].elf_vaddr, end_vaddr = last->elf_vaddr + last->size;
    g_autoptr(GArray) segments = list_segments(stand_in, code, end_vaddr);
    GElf_Ehdr header = make_header(stand_in->arch, code);
    Fields to = {g_string_new(NULL), header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4};
    GElf_Shdr sections[] = {
        [SECTION_TEXT] = {0, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, start_vaddr,
                          start_vaddr - stand_in->bias, end_vaddr - start_vaddr},
        [SECTION_STRINGS] = {0, SHT_STRTAB},
        [SECTION_SYMBOLS] = {0, SHT_SYMTAB, .sh_link = SECTION_STRINGS, .sh_info = 1,
                             .sh_addralign = to.word, .sh_entsize = 8 + 2 * to.word},
        [SECTION_MARK] = {0, SHT_PROGBITS},
        [SECTION_BUILD_ID] = {0, SHT_NOTE, .sh_addralign = 4},
    };
    header.e_phnum = segments->len;
    header.e_shnum = G_N_ELEMENTS(sections) - !*stand_in->build_id;

    put_header(to, &header); /* for its room */
    for (guint i = 0; i < segments->len; i++)
        put_segment(to, &g_array_index(segments, GElf_Phdr, i));
    align(to.out);
    put_contents(to, stand_in, sections);
    header.e_shoff = to.out->len;
    for (guint i = 0; i < header.e_shnum; i++)
        put_section(to, &sections[i]);

    g_autoptr(GString) finished = g_string_new(NULL);
    put_header((Fields){finished, to.word}, &header);
    return g_string_free_to_bytes(
        g_string_overwrite_len(to.out, 0, finished->str, (gssize)finished->len));
}
