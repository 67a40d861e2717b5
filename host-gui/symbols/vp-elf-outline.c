#include "vp-elf-outline.h"

#include "vp-elf-file.h"
#include "vp-stand-in.h"

VpElfOutline vp_elf_outline_read(const char *path)
{
    g_autoptr(VpElfFile) file = vp_elf_file_open(path, NULL);
    GElf_Ehdr header;
    if (!file || !gelf_getehdr(file->elf, &header))
        return (VpElfOutline){0};
    guint32 crc;
    const char *link = vp_elf_file_debuglink(file, &crc);
    VpElfOutline outline = {
        .is_fixed = header.e_type == ET_EXEC,
        .has_symbols = file->is_loadable && vp_elf_section(file->elf, ".symtab", NULL),
        .is_stand_in = vp_elf_section(file->elf, VP_STAND_IN_SECTION, NULL) != NULL,
        .is_prelinked = vp_elf_section(file->elf, ".gnu.prelink_undo", NULL) != NULL,
        .build_id = g_strdup(file->build_id),
        .debuglink = link ? g_path_get_basename(link) : NULL,
    };
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        if (!outline.end_vaddr)
            outline.start_vaddr = segment.p_vaddr;
        outline.end_vaddr = segment.p_vaddr + segment.p_memsz;
    }
    return outline;
}

void vp_elf_outline_clear(VpElfOutline *outline)
{
    g_free(outline->build_id);
    g_free(outline->debuglink);
}
