/* Our rules from x86-64 and AArch64 machine code against the .eh_frame that the compiler wrote for
 * it, read by libdw, at every instruction. With --verbose it lists all that is not an agreement. */
#include "vp-generator.h"
#include "vp-module.h"
#include "vp-test.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    /* Caches hide the cold paths, so each is dropped after this many questions. */
    CACHE_LIFE = 2048,
    LIBRARY_STRIDE = 11,
    NOT_SAVED = 1,
};

typedef enum {
    AGREE,
    ABSTAIN,
    DISAGREE,
    NO_CFI,
    VERDICT_COUNT
} Verdict;

typedef struct {
    const char *triplet;
    const char *libc;
    int return_column;
} Machine;

typedef struct {
    const Machine *machine;
    struct vp_module *module;
    Dwarf_CFI *cfi;
    guint counts[VERDICT_COUNT];
} Subject;

static int slot_by_cfi(Dwarf_Frame *frame, int reg)
{
    Dwarf_Op *ops, room[3];
    size_t count;
    if (dwarf_frame_register(frame, reg, room, &ops, &count) || count != 2 ||
        ops[1].atom != DW_OP_plus_uconst)
        return NOT_SAVED;
    return (int)ops[1].number;
}

/* Between its store and its first change a register's value is in two places, and CFI may go on
 * naming a slot after the load. At a call, though, all that we name has to be in the same one. */
static gboolean place_fits(struct vp_place place, int slot, gboolean at_call)
{
    if (place.kind != VP_PLACE_AT_CFA)
        return !at_call || slot == NOT_SAVED;
    return place.offset == slot || (slot == NOT_SAVED && !at_call);
}

/* Where one counts from sp and the other from the frame pointer, the slots decide. */
static Verdict compare(const Subject *subject, const struct vp_rule *rule, Dwarf_Frame *frame,
                       gboolean at_call)
{
    Dwarf_Op *cfa, *ops, room[3];
    size_t count;
    int column = subject->machine->return_column;
    if (!dwarf_frame_register(frame, column, room, &ops, &count) && !count && ops)
        return rule->kind == VP_RULE_ROOT ? AGREE : rule->kind == VP_RULE_NONE ? ABSTAIN : DISAGREE;
    if (dwarf_frame_cfa(frame, &cfa, &count) || count != 1 || cfa->atom != DW_OP_bregx)
        return NO_CFI;
    if (rule->kind != VP_RULE_FRAME)
        return rule->kind == VP_RULE_ROOT ? DISAGREE : ABSTAIN;

    gboolean fits = (rule->cfa_reg != cfa->number || rule->cfa_offset == (int)cfa->number2) &&
                    place_fits(rule->return_address, slot_by_cfi(frame, column), at_call);
    unsigned fp = subject->module->machine->fp;
    for (size_t i = 0; i < rule->place_count; i++)
        fits &= place_fits(rule->places[i], slot_by_cfi(frame, rule->places[i].reg), at_call);
    /* A frame pointer is no base before it is set, or after it is restored. */
    if (rule->cfa_reg != cfa->number && rule->cfa_reg == fp)
        fits &= rule->cfa_offset == -slot_by_cfi(frame, (int)fp) || !at_call;
    return fits ? AGREE : DISAGREE;
}

static void judge(Subject *subject, guint64 addr, guint64 next, const char *text)
{
    g_autofree Dwarf_Frame *frame = NULL;
    struct vp_reader code = vp_elf_read_at(&subject->module->elf, addr);
    if (code.failed || dwarf_cfi_addrframe(subject->cfi, addr, &frame))
        return;
    size_t file_offset = code.at - subject->module->elf.file.at;
    gboolean at_call = g_str_has_prefix(text, "call") || g_str_has_prefix(text, "bl\t") ||
                       g_str_has_prefix(text, "blr");
    struct vp_rule rule;
    vp_module_rule(subject->module, file_offset + (at_call ? next - addr : 0),
                   at_call ? VP_WALK_AFTER_CALL : 0, &rule);
    Verdict verdict = compare(subject, &rule, frame, at_call);
    subject->counts[verdict]++;
    if ((verdict == ABSTAIN || verdict == DISAGREE) && g_test_verbose())
        g_test_message("%s: %" G_GINT64_MODIFIER "x, %s: kind %d, r%d%+d, return address at %d",
                       verdict == ABSTAIN ? "abstain" : "disagree", addr, text, rule.kind,
                       rule.cfa_reg, rule.cfa_offset, rule.return_address.offset);
}

static gboolean is_padding(const char *text)
{
    return strstr(text, "nop") || g_str_has_prefix(text, "xchg   %ax,%ax") ||
           g_str_has_prefix(text, "int3") || g_str_has_prefix(text, "udf");
}

/* The listing's lines are as "  26380:\tpush   %rax". */
static void judge_listing(Subject *subject, char *listing, guint stride)
{
    guint64 addr = 0, seen = 0;
    const char *text = NULL;
    for (char *line, *end; (line = strsep(&listing, "\n"));) {
        guint64 next = g_ascii_strtoull(line, &end, 16);
        if (*line != ' ' || !g_str_has_prefix(end, ":\t"))
            continue;
        if (text && next - addr <= 15 && !is_padding(text) && seen++ % stride == 0) {
            if (seen / stride % CACHE_LIFE == 0)
                vp_rule_cache_clear(&subject->module->analysed);
            judge(subject, addr, next, text);
        }
        addr = next;
        text = end + 2;
    }
}

static void judge_file(Subject *subject, const char *path, guint stride)
{
    g_autofree char *objdump = g_strconcat(subject->machine->triplet, "-objdump", NULL);
    g_autofree char *listing = vp_test_output(objdump, "-d", "--no-show-raw-insn", path);
    g_autofree char *content = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(path, &content, &size, NULL));
    Elf *elf = elf_memory(content, size);
    subject->cfi = dwarf_getcfi_elf(elf);
    subject->module = vp_module_new(content, size);
    judge_listing(subject, listing, stride);
    vp_module_free(subject->module);
    dwarf_cfi_end(subject->cfi);
    elf_end(elf);
}

static void check(const Subject *subject, double most_abstaining, double most_disagreeing)
{
    const guint *counts = subject->counts;
    double total = counts[AGREE] + counts[ABSTAIN] + counts[DISAGREE];
    g_test_message("%.0f instructions: %.3f%% agree, %.3f%% abstain, %.3f%% (%u) disagree", total,
                   100 * counts[AGREE] / total, 100 * counts[ABSTAIN] / total,
                   100 * counts[DISAGREE] / total, counts[DISAGREE]);
    if (total < 2000 || 100 * counts[ABSTAIN] > most_abstaining * total ||
        100 * counts[DISAGREE] > most_disagreeing * total)
        g_test_fail();
}

static void test_library(gconstpointer machine)
{
    Subject subject = {machine};
    judge_file(&subject, subject.machine->libc, g_getenv("VP_TEST_EFFORT") ? 1 : LIBRARY_STRIDE);
    check(&subject, 1.5, 0.1);
}

static void test_generated(gconstpointer machine)
{
    static const char *const OPTIONS[][2] = {
        {"-O0", "-fno-omit-frame-pointer"},
        {"-O2", "-fno-omit-frame-pointer"},
        {"-O2", "-fomit-frame-pointer"},
        {"-Os", "-fomit-frame-pointer"},
    };
    Subject subject = {machine};
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autofree char *programs = g_test_build_filename(G_TEST_DIST, "tests/unwind/programs", NULL);
    g_autofree char *gcc = g_strconcat(subject.machine->triplet, "-gcc", NULL);
    for (int i = 0; i < (int)G_N_ELEMENTS(OPTIONS); i++) {
        g_autofree char *source = vp_generate_tree(rand, i);
        g_assert_true(g_file_set_contents(vp_test_path("tree.c"), source, -1, NULL));
        g_free(vp_test_output(gcc, OPTIONS[i][0], OPTIONS[i][1], "-w", "-I", programs, "-shared",
                              "-fPIC", vp_test_path("tree.c"), "-o", vp_test_path("tree.so")));
        judge_file(&subject, vp_test_path("tree.so"), 1);
    }
    check(&subject, 1.5, 0);
}

int main(int argc, char **argv)
{
    static const Machine X86_64 = {"x86_64-linux-gnu", "/lib/x86_64-linux-gnu/libc.so.6", 16};
    static const Machine AARCH64 = {"aarch64-linux-gnu", "/usr/aarch64-linux-gnu/lib/libc.so.6",
                                    30};
    vp_test_init(&argc, &argv);
    elf_version(EV_CURRENT);
#ifdef __x86_64__
    g_test_add_data_func("/flat-oracle/x86-64/libc", &X86_64, test_library);
    g_test_add_data_func("/flat-oracle/x86-64/generated", &X86_64, test_generated);
#endif
    g_test_add_data_func("/flat-oracle/aarch64/libc", &AARCH64, test_library);
    g_test_add_data_func("/flat-oracle/aarch64/generated", &AARCH64, test_generated);
    return g_test_run();
}
