/* Functions are found again under the names that another build gives them. */
#include "vp-test-take.h"

static VpProfile *job(const char *work)
{
    return take_of((TakeLoop){NULL, 100, 0, work}, "exit 0");
}

static VpDiff *compare_one(const char *old_name, const char *new_name, int new_ms)
{
    g_autofree char *old = g_strdup_printf("main;%s=2|main;rest=20", old_name);
    g_autofree char *new = g_strdup_printf("main;%s=%d|main;rest=20", new_name, new_ms);
    return take_compare(job(old), job(new));
}

static void test_spellings(void)
{
    static const char *const names[][2] = {
        {"main::{lambda:9}::operator()", "main::{lambda:10}::operator()"},
        {"f()::{lambda(int)#1}::operator()(int) const",
         "f()::{lambda(int)#2}::operator()(int) const"},
        {"run<main::$_0>(main::$_0)", "run<main::$_3>(main::$_3)"},
        {"f()::'lambda'()::operator()()", "f()::'lambda0'()::operator()()"},
        {"sort<(lambda at /a/x.cpp:3:9)>", "sort<(lambda at /b/x.cpp:14:5)>"},
        {"{unnamed type:3}::run", "{unnamed type:4}::run"},
        {"S::{unnamed type#1}::run()", "S::{unnamed type#2}::run()"},
        {"use(._anon_12*)", "use(._anon_85*)"},
        {"blur", "blur.constprop.0.isra.0"},
        {"blur.part.0", "blur.cold"},
        {"blur(int) [clone .isra.0] [clone .cold]", "blur(int)"},
        {"blur(int) (.llvm.1234567)", "blur(int) (.llvm.7654321)"},
        {"blur.lto_priv.0", "blur.lto_priv.3"},
        {"blur.llvm.9A31F07C", "blur.llvm.11702357"},
        {"blur.__uniq.1234.llvm.5", "blur.__uniq.987"},
        {"nested.0", "nested.2"},
        {"main._omp_fn.0", "main._omp_fn.1"},
        {"OUTLINED_FUNCTION_3", "OUTLINED_FUNCTION_17"},
        {"app::run::h0123456789abcdef", "app::run::hfedcba9876543210"},
        {"app[1a2b3c4d5e6f]::run::{closure#0}", "app[99887766554433]::run::{closure#1}"},
        {"app::{impl#2}::poll", "app::{impl#3}::poll"},
        {"main.serve.func1.2", "main.serve.func3.1"},
        {"main.serve.gowrap1", "main.serve.gowrap2"},
        {"Update [robot.h:40]", "Update [robot.h:41]"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        g_test_message("%s", names[i][0]);
        g_autoptr(VpDiff) same = compare_one(names[i][0], names[i][1], 2);
        g_assert_cmpuint(same->functions->len, ==, 3);
        assert_gate(same, 1, NULL);
        g_autoptr(VpDiff) dearer = compare_one(names[i][0], names[i][1], 3);
        assert_gate(dearer, 49, "* grew by more than 49%");
        assert_gate(dearer, 51, NULL);
    }
}

static void test_other_names_stay_apart(void)
{
    static const char *const names[][2] = {
        {"sha1", "sha256"},
        {"fft<64>", "fft<128>"},
        {"see::{lambda:3}::operator()", "act::{lambda:3}::operator()"},
        {"list.partition", "list"},
        {"pkg.clone", "pkg.cold.Start"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(VpDiff) diff = compare_one(names[i][0], names[i][1], 2);
        g_assert_cmpfloat(take_function(diff, names[i][1])->total.before, ==, 0);
    }
}

/* Their sum stays the same in each case. */
static void test_siblings(void)
{
    g_autoptr(VpDiff) shifted = take_compare(job("f.func9=2|f.func10=4|f.func11=6"),
                                             job("f.func10=4|f.func11=2|f.func12=6"));
    assert_growth(shifted, "f.func10", 1);
    assert_growth(shifted, "f.func11", -0.5);
    assert_growth(shifted, "f.func12", 0);

    g_autoptr(VpDiff) swapped =
        take_compare(job("f.func1;see=2|f.func2;plan=6"), job("f.func1;plan=6|f.func2;see=2"));
    assert_gate(swapped, 1, NULL);

    g_autoptr(VpDiff) inserted =
        take_compare(job("f.func1=2|f.func2=6|g=1"), job("f.func1=1|f.func2=2|f.func3=6"));
    assert_growth(inserted, "f.func2", 0);
    assert_growth(inserted, "f.func3", 0);
    assert_gate(inserted, 1000, "f.func1 grew*");
}

enum {
    UNNAMED = 30
};

/* The n-th function costs 100 n samples. */
static VpProfile *stripped(const char *path, const char *build_id, guint shift, guint dearer)
{
    VpProfile *take = job("main=1");
    guint32 binary = vp_profile_add_binary(take, &(VpBinary){path, .build_id = build_id});
    for (guint i = 1; i <= UNNAMED; i++) {
        g_autofree char *name = g_strdup_printf("%s+0x%x", take->binaries.at[binary].name,
                                                0xf00 + 0x40 * (i * 7 % UNNAMED) + shift);
        VpFrame frame = {
            vp_profile_add_function(take, &(VpFunction){name, NULL, binary, VP_FUNCTION_UNNAMED})};
        guint32 stack = vp_profile_add_stack(take, VP_NONE, vp_profile_add_frame(take, &frame));
        for (guint k = 0; k < i * (i == dearer ? 150 : 100); k += 10)
            vp_profile_add_sample(take, &(VpSample){TAKE_START, MILLISECOND, 10, 0, stack});
    }
    return take;
}

static void test_unnamed_code(void)
{
    static const struct {
        const char *path, *build_id;
        guint shift;
    } builds[] = {
        {"/lib/libfoo-1.2.so.3", "bb", 0x40},
        {"/lib/libfoo-1.3.so.4.1", "bb", 0x10},
        {"/lib/renamed", "bb", 0x10},
        {"/lib/renamed", "aa", 0},
    };
    for (guint i = 0; i < G_N_ELEMENTS(builds); i++) {
        for (guint dearer = 0; dearer <= 20; dearer += 20) {
            g_autoptr(VpDiff) diff =
                take_compare(stripped("/lib/libfoo-1.2.so.3", "aa", 0, 0),
                             stripped(builds[i].path, builds[i].build_id, builds[i].shift, dearer));
            g_assert_cmpuint(diff->functions->len, ==, UNNAMED + 1);
            assert_gate(diff, 49, dearer ? "*+0x* grew by more than 49%" : NULL);
            g_assert_cmpuint(vp_diff_count_changes(diff), ==, dearer > 0);
        }
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/renaming/spellings", test_spellings);
    g_test_add_func("/renaming/other-names-stay-apart", test_other_names_stay_apart);
    g_test_add_func("/renaming/siblings", test_siblings);
    g_test_add_func("/renaming/unnamed-code", test_unnamed_code);
    return g_test_run();
}
