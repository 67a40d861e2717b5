#include "vp-fuzz-profile.h"

#include "vp-costs.h"
#include "vp-explain-report.h"
#include "vp-import.h"
#include "vp-info-report.h"
#include "vp-picture.h"
#include "vp-report.h"
#include "vp-test-random-profile.h"
#include "vp-timeline.h"
#include "vp-vprof-export.h"
#include "vp-zone-report.h"

static VpProfile *import(GBytes *content, GError **error)
{
    g_autofree char *programs = g_build_filename(g_getenv("G_TEST_BUILDDIR"), "tests/fuzz", NULL);
    g_autoptr(VpFinder) finder = vp_finder_new((const char *const[]){programs, NULL});
    return vp_import(content, &(VpImportOptions){finder}, NULL, error);
}

/* NULL if it failed. The room is fixed, as some formats repeat a sample as often as it counts. */
static GBytes *export(VpFuzzExporter exporter, const VpSelection *selection)
{
    static char room[256 << 10];
    g_autoptr(GOutputStream) stream = g_memory_output_stream_new(room, sizeof room, NULL, NULL);
    g_auto(VpWriter) writer = vp_writer_make(stream, NULL, NULL);
    exporter(selection, &writer);
    if (!vp_writer_finish(&writer, NULL))
        return NULL;
    return g_bytes_new(room, g_memory_output_stream_get_data_size(G_MEMORY_OUTPUT_STREAM(stream)));
}

void vp_fuzz_save(const VpSelection *selection, VpWriter *writer)
{
    vp_vprof_export(selection, writer->stream, NULL, NULL, &writer->error);
}

GBytes *vp_fuzz_export(VpFuzzExporter exporter)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(VpProfile) profile = vp_test_random_profile(rand);
    profile->samples.len = MIN(profile->samples.len, 8);
    profile->zones.len = MIN(profile->zones.len, 8);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    return export(exporter, selection);
}

static void check_model(const VpProfile *profile)
{
    for (guint32 i = 0; i < profile->functions.len; i++) {
        g_assert_true(g_utf8_validate(profile->functions.at[i].name, -1, NULL));
        g_assert_cmpuint(profile->functions.at[i].binary, <, profile->binaries.len);
    }
    for (guint32 i = 0; i < profile->threads.len; i++)
        g_assert_true(g_utf8_validate(profile->threads.at[i].name, -1, NULL));
    for (guint32 i = 0; i < profile->stacks.len; i++)
        g_assert_true(profile->stacks.at[i].parent == VP_NONE || profile->stacks.at[i].parent < i);
    guint64 periods = 0, counts = 0;
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        g_assert_cmpuint(sample->stack, <, profile->stacks.len);
        g_assert_cmpuint(sample->thread, <, profile->threads.len);
        g_assert_cmpuint(sample->event, <, profile->events.len);
        g_assert_true(g_uint64_checked_add(&periods, periods, sample->period));
        g_assert_true(g_uint64_checked_add(&counts, counts, sample->count));
        g_assert_false(profile->events.at[sample->event].heap);
    }
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        const VpBlock *block = &profile->blocks.at[i];
        g_assert_cmpuint(block->stack, <, profile->stacks.len);
        g_assert_cmpuint(block->thread, <, profile->threads.len);
        g_assert_cmpuint(block->born_ns, <=, block->ended_ns);
        g_assert_true(g_uint64_checked_add(&periods, periods, block->bytes));
    }
}

static void report(const VpSelection *all, const VpSelection *selection, guint choice)
{
    g_auto(VpWriter) writer = vp_writer_make(NULL, NULL, NULL);
    g_autoptr(VpTrust) trust = vp_trust_new(selection);
    (choice & 1 ? vp_info_append_json : vp_info_append_text)(writer.text, all, trust);
    g_autoptr(VpZoneStats) zones = vp_zone_stats_new(selection);
    (choice & 1 ? vp_zone_report_append_json : vp_zone_report_append)(writer.text, zones);
    g_autoptr(VpExplanation) explanation = vp_explanation_new(selection);
    g_autoptr(VpLocks) locks = vp_locks_new(selection);
    (choice & 1 ? vp_explain_report_append_json : vp_explain_report_append)(writer.text,
                                                                            explanation, locks);
    vp_report_write_heading(&writer, selection->profile);
    g_autoptr(GPtrArray) selections = g_ptr_array_new();
    g_ptr_array_add(selections, (gpointer)selection);
    if (selection->profile->events.len)
        (choice & 1 ? vp_report_write_json : vp_report_write_events)(
            &writer, selections, &(VpReportOptions){.graph = choice % 3, .max_stack = 8});
    g_assert_true(g_utf8_validate(writer.text->str, (gssize)writer.text->len, NULL));
}

/* Whatever opens can be saved, and then opens with the same samples. */
static void check_saving(const VpSelection *all)
{
    g_autoptr(GBytes) saved = export(vp_fuzz_save, all);
    if (!saved)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(VpProfile) profile = import(saved, &error);
    g_assert_no_error(error);
    g_autoptr(VpSelection) again = vp_selection_new_all(profile);
    g_assert_cmpuint(again->total.period, ==, all->total.period);
    g_assert_cmpuint(again->total.samples, ==, all->total.samples);
}

/* `choice` picks among the slower uses, and follows from the input. */
static void use(const VpProfile *profile, guint choice)
{
    static const VpFuzzExporter EXPORTERS[] = {vp_chrome_export, vp_firefox_export,
                                               vp_folded_export, vp_perf_export,
                                               vp_pprof_export,  vp_script_export};
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->no_inline = filter->collapse_recursion = choice % 5 == 0;
    filter->ticks = choice % 11 == 0 ? VP_TICKS_LATE : VP_TICKS_ANY;
    if (choice % 7 == 0) { /* which clips waits */
        filter->event = profile->events.len - 1;
        filter->from_ns = (profile->end_ns - profile->start_ns) / 3;
        filter->to_ns = 2 * filter->from_ns + 1;
    }
    if (profile->blocks.len && choice % 3)
        filter->event = choice / 3 % profile->events.len;
    g_autoptr(VpSelection) all = vp_selection_new_all(profile);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(VpCallTree) tree = vp_call_tree_new(selection, choice % 4);
    g_assert_cmpuint(tree->nodes[0].total.period, ==, selection->total.period);
    g_array_unref(vp_costs_by_function(selection));
    vp_timeline_unref(vp_timeline_new(selection));
    report(all, selection, choice);

    guint format = choice % 13;
    if (vp_selection_event(selection)->heap && format < G_N_ELEMENTS(EXPORTERS))
        g_bytes_unref(export(format % 2 ? vp_folded_export : vp_pprof_export, selection));
    else if (format == G_N_ELEMENTS(EXPORTERS))
        check_saving(all);
    else if (format < G_N_ELEMENTS(EXPORTERS) && selection->total.samples < 10000)
        g_bytes_unref(export(EXPORTERS[format], selection));
}

gboolean vp_fuzz_profile(GBytes *content)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(VpProfile) profile = import(content, &error);
    g_assert_true(!profile != !error);
    if (!profile)
        return FALSE;
    check_model(profile);
    use(profile, g_bytes_hash(content));
    return profile->samples.len > 0;
}
