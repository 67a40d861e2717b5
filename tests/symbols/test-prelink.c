/* A library as prelink leaves it, with the debug file from before. Linking one object twice makes
 * such a pair: one build id, another address, and on ARM more bytes before the code. */
#include "vp-cfi.h"
#include "vp-disassembly.h"
#include "vp-finder.h"
#include "vp-fixture.h"

#define BUILD_ID "0123456789abcdef0123456789abcdef01234567"

/* `truth` is the robot's library with debug information at its own addresses. */
static void build(void)
{
    static const char SCRIPT[] =
        "cd \"$(dirname \"$1\")\"; cc='arm-linux-gnueabihf-gcc -O2 -g -fPIC -fno-builtin';"
        "$cc -c \"$0\" -o l.o; cc=\"$cc -shared l.o -Wl,--build-id=0x" BUILD_ID "\";"
        "$cc -o before; $cc -Wl,-Ttext-segment=0x474f0000,--hash-style=both -o truth;"
        "arm-linux-gnueabihf-objcopy --only-keep-debug before debug;"
        "arm-linux-gnueabihf-objcopy -S --add-gnu-debuglink=debug truth stripped";
    g_free(vp_test_output("sh", "-ec", SCRIPT, vp_fixture_source("neighbours.c"),
                          vp_test_path("truth")));
}

static VpElfFile *open_built(const char *name)
{
    return vp_elf_file_open(vp_test_path(name), NULL);
}

static void assert_same_names(VpImage *image, const VpElfFile *truth)
{
    g_autoptr(VpImage) right = vp_fixture_open(truth->path, NULL);
    guint with_lines = 0;
    for (guint64 at = 0; at < truth->text.size; at += 2) {
        const VpImageFrame *found = vp_image_lookup(image, truth->text.file_offset + at).frames;
        const VpImageFrame *wanted = vp_image_lookup(right, truth->text.file_offset + at).frames;
        g_assert_cmpstr(found->name, ==, wanted->name);
        g_assert_cmpuint(found->line, ==, wanted->line);
        if (wanted->line)
            g_assert_cmphex(found->function_offset, ==, wanted->function_offset);
        with_lines += wanted->line != 0;
    }
    g_assert_cmpuint(with_lines, >, 200);
}

typedef struct {
    const char *name;
    const char *names_from, *path; /* a file that was built, and where it is put */
    gboolean has_code;
} Way;

static void test_found(gconstpointer data)
{
    const Way *way = data;
    build();
    g_autoptr(VpElfFile) truth = open_built("truth");
    g_autoptr(VpElfFile) before = open_built("before");
    g_assert_cmphex(truth->text.file_offset, !=, before->text.file_offset);
    vp_fixture_copy(vp_test_path(way->names_from), way->path);
    if (way->has_code)
        vp_fixture_copy(vp_test_path("stripped"), "folder/pulled/other-name");

    g_autoptr(VpFinder) finder = vp_finder_new((const char *[]){vp_test_path("folder"), NULL});
    VpIdentity identity = {"/lib/libl.so", BUILD_ID, .text_offset = truth->text.file_offset};
    g_autoptr(VpImage) image = vp_finder_open(finder, &identity, NULL, NULL);
    assert_same_names(image, truth);
    g_assert_cmpint(vp_finder_has_code(finder, &identity, NULL), ==, way->has_code);

    guint64 offset = vp_fixture_offset(image, "after_exported");
    g_autoptr(VpDisassembly) code = vp_disassembly_new(image, offset, FALSE, NULL);
    g_assert_cmpint(code != NULL, ==, way->has_code);
    if (!code)
        return;
    const VpInstruction *first = &g_array_index(code->instructions, VpInstruction, 0);
    g_assert_cmpstr(code->mode, ==, "Thumb");
    g_assert_cmphex(first->elf_vaddr, ==, vp_elf_file_vaddr(truth, offset));
    g_assert_cmpuint(first->line, >=, vp_fixture_line("neighbours.c", "int after_exported"));
}

static void test_rules(void)
{
    build();
    g_autoptr(VpElfFile) code = open_built("stripped");
    g_autoptr(VpElfFile) debug = open_built("debug");
    g_autoptr(VpElfFile) truth = open_built("truth");
    VpDwarf *dwarfs[] = {vp_dwarf_new(code, debug, NULL, NULL),
                         vp_dwarf_new(code, truth, NULL, NULL)};
    VpCfi *cfis[] = {vp_cfi_new(code, debug, dwarfs[0]), vp_cfi_new(code, truth, dwarfs[1])};
    guint count = 0;
    for (guint64 at = 0; at < code->text.size; at += 2) {
        struct vp_rule found = {0}, wanted = {0};
        vp_cfi_rule(cfis[0], code->text.elf_vaddr + at, &found);
        count += vp_cfi_rule(cfis[1], code->text.elf_vaddr + at, &wanted);
        g_assert_true(vp_rule_equal(&found, &wanted));
    }
    g_assert_cmpuint(count, >, 200);
    for (int i = 0; i < 2; i++) {
        vp_cfi_free(cfis[i]);
        vp_dwarf_free(dwarfs[i]);
    }
}

int main(int argc, char **argv)
{
    static const Way WAYS[] = {
        {"unstripped", "before", "folder/lib/libl.so", TRUE},
        {"unstripped-alone", "before", "folder/lib/libl.so"},
        {"anywhere", "debug", "folder/deep/er/any", TRUE},
        {"debug-alone", "debug", "folder/libl.so"},
        {"debuglink", "debug", "folder/pulled/.debug/debug", TRUE},
        {"build-id", "debug", "folder/.build-id/01/23456789abcdef0123456789abcdef01234567.debug",
         TRUE},
    };
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/prelink", WAYS, test_found);
    g_test_add_func("/prelink/rules", test_rules);
    return g_test_run();
}
