/* Export then import keeps counts and stacks. */
#include "vp-import-check.h"
#include "vp-test-fixture.h"
#include "vp-test-random-profile.h"
#include "vp-test.h"
#include "vp-text.h"

typedef struct {
    const char *name; /* of the file */
    gboolean keeps_threads;
    gboolean keeps_events;
    gboolean keeps_made_up_frames; /* inlined ones, and the label of unfinished stacks */
} Format;

static const Format formats[] = {
    {"perf.data", TRUE, TRUE, FALSE},
    {"script.txt", TRUE, TRUE, TRUE},
    {"profile.pb.gz", TRUE, FALSE, TRUE},
    {"stacks.folded", FALSE, FALSE, TRUE},
};

/* Text formats keep neither control characters nor leading spaces. */
static void prepend_name(GString *line, const char *name)
{
    g_autofree char *printable = vp_text_printable(name);
    g_string_prepend(g_string_prepend_c(line, ';'), g_strchug(printable));
}

/* Stacks with their counts or periods, as far as the format keeps them. */
static char *describe(const VpProfile *profile, const Format *format, gboolean by_period)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = format->keeps_events ? VP_ALL_EVENTS : VP_NONE;
    filter->no_inline = !format->keeps_made_up_frames;
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        g_autoptr(GString) line = g_string_new(NULL);
        for (guint32 s = vp_selection_stack(selection, sample); s != VP_NONE;
             s = vp_selection_caller(selection, s)) {
            const VpFunction *function = vp_profile_stack_function(profile, s);
            if (format->keeps_made_up_frames || !(function->flags & VP_FUNCTION_LABEL))
                prepend_name(line, function->name);
        }
        g_string_append_printf(text, "%s %d %s %" G_GUINT64_FORMAT "\n",
                               format->keeps_events ? profile->events.at[sample->event].name : "",
                               profile->threads.at[sample->thread].tid, line->str,
                               by_period ? sample->period : sample->count);
    }
    return vp_test_sum_lines(text->str);
}

static void check(const Format *format, const VpProfile *original)
{
    const char *path = vp_test_export(original, format->name);
    g_autoptr(VpProfile) copy = vp_check_import_file(path);
    if (!format->keeps_threads) { /* it reads them as frames, and writes the same text again */
        g_autofree char *first = vp_test_read_file(path);
        g_autofree char *second = vp_test_read_file(vp_test_export(copy, format->name));
        g_autofree char *expected = vp_test_sum_lines(first);
        g_autofree char *found = vp_test_sum_lines(second);
        g_assert_cmpstr(found, ==, expected);
        return;
    }
    for (int by_period = FALSE; by_period <= TRUE; by_period++) {
        g_autofree char *expected = describe(original, format, by_period);
        g_autofree char *found = describe(copy, format, by_period);
        g_assert_cmpstr(found, ==, expected);
    }
}

static void test_round_trip(gconstpointer format)
{
    g_autoptr(VpProfile) known = vp_test_known_profile("engine.cpp");
    check(format, known);
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int i = 0; i < 10; i++) {
        g_autoptr(VpProfile) random = vp_test_random_profile(rand);
        check(format, random);
    }
    g_autoptr(VpProfile) awkward = vp_test_awkward_profile();
    check(format, awkward);
}

/* Callers at a function's first byte and at an odd address, neither marked as a return address. */
static void test_foreign_callers(void)
{
    const char *path = vp_test_path("foreign.txt");
    vp_test_write_file(path, "# ========\n# arch : armv7l\n"
                             "app 1/1 5.000007: 9 cycles:\n"
                             "\t4010 leaf+0x10 (/bin/app)\n"
                             "\t5000 at_entry+0x0 (/bin/app)\n"
                             "\t7f0000001000 first (/lib/libc.so)\n"
                             "\t7f0000002000 between+0x4 (inlined)\n"
                             "\t7f0000003000 last (/lib/libc.so)\n"
                             "\t6001 odd (/bin/app)\n"
                             "\t7001 generated (//anon)\n");
    g_autoptr(VpProfile) profile = vp_check_import_file(path);
    check(&formats[0], profile);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/round-trip", formats, test_round_trip);
    g_test_add_func("/round-trip/foreign-callers", test_foreign_callers);
    return g_test_run();
}
