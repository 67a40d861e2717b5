/* Programs without unwind tables, walked at every instruction and held against the calls that they
 * were seen to make. With --verbose it lists every stack that is not right. */
#include "vp-generator.h"
#include "vp-image.h"
#include "vp-skeleton.h"
#include "vp-stepper.h"
#include "vp-test.h"

#include "programs/oddities.h"

enum {
    PAGE = 4096,
    MAX_STEPS = 1000 * 1000,
    COPY_SIZE = 32 * 1024,
};

typedef struct {
    const char *name;
    enum vp_arch arch;
    const char *compiler; /* with its options */
} Build;

typedef struct {
    struct vp_walk_mapping mapping;
    VpImage *image;
} Binary;

typedef struct {
    enum vp_arch arch;
    VpStepper *stepper;
    GArray *binaries;
    guint steps;
    guint right;  /* whole and true; or true, and ended by an alternate stack */
    guint wrong;  /* with a call that is not under way, or whole and without one that is */
    guint spoilt; /* right, but not so from its skeleton */
    guint ends[VP_WALK_END_COUNT];
} Run;

/* Of anonymous memory, one page is generated code. Another may be QEMU's return from signals. */
static gboolean open_binary(Run *run, guint64 runtime_addr, Binary *binary)
{
    g_autofree char *path = vp_stepper_find_mapping(run->stepper, runtime_addr, &binary->mapping);
    if (path && *path) {
        binary->image = vp_image_new(path, NULL, NULL);
        return binary->image != NULL;
    }
    guint8 page[PAGE];
    guint64 start = runtime_addr - runtime_addr % PAGE;
    binary->mapping =
        (struct vp_walk_mapping){start, start + PAGE, .generated = start == GENERATED_CODE};
    if (!path || vp_stepper_read(run->stepper, start, page, PAGE) != PAGE)
        return FALSE;
    g_autoptr(GBytes) bytes = g_bytes_new(page, PAGE);
    binary->image = binary->mapping.generated ? NULL : vp_image_new_from_bytes(bytes, run->arch);
    return TRUE;
}

static bool find_open_mapping(void *data, uint64_t runtime_addr, struct vp_walk_mapping *mapping)
{
    Run *run = data;
    for (guint i = 0; i < run->binaries->len; i++) {
        *mapping = g_array_index(run->binaries, Binary, i).mapping;
        if (runtime_addr >= mapping->runtime_start && runtime_addr < mapping->runtime_end)
            return true;
    }
    return false;
}

static bool find_mapping(void *data, uint64_t runtime_addr, struct vp_walk_mapping *mapping)
{
    Run *run = data;
    if (find_open_mapping(run, runtime_addr, mapping))
        return true;
    Binary binary;
    if (!open_binary(run, runtime_addr, &binary))
        return false;
    binary.mapping.binary = run->binaries->len;
    binary.mapping.module = binary.image ? vp_image_module(binary.image) : NULL;
    g_array_append_val(run->binaries, binary);
    *mapping = binary.mapping;
    return true;
}

static void close_binary(gpointer binary)
{
    g_clear_pointer(&((Binary *)binary)->image, vp_image_free);
}

static guint64 address_of(const Run *run, struct vp_walk_frame frame)
{
    const struct vp_walk_mapping *mapping =
        &g_array_index(run->binaries, Binary, frame.binary).mapping;
    return frame.file_offset - mapping->file_offset + mapping->runtime_start;
}

static void report(const Run *run, const char *verdict, enum vp_walk_end end,
                   const struct vp_walk_frame *frames, size_t count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        VpImage *image = g_array_index(run->binaries, Binary, frames[i].binary).image;
        guint64 inside = frames[i].file_offset - (frames[i].flags & VP_WALK_AFTER_CALL);
        g_string_append_printf(text, " %s@%" G_GINT64_MODIFIER "x",
                               image ? vp_image_lookup(image, inside).frames->name : "",
                               frames[i].file_offset);
    }
    g_test_message("%s, end %d:%s", verdict, end, text->str);
}

static gboolean skeleton_agrees(Run *run, const struct vp_walk_state *state,
                                const struct vp_walk_stack *stack, enum vp_walk_end end,
                                const struct vp_walk_frame *frames, size_t count)
{
    static struct vp_skeleton skeleton;
    static struct vp_walk_frame found[VP_WALK_MAX_FRAMES];
    static guint8 bytes[VP_SKELETON_MAX_SIZE];
    struct vp_walk_space space = {find_open_mapping, run};
    g_assert_true(vp_skeleton_take(&skeleton, &space, state, stack, 0));
    struct vp_walk_stack flesh = vp_skeleton_flesh_out(&skeleton, bytes);
    size_t found_count;
    enum vp_walk_end found_end = vp_walk(&space, &flesh, &skeleton.state, found, &found_count);
    gboolean agrees = found_end == end && found_count == count;
    for (size_t i = 0; agrees && i < count; i++)
        agrees = address_of(run, found[i]) == address_of(run, frames[i]);
    if (!agrees && g_test_verbose())
        report(run, "from its skeleton", found_end, found, found_count);
    return agrees;
}

static void judge(Run *run, const struct vp_walk_state *state)
{
    static struct vp_walk_frame frames[VP_WALK_MAX_FRAMES];
    static guint8 bytes[COPY_SIZE];
    struct vp_walk_stack stack = {vp_walk_state_sp(state), bytes};
    stack.size = vp_stepper_read(run->stepper, stack.runtime_addr, bytes, sizeof bytes);
    stack.filled = stack.size == sizeof bytes;
    size_t count;
    struct vp_walk_state moving = *state;
    enum vp_walk_end end =
        vp_walk(&(struct vp_walk_space){find_mapping, run}, &stack, &moving, frames, &count);

    /* Past an alternate stack's last call come those of another stack. */
    guint depth = 0;
    gboolean happened = TRUE;
    for (size_t i = 0; i < count; i++) {
        guint64 truth = vp_stepper_return_address(run->stepper, depth);
        if ((frames[i].flags & VP_WALK_AFTER_CALL) && (truth || end != VP_WALK_SIGNAL_STACK)) {
            happened &= address_of(run, frames[i]) == truth;
            depth++;
        }
    }
    gboolean complete = end == VP_WALK_WHOLE || end == VP_WALK_SIGNAL_STACK;
    gboolean wrong = !happened || (complete && vp_stepper_return_address(run->stepper, depth));
    run->steps++;
    run->ends[end]++;
    run->wrong += wrong;
    run->right += complete && !wrong;
    run->spoilt += complete && !wrong && !skeleton_agrees(run, state, &stack, end, frames, count);
    if ((wrong || !complete) && g_test_verbose())
        report(run, wrong ? "wrong" : "cut short", end, frames, count);
}

static void compile(const Build *build, const char *program)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (const char *at = build->name; *at; at++)
        g_rand_int(rand);
    g_autofree char *source = vp_generate_tree(rand, 0);
    g_assert_true(g_file_set_contents(vp_test_path("tree.c"), source, -1, NULL));
    g_autofree char *folder = g_test_build_filename(G_TEST_DIST, "tests/unwind/programs", NULL);
    g_autofree char *command =
        g_strconcat(build->compiler,
                    " -w -static -fno-unwind-tables -fno-asynchronous-unwind-tables -DNO_TABLES"
                    " -I\"$0\" \"$0\"/oddities.c \"$0\"/by-hand.S \"$1\" -lm -o \"$2\"",
                    NULL);
    g_free(vp_test_output("sh", "-c", command, folder, vp_test_path("tree.c"), program));
}

/* VP_TEST_PROGRAM names another program to step, and VP_TEST_ROOT the folder of its libraries. */
static void test_build(gconstpointer data)
{
    const Build *build = data;
    const char *program = g_getenv("VP_TEST_PROGRAM"), *root = g_getenv("VP_TEST_ROOT");
    if (!program)
        compile(build, program = vp_test_path("program"));
    g_autoptr(VpStepper) stepper = vp_stepper_new(build->arch, root ? root : "/", program);
    g_autoptr(GArray) binaries = g_array_new(FALSE, FALSE, sizeof(Binary));
    g_array_set_clear_func(binaries, close_binary);
    Run run = {build->arch, stepper, binaries};
    for (struct vp_walk_state state; vp_stepper_step(stepper, &state);) {
        judge(&run, &state);
        g_assert_cmpuint(run.steps, <, MAX_STEPS);
    }

    g_test_message("%u instructions: %.2f%% right, %u wrong, %u on the alternate stack", run.steps,
                   100.0 * run.right / run.steps, run.wrong, run.ends[VP_WALK_SIGNAL_STACK]);
    g_test_message("%u of the right ones differ from their skeletons", run.spoilt);
    if (run.spoilt || 100.0 * run.right < 99.0 * run.steps || 1000 * run.wrong > run.steps ||
        !run.ends[VP_WALK_SIGNAL_STACK])
        g_test_fail();
}

int main(int argc, char **argv)
{
    static const Build BUILDS[] = {
#ifdef __x86_64__
        {"x86-64/gcc", VP_ARCH_X86_64, "gcc -O2 -fno-omit-frame-pointer"},
        {"x86-64/clang", VP_ARCH_X86_64, "clang -O2"},
#endif
        {"aarch64", VP_ARCH_AARCH64, "aarch64-linux-gnu-gcc -O2"},
        {"thumb", VP_ARCH_ARM, "clang --target=arm-linux-gnueabihf -mthumb -Os"},
        {"arm", VP_ARCH_ARM, "arm-linux-gnueabihf-gcc -marm -O2"},
    };
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/stepped", BUILDS, test_build);
    return g_test_run();
}
