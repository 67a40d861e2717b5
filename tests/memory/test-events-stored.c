/* The heap in a .vprof that is still arriving, is cut short, lacks segments, or is wrong. */
#include "vp-heap-events.h"
#include "vp-selection.h"
#include "vp-test-heap.h"
#include "vp-test-segments.h"
#include "vp-test.h"
#include "vp-vprof-file.h"

#define PUT(...) VP_PUT(&heap->writer, __VA_ARGS__)

static guint64 total_of(const VpProfile *profile, VpHeapMeasure measure)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = vp_profile_heap_event(profile, measure);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    return selection->total.period;
}

static VpVprofReader *new_reader(void)
{
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    return vp_vprof_reader_new(finder, NULL);
}

/* Of the first thread, which ran all that time. */
static void put_accounts(VpTestHeap *heap, double from_ms, double to_ms)
{
    gint64 length_ns = (gint64)(vp_test_heap_ns(to_ms) - vp_test_heap_ns(from_ms));
    vp_chunk_writer_seal(&heap->writer);
    PUT(VP_CHUNK_ACCOUNTS,
        .account = {{VP_ACCOUNT_THREAD, 0, length_ns, length_ns}, 1, &(guint64){0}});
    PUT(VP_CHUNK_ACCOUNTS, .is_heading = true,
        .stretch = {vp_test_heap_ns(from_ms), length_ns, .event_count = 1,
                    .counts = &(VpEventCount){0}});
}

static void test_thinned_snapshots(void)
{
    enum {
        STEPS = 60000,
        STEPS_A_STRETCH = 10000
    };
    g_autoptr(VpTestHeap) heap = vp_test_heap_new();
    for (int step = 0; step < STEPS; step++) {
        vp_test_heap_run(heap, 0, step * 10.0 + 5, "main;work");
        guint64 block = vp_test_heap_allocate(heap, step * 10.0, "main;load", 10, 100);
        if (step % 4)
            vp_test_heap_free(heap, block, step * 10.0 + 1, VP_FREE_WHOLE);
        if ((step + 1) % STEPS_A_STRETCH == 0)
            put_accounts(heap, (step + 1 - STEPS_A_STRETCH) * 10.0, (step + 1) * 10.0);
    }
    g_autoptr(VpVprofReader) reader = new_reader();
    struct vp_reader stream = vp_vprof_reader_of(vp_test_heap_end(heap, STEPS * 10.0));
    guint64 steps = 0;
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);) {
        g_assert_true(vp_vprof_reader_take(reader, &chunk, NULL));
        if (chunk.type != VP_CHUNK_ACCOUNTS)
            continue;
        steps += STEPS_A_STRETCH;
        g_autoptr(VpProfile) profile = vp_vprof_reader_finish_thinned(reader);
        g_assert_cmpint(profile->samples.len < steps, ==, steps >= 50000);
        g_assert_cmpuint(vp_balance_of_event(profile, VP_TEST_HEAP_CPU)->samples, ==, steps);
        g_assert_cmpuint(total_of(profile, VP_HEAP_ALLOCATED), ==, 100 * steps);
        g_assert_cmpuint(total_of(profile, VP_HEAP_LIVE), ==, 25 * steps);
        g_assert_cmpuint(total_of(profile, VP_HEAP_SHORT_LIVED), ==, 30 * steps / 4);
    }
    g_assert_cmpuint(steps, ==, STEPS);
}

/* Each of three segments frees the one before's block, and allocates ten times as much. */
static void test_dropped_segments(void)
{
    g_autoptr(VpTestHeap) heap = vp_test_heap_new();
    for (guint64 segment = 0, size = 1; segment < 3; segment++, size *= 10) {
        double from_ms = 100.0 * (double)segment;
        if (segment) {
            PUT(VP_CHUNK_SEGMENT, .boundary = {segment, vp_test_heap_ns(from_ms)});
            vp_test_heap_free(heap, segment - 1, from_ms + 1, VP_FREE_WHOLE);
        }
        vp_test_heap_allocate(heap, from_ms + 2, "?", size);
        put_accounts(heap, from_ms, from_ms + 100);
    }
    static const struct {
        guint64 kept, allocated, live;
        gboolean is_in_doubt;
    } CASES[] = {{7, 111, 100}, {6, 110, 100}, {3, 11, 10}, {5, 101, 101, TRUE}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GBytes) file = vp_test_keep_segments(vp_test_heap_end(heap, 300), CASES[i].kept);
        g_autoptr(VpProfile) profile = vp_test_heap_open(file, NULL);
        g_assert_false(vp_profile_has_notice(profile, "damaged"));
        g_assert_cmpuint(total_of(profile, VP_HEAP_ALLOCATED), ==, CASES[i].allocated);
        g_assert_cmpuint(total_of(profile, VP_HEAP_LIVE), ==, CASES[i].live);
        g_assert_cmpint(vp_heap_has_doubt(profile, VP_HEAP_DOUBT_LOST), ==, CASES[i].is_in_doubt);
    }
}

static void test_cut_short(void)
{
    g_autoptr(VpTestHeap) heap = vp_test_heap_new();
    vp_test_heap_free(heap, vp_test_heap_allocate(heap, 1, "main;load", 10, 100), 2, VP_FREE_WHOLE);
    GBytes *whole = vp_test_heap_end(heap, 10);
    g_autoptr(GString) seen = g_string_new(NULL);
    for (gsize size = 0; size < g_bytes_get_size(whole); size++) {
        g_autoptr(GBytes) file = g_bytes_new_from_bytes(whole, 0, size);
        g_autoptr(VpProfile) profile = vp_test_heap_open(file, NULL);
        if (!profile || !profile->blocks.len)
            continue;
        g_assert_true(vp_profile_has_notice(profile, "cut-short"));
        const char *state = vp_test_format("(%u in %u)", (guint)total_of(profile, VP_HEAP_LIVE),
                                           (guint)total_of(profile, VP_HEAP_BLOCKS));
        g_string_append(seen, g_str_has_suffix(seen->str, state) ? "" : state);
    }
    g_assert_cmpstr(seen->str, ==, "(100 in 1)(100 in 10)(0 in 10)");
}

static void test_later_walk_and_odd_times(void)
{
    g_autoptr(VpTestHeap) heap = vp_test_heap_new();
    guint64 early = vp_test_heap_allocate(heap, -1, "main;load;_Znam", 10);
    guint64 unwalked = vp_test_heap_allocate(heap, 5, "?", 4096, .flags = VP_BLOCK_MAPPED);
    vp_test_heap_unmap(heap, unwalked, 6, 1024);
    PUT(VP_CHUNK_WALKS, .walk = {unwalked, VP_WALK_WHOLE, 3});
    vp_test_heap_free(heap, early, -2, VP_FREE_WHOLE);
    vp_test_heap_free(heap, early, 7, VP_FREE_EXIT);
    g_autoptr(VpProfile) profile = vp_test_heap_profile(heap, 10);
    g_assert_cmpuint(total_of(profile, VP_HEAP_ALLOCATED), ==, 4106);
    g_assert_cmpuint(total_of(profile, VP_HEAP_LIVE), ==, 3072);
    g_assert_cmpuint(profile->blocks.at[0].ended_ns, ==, profile->blocks.at[0].born_ns);
    g_assert_cmpuint(profile->blocks.len, ==, 3);
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        g_assert_cmpuint(profile->blocks.at[i].walk_end, ==, VP_WALK_WHOLE);
        g_assert_cmpstr(vp_profile_stack_function(profile, profile->blocks.at[i].stack)->name, ==,
                        "load");
    }
}

static void test_refusals(void)
{
    static VpEventCount counts[2];
    static const struct {
        struct vp_entry entry;
        const char *message;
    } CASES[] = {
        {{VP_CHUNK_BLOCKS, .block = {0, 8}}, "not of the heap"},
        {{VP_CHUNK_FREES, .free = {0}}, "not of the heap"},
        {{VP_CHUNK_FREES, .free = {2}}, "sample is not defined"},
        {{VP_CHUNK_FREES, .free = {1, 0, VP_FREE_KIND_COUNT}}, "unknown kind"},
        {{VP_CHUNK_BLOCKS, .block = {1, 8, .age_ns = G_MAXUINT64}}, "older than its clock"},
        {{VP_CHUNK_EVENTS, .event = {0, "cpu", .flags = VP_EVENT_HEAP}}, "changes its kind"},
        {{VP_CHUNK_EVENTS, .event = {1, "cpu"}}, "changes its kind"},
        {{VP_CHUNK_EVENTS, .event = {2, "cpu"}}, "not the last"},
        {{VP_CHUNK_ACCOUNTS, .is_heading = true, .stretch = {.event_count = 2, .counts = counts}},
         "of other events"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(VpTestHeap) heap = vp_test_heap_new();
        vp_test_heap_run(heap, 0, 1, "main");
        vp_test_heap_allocate(heap, 2, "main", 8);
        vp_chunk_writer_seal(&heap->writer);
        struct vp_entry entry = CASES[i].entry;
        vp_chunk_writer_put(&heap->writer, &entry);
        g_autoptr(VpProfile) profile = vp_test_heap_open(vp_test_heap_end(heap, 10), NULL);
        g_assert_cmpuint(profile->notices.len, ==, 1);
        vp_assert_contains(profile->notices.at[0].message, CASES[i].message);
        g_assert_cmpuint(total_of(profile, VP_HEAP_LIVE), ==, 8);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/heap-stored/thinned-snapshots", test_thinned_snapshots);
    g_test_add_func("/heap-stored/dropped-segments", test_dropped_segments);
    g_test_add_func("/heap-stored/cut-short", test_cut_short);
    g_test_add_func("/heap-stored/later-walk-and-odd-times", test_later_walk_and_odd_times);
    g_test_add_func("/heap-stored/refusals", test_refusals);
    return g_test_run();
}
