#include "vp-libdw.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

/* libdw uncompresses every section that it knows, and these large ones serve only debuggers. */
static void hide_unused_sections(Elf *elf)
{
    static const char *const unused[] = {".debug_loc",     ".debug_loclists", ".debug_macro",
                                         ".debug_macinfo", ".debug_pubnames", ".debug_aranges"};
    for (gsize i = 0; i < G_N_ELEMENTS(unused); i++) {
        GElf_Shdr header;
        Elf_Scn *section = vp_elf_section(elf, unused[i], &header);
        if (section && (header.sh_flags & SHF_COMPRESSED)) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        }
    }
}

/* Consumes an abbreviation's attributes. */
static gboolean names_a_dwo(struct vp_reader *abbreviations)
{
    gboolean found = FALSE;
    for (;;) {
        guint64 attribute = vp_reader_varint(abbreviations);
        guint64 form = vp_reader_varint(abbreviations);
        if (!attribute && !form)
            return found;
        if (form == DW_FORM_implicit_const)
            vp_reader_varint(abbreviations);
        found |= attribute == DW_AT_GNU_dwo_name;
    }
}

/* Before DWARF 5, libdw takes a unit for a skeleton, and looks for its .dwo, only if it has no
 * children. But -fsplit-dwarf-inlining, the default of Anki's clang, lists the inlined calls there
 * too. */
static void hide_children_of_skeletons(Elf *elf)
{
    struct vp_reader abbreviations = vp_elf_section_bytes(elf, ".debug_abbrev");
    while (vp_reader_left(&abbreviations)) {
        if (!vp_reader_varint(&abbreviations))
            continue;
        guint64 tag = vp_reader_varint(&abbreviations);
        guint8 *has_children = (guint8 *)vp_reader_bytes(&abbreviations, 1);
        if (names_a_dwo(&abbreviations) && tag == DW_TAG_compile_unit && has_children)
            *has_children = DW_CHILDREN_no;
    }
}

const char *vp_libdw_dwo_name(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute));
    return name ? name : dwarf_formstring(dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
}

static const char *first_dwo_name(Dwarf *dwarf)
{
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
        if (die.addr && vp_libdw_dwo_name(&die))
            return vp_libdw_dwo_name(&die);
    }
    return NULL;
}

/* Opens an entry of the nearest folder above `path` that has the file `dwo_name`, or gives -1. */
static int open_in_build_folder(const char *path, const char *dwo_name)
{
    g_autofree char *folder = g_canonicalize_filename(path, NULL);
    g_autofree char *first_part = g_canonicalize_filename(dwo_name, "/");
    first_part[1 + strcspn(first_part + 1, "/")] = '\0';
    for (char *slash = NULL; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        g_autofree char *dwo = g_strconcat(folder, "/", dwo_name, NULL);
        g_autofree char *entry = g_strconcat(folder, first_part, NULL);
        if (g_file_test(dwo, G_FILE_TEST_IS_REGULAR))
            return open(entry, O_PATH | O_CLOEXEC);
    }
    return -1;
}

/* The names of .dwo files count from the build folder, which may have moved, as out of a container.
 * libdw tries only its old place and the folder of the file's descriptor. The mapped file has no
 * more need of that, so it is pointed into the build folder. */
static Dwarf *begin_in_build_folder(const VpElfFile *file, Dwarf *dwarf)
{
    const char *dwo_name = file->fd >= 0 ? first_dwo_name(dwarf) : NULL;
    int entry = dwo_name ? open_in_build_folder(file->path, dwo_name) : -1;
    if (entry < 0)
        return dwarf;
    dup3(entry, file->fd, O_CLOEXEC);
    close(entry);
    dwarf_end(dwarf);
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

Dwarf *vp_libdw_begin(const VpElfFile *file)
{
    hide_unused_sections(file->elf);
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    /* Split DWARF always has a table of addresses. */
    if (!dwarf || !vp_elf_section(file->elf, ".debug_addr", NULL))
        return dwarf;
    /* libdw has uncompressed the abbreviations by now, but has read none. */
    hide_children_of_skeletons(file->elf);
    return begin_in_build_folder(file, dwarf);
}

gboolean vp_libdw_first_child(Dwarf_Die *parent, Dwarf_Die *child)
{
    if (dwarf_child(parent, child) == 0)
        return TRUE;
    return dwarf_tag(parent) == DW_TAG_compile_unit && dwarf_siblingof(parent, child) == 0;
}
