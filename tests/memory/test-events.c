/* The heap's events in random recordings, held against a model that tries every moment. */
#include "vp-heap-events.h"
#include "vp-late-ticks.h"
#include "vp-test-heap.h"
#include "vp-test.h"
#include "vp-vprof-export.h"

enum {
    END_MS = 60,
    THREADS = 3,
    BLOCKS = 120,
    TICK_MS = 10, /* of thread 0. A tick fills the first 4 ms of that, and the third takes 8 */
    NEVER = 1000,
};

static const char *const LEAVES[] = {"load", "draw", "grow"};

/* Times are whole milliseconds, so that many coincide. */
typedef struct {
    int born, ended, part_ended;
    enum vp_free_kind kind;
    guint64 size, part_size, factor;
    double count;
    guint32 thread, leaf;
} Block;

typedef struct {
    int from, to, thread, leaf; /* -1 for any */
    gboolean in_ticks, in_late_ticks;
} Question;

static int tick_length(int tick)
{
    return tick == 2 ? 8 : 4;
}

static void write_ticks(VpTestHeap *heap)
{
    VP_PUT(&heap->writer, VP_CHUNK_ZONE_KINDS, .zone_kind = {"tick", VP_ZONE_IS_TICK, 6000000});
    for (int tick = 0; tick < END_MS / TICK_MS; tick++)
        VP_PUT(&heap->writer, VP_CHUNK_ZONES,
               .zone = {.start_ns = vp_test_heap_ns(tick * TICK_MS),
                        .duration_ns = (guint64)tick_length(tick) * 1000000});
}

static Block invent_block(GRand *rand)
{
    Block block = {g_rand_int_range(rand, -8, END_MS + 1),
                   NEVER,
                   NEVER,
                   .size = g_rand_int_range(rand, 2, 5000),
                   .factor = g_rand_int_range(rand, 1, 4),
                   .thread = g_rand_int_range(rand, 0, THREADS),
                   .leaf = g_rand_int_range(rand, 0, G_N_ELEMENTS(LEAVES))};
    block.count = (double)block.factor;
    int first = MAX(block.born, 0), life = g_rand_int_range(rand, 0, g_rand_boolean(rand) ? 3 : 70);
    if (first + life <= END_MS) {
        static const enum vp_free_kind KINDS[] = {VP_FREE_WHOLE, VP_FREE_WHOLE, VP_FREE_UNSEEN,
                                                  VP_FREE_EXEC, VP_FREE_EXIT};
        block.ended = first + life;
        block.kind = KINDS[g_rand_int_range(rand, 0, G_N_ELEMENTS(KINDS))];
    }
    if (g_rand_int_range(rand, 0, 6) == 0) {
        block.part_size = g_rand_int_range(rand, 1, (gint32)block.size);
        block.part_ended = g_rand_int_range(rand, first, MIN(block.ended, END_MS) + 1);
    }
    return block;
}

static VpProfile *invent(GRand *rand, Block *blocks)
{
    g_autoptr(VpTestHeap) heap = vp_test_heap_new();
    for (int i = 1; i < THREADS; i++)
        vp_test_heap_thread(heap, VP_TEST_HEAP_PID, VP_TEST_HEAP_PID + i, "worker");
    write_ticks(heap);
    for (Block *block = blocks; block < blocks + BLOCKS; block++) {
        *block = invent_block(rand);
        vp_test_heap_run(heap, block->thread, MAX(block->born, 0), "main;work");
        g_autofree char *stack =
            g_strconcat(g_rand_boolean(rand) ? "main;" : "?;", LEAVES[block->leaf],
                        g_rand_boolean(rand) ? ";_Znwj" : "", NULL);
        guint64 number = vp_test_heap_allocate(heap, MAX(block->born, 0), stack, block->size,
                                               block->size * block->factor, block->thread,
                                               .age_ms = MAX(-block->born, 0));
        if (block->part_size)
            vp_test_heap_unmap(heap, number, block->part_ended, block->part_size);
        if (block->ended != NEVER)
            vp_test_heap_free(heap, number, block->ended, block->kind);
    }
    return vp_test_heap_profile(heap, END_MS);
}

static gboolean passes(const Block *block, const Question *question)
{
    int tick = block->born / TICK_MS;
    gboolean in_tick = !block->thread && block->born >= 0 && block->born < END_MS &&
                       block->born % TICK_MS < tick_length(tick);
    return (question->thread < 0 || (int)block->thread == question->thread) &&
           (question->leaf < 0 || (int)block->leaf == question->leaf) &&
           (!question->in_ticks || in_tick) && (!question->in_late_ticks || (in_tick && tick == 2));
}

/* Just after that moment. */
static double held(const Block *block, int time, gboolean exit_frees)
{
    gboolean is_gone = block->ended <= time && (exit_frees || block->kind != VP_FREE_EXIT);
    guint64 size = block->size - (block->part_ended <= time ? block->part_size : 0);
    return block->born > time || is_gone ? 0 : (double)(size * block->factor);
}

static double weigh(const Block *block, const Question *question, VpHeapMeasure measure, int peak)
{
    gboolean is_new = block->born >= question->from && block->born < question->to;
    gboolean is_brief = block->ended - block->born <= 1 && block->ended < question->to &&
                        (block->kind == VP_FREE_WHOLE || block->kind == VP_FREE_UNSEEN);
    if (!passes(block, question))
        return 0;
    if (measure == VP_HEAP_PEAK)
        return held(block, peak, TRUE);
    if (measure == VP_HEAP_LIVE)
        return is_new || !question->from ? held(block, question->to - 1, FALSE) : 0;
    if (!is_new || (measure == VP_HEAP_SHORT_LIVED && !is_brief))
        return 0;
    return measure == VP_HEAP_ALLOCATED ? (double)(block->size * block->factor) : block->count;
}

static int find_peak(const Block *blocks, const Question *question)
{
    int peak = question->from;
    double most = 0;
    for (int time = question->from; time < MIN(question->to, END_MS + 1); time++) {
        double sum = 0;
        for (int i = 0; i < BLOCKS; i++)
            sum += weigh(&blocks[i], question, VP_HEAP_PEAK, time);
        peak = sum > most ? time : peak;
        most = MAX(most, sum);
    }
    return peak;
}

static Question invent_question(GRand *rand, VpFilter *filter)
{
    Question question = {g_rand_boolean(rand) ? 0 : g_rand_int_range(rand, 0, END_MS),
                         NEVER,
                         -1,
                         -1,
                         g_rand_int_range(rand, 0, 5) == 0,
                         g_rand_int_range(rand, 0, 8) == 0};
    filter->from_ns = (guint64)question.from * 1000000;
    if (g_rand_boolean(rand)) {
        question.to = g_rand_int_range(rand, question.from + 1, END_MS + 1);
        filter->to_ns = (guint64)question.to * 1000000;
    }
    if (g_rand_int_range(rand, 0, 3) == 0) {
        question.thread = g_rand_int_range(rand, 0, THREADS);
        filter->tids = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(gint32)),
                                           &(gint32){VP_TEST_HEAP_PID + question.thread}, 1);
    }
    if (g_rand_int_range(rand, 0, 3) == 0) {
        question.leaf = g_rand_int_range(rand, 0, G_N_ELEMENTS(LEAVES));
        filter->symbols = g_strsplit(LEAVES[question.leaf], ",", -1);
    }
    filter->zone = g_strdup(question.in_ticks ? "tick" : NULL);
    filter->ticks = question.in_late_ticks ? VP_TICKS_LATE : VP_TICKS_ANY;
    return question;
}

static void assert_answers(const VpProfile *profile, VpFilter *filter, const Block *blocks,
                           const Question *question)
{
    int peak = find_peak(blocks, question);
    for (VpHeapMeasure measure = VP_HEAP_ALLOCATED; measure < VP_HEAP_MEASURE_END; measure++) {
        filter->event = vp_profile_heap_event(profile, measure);
        g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
        double rest[THREADS][G_N_ELEMENTS(LEAVES)] = {0}, total = 0;
        for (const Block *block = blocks; block < blocks + BLOCKS; block++) {
            rest[block->thread][block->leaf] += weigh(block, question, measure, peak);
            total += weigh(block, question, measure, peak);
        }
        g_assert_cmpfloat((double)selection->total.period, ==, total);
        for (guint32 i = 0; i < selection->bucket_count; i++) {
            const VpBucket *bucket = &selection->buckets[i];
            const char *name = vp_profile_stack_function(profile, bucket->stack)->name;
            g_assert_cmpuint(bucket->cost.period, >, 0);
            for (gsize leaf = 0; leaf < G_N_ELEMENTS(LEAVES); leaf++)
                rest[bucket->thread][leaf] -=
                    g_str_equal(name, LEAVES[leaf]) ? (double)bucket->cost.period : 0;
        }
        for (int thread = 0; thread < THREADS; thread++)
            for (gsize leaf = 0; leaf < G_N_ELEMENTS(LEAVES); leaf++)
                g_assert_cmpfloat(rest[thread][leaf], ==, 0);
    }
}

static VpProfile *export_and_open(const VpProfile *profile, const VpFilter *filter)
{
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(GOutputStream) stream = g_memory_output_stream_new_resizable();
    g_assert_true(vp_vprof_export(selection, stream, NULL, NULL, NULL));
    g_output_stream_close(stream, NULL, NULL);
    g_autoptr(GBytes) file = g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(stream));
    return vp_test_heap_open(file, NULL);
}

static void test_against_model(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (guint round = 0; round < 20 * vp_test_effort(); round++) {
        Block blocks[BLOCKS];
        g_autoptr(VpProfile) profile = invent(rand, blocks);
        g_assert_cmpuint(profile->samples.len, ==, BLOCKS);
        for (int i = 0; i < 12; i++) {
            g_autoptr(VpFilter) filter = vp_filter_new(), everything = vp_filter_new();
            Question question = invent_question(rand, filter);
            assert_answers(profile, filter, blocks, &question);

            filter->event = i % 2 ? VP_ALL_EVENTS : vp_profile_heap_event(profile, 1 + i % 5);
            g_autoptr(VpProfile) exported = export_and_open(profile, filter);
            g_assert_true(i % 2 || !exported->samples.len);
            assert_answers(exported, everything, blocks, &question);
        }
    }
}

static VpSelection *select_heap(const VpProfile *profile, VpHeapMeasure measure)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = vp_profile_heap_event(profile, measure);
    return vp_selection_new(profile, filter);
}

/* Each of these stands for 1.4 blocks. */
static void test_counts_are_not_rounded_away(void)
{
    g_autoptr(VpTestHeap) heap = vp_test_heap_new();
    for (int i = 0; i < 200; i++)
        vp_test_heap_allocate(heap, i, vp_test_format("main;f%d", MAX(i, 99)), 1000, 1400);
    g_autoptr(VpProfile) profile = vp_test_heap_profile(heap, 200);
    g_autoptr(VpSelection) selection = select_heap(profile, VP_HEAP_BLOCKS);
    g_assert_cmpuint(selection->total.period, ==, 280);
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        VpCost cost = selection->buckets[i].cost;
        g_assert_cmpfloat_with_epsilon((double)cost.period, 1.4 * (double)cost.samples, 1);
    }
}

static void test_cpu_is_kept_apart(void)
{
    g_autoptr(VpTestHeap) heap = vp_test_heap_new();
    vp_test_heap_run(heap, 0, 5, "main;work");
    vp_test_heap_allocate(heap, 6, "main;load", 100);
    g_autoptr(VpProfile) profile = vp_test_heap_profile(heap, 10);
    g_autoptr(VpSelection) first = vp_selection_new(profile, NULL);
    g_assert_cmpstr(vp_selection_event(first)->name, ==, "heap-live");
    g_assert_cmpuint(vp_profile_default_event(profile), ==, VP_TEST_HEAP_CPU);
    for (guint32 i = VP_TEST_HEAP_EVENT; i < profile->events.len; i++)
        g_assert_false(vp_event_follows_cpu(&profile->events.at[i]));

    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = VP_TEST_HEAP_CPU;
    g_autoptr(VpProfile) exported = export_and_open(profile, filter);
    g_assert_false(vp_profile_has_heap(exported));
    g_assert_cmpuint(exported->samples.len, ==, 1);
}

static void test_late_ticks_go_by_time(void)
{
    g_autoptr(VpTestHeap) heap = vp_test_heap_new();
    write_ticks(heap);
    for (int tick = 0; tick < END_MS / TICK_MS; tick++) {
        vp_test_heap_run(heap, 0, tick * TICK_MS + 1, "main;work");
        vp_test_heap_allocate(heap, tick * TICK_MS + 1, "main;load", tick == 2 ? 5000 : 100);
    }
    g_autoptr(VpProfile) profile = vp_test_heap_profile(heap, END_MS);
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->no_inline = TRUE;
    g_autoptr(VpDiff) by_time = vp_late_ticks_compare(profile, filter);
    vp_diff_complete(by_time);
    g_assert_true(by_time->is_time);
    g_assert_cmpuint(by_time->new_evidence.whole, ==, by_time->after->total.period);

    filter->event = vp_profile_heap_event(profile, VP_HEAP_ALLOCATED);
    g_autoptr(VpDiff) by_bytes = vp_late_ticks_compare(profile, filter);
    vp_diff_complete(by_bytes);
    g_assert_false(by_bytes->is_time);
    g_assert_cmpfloat_with_epsilon(by_bytes->all.total.before, 100, 1e-6);
    g_assert_cmpfloat_with_epsilon(by_bytes->all.total.after, 5000, 1e-6);
}

static void test_empty_is_no_all_clear(void)
{
    g_autoptr(VpTestHeap) heap = vp_test_heap_new();
    vp_test_heap_warn(heap, "heap-unhooked");
    g_autoptr(VpProfile) profile = vp_test_heap_profile(heap, 10);
    g_autoptr(VpSelection) selection = select_heap(profile, VP_HEAP_LIVE);
    g_autofree char *caveats = vp_selection_caveats(selection);
    g_assert_cmpstr(caveats, ==,
                    ", no allocation was seen at all, without a process that could not be hooked");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/heap-events/against-model", test_against_model);
    g_test_add_func("/heap-events/counts-are-not-rounded-away", test_counts_are_not_rounded_away);
    g_test_add_func("/heap-events/cpu-is-kept-apart", test_cpu_is_kept_apart);
    g_test_add_func("/heap-events/empty-is-no-all-clear", test_empty_is_no_all_clear);
    g_test_add_func("/heap-events/late-ticks-go-by-time", test_late_ticks_go_by_time);
    return g_test_run();
}
