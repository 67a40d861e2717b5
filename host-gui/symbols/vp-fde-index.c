#include "vp-fde-index.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

typedef struct {
    const VpElfFile *file;
    Elf_Data *data;
    guint64 elf_vaddr;
    gboolean is_eh_frame;
} Section;

/* A number in one of the fixed-size formats of the Linux Standard Base, section 10.5. */
static guint64 read_encoded(const Section *section, struct vp_reader *reader, guint8 encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
        return vp_reader_uint(reader, section->file->is_64_bit ? 8 : 4);
    case DW_EH_PE_udata4:
        return vp_reader_u32(reader);
    case DW_EH_PE_sdata4:
        return (guint64)(gint32)vp_reader_u32(reader);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return vp_reader_u64(reader);
    default:
        vp_reader_fail(reader);
        return 0;
    }
}

static int next_entry(const Section *section, Dwarf_Off offset, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry)
{
    return dwarf_next_cfi(section->file->bytes, section->data, section->is_eh_frame, offset, next,
                          entry);
}

static guint8 address_encoding(const Section *section, Dwarf_Off cie_offset)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next = 0;
    if (next_entry(section, cie_offset, &next, &entry) != 0 || !dwarf_cfi_cie_p(&entry))
        return DW_EH_PE_omit;
    struct vp_reader data =
        vp_reader_make(entry.cie.augmentation_data, entry.cie.augmentation_data_size);
    for (const char *letter = entry.cie.augmentation; *letter; letter++) {
        if (*letter == 'R')
            return vp_reader_u8(&data);
        if (*letter == 'L')
            vp_reader_u8(&data);
        else if (*letter == 'P')
            read_encoded(section, &data, vp_reader_u8(&data));
    }
    return DW_EH_PE_absptr;
}

static void add_entry(const Section *section, const Dwarf_FDE *fde, VpRanges *ranges)
{
    guint8 encoding = address_encoding(section, fde->CIE_pointer);
    struct vp_reader fields = vp_reader_make(fde->start, (gsize)(fde->end - fde->start));
    guint64 start = read_encoded(section, &fields, encoding);
    guint8 *size_field = (guint8 *)fields.at;
    guint64 size = read_encoded(section, &fields, encoding);
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        start += section->elf_vaddr + (guint64)(fde->start - (const guint8 *)section->data->d_buf);
    if (fields.failed)
        return;
    if (start == 0 && !section->is_eh_frame)
        memset(size_field, 0, (gsize)(fields.at - size_field));
    else
        vp_ranges_add(ranges, start, start + size, GSIZE_TO_POINTER(size));
}

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    return (GPOINTER_TO_SIZE(a) > GPOINTER_TO_SIZE(b)) -
           (GPOINTER_TO_SIZE(a) < GPOINTER_TO_SIZE(b));
}

VpRanges *vp_fde_index_new(const VpElfFile *file, const char *section_name)
{
    VpRanges *ranges = vp_ranges_new(compare_sizes);
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(vp_elf_section(file->elf, section_name, &header), NULL);
    if (!data || !data->d_buf)
        return ranges;
    Section section = {file, data, header.sh_addr, g_str_equal(section_name, ".eh_frame")};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0; next_entry(&section, offset, &offset, &entry) == 0;) {
        if (!dwarf_cfi_cie_p(&entry))
            add_entry(&section, &entry.fde, ranges);
    }
    return ranges;
}
