#include "vp-elf.h"

#include <elf.h>

static enum vp_arch arch_of(unsigned machine, size_t word)
{
    if (word == 4)
        return machine == EM_ARM ? VP_ARCH_ARM : machine == EM_386 ? VP_ARCH_X86 : VP_ARCH_UNKNOWN;
    if (machine == EM_AARCH64)
        return VP_ARCH_AARCH64;
    return machine == EM_X86_64 ? VP_ARCH_X86_64 : VP_ARCH_UNKNOWN;
}

static void find_build_id(struct vp_elf *elf, struct vp_reader notes)
{
    while (vp_reader_left(&notes) && !elf->build_id) {
        uint32_t name_size = vp_reader_u32(&notes);
        uint32_t size = vp_reader_u32(&notes);
        uint32_t type = vp_reader_u32(&notes);
        const uint8_t *name = vp_reader_bytes(&notes, name_size);
        vp_reader_bytes(&notes, -name_size & 3);
        const uint8_t *content = vp_reader_bytes(&notes, size);
        if (!notes.failed && type == NT_GNU_BUILD_ID && size && name_size == sizeof "GNU" &&
            memcmp(name, "GNU", sizeof "GNU") == 0) {
            elf->build_id = content;
            elf->build_id_size = size;
        }
        vp_reader_bytes(&notes, -size & 3);
    }
}

static void read_program_header(struct vp_elf *elf, struct vp_reader header, size_t word)
{
    uint32_t type = vp_reader_u32(&header);
    uint32_t flags = word == 8 ? vp_reader_u32(&header) : 0;
    struct vp_elf_segment segment = {.file_offset = vp_reader_uint(&header, word)};
    segment.elf_vaddr = vp_reader_uint(&header, word);
    vp_reader_bytes(&header, word);
    segment.size = vp_reader_uint(&header, word);
    vp_reader_bytes(&header, word);
    if (word == 4)
        flags = vp_reader_u32(&header);
    segment.executable = flags & PF_X;

    size_t file_size = vp_reader_left(&elf->file);
    if (header.failed || segment.file_offset >= file_size)
        return;
    if (segment.size > file_size - segment.file_offset)
        segment.size = file_size - segment.file_offset;

    if (type == PT_LOAD && elf->segment_count < VP_ELF_MAX_SEGMENTS)
        elf->segments[elf->segment_count++] = segment;
    else if (type == PT_NOTE)
        find_build_id(elf, vp_reader_slice(elf->file, segment.file_offset, segment.size));
    else if (type == PT_ARM_EXIDX && elf->arch == VP_ARCH_ARM)
        elf->exidx = segment;
}

/* Go's linker leaves the GNU note out of its PT_NOTE. */
static void read_sections(struct vp_elf *elf, struct vp_reader table, size_t entry_size,
                          size_t word)
{
    for (uint64_t text_size = 0; entry_size && vp_reader_left(&table);) {
        struct vp_reader header = vp_reader_sub(&table, entry_size);
        vp_reader_u32(&header);
        uint32_t type = vp_reader_u32(&header);
        uint64_t flags = vp_reader_uint(&header, word);
        vp_reader_bytes(&header, word);
        uint64_t file_offset = vp_reader_uint(&header, word);
        uint64_t size = vp_reader_uint(&header, word);
        if (type == SHT_NOTE)
            find_build_id(elf, vp_reader_slice(elf->file, file_offset, size));
        if (flags & SHF_EXECINSTR && size > text_size) {
            elf->text_offset = file_offset;
            text_size = size;
        }
    }
}

bool vp_elf_parse(struct vp_elf *elf, const void *bytes, size_t size)
{
    *elf = (struct vp_elf){.file = vp_reader_make(bytes, size)};
    struct vp_reader header = elf->file;
    const uint8_t *ident = vp_reader_bytes(&header, EI_NIDENT);
    if (!ident || memcmp(ident, ELFMAG, SELFMAG) != 0 || ident[EI_DATA] != ELFDATA2LSB ||
        (ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64))
        return false;

    size_t word = ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    vp_reader_u16(&header);
    elf->arch = arch_of(vp_reader_u16(&header), word);
    vp_reader_u32(&header);
    elf->entry = vp_reader_uint(&header, word);
    uint64_t programs_offset = vp_reader_uint(&header, word);
    uint64_t sections_offset = vp_reader_uint(&header, word);
    vp_reader_bytes(&header, sizeof(uint32_t) + sizeof(uint16_t));
    size_t program_size = vp_reader_u16(&header);
    size_t program_count = vp_reader_u16(&header);
    size_t section_size = vp_reader_u16(&header);
    size_t section_count = vp_reader_u16(&header);
    struct vp_reader programs =
        vp_reader_slice(elf->file, programs_offset, program_size * program_count);
    if (header.failed || programs.failed)
        return false;

    for (size_t i = 0; i < program_count; i++)
        read_program_header(elf, vp_reader_sub(&programs, program_size), word);
    read_sections(elf, vp_reader_slice(elf->file, sections_offset, section_size * section_count),
                  section_size, word);
    return true;
}

const struct vp_elf_segment *vp_elf_segment_at(const struct vp_elf *elf, uint64_t elf_vaddr)
{
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf_vaddr - elf->segments[i].elf_vaddr < elf->segments[i].size)
            return &elf->segments[i];
    return NULL;
}

struct vp_reader vp_elf_read_at(const struct vp_elf *elf, uint64_t elf_vaddr)
{
    const struct vp_elf_segment *segment = vp_elf_segment_at(elf, elf_vaddr);
    if (!segment)
        return (struct vp_reader){elf->file.end, elf->file.end, true};
    uint64_t skipped = elf_vaddr - segment->elf_vaddr;
    return vp_reader_slice(elf->file, segment->file_offset + skipped, segment->size - skipped);
}

bool vp_elf_vaddr_of(const struct vp_elf *elf, uint64_t file_offset, uint64_t *elf_vaddr)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const struct vp_elf_segment *segment = &elf->segments[i];
        if (file_offset - segment->file_offset < segment->size) {
            *elf_vaddr = segment->elf_vaddr + (file_offset - segment->file_offset);
            return true;
        }
    }
    return false;
}
