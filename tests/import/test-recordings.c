/* Real files from other people's tools, against figures that those tools gave. They are not part of
 * the project, and are read from ../shared/recordings where that exists. */
#include "vp-import-check.h"

enum {
    COLUMN_FILE,
    COLUMN_FORMAT,
    COLUMN_ARCH,
    COLUMN_SAMPLES,
    COLUMN_PERIOD_SUM,
    COLUMN_TOP_SYMBOL,
    COLUMN_COUNT
};

static const char *recording_path(const char *name)
{
    return g_test_get_filename(G_TEST_DIST, "..", "shared", "recordings", name, NULL);
}

/* Functions of one name count together, whatever their binary. */
static const VpFunction *top_function(const VpProfile *profile)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const VpFunction *top = NULL;
    gsize most = 0;
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        const VpFunction *function = vp_profile_stack_function(profile, sample->stack);
        gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, function->name)) + sample->count;
        g_hash_table_insert(counts, (gpointer)function->name, GSIZE_TO_POINTER(count));
        if (count > most && !(function->flags & VP_FUNCTION_UNNAMED)) {
            most = count;
            top = function;
        }
    }
    return top;
}

static void check_row(char **row)
{
    g_test_message("%s", row[COLUMN_FILE]);
    g_autoptr(VpProfile) profile = vp_check_import_file(recording_path(row[COLUMN_FILE]));
    guint64 samples = 0, period_sum = 0;
    for (guint32 i = 0; i < profile->samples.len; i++) {
        samples += profile->samples.at[i].count;
        period_sum += profile->samples.at[i].period;
    }
    vp_profile_get_info_number(profile, "raw_period_sum", &period_sum);
    const char *arch = vp_profile_get_info(profile, "arch");

    g_assert_cmpstr(vp_profile_get_info(profile, "format"), ==, row[COLUMN_FORMAT]);
    g_assert_cmpstr(arch ? arch : "-", ==, row[COLUMN_ARCH]);
    g_assert_cmpuint(samples, ==, g_ascii_strtoull(row[COLUMN_SAMPLES], NULL, 10));
    if (!g_str_equal(row[COLUMN_PERIOD_SUM], "-"))
        g_assert_cmpuint(period_sum, ==, g_ascii_strtoull(row[COLUMN_PERIOD_SUM], NULL, 10));
    g_assert_false(vp_profile_has_notice(profile, "cut-short"));
    g_assert_cmpint(vp_profile_has_notice(profile, "no-samples"), ==, samples == 0);
    if (g_str_equal(row[COLUMN_TOP_SYMBOL], "-"))
        return;
    const VpFunction *top = top_function(profile);
    g_assert_nonnull(top);
    if (top && !g_str_equal(top->raw_name, row[COLUMN_TOP_SYMBOL]))
        g_assert_cmpstr(top->name, ==, row[COLUMN_TOP_SYMBOL]);
}

static void damage_row(char **row)
{
    enum {
        BYTES_PER_FILE = 400 * 1000
    };
    g_autoptr(GBytes) content = vp_import_load(recording_path(row[COLUMN_FILE]), NULL, NULL);
    gsize size = g_bytes_get_size(content);
    vp_check_damage(g_bytes_get_data(content, NULL), size, CLAMP(BYTES_PER_FILE / size, 1, 20));
}

static char *read_table(void)
{
    char *text = NULL;
    if (!g_file_get_contents(recording_path("expected.tsv"), &text, NULL, NULL))
        g_test_skip("there is no ../shared/recordings beside the checkout");
    return text;
}

static void for_each_row(void (*check)(char **row))
{
    g_autofree char *text = read_table();
    if (!text)
        return;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), >, 1);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) row = g_strsplit(*line, "\t", -1);
        g_assert_cmpuint(g_strv_length(row), >=, COLUMN_COUNT);
        check(row);
    }
}

static void test_figures(void)
{
    for_each_row(check_row);
}

static void test_damage(void)
{
    for_each_row(damage_row);
}

static void test_off_cpu(void)
{
    static const char *const FILES[] = {"simpleperf/perf_with_trace_offcpu.data",
                                        "simpleperf/perf_with_trace_offcpu_v2.data",
                                        "simpleperf-trace/simpleperf-cpu-clock.trace"};
    g_autofree char *table = read_table();
    for (gsize f = 0; table && f < G_N_ELEMENTS(FILES); f++) {
        g_autoptr(VpProfile) profile = vp_check_import_file(recording_path(FILES[f]));
        guint64 waited_ns = 0;
        for (guint32 i = 0; i < profile->samples.len; i++) {
            const VpSample *sample = &profile->samples.at[i];
            if (vp_profile_sample_lasts(profile, sample))
                waited_ns += sample->period;
        }
        g_assert_cmpuint(waited_ns, >, 1000 * 1000);
        g_assert_cmpuint(waited_ns, <,
                         (profile->end_ns - profile->start_ns) * profile->threads.len);
    }
}

/* As simpleperf's report names it, though the file's list of events says only "cpu-clock". */
static void test_event_modifier(void)
{
    g_autofree char *table = read_table();
    if (!table)
        return;
    g_autoptr(VpProfile) profile =
        vp_check_import_file(recording_path("simpleperf/anki-arm32.data"));
    g_assert_cmpstr(profile->events.at[0].name, ==, "cpu-clock:u");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/recordings/figures", test_figures);
    g_test_add_func("/recordings/off-cpu", test_off_cpu);
    g_test_add_func("/recordings/event-modifier", test_event_modifier);
    g_test_add_func("/recordings/damage", test_damage);
    return g_test_run();
}
