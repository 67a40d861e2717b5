/* The product's main claim: generated programs, stripped and recorded on the virtual robot, against
 * the stacks that qemu-arm saw them have. With --verbose it lists every stack that is not right. */
#include "vp-debian.h"
#include "vp-generator.h"
#include "vp-guest.h"
#include "vp-truth.h"

#include <glib/gstdio.h>

enum {
    SAMPLES_PER_PROGRAM = 2000,
    MAX_RECORDINGS = 30,
};

static const char *const PORTS[] = {"armhf", "armel"};
static const char *const TREE_OPTIONS[] = {
    "-O0 -funwind-tables", "-O2 -fno-unwind-tables -DNO_TABLES",
    "-Os -funwind-tables", "-O0 -fno-unwind-tables -DNO_TABLES",
    "-O2 -funwind-tables", "-Os -fno-unwind-tables -DNO_TABLES",
};

typedef struct {
    const char *compiler;
    const char *mode;
    const char *link_options[G_N_ELEMENTS(PORTS)];
} Group;

static const Group GROUPS[] = {
    {"gcc", "arm", {"-pie", "-no-pie"}},
    {"gcc", "thumb", {"-no-pie", "-pie -fuse-ld=gold"}},
    {"clang", "arm", {"-pie -fuse-ld=lld", "-no-pie"}},
    {"clang", "thumb", {"-pie -fuse-ld=lld", "-pie -fuse-ld=gold"}},
};

typedef struct {
    guint samples;
    guint right;     /* whole, and true */
    guint invented;  /* with a call that never happened */
    guint tableless; /* leaves in library code without a table */
    guint mid_frame; /* leaves that follow a move of sp, which no block of QEMU's starts with */
} Score;

typedef struct {
    const char *port;
    char *name;
    GHashTable *binaries;
    VpTruth *truth;
} Program;

static char *program_name(const Group *group, size_t port)
{
    return g_strdup_printf("%s-%s-%s", group->compiler, group->mode, PORTS[port]);
}

static void build(const Group *group, size_t port, GRand *rand)
{
    g_autofree char *name = program_name(group, port);
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "tests/unwind/programs", NULL);
    g_autofree char *programs = g_shell_quote(path);
    const char *link_options = group->link_options[port];
    g_autofree char *common =
        g_strdup_printf("-m%s %s -fno-asynchronous-unwind-tables -I%s", group->mode,
                        strstr(link_options, "-no-pie") ? "-fno-pie" : "-fPIE", programs);

    g_autoptr(GString) objects = g_string_new(NULL);
    for (int i = 0; i < (int)G_N_ELEMENTS(TREE_OPTIONS); i++) {
        g_autofree char *source = vp_generate_tree(rand, i);
        g_assert_true(g_file_set_contents("tree.c", source, -1, NULL));
        vp_guest_compile(group->compiler, PORTS[port], "%s %s -c tree.c -o %d.o", common,
                         TREE_OPTIONS[i], i);
        g_string_append_printf(objects, " %d.o", i);
    }
    vp_guest_compile(group->compiler, PORTS[port],
                     "%s -O2 -funwind-tables %s/trees-main.c %s %s -lm -o debug/%s", common,
                     programs, objects->str, link_options, name);
    g_autofree char *full = g_build_filename("debug", name, NULL);
    g_autofree char *stripped = g_build_filename("programs", name, NULL);
    g_free(vp_test_output("arm-linux-gnueabihf-strip", "-o", stripped, full));
}

static void program_init(Program *program, const Group *group, size_t port)
{
    program->port = PORTS[port];
    program->name = program_name(group, port);
    program->binaries =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)vp_elf_facts_free);
    g_autofree char *full = g_build_filename("debug", program->name, NULL);
    g_hash_table_insert(program->binaries, program->name, vp_elf_facts_new(full, full));

    static char *const LIBRARIES[] = {"libc.so.6", "libm.so.6"};
    g_autofree char *root = vp_debian_root(program->port);
    for (size_t i = 0; i < G_N_ELEMENTS(LIBRARIES); i++) {
        g_autofree char *library =
            g_build_filename(root, vp_debian_library_folder(program->port), LIBRARIES[i], NULL);
        g_autofree char *debug = vp_debian_debug_file(root, library);
        g_hash_table_insert(program->binaries, LIBRARIES[i], vp_elf_facts_new(library, debug));
    }
    g_autofree char *stripped = g_build_filename("programs", program->name, NULL);
    program->truth = vp_truth_new(vp_test_path("root"), stripped, program->binaries);
}

static void program_clear(Program *program)
{
    vp_truth_free(program->truth);
    g_hash_table_unref(program->binaries);
    g_free(program->name);
}

static const char *binary_name(const VpProfile *profile, guint32 stack)
{
    return profile->binaries.at[vp_profile_stack_function(profile, stack)->binary].name;
}

static char *describe_stack(const Program *program, const VpProfile *profile, guint32 stack)
{
    GString *text = g_string_new(NULL);
    for (; stack != VP_NONE; stack = profile->stacks.at[stack].parent) {
        const VpFrame *frame = vp_profile_stack_frame(profile, stack);
        if (!(frame->flags & VP_FRAME_INLINED) &&
            !(vp_profile_stack_function(profile, stack)->flags & VP_FUNCTION_LABEL))
            vp_truth_append_frame(program->truth, text, binary_name(profile, stack),
                                  frame->file_offset);
    }
    return g_string_free(text, FALSE);
}

static void score_sample(Score *score, const Program *program, const VpProfile *profile,
                         const VpSample *sample)
{
    g_autofree char *stack = describe_stack(program, profile, sample->stack);
    gboolean whole = sample->end == VP_WALK_WHOLE;
    gboolean happened = whole ? vp_truth_has_stack(program->truth, stack)
                              : vp_truth_has_inner_frames(program->truth, stack);
    const char *binary = binary_name(profile, sample->stack);
    guint32 file_offset = vp_profile_stack_frame(profile, sample->stack)->file_offset;
    const VpElfFacts *facts = g_hash_table_lookup(program->binaries, binary);

    score->samples++;
    score->mid_frame += vp_truth_follows_sp_move(program->truth, binary, file_offset);
    score->right += whole && happened;
    score->invented += !happened;
    score->tableless += !g_str_equal(binary, program->name) &&
                        (!facts || !vp_elf_facts_has_table(facts, file_offset));
    if (!(whole && happened) && g_test_verbose())
        g_test_message("%s in %s: at %x, end %d: %s", happened ? "cut short" : "invented",
                       program->name, file_offset, sample->end, stack);
}

/* Start-up is left out: it differs between qemu-arm and a kernel. */
static void score_document(Score *score, const Program *program, const VpDocument *document)
{
    const VpProfile *profile = vp_document_get_profile(document);
    for (guint32 i = 0; i < profile->samples.len; i++)
        if (profile->samples.at[i].end != VP_WALK_UNSAMPLED &&
            g_str_equal(profile->threads.at[profile->samples.at[i].thread].name, "steady"))
            score_sample(score, program, profile, &profile->samples.at[i]);
}

static void measure(const Program *program, Score *stripped, Score *with_debug)
{
    g_autofree char *command = g_strconcat("exec /programs/", program->name, NULL);
    g_autofree char *root = vp_debian_root(program->port);
    VpOpenOptions options = {.symbol_folders = (const char *const[]){"debug", root, NULL}};

    guint enough = with_debug->samples + SAMPLES_PER_PROGRAM * vp_test_effort();
    for (int i = 0; with_debug->samples < enough; i++) {
        g_assert_cmpint(i, <, MAX_RECORDINGS * vp_test_effort());
        g_autoptr(VpDocument) document = vp_guest_record("--stack-size=16384", command);
        g_autoptr(GError) error = NULL;
        score_document(stripped, program, document);
        vp_document_reload(document, &options, NULL, &error);
        g_assert_no_error(error);
        score_document(with_debug, program, document);
    }
}

static void check(const Group *group, const char *how, const Score *score, double least_right)
{
    double right = 100.0 * score->right / score->samples;
    double invented = 100.0 * score->invented / score->samples;
    double tableless = 100.0 * score->tableless / score->samples;
    double mid_frame = 100.0 * score->mid_frame / score->samples;
    g_test_message(
        "%s %s, %s: %u samples, %.2f%% whole and right, %.3f%% invented, %.0f%% of leaves "
        "in libraries without tables, %.0f%% in prologues and epilogues",
        group->compiler, group->mode, how, score->samples, right, invented, tableless, mid_frame);
    if (right < least_right || invented > 0.1 || tableless < 40 || mid_frame < 2)
        g_test_fail();
}

static void check_group(const Group *group)
{
    Score stripped = {0}, with_debug = {0};
    for (size_t port = 0; port < G_N_ELEMENTS(PORTS); port++) {
        Program program;
        program_init(&program, group, port);
        measure(&program, &stripped, &with_debug);
        program_clear(&program);
    }
    check(group, "stripped", &stripped, 99);
    check(group, "with debug files", &with_debug, 99.9);
}

static void test_generated(void)
{
    g_autofree char *started_in = g_get_current_dir();
    g_assert_no_errno(g_mkdir(vp_test_path("work"), 0700));
    g_assert_no_errno(g_chdir(vp_test_path("work")));
    g_assert_no_errno(g_mkdir("programs", 0755));
    g_assert_no_errno(g_mkdir("debug", 0755));
    g_assert_no_errno(g_mkdir("../root", 0755));

    g_autoptr(GRand) rand = vp_test_rand_new();
    for (size_t port = 0; port < G_N_ELEMENTS(PORTS); port++) {
        g_autofree char *root = vp_debian_root(PORTS[port]);
        g_autofree char *libraries = g_build_filename(root, "lib", NULL);
        g_autofree char *copy = g_build_filename("../root", PORTS[port], NULL);
        /* No link: GLib follows those when it removes the test's folder. */
        g_assert_no_errno(g_mkdir(copy, 0755));
        g_free(vp_test_output("cp", "-rL", libraries, copy));
        for (size_t i = 0; i < G_N_ELEMENTS(GROUPS); i++)
            build(&GROUPS[i], port, rand);
    }

    vp_guest_configure(vp_test_path("work/programs"), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(GROUPS); i++)
        check_group(&GROUPS[i]);
    g_assert_no_errno(g_chdir(started_in));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/unwind/generated-programs", test_generated);
    return g_test_run();
}
