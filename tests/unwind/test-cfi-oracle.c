/* Our rules from Debian's stripped ARM libraries against the .debug_frame of their debug files,
 * read by libdw, at every instruction. With --verbose it lists all that is not an agreement. */
#include "vp-debian.h"
#include "vp-listing.h"
#include "vp-module.h"
#include "vp-test.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    SP = 13,
    LR = 14,
    CANT_UNWIND = 1,
    /* Caches hide the cold paths, so each is dropped after this many questions. */
    CACHE_LIFE = 16 * 1024,
};

typedef enum {
    AGREE,
    OTHER_BASE, /* one counts from sp and the other from the frame pointer; the slots agree */
    ONE_SLOT,   /* only one has a slot for some register, which may be in two places at once */
    ABSTAIN,
    DISAGREE,
    NO_CFI,
    VERDICT_COUNT
} Verdict;

static const char *const VERDICTS[] = {"agree", "other base", "one slot", "abstain", "disagree"};

typedef struct {
    const char *port;
    const char *name;
} Library;

typedef struct {
    GMappedFile *file;
    struct vp_module *module;
    VpListing *listing;
    int fd;
    Dwarf *dwarf;
} Fixture;

static void set_up(Fixture *fixture, gconstpointer data)
{
    const Library *library = data;
    g_autofree char *root = vp_debian_root(library->port);
    g_autofree char *path =
        g_build_filename(root, vp_debian_library_folder(library->port), library->name, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    fixture->file = g_mapped_file_new_from_fd(fd, TRUE, NULL);
    close(fd);
    g_assert_nonnull(fixture->file);
    fixture->module = vp_module_new(g_mapped_file_get_contents(fixture->file),
                                    g_mapped_file_get_length(fixture->file));

    g_autofree char *debug = vp_debian_debug_file(root, path);
    const char *whole = vp_test_path("unstripped");
    g_free(vp_test_output("eu-unstrip", "-o", whole, path, debug));
    fixture->listing = vp_listing_new(whole);
    fixture->fd = open(debug, O_RDONLY | O_CLOEXEC);
    fixture->dwarf = dwarf_begin(fixture->fd, DWARF_C_READ);
    g_assert_nonnull(fixture->dwarf);
}

static void tear_down(Fixture *fixture, gconstpointer data)
{
    dwarf_end(fixture->dwarf);
    close(fixture->fd);
    vp_listing_free(fixture->listing);
    vp_module_free(fixture->module);
    g_mapped_file_unref(fixture->file);
}

/* Offsets from the CFA, where 0 stands for "in no slot". */
typedef struct {
    int cfa_reg;
    int cfa_offset;
    int slots[LR + 1];
} Layout;

static gboolean layout_from_cfi(Dwarf *dwarf, guint32 addr, Layout *layout)
{
    g_autofree Dwarf_Frame *frame = NULL;
    Dwarf_Op *ops, room[3];
    size_t count;
    if (dwarf_cfi_addrframe(dwarf_getcfi(dwarf), addr, &frame) ||
        dwarf_frame_cfa(frame, &ops, &count) || count != 1 || ops->atom != DW_OP_bregx)
        return FALSE;
    *layout = (Layout){(int)ops->number, (int)ops->number2};
    for (int reg = 4; reg <= LR; reg++)
        if (reg != SP && !dwarf_frame_register(frame, reg, room, &ops, &count) && count == 2 &&
            ops[1].atom == DW_OP_plus_uconst)
            layout->slots[reg] = (int)ops[1].number;
    return TRUE;
}

static Layout layout_from_rule(const struct vp_rule *rule)
{
    Layout layout = {rule->cfa_reg, rule->cfa_offset};
    for (size_t i = 0; i < rule->place_count; i++)
        if (rule->places[i].kind == VP_PLACE_AT_CFA)
            layout.slots[rule->places[i].reg] = rule->places[i].offset;
    if (rule->return_address.kind == VP_PLACE_AT_CFA)
        layout.slots[LR] = rule->return_address.offset;
    return layout;
}

/* Between its push and its first change a register's value is in two places, so CFI cannot judge
 * there. At a call, though, the return address has to be in the same one. */
static Verdict compare(const Layout *ours, const Layout *theirs, gboolean at_call)
{
    for (int reg = 4; reg <= LR; reg++)
        if (ours->slots[reg] != theirs->slots[reg] &&
            ((ours->slots[reg] && theirs->slots[reg]) || (at_call && reg == LR)))
            return DISAGREE;
    if (ours->cfa_reg == theirs->cfa_reg && ours->cfa_offset != theirs->cfa_offset)
        return DISAGREE;
    if (memcmp(ours->slots, theirs->slots, sizeof ours->slots) != 0)
        return ONE_SLOT;
    return ours->cfa_reg == theirs->cfa_reg ? AGREE : OTHER_BASE;
}

static size_t offset_of(const Fixture *fixture, guint32 addr)
{
    struct vp_reader code = vp_elf_read_at(&fixture->module->elf, addr);
    g_assert_false(code.failed);
    return code.at - fixture->module->elf.file.at;
}

static Verdict judge(Fixture *fixture, const VpListed *listed, gboolean at_call)
{
    Layout theirs;
    if (!layout_from_cfi(fixture->dwarf, listed->addr, &theirs))
        return NO_CFI;

    struct vp_rule rule = {0};
    size_t file_offset = offset_of(fixture, listed->addr);
    if (at_call)
        vp_module_return_rule(fixture->module, file_offset + listed->size,
                              VP_WALK_AFTER_CALL | (listed->thumb ? VP_WALK_THUMB : 0), &rule);
    else
        vp_module_rule(fixture->module, file_offset, 0, &rule);

    Layout ours = layout_from_rule(&rule);
    Verdict verdict = rule.kind == VP_RULE_FRAME ? compare(&ours, &theirs, at_call) : ABSTAIN;
    if (verdict != ABSTAIN && !(rule.flags & VP_RULE_THUMB) != !listed->thumb)
        verdict = DISAGREE;
    if (verdict != AGREE && g_test_verbose())
        g_test_message("%s: %s %x, %s: r%d%+d lr@%d flags %x; CFI r%d%+d lr@%d", VERDICTS[verdict],
                       listed->function, listed->addr, listed->text, ours.cfa_reg, ours.cfa_offset,
                       ours.slots[LR], rule.flags, theirs.cfa_reg, theirs.cfa_offset,
                       theirs.slots[LR]);
    return verdict;
}

static gboolean is_padding(const VpListed *listed)
{
    return g_str_has_prefix(listed->text, "nop");
}

static gboolean is_call(const VpListed *listed)
{
    return g_str_has_prefix(listed->text, "bl\t") || g_str_has_prefix(listed->text, "blx");
}

static void check_rules(Fixture *fixture, gboolean at_calls)
{
    GArray *all = fixture->listing->instructions;
    guint counts[VERDICT_COUNT] = {0};
    /* A prime stride visits all in a scattered order. */
    for (guint64 i = 0; i < all->len; i++) {
        const VpListed *listed = &g_array_index(all, VpListed, i * 2654435761U % all->len);
        if (i % CACHE_LIFE == 0)
            vp_rule_cache_clear(&fixture->module->cache);
        if (at_calls ? is_call(listed) : !is_padding(listed))
            counts[judge(fixture, listed, at_calls)]++;
    }

    double total =
        counts[AGREE] + counts[OTHER_BASE] + counts[ONE_SLOT] + counts[ABSTAIN] + counts[DISAGREE];
    g_test_message("%.0f %s: %.3f%% agree, %.3f%% other base, %.3f%% one slot, %.3f%% abstain, "
                   "%.3f%% (%u) disagree",
                   total, at_calls ? "calls" : "instructions", 100 * counts[AGREE] / total,
                   100 * counts[OTHER_BASE] / total, 100 * counts[ONE_SLOT] / total,
                   100 * counts[ABSTAIN] / total, 100 * counts[DISAGREE] / total, counts[DISAGREE]);
    if (total < 500 || counts[AGREE] < 0.99 * total || counts[ABSTAIN] > 0.005 * total ||
        counts[DISAGREE] > 0.003 * total)
        g_test_fail();
}

/* A table's rule for a call is also kept for the code around it. */
static void check_bodies(Fixture *fixture)
{
    GArray *all = fixture->listing->instructions;
    const VpListed *first = (const VpListed *)all->data, *end = first + all->len;
    guint total = 0, wrong = 0;
    vp_rule_cache_clear(&fixture->module->cache);
    for (const VpListed *listed = first; listed < end; listed++)
        if (is_call(listed))
            judge(fixture, listed, TRUE);
    for (const VpListed *listed = first; listed < end; listed++) {
        const uint16_t *entry =
            vp_rule_cache_entry(&fixture->module->cache, offset_of(fixture, listed->addr));
        if (entry && *entry && !(*entry & VP_RULE_MARK_FINAL) && !is_padding(listed)) {
            total++;
            wrong += judge(fixture, listed, FALSE) == DISAGREE;
        }
    }
    g_test_message("%u instructions around calls: %u disagree", total, wrong);
    if (wrong > 0.0005 * total || (fixture->module->elf.exidx.size > 1000 && total < 10000))
        g_test_fail();
}

static void check_spans(Fixture *fixture)
{
    GArray *all = fixture->listing->instructions;
    guint total = 0, exact = 0, foreign = 0, wrong_mode = 0;
    guint32 earlier_code = 0; /* the last instruction of the function before */
    for (guint i = 1; i < all->len; i++) {
        const VpListed *listed = &g_array_index(all, VpListed, i);
        if (listed[-1].function != listed->function)
            earlier_code = listed[i > 1 && is_padding(listed - 1) ? -2 : -1].addr;
        struct vp_function_span span = {0};
        if (i % 97 || is_padding(listed) || strchr(listed->function, '@'))
            continue;
        size_t start = offset_of(fixture, listed->function_addr);
        gboolean found =
            vp_module_find_function(fixture->module, offset_of(fixture, listed->addr), &span);
        total++;
        exact += found && span.start == start;
        foreign += found && span.start <= offset_of(fixture, earlier_code);
        wrong_mode += found && span.thumb != listed->thumb;
        if ((span.start != start || span.thumb != listed->thumb) && g_test_verbose())
            g_test_message("span: %s %x starts at %zx, not %zx, thumb %d", listed->function,
                           listed->addr, start, (size_t)span.start, span.thumb);
    }
    g_test_message(
        "%u function starts: %.2f%% exact, %.2f%% merged with the one before, %u in the wrong "
        "mode",
        total, 100.0 * exact / total, 100.0 * foreign / total, wrong_mode);
    if (exact < 0.9 * total || foreign > 0.02 * total || wrong_mode > 0.005 * total)
        g_test_fail();
}

/* As the robot's linker wrote the table: without "cannot unwind", so that a function without an
 * entry lies under that of the one before it. */
static void drop_refusals(struct vp_module *module)
{
    struct vp_elf_segment *table = &module->elf.exidx;
    guint32(*entries)[2] = (void *)(module->elf.file.at + table->file_offset);
    gsize kept = 0;
    for (gsize i = 0; i < table->size / sizeof *entries; i++) {
        guint32 moved = (i - kept) * sizeof *entries, content = entries[i][1];
        if (content == CANT_UNWIND)
            continue;
        entries[kept][0] = (entries[i][0] + moved) & G_MAXINT32;
        entries[kept++][1] = content >> 31 ? content : (content + moved) & G_MAXINT32;
    }
    table->size = kept * sizeof *entries;
}

static void test_library(Fixture *fixture, gconstpointer data)
{
    check_rules(fixture, FALSE);
    check_rules(fixture, TRUE);
    check_bodies(fixture);
    check_spans(fixture);
    drop_refusals(fixture->module);
    check_rules(fixture, TRUE);
    check_bodies(fixture);
}

int main(int argc, char **argv)
{
    static const Library LIBRARIES[] = {
        {"armhf", "libc.so.6"},
        {"armhf", "libm.so.6"},
        {"armel", "libc.so.6"},
        {"armel", "libm.so.6"},
    };
    vp_test_init(&argc, &argv);

    for (size_t i = 0; i < G_N_ELEMENTS(LIBRARIES); i++) {
        g_autofree char *name =
            g_strdup_printf("/cfi-oracle/%s/%s", LIBRARIES[i].port, LIBRARIES[i].name);
        g_test_add(name, Fixture, &LIBRARIES[i], set_up, test_library, tear_down);
    }
    return g_test_run();
}
