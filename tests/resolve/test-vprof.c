#include "vp-document.h"
#include "vp-import.h"
#include "vp-test-random-profile.h"
#include "vp-test.h"
#include "vp-trust.h"
#include "vp-vprof-export.h"
#include "vp-vprof-writer.h"

static GBytes *export_selection(const VpSelection *selection)
{
    g_autoptr(GOutputStream) stream = g_memory_output_stream_new_resizable();
    g_assert_true(vp_vprof_export(selection, stream, NULL, NULL, NULL));
    g_assert_true(g_output_stream_close(stream, NULL, NULL));
    return g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(stream));
}

static GBytes *random_file(GRand *rand)
{
    g_autoptr(VpProfile) profile = vp_test_random_profile(rand);
    g_autoptr(VpSelection) selection = vp_selection_new_all(profile);
    return export_selection(selection);
}

static VpProfile *import(const void *data, gsize size, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    return vp_import(bytes, &(VpImportOptions){finder}, NULL, error);
}

static char *describe(const VpProfile *profile)
{
    g_assert_nonnull(profile);
    g_autoptr(VpSelection) selection = vp_selection_new_all(profile);
    return vp_test_describe_samples(selection);
}

/* Checks that the samples are the same. */
static VpProfile *export_and_read_back(const VpSelection *selection)
{
    g_autoptr(GBytes) file = export_selection(selection);
    VpProfile *again = import(g_bytes_get_data(file, NULL), g_bytes_get_size(file), NULL);
    g_autofree char *before = vp_test_describe_samples(selection);
    g_autofree char *after = describe(again);
    g_assert_cmpstr(after, ==, before);
    return again;
}

static void test_export_keeps_the_balance(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(VpProfile) profile = vp_test_random_profile(rand);
    for (enum vp_balance_scope scope = 0; scope < VP_BALANCE_SCOPE_COUNT; scope++) {
        VpBalance line = {scope, scope, 1, 11, 12, 13, 14, 15, 16, 17};
        vp_table_add(profile->balances, line);
    }
    g_autoptr(VpSelection) selection = vp_selection_new_all(profile);
    g_autoptr(VpProfile) again = export_and_read_back(selection);
    g_assert_cmpuint(again->balances.len, ==, profile->balances.len);
    for (guint32 i = 0; i < again->balances.len; i++) {
        const VpBalance *read = &again->balances.at[i], *written = &profile->balances.at[i];
        gsize figures = sizeof *read - offsetof(VpBalance, cpu_ns);
        g_assert_true(read->scope == i && read->subject == i && read->event == 1);
        g_assert_cmpmem(&read->cpu_ns, figures, &written->cpu_ns, figures);
    }
}

static void test_export_of_a_range_has_clipped_waits(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 20; round++) {
        g_autoptr(VpProfile) profile = vp_test_random_profile(rand);
        g_autoptr(VpFilter) filter = vp_filter_new();
        *filter = (VpFilter){.event = 1, .from_ns = 600, .to_ns = 900, .ticks = round % 2};
        g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
        vp_profile_unref(export_and_read_back(selection));
        g_assert_cmpuint(selection->total.period, >, 0);
        g_assert_cmpuint(selection->total.period, <=, 300 * (guint64)profile->threads.len);
    }
}

static void test_export_keeps_everything(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 60; round++) {
        g_autoptr(VpProfile) profile = vp_test_random_profile(rand);
        g_autoptr(VpFilter) filter = vp_filter_new();
        filter->event = VP_ALL_EVENTS;
        filter->no_inline = round % 4 == 1;
        filter->collapse_recursion = round % 4 == 2;
        g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
        g_autoptr(VpProfile) again = export_and_read_back(selection);
        g_assert_cmpuint(again->notices.len, ==, 0);
        g_assert_cmpuint(again->zones.len, ==, profile->zones.len);
        for (guint32 i = 0; i < again->zones.len; i++) {
            g_assert_cmpuint(again->zones.at[i].start_ns, ==, profile->zones.at[i].start_ns);
            g_assert_cmpuint(again->zones.at[i].duration_ns, ==, profile->zones.at[i].duration_ns);
        }
    }
}

static void test_a_cut_or_damaged_file_says_so(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(GBytes) file = random_file(rand);
    gsize size = 0;
    g_autofree guint8 *bytes = g_bytes_unref_to_data(g_steal_pointer(&file), &size);
    g_autoptr(VpProfile) whole = import(bytes, size, NULL);
    g_autofree char *all = describe(whole);
    guint kept_samples = 0;
    for (gsize at = 17; at < size; at += 13) {
        for (int damage = 0; damage < 2; damage++) {
            g_autoptr(GError) error = NULL;
            bytes[at] ^= damage;
            g_autoptr(VpProfile) profile = import(bytes, damage ? size : at, &error);
            bytes[at] ^= damage;
            if (!profile) {
                vp_assert_contains(error->message, "byte");
                continue;
            }
            g_assert_true(vp_profile_has_notice(profile, damage ? "damaged" : "cut-short"));
            g_autofree char *held = describe(profile);
            g_assert_true(g_str_has_prefix(all, held));
            kept_samples += profile->samples.len > 0;
        }
    }
    g_assert_cmpuint(kept_samples, >, 0);
}

/* The checksums are right, so these reach the decoders. */
static void test_nonsense_in_chunks_is_survived(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(GBytes) file = random_file(rand);
    guint refused = 0, opened = 0;
    for (int round = 0; round < 600; round++) {
        VP_AUTO_BUFFER bent = {0};
        struct vp_reader stream =
            vp_reader_make(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
        for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);) {
            gboolean bend = chunk.type != VP_CHUNK_START && g_rand_int_range(rand, 0, 8) == 0;
            int size = (int)vp_reader_left(&chunk.payload);
            guint32 type =
                bend && g_rand_boolean(rand) ? (guint32)g_rand_int_range(rand, 2, 24) : chunk.type;
            g_autofree guint8 *payload = g_memdup2(chunk.payload.at, size);
            if (bend)
                payload[g_rand_int_range(rand, 0, size)] = g_rand_int(rand);
            vp_chunk_write(&bent, type, payload, size);
        }
        g_autoptr(GError) error = NULL;
        g_autoptr(VpProfile) profile = import(bent.bytes, bent.size, &error);
        if (!profile) {
            vp_assert_contains(error->message, "byte");
            refused++;
            continue;
        }
        g_autoptr(VpSelection) selection = vp_selection_new_all(profile);
        vp_trust_free(vp_trust_new(selection));
        g_bytes_unref(export_selection(selection));
        opened++;
    }
    g_assert_cmpuint(refused, >, 0);
    g_assert_cmpuint(opened, >, 0);
}

static void test_unknown_chunks_and_text_are_skipped(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(GBytes) file = random_file(rand);
    struct vp_reader stream = vp_reader_make(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    g_autoptr(VpProfile) plain = import(stream.at, vp_reader_left(&stream), NULL);
    VP_AUTO_BUFFER mixed = {0};
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);) {
        vp_buffer_bytes(&mixed, "sh: hello\r\n", 11);
        vp_chunk_write(&mixed, chunk.type, chunk.payload.at, vp_reader_left(&chunk.payload));
        vp_chunk_write(&mixed, 999, "from the future", 15);
    }
    g_autoptr(VpProfile) profile = import(mixed.bytes, mixed.size, NULL);
    g_autofree char *expected = describe(plain);
    g_autofree char *found = describe(profile);
    g_assert_cmpstr(found, ==, expected);
    g_assert_cmpuint(profile->notices.len, ==, 0);
}

static void test_a_newer_version_is_refused(void)
{
    g_auto(VpVprofWriter) writer = {0};
    VP_PUT(&writer, VP_CHUNK_START, .version = VP_FORMAT_VERSION + 1);
    const char *path = vp_test_path("future.vprof");
    g_assert_true(g_file_set_contents(path, (char *)writer.chunks.bytes, writer.chunks.size, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_null(vp_document_open(path, NULL, NULL, &error));
    vp_assert_contains(error->message, "future.vprof");
    vp_assert_contains(error->message, "format version 2");
    vp_assert_contains(error->message, "use a newer one");
}

/* A recording of the virtual robot, from the first release. Never make it anew. */
static void test_version_1_opens_whole(void)
{
    const char *path =
        g_test_get_filename(G_TEST_DIST, "tests/resolve/released/version-1.vprof", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(VpDocument) document = vp_document_open(path, NULL, NULL, &error);
    g_assert_no_error(error);
    const VpProfile *profile = vp_document_get_profile(document);
    g_assert_cmpuint(profile->notices.len, ==, 0);
    g_assert_cmpuint(profile->threads.len, ==, 4);
    g_assert_cmpuint(profile->zones.len, ==, 76);
    g_assert_cmpuint(profile->readings.len, ==, 28);
    g_assert_cmpuint(profile->end_ns - profile->start_ns, ==, 1798185248);
    g_assert_cmpstr(vp_profile_get_info(profile, "hostname"), ==, "Vector-V1RT");
    g_assert_true(vp_event_lasts(&profile->events.at[1]));

    g_autoptr(VpSelection) all = vp_selection_new_all(profile);
    g_assert_cmpuint(all->total.samples, ==, 262);
    g_assert_cmpuint(all->total.period, ==, 2731067000);
    guint on_hottest_line = 0, switching = 0;
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        const VpFrame *leaf = &profile->frames.at[profile->stacks.at[sample->stack].frame];
        g_assert_cmpint(sample->end, ==, VP_WALK_WHOLE);
        on_hottest_line += leaf->line == 64 && g_str_has_suffix(leaf->file, "/navigation.cpp");
        switching += g_str_equal(profile->functions.at[leaf->function].name, "schedule");
    }
    g_assert_cmpuint(on_hottest_line, ==, 24);
    g_assert_cmpuint(switching, ==, 102);

    g_autofree char *stacks = vp_test_describe_samples(all);
    vp_assert_contains(stacks, "Anki::Vector::XYPlanner::ComputePath()");
    vp_assert_contains(stacks, "__libc_start_main");
}

static void test_saving_over_the_open_file_keeps_it(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(GBytes) file = random_file(rand);
    const char *path = vp_test_path("open.vprof");
    g_assert_true(
        g_file_set_contents(path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), NULL));
    g_autoptr(VpDocument) first = vp_document_open(path, NULL, NULL, NULL);
    g_assert_false(vp_document_is_unsaved(first));
    g_assert_true(vp_document_save(first, path, NULL, NULL, NULL));
    vp_document_discard(first);

    g_autoptr(VpDocument) second = vp_document_open(path, NULL, NULL, NULL);
    g_autofree char *before = describe(vp_document_get_profile(first));
    g_autofree char *after = describe(vp_document_get_profile(second));
    g_assert_cmpstr(after, ==, before);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/vprof/export-keeps-everything", test_export_keeps_everything);
    g_test_add_func("/vprof/export-keeps-the-balance", test_export_keeps_the_balance);
    g_test_add_func("/vprof/export-of-a-range-has-clipped-waits",
                    test_export_of_a_range_has_clipped_waits);
    g_test_add_func("/vprof/a-cut-or-damaged-file-says-so", test_a_cut_or_damaged_file_says_so);
    g_test_add_func("/vprof/nonsense-in-chunks-is-survived", test_nonsense_in_chunks_is_survived);
    g_test_add_func("/vprof/unknown-chunks-and-text-are-skipped",
                    test_unknown_chunks_and_text_are_skipped);
    g_test_add_func("/vprof/a-newer-version-is-refused", test_a_newer_version_is_refused);
    g_test_add_func("/vprof/version-1-opens-whole", test_version_1_opens_whole);
    g_test_add_func("/vprof/saving-over-the-open-file-keeps-it",
                    test_saving_over_the_open_file_keeps_it);
    return g_test_run();
}
