/* The short pass over a fuzz target, in any build: its seeds, the inputs that once broke it, and
 * seeded changes to both. The argument is its name. */
#include "vp-fuzz.h"
#include "vp-test.h"

enum {
    ROUNDS = 300
};

static gboolean run(GBytes *input)
{
    g_autoptr(GBytes) exact = vp_fuzz_copy(vp_fuzz_reader(input));
    return vp_fuzz_run(vp_fuzz_reader(exact));
}

static void change(GRand *rand, GByteArray *bytes)
{
    static const guint8 EDGES[] = {0, 1, 0x7f, 0x80, 0xff};
    guint at = (guint)g_rand_int_range(rand, 0, (gint32)bytes->len);
    guint length = (guint)g_rand_int_range(rand, 1, (gint32)MIN(bytes->len - at, 8) + 1);
    guint from = (guint)g_rand_int_range(rand, 0, (gint32)(bytes->len - length) + 1);
    int kind = g_rand_int_range(rand, 0, 16);
    if (kind == 0)
        g_byte_array_set_size(bytes, at);
    else if (kind < 3)
        g_byte_array_remove_range(bytes, at, length);
    else if (kind < 6)
        memmove(bytes->data + at, bytes->data + from, length);
    else if (kind < 11)
        memset(bytes->data + at, EDGES[kind - 6], length);
    else
        bytes->data[at] = (guint8)g_rand_int(rand);
}

static void add_regressions(GPtrArray *inputs, const char *target)
{
    const char *folder = g_test_get_filename(G_TEST_DIST, "tests/fuzz/regressions", target, NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autoptr(GList) names = NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        names = g_list_insert_sorted(names, g_strdup(name), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next) {
        g_test_message("%s", (char *)name->data);
        g_autoptr(GFile) file = g_file_new_build_filename(folder, name->data, NULL);
        GBytes *input = g_file_load_bytes(file, NULL, NULL, NULL);
        g_assert_nonnull(input);
        run(input);
        g_ptr_array_add(inputs, input);
        g_free(name->data);
    }
}

static void test_target(gconstpointer target)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    vp_fuzz_seed(inputs);
    g_assert_cmpuint(inputs->len, >, 0);
    for (guint i = 0; i < inputs->len; i++)
        if (!run(inputs->pdata[i]))
            g_error("seed %u is refused, so it leads the fuzzer nowhere", i);
    add_regressions(inputs, target);

    g_autoptr(GRand) rand = vp_test_rand_new();
    guint taken = 0;
    for (guint round = 0; round < ROUNDS; round++) {
        GByteArray *bytes = g_bytes_unref_to_array(g_bytes_ref(inputs->pdata[round % inputs->len]));
        for (int changes = g_rand_int_range(rand, 1, 5); changes > 0 && bytes->len; changes--)
            change(rand, bytes);
        g_autoptr(GBytes) changed = g_byte_array_free_to_bytes(bytes);
        taken += run(changed);
    }
    g_test_message("%u of %d changed inputs got past the parser's checks", taken, ROUNDS);
    g_assert_cmpuint(taken, >, ROUNDS / 20);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_assert_cmpint(argc, ==, 2);
    g_test_add_data_func("/fuzz/short-pass", argv[1], test_target);
    return g_test_run();
}
