/* Seeded damage to the parts of a file that our own parsers read. */
#include "vp-disassembly.h"
#include "vp-elf-file.h"
#include "vp-fixture.h"
#include "vp-go-table.h"

static void damage(GRand *rand, guint8 *bytes, gsize size, int count)
{
    while (count--)
        bytes[g_rand_int_range(rand, 0, (gint32)size)] =
            g_rand_boolean(rand) ? 0xff : g_rand_int(rand);
}

static VpImage *image_from(guint8 *bytes, gsize size)
{
    g_autoptr(GBytes) taken = g_bytes_new_take(bytes, size);
    return vp_image_new_from_bytes(taken, VP_ARCH_UNKNOWN);
}

static void assert_answers(VpImage *image, guint64 file_offset)
{
    for (guint64 offset = file_offset; offset < file_offset + 200; offset += 10) {
        VpImagePlace place = vp_image_lookup(image, offset);
        g_assert_cmpint(place.unnamed, ==, !*place.frames->raw_name);
        for (guint i = 0; i < place.frame_count; i++)
            g_assert_true(place.frames[i].name && place.frames[i].file &&
                          place.frames[i].function_file);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(VpDisassembly) disassembly = vp_disassembly_new(image, file_offset, FALSE, &error);
    g_assert_true(error || vp_disassembly_index(disassembly, file_offset) >= 0);
}

static void test_sections(gconstpointer build)
{
    static const char *const sections[] = {".debug_line", ".debug_info", ".debug_frame",
                                           ".eh_frame",   ".symtab",     ".plt",
                                           ".text",       ".rel.plt"};
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(VpElfFile) file = vp_elf_file_open(vp_fixture_full(build), NULL);
    g_autoptr(VpImage) intact = vp_fixture_open(file->path, NULL);
    guint64 offset = vp_fixture_offset(intact, "_ZN5robot5driveEPNS_5MotorE");
    for (guint round = 0; round < 400; round++) {
        GElf_Shdr header;
        if (!vp_elf_section(file->elf, sections[round % G_N_ELEMENTS(sections)], &header))
            continue;
        guint8 *bytes = g_memdup2(file->bytes, file->size);
        damage(rand, bytes + header.sh_offset, MIN(header.sh_size, 64U << round % 7), 4);
        g_autoptr(VpImage) image = image_from(bytes, file->size);
        assert_answers(image, offset);
        assert_answers(image, offset / 2);
    }
}

static void test_cut_files(void)
{
    g_autoptr(VpElfFile) file = vp_elf_file_open(vp_fixture_full("thumb-gcc"), NULL);
    g_autoptr(VpImage) intact = vp_fixture_open(file->path, NULL);
    for (gsize size = 1; size < file->size; size += size / 8 + 1) {
        g_autoptr(VpImage) image = image_from(g_memdup2(file->bytes, size), size);
        assert_answers(image, vp_fixture_offset(intact, "main"));
    }
}

static void test_go_table(void)
{
    static const guint8 versions[] = {0xf0, 0xf1, 0xfa, 0xfb};
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(VpElfFile) file = vp_elf_file_open(vp_fixture_stripped("go-arm"), NULL);
    struct vp_reader intact = vp_elf_section_bytes(file->elf, ".gopclntab");
    const VpExtent *text = &g_array_index(file->code, VpExtent, 0);
    guint found = 0;
    for (guint round = 0; round < 200; round++) {
        gsize size = vp_reader_left(&intact);
        g_autofree guint8 *bytes = g_memdup2(intact.at, size);
        bytes[0] = versions[round % G_N_ELEMENTS(versions)];
        damage(rand, bytes, size, 2000);
        damage(rand, bytes, 40, round % 3 == 0);
        g_autoptr(VpGoTable) table = vp_go_table_new(vp_reader_make(bytes, size), text->elf_vaddr);
        for (guint64 at = text->elf_vaddr; table && at < text->elf_vaddr + text->size; at += 1000) {
            VpGoPlace place;
            struct vp_rule rule;
            if (!vp_go_table_lookup(table, at, &place))
                continue;
            g_assert_true(place.start <= at && at < place.end && *place.name);
            if (vp_go_table_rule(table, VP_ARCH_ARM, at, &rule))
                g_assert_cmpint(rule.cfa_offset, >=, 0);
            found++;
        }
    }
    g_assert_cmpuint(found, >, 0);
}

static void test_unknown_go_version(void)
{
    g_autoptr(VpElfFile) file = vp_elf_file_open(vp_fixture_stripped("go-arm"), NULL);
    GElf_Shdr header;
    g_assert_nonnull(vp_elf_section(file->elf, ".gopclntab", &header));
    guint8 *bytes = g_memdup2(file->bytes, file->size);
    bytes[header.sh_offset] = 0xf7;
    g_autoptr(VpImage) image = image_from(bytes, file->size);
    vp_assert_contains(vp_image_remarks(image), "unknown version");
    g_assert_cmpint(vp_image_quality(image), ==, VP_IMAGE_STRIPPED);
}

/* Debian 12 has no UPX, so this makes the two marks that it leaves. */
static void test_packed(void)
{
    g_autoptr(VpElfFile) file = vp_elf_file_open(vp_fixture_stripped("go-arm"), NULL);
    Elf32_Ehdr *header = g_memdup2(file->bytes, file->size);
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    guint8 *mark = (guint8 *)header + header->e_phoff + header->e_phnum * sizeof(Elf32_Phdr) + 4;
    memcpy(mark, "UPX!", sizeof "UPX!");
    g_autoptr(VpImage) image = image_from((guint8 *)header, file->size);
    vp_assert_contains(vp_image_remarks(image), "packed with UPX");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_fixture_add_tests("/damage/sections",
                         (const char *[]){"gcc", "clang", "arm-gcc", "thumb-lld", NULL},
                         test_sections);
    g_test_add_func("/damage/cut-files", test_cut_files);
    g_test_add_func("/damage/go-table", test_go_table);
    g_test_add_func("/damage/unknown-go-version", test_unknown_go_version);
    g_test_add_func("/damage/packed", test_packed);
    return g_test_run();
}
