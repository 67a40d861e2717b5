/* The tables of names and lines that are read without a library, each by itself so that a read past
 * its end is seen. The first byte says which: DWARF lines, Go's pclntab, a perf map or kallsyms. */
#include "vp-fuzz.h"
#include "vp-go-table.h"
#include "vp-line-table.h"
#include "vp-symbol-table.h"
#include "vp-test-bytes.h"

enum {
    LINES,
    GO,
    PERF_MAP,
    KALLSYMS,
    PART_COUNT
};

enum {
    TEXT = 0x100,
    TEXT_SIZE = 0xc00,
    STEP = 0x14,
};

/* The sections of strings come first, each after its size. */
static gboolean read_lines(struct vp_reader input)
{
    g_autoptr(GBytes) line_str = vp_fuzz_copy(vp_reader_blob(&input));
    g_autoptr(GBytes) str = vp_fuzz_copy(vp_reader_blob(&input));
    VpLineSections sections = {input, vp_fuzz_reader(line_str), vp_fuzz_reader(str)};
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(VpExtent));
    g_array_append_vals(code, &(VpExtent){TEXT, TEXT, TEXT_SIZE}, 1);

    g_autoptr(VpLineTable) table = vp_line_table_new(&sections, 0, "/build");
    gboolean found = FALSE;
    for (guint64 elf_vaddr = TEXT; elf_vaddr < TEXT + TEXT_SIZE; elf_vaddr += STEP) {
        VpImageFrame frame = {.file = ""};
        vp_line_table_lookup(table, &(VpElfFile){.code = code}, elf_vaddr, NULL, &frame);
        vp_fuzz_touch(frame.file);
        vp_fuzz_touch(vp_line_table_opening_path(table, &(VpElfFile){.code = code}, elf_vaddr));
        found |= frame.line > 0;
    }
    for (guint64 file = 0; file < 4; file++) {
        const guint8 *md5 = vp_line_table_md5(table, vp_line_table_path(table, file));
        g_free(g_memdup2(md5, VP_MD5_SIZE));
    }
    return found;
}

static gboolean read_go(struct vp_reader input)
{
    g_autoptr(VpGoTable) table = vp_go_table_new(input, TEXT);
    gboolean found = FALSE;
    for (guint64 elf_vaddr = TEXT; table && elf_vaddr < TEXT + 16 * STEP; elf_vaddr += STEP) {
        VpGoPlace place;
        struct vp_rule rule;
        if (!vp_go_table_lookup(table, elf_vaddr, &place))
            continue;
        g_assert_true(place.start <= elf_vaddr && elf_vaddr < place.end && *place.name);
        vp_fuzz_touch(place.file);
        g_assert_true(vp_go_table_rule(table, VP_ARCH_ARM + elf_vaddr % 3, elf_vaddr, &rule));
        g_assert_cmpint(rule.cfa_offset, >=, 0);
        found |= place.line > 0;
    }
    return found;
}

static gboolean read_symbols(struct vp_reader input,
                             guint (*add)(VpSymbolTable *, const char *, gsize))
{
    g_autoptr(VpSymbolTable) table = vp_symbol_table_new();
    gboolean found = FALSE;
    /* Twice, as a growing perf map is. */
    for (int round = 0; round < 2; round++) {
        add(table, (const char *)input.at, vp_reader_left(&input));
        for (guint64 address = TEXT; address; address <<= 1) {
            const VpSymbol *symbol = vp_symbol_table_lookup(table, address);
            if (!symbol)
                continue;
            g_assert_cmpuint(symbol->start, <=, address);
            vp_fuzz_touch(symbol->name);
            vp_fuzz_touch(symbol->module);
            found = TRUE;
        }
    }
    return found;
}

gboolean vp_fuzz_run(struct vp_reader input)
{
    switch (vp_reader_u8(&input) % PART_COUNT) {
    case LINES:
        return read_lines(input);
    case GO:
        return read_go(input);
    case PERF_MAP:
        return read_symbols(input, vp_symbol_table_add_perf_map);
    default:
        return read_symbols(input, vp_symbol_table_add_kallsyms);
    }
}

static void add_lines(GPtrArray *seeds, GBytes *program)
{
    g_autoptr(VpElfFile) file = vp_elf_file_new(program);
    struct vp_reader lines = vp_elf_section_bytes(file->elf, ".debug_line");
    struct vp_reader names = vp_elf_section_bytes(file->elf, ".debug_line_str");
    if (!vp_reader_left(&lines))
        return;
    struct vp_buffer seed = {0};
    vp_buffer_uint(&seed, LINES, 1);
    vp_test_put_blob(&seed, names.at, vp_reader_left(&names));
    vp_test_put_blob(&seed, "a.c", 4);
    vp_buffer_bytes(&seed, lines.at, vp_reader_left(&lines));
    vp_fuzz_add_buffer(seeds, &seed);
}

/* Two functions, for a 32-bit program. Go's own smallest table is too large to fuzz well. */
static void add_go(GPtrArray *seeds, guint32 magic)
{
    enum {
        DATA = 64,
        NAME = DATA,
        STEPS = DATA + 8,
        FILES = DATA + 16,
        RECORD = DATA + 28,
        INDEX = RECORD + 44,
    };
    gboolean is_first = magic == 0xfffffffb, is_relative = magic < 0xfffffffa;
    guint32 text = is_relative ? 0 : TEXT;
    struct vp_buffer seed = {0};
    vp_buffer_uint(&seed, GO, 1);
    VP_FUZZ_PUT(&seed, 4, magic, 0x04040000, 2);
    if (is_first)
        VP_FUZZ_PUT(&seed, 4, text, RECORD, text + 0x40, RECORD, text + 0x100, FILES);
    else if (is_relative)
        VP_FUZZ_PUT(&seed, 4, 1, TEXT, 0, FILES, 0, 0, INDEX);
    else
        VP_FUZZ_PUT(&seed, 4, 1, 0, FILES, 0, 0, INDEX);
    while (seed.size <= DATA)
        vp_buffer_uint(&seed, 0, 1);
    vp_buffer_bytes(&seed, "main.f\0\0\4\2\2\x40\0\0\0", 16);
    VP_FUZZ_PUT(&seed, 4, NAME, NAME, NAME);
    for (int copy = 0; copy < 2; copy++) {
        VP_FUZZ_PUT(&seed, 4, text, NAME, 0, 0, STEPS, STEPS, STEPS, 0, 0, 0, 0);
        /* From Go 1.16 on, records follow the index. */
        if (copy == 0)
            VP_FUZZ_PUT(&seed, 4, text, 20, text + 0x40, 20, text + 0x100);
    }
    vp_fuzz_add_buffer(seeds, &seed);
}

void vp_fuzz_seed(GPtrArray *seeds)
{
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    vp_fuzz_add_built(programs, VP_FUZZ_PROGRAMS);
    for (guint i = 0; i < programs->len; i++)
        add_lines(seeds, programs->pdata[i]);
    static const guint32 MAGICS[] = {0xfffffffb, 0xfffffffa, 0xfffffff0, 0xfffffff1};
    for (gsize i = 0; i < G_N_ELEMENTS(MAGICS); i++)
        add_go(seeds, MAGICS[i]);
    vp_fuzz_add_text(seeds, "\002100 40 made at run time\r\n0x200 0x10 _Z1fv\n100 8 again\n");
    vp_fuzz_add_text(seeds, "\00300000100 T _stext\n00000200 t __f\t[module]\n00000300 D data\n");
}
