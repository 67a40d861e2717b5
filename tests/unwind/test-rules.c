/* The rules of programs/cases.S, and hostile variations of it. */
#include "vp-arm-insn.h"
#include "vp-module.h"
#include "vp-test.h"

#include <gelf.h>

enum {
    IN_LR = 0,
    ROOT = -1,
    NOTHING = -2,
    /* Instructions, for one address's rule and span. The budgets allow about 600,000 steps, and a
     * step may look at its neighbours. Without them the work is quadratic. */
    MOST_DECODED = 5 * 1000 * 1000,
};

typedef struct {
    gint32 elf_vaddr, after_call, cfa_reg, cfa_offset, return_address;
} Case;

static char *read_cases_file(const char *mode, gsize *size)
{
    g_autofree char *name = g_strconcat("cases-", mode, NULL);
    char *content;
    g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_BUILT, "tests/unwind", name, NULL),
                                      &content, size, NULL));
    return content;
}

static Elf_Data *find_cases(Elf *elf)
{
    size_t names;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (g_str_equal(elf_strptr(elf, names, gelf_getshdr(section, &header)->sh_name), ".cases"))
            return elf_getdata(section, NULL);
    g_assert_not_reached();
}

static char *describe(const Case *rule)
{
    if (rule->return_address < 0)
        return g_strdup_printf("%x: %s", rule->elf_vaddr,
                               rule->return_address == ROOT ? "root" : "nothing");
    return g_strdup_printf("%x: r%d%+d, return address %d below", rule->elf_vaddr, rule->cfa_reg,
                           rule->cfa_offset, rule->return_address);
}

static void check_case(struct vp_module *module, const Case *expected, gboolean thumb)
{
    struct vp_reader code = vp_elf_read_at(&module->elf, expected->elf_vaddr);
    size_t file_offset = code.at - module->elf.file.at;
    struct vp_rule rule;
    g_assert_false(code.failed);
    if (expected->after_call)
        g_assert_true(vp_module_return_rule(
            module, file_offset, VP_WALK_AFTER_CALL | (thumb ? VP_WALK_THUMB : 0), &rule));
    else
        vp_module_rule(module, file_offset, 0, &rule);

    Case found = {expected->elf_vaddr, 0, rule.cfa_reg, rule.cfa_offset,
                  -rule.return_address.offset};
    if (rule.kind != VP_RULE_FRAME)
        found.return_address = rule.kind == VP_RULE_ROOT ? ROOT : NOTHING;
    g_autofree char *ours = describe(&found);
    g_autofree char *wanted = describe(expected);
    g_assert_cmpstr(ours, ==, wanted);
    g_assert_cmpint(!!(rule.flags & VP_RULE_THUMB), ==, thumb);
    if (found.return_address == IN_LR)
        g_assert_cmpint(rule.return_address.base, ==, 14);
}

static void test_cases(gconstpointer mode)
{
    gsize size;
    g_autofree char *content = read_cases_file(mode, &size);
    Elf *elf = elf_memory(content, size);
    const Elf_Data *data = find_cases(elf);
    const Case *cases = data->d_buf;
    g_assert_cmpuint(data->d_size / sizeof *cases, >, 30);

    /* Each case with nothing cached, and with all that the ones before it left. */
    struct vp_module *used = vp_module_new(content, size);
    for (size_t i = 0; i < data->d_size / sizeof *cases; i++) {
        struct vp_module *fresh = vp_module_new(content, size);
        check_case(fresh, &cases[i], g_str_equal(mode, "thumb"));
        check_case(used, &cases[i], g_str_equal(mode, "thumb"));
        vp_module_free(fresh);
    }
    vp_module_free(used);
    elf_end(elf);
}

/* The linker sends the analyses' calls of the two decoders through these. */
typedef void Decoder(const struct vp_arm_code *code, uint32_t addr, struct vp_arm_insn *insn);
Decoder __real_vp_a32_decode, __real_vp_t32_decode, __wrap_vp_a32_decode, __wrap_vp_t32_decode;
static guint decoded; /* for the present address */

void __wrap_vp_a32_decode(const struct vp_arm_code *code, uint32_t addr, struct vp_arm_insn *insn)
{
    g_assert_cmpuint(++decoded, <=, MOST_DECODED);
    __real_vp_a32_decode(code, addr, insn);
}

void __wrap_vp_t32_decode(const struct vp_arm_code *code, uint32_t addr, struct vp_arm_insn *insn)
{
    g_assert_cmpuint(++decoded, <=, MOST_DECODED);
    __real_vp_t32_decode(code, addr, insn);
}

static void ask_everywhere(struct vp_module *module, GRand *rand, size_t from, size_t to)
{
    vp_module_prepare(module);
    for (int i = 0; i < 16; i++) {
        size_t file_offset = g_rand_int_range(rand, (int)from, (int)to);
        struct vp_rule rule;
        struct vp_function_span span;
        decoded = 0;
        vp_module_rule(module, file_offset, g_rand_int_range(rand, 0, 4), &rule);
        g_assert_cmpuint(rule.place_count, <=, VP_RULE_MAX_PLACES);
        vp_module_reconsider(module, file_offset, VP_WALK_AFTER_CALL, &rule);
        if (i % 8 == 0 && vp_module_find_function(module, file_offset, &span))
            g_assert_true(span.start <= file_offset && file_offset < span.end);
    }
}

static void test_damaged_files(gconstpointer mode)
{
    gsize size;
    g_autofree char *content = read_cases_file(mode, &size);
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint opened = 0;
    for (int round = 0; round < 300; round++) {
        gsize cut = round % 4 ? size : (gsize)g_rand_int_range(rand, 1, (int)size);
        g_autofree guint8 *copy = g_memdup2(content, cut);
        for (int i = 0; i < round % 60; i++)
            copy[g_rand_int_range(rand, 0, (int)MIN(cut, 1200))] = g_rand_int(rand);
        struct vp_module *module = vp_module_new(copy, cut);
        if (module && module->machine)
            ask_everywhere(module, rand, 0, 800);
        opened += module != NULL;
        vp_module_free(module);
    }
    g_assert_cmpuint(opened, >, 100);
}

/* One instruction, over and over: the most work that an analysis can be given. */
static void test_endless_code(void)
{
    static const guint32 WORDS[] = {
        0xe92d4010, /* push {r4, lr} */
        0xb510b510, /* the same in Thumb */
        0x0affffff, /* beq to the next instruction */
        0x4798b510, /* push {r4, lr}; blx r3 */
        0xf000e8df, /* tbb [pc, r0] */
        0xe08ff100, /* add pc, pc, r0, lsl #2 */
        0xbf00bf00, /* nop */
    };
    enum {
        COUNT = 64 * 1024
    };
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autofree guint32 *code = g_new(guint32, COUNT);
    for (size_t kind = 0; kind <= G_N_ELEMENTS(WORDS); kind++) {
        for (size_t i = 0; i < COUNT; i++)
            code[i] = kind < G_N_ELEMENTS(WORDS) ? WORDS[kind] : g_rand_int(rand);
        struct vp_module *module = vp_module_new_bare(VP_ARCH_ARM, code, 4 * COUNT);
        ask_everywhere(module, rand, 0, 4 * COUNT + 64);
        vp_module_free(module);
    }
}

static void test_cache_is_bounded(void)
{
    struct vp_rule_cache cache;
    vp_rule_cache_init(&cache, 1 << 30, 0, 8);
    for (int i = 0; i < 200 * 1000; i++) {
        size_t file_offset = (size_t)i * VP_RULE_CACHE_PAGE;
        struct vp_rule rule = vp_rule_frame(13, i < 20 * 1000 ? i : 8);
        vp_rule_cache_put(&cache, file_offset, 1, &rule, 0);
        g_assert_true(vp_rule_equal(
            &vp_rule_cache_rule(&cache, *vp_rule_cache_entry(&cache, file_offset))->rule, &rule));
    }
    g_assert_cmpuint(cache.pages_used, <=, 128 * 1024);
    vp_rule_cache_clear(&cache);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    elf_version(EV_CURRENT);
    g_test_add_data_func("/rules/cases/arm", "arm", test_cases);
    g_test_add_data_func("/rules/cases/thumb", "thumb", test_cases);
    g_test_add_data_func("/rules/damaged-files/arm", "arm", test_damaged_files);
    g_test_add_data_func("/rules/damaged-files/thumb", "thumb", test_damaged_files);
    g_test_add_func("/rules/endless-code", test_endless_code);
    g_test_add_func("/rules/cache-is-bounded", test_cache_is_bounded);
    return g_test_run();
}
