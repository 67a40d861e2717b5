/* The rows of stripped code, against the symbols that it had. */
#include "vp-fixture.h"

#define NO_TABLES " -fno-asynchronous-unwind-tables -fno-unwind-tables"
#define IN_ORDER " -fno-toplevel-reorder -fno-reorder-functions -fno-reorder-blocks-and-partition"
#define THUMB "clang --target=arm-linux-gnueabihf -mthumb -fuse-ld=lld"
#define AARCH64 "clang --target=aarch64-linux-gnu -fuse-ld=lld"

typedef struct {
    const char *name;
    const char *compiler;
    const char *strip;
} Build;

static void test_rows(gconstpointer data)
{
    const Build *build = data;
    const char *full = vp_test_path("full"), *stripped = vp_test_path("stripped");
    g_autofree char *script = g_strdup_printf(
        "%s -rdynamic \"$0\" -o \"$1\" && llvm-strip %s \"$1\" -o \"$2\" && llvm-nm -S \"$1\"",
        build->compiler, build->strip ? build->strip : "");
    g_auto(GStrv) symbols =
        vp_fixture_lines("sh", "-c", script, vp_fixture_source("neighbours.c"), full, stripped);
    g_autoptr(VpImage) image = vp_fixture_open(stripped, NULL);
    guint checked = 0;
    for (char **line = symbols; *line; line++) {
        char *rest = NULL;
        guint64 start = g_ascii_strtoull(*line, &rest, 16);
        guint64 size = g_ascii_strtoull(rest, &rest, 16);
        if (!size || !g_str_has_prefix(rest, " t "))
            continue;
        start =
            vp_image_file_offset(image, start - (vp_image_arch(image) == VP_ARCH_ARM && start % 2));
        /* Backwards, so that no answer comes from having seen the function's start. */
        for (guint64 offset = start + size; offset-- > start;) {
            VpImagePlace place = vp_image_lookup(image, offset);
            if (!place.unnamed || place.frames->function_offset != start)
                g_error("byte %d of %s is in the row of '%s' at %+d", (int)(offset - start),
                        rest + 3, place.frames->name, (int)(place.frames->function_offset - start));
        }
        checked++;
    }
    g_assert_cmpuint(checked, >=, 18);
}

int main(int argc, char **argv)
{
    static const Build BUILDS[] = {
        {"x86-64", "gcc -O2" IN_ORDER},
        {"x86-64-bare", "gcc -O2" IN_ORDER NO_TABLES},
        {"x86-64-small", "gcc -Os" IN_ORDER NO_TABLES},
        {"x86-64-plain", "gcc -O0" NO_TABLES},
        {"aarch64", AARCH64 " -O2"},
        {"aarch64-bare", AARCH64 " -Os" NO_TABLES},
        {"thumb-merged-entries", THUMB " -Os -funwind-tables"},
        {"thumb-small", "arm-linux-gnueabihf-gcc -Os" IN_ORDER},
        {"arm", "arm-linux-gnueabi-gcc -O2" IN_ORDER},
        {"arm-globals-kept", "arm-linux-gnueabi-gcc -O2" IN_ORDER, "--discard-all"},
    };
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/bounds", BUILDS, test_rows);
    return g_test_run();
}
