/* Disassembly against llvm-objdump, which is always given the symbols. */
#include "vp-disassembly.h"
#include "vp-fixture.h"

#define PADDING "nop|int3|^bmi\t|^addb\t|^mov\tr8, r8|^movs\tr0, r0"

static VpDisassembly *disassemble(VpImage *image, guint64 file_offset)
{
    g_autoptr(GError) error = NULL;
    VpDisassembly *disassembly = vp_disassembly_new(image, file_offset, FALSE, &error);
    g_assert_no_error(error);
    return disassembly;
}

static void assert_same(const VpInstruction *ours, const VpListed *listed, gboolean is_x86)
{
    gboolean is_data = listed->text[0] == '.';
    g_assert_cmpint(ours->is_data, ==, is_data);
    if (is_data)
        return;
    g_assert_cmphex(ours->elf_vaddr, ==, listed->elf_vaddr);
    if (!is_x86)
        g_assert_cmpint(ours->text[0], ==, listed->text[0]);
    gboolean is_branch =
        g_regex_match_simple("^(call|j|[ct]?b)\\S*\t[^%*]*0x\\w+ <", listed->text, 0, 0);
    g_assert_cmpint(ours->has_target, ==, is_branch);
}

static void compare_function(VpImage *image, const GArray *listing, const char *name)
{
    g_autoptr(VpDisassembly) disassembly = NULL;
    for (guint i = 0; i < listing->len; i++) {
        const VpListed *listed = &g_array_index(listing, VpListed, i);
        if (!g_str_has_prefix(listed->label, name) || strstr(listed->label, ".cold") ||
            g_regex_match_simple(PADDING, listed->text, 0, 0))
            continue;
        guint64 offset = vp_image_file_offset(image, listed->elf_vaddr);
        if (!disassembly)
            disassembly = disassemble(image, offset);
        int index = vp_disassembly_index(disassembly, offset);
        /* In stripped code, the data behind a function need not count as part of it. */
        if (index < 0 && listed->text[0] == '.' && vp_image_quality(image) == VP_IMAGE_STRIPPED)
            continue;
        g_assert_cmpint(index, >=, 0);
        assert_same(&g_array_index(disassembly->instructions, VpInstruction, index), listed,
                    vp_image_arch(image) == VP_ARCH_X86_64);
    }
    g_assert_nonnull(disassembly);
}

static void test_agrees_with_llvm(gconstpointer build)
{
    g_autoptr(GArray) listing = vp_fixture_listing(vp_fixture_full(build), ".text");
    const char *paths[] = {vp_fixture_full(build), vp_fixture_stripped(build)};
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(VpImage) image = vp_fixture_open(paths[i], NULL);
        compare_function(image, listing, "main");
        compare_function(image, listing, "_ZN5robot5drive");
        compare_function(image, listing, "choose");
    }
}

static void test_targets_and_lines(gconstpointer build)
{
    g_autoptr(VpImage) image = vp_fixture_open(vp_fixture_stripped(build), vp_fixture_full(build));
    guint64 start = vp_fixture_offset(image, "_ZN5robot5driveEPNS_5MotorE");
    g_autoptr(VpDisassembly) disassembly = disassemble(image, start + 8);
    g_assert_cmpint(vp_disassembly_index(disassembly, start), ==, 0);
    g_assert_cmpint(vp_disassembly_index(disassembly, start - 1), ==, -1);
    guint calls = 0;
    guint steps = 0;
    for (guint i = 0; i < disassembly->instructions->len; i++) {
        const VpInstruction *at = &g_array_index(disassembly->instructions, VpInstruction, i);
        calls += g_str_equal(at->target, "puts@plt");
        steps += g_str_has_suffix(at->file, "sample.h") &&
                 at->line == vp_fixture_line("sample.h", "in-step") &&
                 at->outer_line == vp_fixture_line("sample.cpp", "calls-only-inlined");
    }
    g_assert_cmpuint(calls, ==, 1);
    g_assert_cmpuint(steps, >, 0);
}

static void test_bare_code(void)
{
    static const guint32 code[] = {0xe3a07077, 0xef000000};
    g_autoptr(GBytes) bytes = g_bytes_new_static(code, sizeof code);
    g_autoptr(VpImage) image = vp_image_new_from_bytes(bytes, VP_ARCH_ARM);
    g_autoptr(VpDisassembly) disassembly = disassemble(image, 0);
    const VpInstruction *first = &g_array_index(disassembly->instructions, VpInstruction, 0);
    g_assert_cmpstr(disassembly->mode, ==, "ARM");
    g_assert_cmpstr(first->bytes, ==, "e3a07077");
    g_assert_cmpstr(first->text, ==, "mov r7, #0x77");

    g_autoptr(GError) error = NULL;
    g_assert_null(vp_disassembly_new(image, sizeof code, FALSE, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_fixture_add_tests("/disassembly/llvm", vp_fixture_builds, test_agrees_with_llvm);
    vp_fixture_add_tests("/disassembly/targets",
                         (const char *[]){"gcc", "anki", "arm-gcc", "aarch64", NULL},
                         test_targets_and_lines);
    g_test_add_func("/disassembly/bare", test_bare_code);
    return g_test_run();
}
