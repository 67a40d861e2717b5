/* Whole ELF files: headers, symbols, PLT stubs, DWARF, CFI and disassembly. */
#include "vp-disassembly.h"
#include "vp-fuzz.h"
#include "vp-image-private.h"
#include "vp-module.h"

enum {
    PLACES_IN_A_SECTION = 12,
    MAX_SECTIONS = 4,
};

static gboolean look_up(VpImage *image, guint64 file_offset)
{
    VpImagePlace place = vp_image_lookup(image, file_offset);
    g_assert_cmpuint(place.frame_count, >, 0);
    g_assert_cmpint(place.unnamed, ==, !*place.frames->raw_name);
    for (guint i = 0; i < place.frame_count; i++) {
        vp_fuzz_touch(place.frames[i].name);
        vp_fuzz_touch(place.frames[i].function_file);
        vp_fuzz_touch(place.frames[i].file);
    }
    g_free(vp_image_source_md5(image, file_offset, place.frames->file));

    struct vp_module *module = vp_image_module(image);
    struct vp_rule rule;
    if (module && module->source.find)
        module->source.find(module->source.data, vp_image_elf_vaddr(image, file_offset), &rule);
    return !place.unnamed;
}

static void disassemble(VpImage *image, guint64 file_offset)
{
    g_autoptr(VpDisassembly) code = vp_disassembly_new(image, file_offset, FALSE, NULL);
    for (guint i = 0; code && i < code->instructions->len; i++) {
        const VpInstruction *instruction = &g_array_index(code->instructions, VpInstruction, i);
        g_assert_true(g_utf8_validate(instruction->target, -1, NULL));
        g_assert_true(g_utf8_validate(instruction->file, -1, NULL));
    }
}

gboolean vp_fuzz_run(struct vp_reader input)
{
    g_autoptr(GBytes) bytes = vp_fuzz_copy(input);
    g_autoptr(VpElfFile) file = vp_elf_file_new(bytes);
    if (!file)
        return FALSE;
    guint32 crc;
    g_autofree char *build_id = NULL;
    vp_elf_file_debuglink(file, &crc);
    vp_elf_file_altlink(file, &build_id);

    g_autoptr(VpImage) image = vp_image_new_from_files(file, NULL, NULL);
    guint choice = g_bytes_hash(bytes), named = 0;
    for (guint i = 0; i < MIN(file->code->len, MAX_SECTIONS); i++) {
        const VpExtent *code = &g_array_index(file->code, VpExtent, i);
        guint64 step = code->size / PLACES_IN_A_SECTION + 1;
        for (guint64 place = 0; place < PLACES_IN_A_SECTION; place++)
            named += look_up(image, code->file_offset + place * step + choice % step);
        if (choice % 8 == i)
            disassemble(image, code->file_offset + choice % (code->size | 1));
    }
    guint64 elf_vaddr;
    vp_image_find_symbol(image, "main", &elf_vaddr);
    vp_image_quality(image);
    vp_fuzz_touch(vp_image_remarks(image));
    return named > 0;
}

void vp_fuzz_seed(GPtrArray *seeds)
{
    vp_fuzz_add_built(seeds, VP_FUZZ_PROGRAMS);
}
