/* What is stored of stacks whose walks are left for later. */
#include "vp-skeleton-writer.h"
#include "vp-skeletons.h"
#include "vp-test-random-profile.h"
#include "vp-test.h"
#include "vp-vprof-file.h"
#include "vp-vprof-writer.h"

enum {
    CODE = 0x47500000, /* "1bPG" is an address there */
    CODE_SIZE = 0x100000,
    STACK = 0x7e000000,
    WORDS = 64,
    PID = 7,
};

static bool find_code(void *module, uint64_t runtime_addr, struct vp_walk_mapping *mapping)
{
    *mapping = (struct vp_walk_mapping){CODE, CODE + CODE_SIZE, .module = module};
    return runtime_addr - CODE < CODE_SIZE;
}

/* From few enough values that stacks share their outer parts, and recur. */
static void take_random(GRand *rand, struct vp_skeleton *skeleton)
{
    guint64 words[WORDS], depth = (guint64)g_rand_int_range(rand, 0, WORDS);
    guint64 sp = STACK - 8 * depth, varied = (guint64)g_rand_int_range(rand, 0, 4);
    for (guint64 i = 0; i < depth; i++) {
        guint64 level = depth - i + (i < varied ? g_rand_int(rand) % 3 : 0);
        words[i] = level % 3 == 0   ? CODE + 4 * level
                   : level % 3 == 1 ? STACK
                                    : (guint64)g_rand_int(rand) << 32 | 1;
    }
    struct vp_walk_state state = {VP_ARCH_X86_64, .pc = CODE + varied, .known = 0xe0};
    state.regs[5] = g_rand_int(rand) | 1ULL << 40;
    state.regs[6] = sp - 8 * varied;
    state.regs[7] = sp;
    struct vp_walk_stack stack = {sp, (const guint8 *)words, 8 * depth, depth % 2};
    g_assert_true(
        vp_skeleton_take(skeleton, &(struct vp_walk_space){find_code}, &state, &stack, STACK));
    g_assert_cmpuint(skeleton->state.regs[5], ==, VP_SKELETON_BLANK);
}

static void assert_same(const struct vp_skeleton *a, const struct vp_skeleton *b)
{
    static guint8 a_bytes[VP_SKELETON_MAX_SIZE], b_bytes[VP_SKELETON_MAX_SIZE];
    struct vp_walk_stack a_stack = vp_skeleton_flesh_out(a, a_bytes);
    struct vp_walk_stack b_stack = vp_skeleton_flesh_out(b, b_bytes);
    g_assert_cmpuint(a_stack.runtime_addr, ==, b_stack.runtime_addr);
    g_assert_cmpint(a_stack.filled, ==, b_stack.filled);
    g_assert_cmpmem(a_bytes, a_stack.size, b_bytes, b_stack.size);
    g_assert_cmpuint(a->state.pc, ==, b->state.pc);
    g_assert_cmpuint(a->state.known, ==, b->state.known);
    g_assert_cmpmem(a->state.regs + 5, 3 * sizeof(guint64), b->state.regs + 5, 3 * sizeof(guint64));
}

/* Returns how many skeletons had to be defined for so many samples. */
static guint write_and_read_back(guint32 capacity, guint count)
{
    static struct vp_skeleton written, read;
    g_autoptr(GRand) rand = vp_test_rand_new();
    struct vp_skeleton_writer *writer = vp_skeleton_writer_new(capacity);
    g_auto(VpSkeletons) skeletons = {0};
    for (guint sample = 0; sample < count; sample++) {
        take_random(rand, &written);
        g_auto(VpVprofWriter) out = {0};
        vp_skeleton_writer_use(writer, vp_skeleton_writer_define(writer, &written, 0, &out), sample,
                               &out);
        g_autoptr(GBytes) bytes = vp_vprof_writer_steal(&out);
        struct vp_reader stream =
            vp_reader_make(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
        VP_AUTO_CODEC codec = {0};
        g_assert_true(vp_chunk_next(&stream, &codec.chunk, NULL));
        for (struct vp_entry entry; vp_codec_read(&codec, &entry);)
            g_assert_null(vp_skeletons_add(&skeletons, &entry.skeleton,
                                           &(VpSegments){.sample_count = count}));
        g_assert_null(codec.problem);
        g_assert_true(skeletons.uses.at && skeletons.uses.len == sample + 1);
        g_assert_cmpuint(skeletons.uses.at[sample].sample, ==, sample);
        vp_skeletons_get(&skeletons, skeletons.uses.at[sample].top, &read);
        assert_same(&written, &read);
    }
    vp_skeleton_writer_free(writer);
    return skeletons.tops.len;
}

static void test_each_is_defined_once(void)
{
    g_assert_cmpuint(write_and_read_back(1 << 20, 20000), <=, (guint64)WORDS * (1 + 3 + 9 + 27));
}

static void test_a_full_table_starts_afresh(void)
{
    g_assert_cmpuint(write_and_read_back(200, 5000), >, 4000);
}

static void test_text_is_no_return_address(void)
{
    static guint32 code[CODE_SIZE / 4];
    static struct vp_skeleton skeleton;
    const guint32 words[] = {0x47506234, 0x47506244, 0x47500234};
    code[0x6240 / 4] = 0xe12fff33; /* blx r3 */
    struct vp_module *module = vp_module_new_bare(VP_ARCH_ARM, code, sizeof code);
    struct vp_walk_state state = {VP_ARCH_ARM, .known = 1 << 13, .regs[13] = STACK};
    vp_skeleton_take(&skeleton, &(struct vp_walk_space){find_code, module}, &state,
                     &(struct vp_walk_stack){STACK, (const guint8 *)words, sizeof words}, 0);
    g_assert_cmpuint(skeleton.bone_count, ==, 2);
    g_assert_cmpuint(skeleton.bones[0].value, ==, words[1]);
    g_assert_cmpuint(skeleton.bones[1].value, ==, words[2]);
    vp_module_free(module);
}

/* One sample in generated code, with two frame records and a secret on its stack. */
static GBytes *file_with_stack_bytes(void)
{
    guint64 words[8] = {STACK + 32, CODE + 0x200, [4] = 1, CODE + 0x300};
    g_strlcpy((char *)&words[2], "open sesame", 2 * sizeof *words);
    g_auto(VpVprofWriter) writer = {0};
    VP_PUT(&writer, VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    vp_vprof_write_info(&writer, "cmdline", "vicprof record --ssh-key '/my/own key' -d 5");
    VP_PUT(&writer, VP_CHUNK_EVENTS, .event = {0, "cpu-clock", 1, .frequency = 100});
    VP_PUT(&writer, VP_CHUNK_BINARIES, .binary = {VP_BINARY_ANONYMOUS, VP_ARCH_X86_64, "[anon:7]"});
    VP_PUT(&writer, VP_CHUNK_SPACES,
           .space = {VP_SPACE_MAP, PID, .runtime_start = CODE, CODE_SIZE, CODE});
    VP_PUT(&writer, VP_CHUNK_THREADS, .thread = {PID, PID, "main", "main"});
    VP_PUT(&writer, VP_CHUNK_NODES, .node = {1, {CODE + 0x100}});
    VP_PUT(&writer, VP_CHUNK_SAMPLES, .sample = {10, 1, 1, .stack = 1, .end = VP_WALK_DEFERRED});
    struct vp_walk_state state = {VP_ARCH_X86_64, 0, CODE + 0x100, 3 << 6, {[6] = STACK, STACK}};
    VP_PUT(&writer, VP_CHUNK_STACKS,
           .raw_stack = {0, &state, {STACK, (guint8 *)words, sizeof words}});
    VP_PUT(&writer, VP_CHUNK_END);
    return vp_vprof_writer_steal(&writer);
}

/* Without the appendix, so that only the copy's skeleton can give the stack. */
static GBytes *copy_and_describe(GBytes *file, char **samples)
{
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(finder, NULL);
    g_assert_true(vp_vprof_read(reader, file, NULL, NULL, NULL));
    g_autoptr(VpProfile) profile = vp_vprof_reader_finish(reader, NULL);
    g_assert_cmpstr(vp_profile_get_info(profile, "cmdline"), ==, "vicprof record --ssh-key … -d 5");
    g_assert_cmpuint(profile->frames.len, ==, 4);
    g_autoptr(VpSelection) all = vp_selection_new_all(profile);
    *samples = vp_test_describe_samples(all);

    g_autoptr(GOutputStream) stream = g_memory_output_stream_new_resizable();
    g_assert_true(vp_vprof_copy(file, NULL, reader, stream, NULL, NULL));
    g_assert_true(g_output_stream_close(stream, NULL, NULL));
    return g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(stream));
}

static gboolean holds(GBytes *file, const char *text)
{
    return memmem(g_bytes_get_data(file, NULL), g_bytes_get_size(file), text, strlen(text)) != NULL;
}

static void test_an_older_file_is_sifted_when_saved(void)
{
    g_autoptr(GBytes) file = file_with_stack_bytes();
    g_assert_true(holds(file, "sesame") && holds(file, "own key"));
    g_autofree char *before = NULL, *after = NULL;
    g_autoptr(GBytes) copy = copy_and_describe(file, &before);
    g_assert_false(holds(copy, "open") || holds(copy, "ame") || holds(copy, "own key"));
    g_autoptr(GBytes) second_copy = copy_and_describe(copy, &after);
    g_assert_cmpstr(after, ==, before);
    g_assert_true(g_bytes_equal(copy, second_copy));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/skeletons/each-is-defined-once", test_each_is_defined_once);
    g_test_add_func("/skeletons/a-full-table-starts-afresh", test_a_full_table_starts_afresh);
    g_test_add_func("/skeletons/text-is-no-return-address", test_text_is_no_return_address);
    g_test_add_func("/skeletons/an-older-file-is-sifted-when-saved",
                    test_an_older_file_is_sifted_when_saved);
    return g_test_run();
}
