/* Rules from CFI and from Go's tables, against readelf's tables and against a real stack. */
#include "vp-cfi.h"
#include "vp-fixture.h"
#include "vp-go-table.h"

#include <execinfo.h>
#include <link.h>
#include <ucontext.h>

typedef struct {
    guint64 elf_vaddr;
    GStrv titles; /* LOC, CFA, then registers */
    GStrv cells;
} Row;

static GStrv keep_words(const char *line)
{
    /* A register is shown as "r1 (rdx)". */
    GStrv words = g_regex_split_simple("(?: \\(\\w+\\))? +", line, 0, 0);
    g_test_queue_destroy((GDestroyNotify)g_strfreev, words);
    return words;
}

static GArray *readelf_rows(const char *path)
{
    g_auto(GStrv) lines =
        vp_fixture_lines("readelf", "--debug-dump=frames-interp,no-follow-links", path);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    Row row = {0};
    gboolean in_fde = FALSE;
    for (GStrv line = lines; *line; line++) {
        if (strstr(*line, " FDE ") || !**line) {
            in_fde = **line && !g_regex_match_simple("pc=0+\\.", *line, 0, 0);
        } else if (in_fde && strstr(*line, "LOC")) {
            row.titles = keep_words(g_strstrip(*line));
        } else if (in_fde) {
            row.cells = keep_words(g_strstrip(*line));
            row.elf_vaddr = g_ascii_strtoull(row.cells[0], NULL, 16);
            g_array_append_val(rows, row);
        }
    }
    return rows;
}

static char *register_name(enum vp_arch arch, unsigned reg)
{
    static const char *const x86_64[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"};
    if (arch == VP_ARCH_X86_64 && reg < G_N_ELEMENTS(x86_64))
        return g_strdup(x86_64[reg]);
    if (arch == VP_ARCH_AARCH64)
        return reg == 31 ? g_strdup("sp") : g_strdup_printf("x%u", reg);
    return g_strdup_printf("r%u", reg);
}

static const char *cell_of(const Row *row, const char *title)
{
    for (guint i = 0; row->titles[i]; i++) {
        if (g_str_equal(row->titles[i], title))
            return row->cells[i];
    }
    return "u";
}

static void assert_place(enum vp_arch arch, struct vp_place place, const char *cell)
{
    if (place.kind == VP_PLACE_IN_REGISTER) {
        g_assert_true(g_str_equal(cell, "u") || g_str_equal(cell, "s"));
        g_assert_cmpuint(place.base, ==, arch == VP_ARCH_ARM ? 14 : 30);
        return;
    }
    g_autofree char *text = g_strdup_printf("c%+d", place.offset);
    g_assert_cmpuint(place.kind, ==, VP_PLACE_AT_CFA);
    g_assert_cmpstr(text, ==, cell);
}

static void assert_cfa(enum vp_arch arch, const struct vp_rule *rule, const Row *row)
{
    g_autofree char *base = register_name(arch, rule->cfa_reg);
    g_autofree char *cfa = g_strdup_printf("%s%+d", base, rule->cfa_offset);
    g_assert_cmpstr(cfa, ==, cell_of(row, "CFA"));
}

static void test_cfi(gconstpointer build)
{
    g_autoptr(VpElfFile) code = vp_elf_file_open(vp_fixture_stripped(build), NULL);
    g_autoptr(VpElfFile) debug = vp_elf_file_open(vp_fixture_full(build), NULL);
    VpDwarf *dwarf = vp_dwarf_new(debug, debug, NULL, NULL);
    VpCfi *cfi = vp_cfi_new(code, debug, dwarf);
    g_autoptr(GArray) rows = readelf_rows(debug->path);
    guint saved = 0;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        struct vp_rule rule;
        gboolean found = vp_cfi_rule(cfi, row->elf_vaddr, &rule);
        g_assert_cmpint(found, ==, !g_str_equal(cell_of(row, "CFA"), "exp"));
        if (!found || rule.kind == VP_RULE_ROOT)
            continue;
        assert_cfa(code->arch, &rule, row);
        assert_place(code->arch, rule.return_address, cell_of(row, "ra"));
        for (guint p = 0; p < rule.place_count; p++, saved++) {
            g_autofree char *name = register_name(code->arch, rule.places[p].reg);
            assert_place(code->arch, rule.places[p], cell_of(row, name));
        }
    }
    g_assert_cmpuint(saved, >, 3);
    vp_cfi_free(cfi);
    vp_dwarf_free(dwarf);
}

/* Go's linker writes CFI too, which stripping removes. */
static void test_go_frames(gconstpointer build)
{
    g_autoptr(VpElfFile) code = vp_elf_file_open(vp_fixture_stripped(build), NULL);
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(VpGoTable) table = vp_go_table_find(code, remarks);
    g_autoptr(GArray) rows = readelf_rows(vp_fixture_full(build));
    guint frames = 0;
    guint roots = 0;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        struct vp_rule rule;
        VpGoPlace place;
        g_assert_true(vp_go_table_lookup(table, row->elf_vaddr, &place));
        g_assert_true(vp_go_table_rule(table, code->arch, row->elf_vaddr, &rule));
        if (g_str_equal(place.name, "runtime.goexit"))
            roots += rule.kind == VP_RULE_ROOT;
        if (g_str_equal(place.name, "runtime.systemstack"))
            g_assert_true(rule.flags & VP_RULE_SWITCHES);
        if (rule.kind != VP_RULE_FRAME)
            continue;
        assert_cfa(code->arch, &rule, row);
        if (rule.return_address.kind == VP_PLACE_AT_REGISTER)
            rule.return_address = (struct vp_place){
                .kind = VP_PLACE_AT_CFA, .offset = rule.return_address.offset - rule.cfa_offset};
        assert_place(code->arch, rule.return_address, cell_of(row, "ra"));
        frames++;
    }
    g_assert_cmpuint(frames, >, 1000);
    g_assert_cmpuint(roots, >, 0);
}

#ifdef __x86_64__
typedef struct {
    guint64 runtime_addr;
    struct vp_walk_mapping *mapping;
    GPtrArray *images;
    GArray *biases; /* by binary: runtime_addr less file_offset */
} OwnSpace;

static int search_object(struct dl_phdr_info *object, size_t size, void *data)
{
    OwnSpace *space = data;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        guint64 start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || space->runtime_addr - start >= segment->p_memsz)
            continue;
        VpImage *image =
            vp_fixture_open(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", NULL);
        *space->mapping =
            (struct vp_walk_mapping){start, start + segment->p_memsz, segment->p_offset,
                                     space->images->len, vp_image_module(image)};
        guint64 bias = start - segment->p_offset;
        g_ptr_array_add(space->images, image);
        g_array_append_val(space->biases, bias);
        return 1;
    }
    return 0;
}

static bool find_own_mapping(void *data, uint64_t runtime_addr, struct vp_walk_mapping *mapping)
{
    OwnSpace *space = data;
    space->runtime_addr = runtime_addr;
    space->mapping = mapping;
    return dl_iterate_phdr(search_object, space);
}

static struct vp_walk_state state_of(const ucontext_t *context)
{
    static const int by_dwarf_number[] = {[3] = REG_RBX, [6] = REG_RBP, REG_RSP, [12] = REG_R12,
                                          REG_R13,       REG_R14,       REG_R15};
    struct vp_walk_state state = {VP_ARCH_X86_64, VP_WALK_AFTER_CALL,
                                  context->uc_mcontext.gregs[REG_RIP]};
    for (guint reg = 0; reg < G_N_ELEMENTS(by_dwarf_number); reg++) {
        state.regs[reg] = context->uc_mcontext.gregs[by_dwarf_number[reg]];
        state.known |= by_dwarf_number[reg] ? 1U << reg : 0;
    }
    return state;
}

/* libgcc's unwinder, behind backtrace(), is the oracle. */
static void test_own_stack(gconstpointer stack_top)
{
    static struct vp_walk_frame frames[VP_WALK_MAX_FRAMES];
    void *returns[64];
    gsize return_count = backtrace(returns, G_N_ELEMENTS(returns));
    ucontext_t context;
    getcontext(&context);
    struct vp_walk_state state = state_of(&context);
    guint64 sp = vp_walk_state_sp(&state);
    struct vp_walk_stack stack = {sp, GSIZE_TO_POINTER(sp), GPOINTER_TO_SIZE(stack_top) - sp};

    g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func((GDestroyNotify)vp_image_free);
    g_autoptr(GArray) biases = g_array_new(FALSE, FALSE, sizeof(guint64));
    struct vp_walk_space space = {find_own_mapping,
                                  &(OwnSpace){.images = images, .biases = biases}};
    size_t count = 0;
    g_assert_cmpint(vp_walk(&space, &stack, &state, frames, &count), ==, VP_WALK_WHOLE);
    g_assert_cmpuint(count, >, 4);
    g_assert_cmpuint(count, <=, return_count);
    for (gsize i = 1; i < count; i++) {
        const struct vp_walk_frame *frame = &frames[count - i];
        g_assert_cmphex(frame->file_offset + g_array_index(biases, guint64, frame->binary), ==,
                        GPOINTER_TO_SIZE(returns[return_count - i]));
    }
    VpImagePlace place = vp_image_lookup(images->pdata[frames[0].binary], frames[0].file_offset);
    g_assert_cmpstr(place.frames->name, ==, G_STRFUNC);
}
#endif

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_fixture_add_tests("/rules/cfi", vp_fixture_builds, test_cfi);
    vp_fixture_add_tests("/rules/cfi", (const char *[]){"thumb-collected", NULL}, test_cfi);
    vp_fixture_add_tests("/rules/go", (const char *[]){"go-amd64", "go-arm", NULL}, test_go_frames);
#ifdef __x86_64__
    /* The kernel puts the arguments above the first frame. */
    g_test_add_data_func("/rules/own-stack", argv, test_own_stack);
#endif
    return g_test_run();
}
