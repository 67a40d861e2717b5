#include "vp-shifted-symbols.h"

#include "vp-elf-file.h"

typedef struct {
    guint8 *bytes;
    gsize size;
    gsize word;
    guint64 shift;
} Copy;

/* Both the file and this computer are little-endian. */
static void shift_word(const Copy *copy, guint64 offset)
{
    guint64 value = 0;
    if (offset > copy->size - copy->word)
        return;
    memcpy(&value, copy->bytes + offset, copy->word);
    value += copy->shift;
    memcpy(copy->bytes + offset, &value, copy->word);
}

static void shift_symbols(const Copy *copy, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    gsize value_at =
        copy->word == 8 ? offsetof(Elf64_Sym, st_value) : offsetof(Elf32_Sym, st_value);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++)
        if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS)
            shift_word(copy, header->sh_offset + (guint64)i * header->sh_entsize + value_at);
}

GBytes *vp_shifted_symbols_new(const char *code_path, const char *debug_path)
{
    g_autoptr(VpElfFile) code = vp_elf_file_open(code_path, NULL);
    g_autoptr(VpElfFile) debug = vp_elf_file_open(debug_path, NULL);
    GElf_Ehdr file_header;
    if (!code || !debug || !vp_elf_file_shift(debug, code) ||
        !gelf_getehdr(debug->elf, &file_header))
        return NULL;
    Copy copy = {g_memdup2(debug->bytes, debug->size), debug->size, debug->is_64_bit ? 8 : 4,
                 vp_elf_file_shift(debug, code)};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(debug->elf, section)) && gelf_getshdr(section, &header);) {
        guint64 at = file_header.e_shoff + elf_ndxscn(section) * file_header.e_shentsize;
        if (header.sh_flags & SHF_ALLOC)
            shift_word(&copy, at + 8 + copy.word); /* sh_addr */
        if (header.sh_type == SHT_SYMTAB)
            shift_symbols(&copy, section, &header);
        /* Or perf would take this for the file that ran. */
        if (header.sh_type == SHT_DYNSYM && at < copy.size - 8)
            copy.bytes[at + 4] = SHT_NOBITS;
    }
    return g_bytes_new_take(copy.bytes, copy.size);
}
