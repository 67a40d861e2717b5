/* What the verdict on the heap says, and when it must say nothing. */
#include "vp-allocations.h"
#include "vp-explain-report.h"
#include "vp-heap-events.h"
#include "vp-json.h"
#include "vp-leaks.h"
#include "vp-picture.h"
#include "vp-report.h"
#include "vp-test-simulation.h"
#include "vp-test.h"

#define MIB 1048576.0
/* A block of this size is always sampled. */
#define LARGE (MIB / 2)

static VpSimulation *begin(VpSimulationKind kind)
{
    static GRand *rand;
    g_clear_pointer(&rand, g_rand_free);
    return vp_simulation_new(kind, rand = vp_test_rand_new());
}

/* So many large blocks, evenly. */
static void allocate(VpSimulation *simulation, const char *stack, guint count, VpInterval percent,
                     double life)
{
    for (guint i = 0; i < count; i++)
        vp_simulation_allocate(simulation, stack, LARGE,
                               ((double)percent.from_ns +
                                (double)(percent.to_ns - percent.from_ns) * (i + 0.5) / count) /
                                   100,
                               life);
}

#define THROUGHOUT ((VpInterval){0, 100})

static VpSimulation *begin_leaking(VpSimulationKind kind)
{
    VpSimulation *simulation = begin(kind);
    allocate(simulation, "main;run+4;remember+41;std::vector<int>::push_back;libc:strdup", 400,
             THROUGHOUT, VP_FOREVER);
    return simulation;
}

static VpSimulation *begin_churning(VpSimulationKind kind)
{
    VpSimulation *simulation = begin(kind);
    allocate(simulation, "main;borrow", 100, THROUGHOUT, 1e-6);
    return simulation;
}

static VpSelection *select_all(VpSimulation *simulation)
{
    g_autoptr(VpProfile) profile = vp_simulation_finish(simulation);
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = vp_profile_heap_event(profile, VP_HEAP_LIVE);
    return vp_selection_new(profile, filter);
}

static VpLeaks *judge(VpSimulation *simulation)
{
    g_autoptr(VpSelection) selection = select_all(simulation);
    return vp_leaks_new(selection);
}

static char *explain(const VpSelection *selection, gboolean as_json)
{
    g_autoptr(VpExplanation) explanation = vp_explanation_new(selection);
    g_autoptr(VpLocks) locks = vp_locks_new(selection);
    GString *out = g_string_new(NULL);
    (as_json ? vp_explain_report_append_json : vp_explain_report_append)(out, explanation, locks);
    g_assert_cmpuint(explanation->warnings->len, ==, 0);
    return g_string_free(out, FALSE);
}

static void test_leak(void)
{
    g_autoptr(VpLeaks) leaks = judge(begin_leaking(VP_SIMULATE_LAUNCHED));
    g_assert_cmpint(leaks->outcome, ==, VP_LEAKS_FOUND);
    g_assert_cmpuint(leaks->growths.len, ==, 1);
    g_assert_cmpuint(leaks->warnings->len, ==, 0);
    g_assert_cmpfloat_with_epsilon(leaks->bytes_per_minute, 200 * MIB, MIB);
    g_assert_cmpfloat_with_epsilon(leaks->seconds_left, 60, 0.5);
    g_assert_cmpfloat(leaks->growths.at[0].live_bytes, ==, 200 * MIB);
    vp_assert_contains(leaks->headline, "Leak: program (100) grows steadily by ");
    vp_assert_contains(leaks->headline, " in remember (program.c:42). At that rate the 200.0");
    vp_assert_contains(leaks->headline, "are gone in 60 seconds.");
    g_assert_cmpstr(leaks->growths.at[0].remarks->pdata[0], ==,
                    "It is called from run (program.c:5), from main (program.c:1).");
}

static void test_time_left_counts_all_growth(void)
{
    VpSimulation *simulation = begin_leaking(VP_SIMULATE_LAUNCHED);
    allocate(simulation, "main;also", 100, THROUGHOUT, VP_FOREVER);
    allocate(simulation, "main;cache", 900, (VpInterval){0, 30}, VP_FOREVER);
    g_autoptr(VpLeaks) leaks = judge(simulation);
    g_assert_cmpfloat_with_epsilon(leaks->seconds_left, 48, 0.5);
    vp_assert_contains(leaks->headline, ", 80% of it in remember");
    g_assert_cmpint(leaks->growths.at[2].trend, ==, VP_TREND_LEVELLED);
}

static void test_range_and_threads(void)
{
    VpSimulation *simulation = begin_churning(VP_SIMULATE_LAUNCHED);
    simulation->thread = vp_script_thread(simulation->script, "filler")->thread;
    allocate(simulation, "main;cache", 100, (VpInterval){0, 50}, VP_FOREVER);
    g_autoptr(VpProfile) profile = vp_simulation_finish(simulation);
    static const struct {
        double from_s, to_s;
        const char *thread;
        VpLeakOutcome outcome;
    } CASES[] = {
        {0, 60, NULL, VP_LEAKS_NONE},     {5, 25, NULL, VP_LEAKS_FOUND},
        {35, 60, NULL, VP_LEAKS_NONE},    {5, 25, "main", VP_LEAKS_NONE},
        {70, 80, NULL, VP_LEAKS_UNKNOWN}, {5, 25, "nobody", VP_LEAKS_UNKNOWN},
    };
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(VpFilter) filter = vp_filter_new();
        filter->from_ns = (guint64)(CASES[i].from_s * 1e9);
        filter->to_ns = (guint64)(CASES[i].to_s * 1e9);
        filter->comms = CASES[i].thread ? g_strsplit(CASES[i].thread, ",", 1) : NULL;
        g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
        g_autoptr(VpLeaks) leaks = vp_leaks_new(selection);
        g_assert_cmpint(leaks->outcome, ==, CASES[i].outcome);
    }
}

static void test_teardown(void)
{
    VpSimulation *simulation = begin(VP_SIMULATE_BRIEF);
    for (guint i = 0; i < 80; i++)
        vp_simulation_allocate(simulation, "main;collect", LARGE, i / 100.0, 0.81 - i * 0.008);
    g_autoptr(VpLeaks) leaks = judge(simulation);
    g_assert_cmpint(leaks->outcome, ==, VP_LEAKS_FOUND);
    vp_assert_contains(leaks->headline, "would be gone");
    vp_assert_contains(leaks->warnings->pdata[0],
                       "collect (program.c:1) were freed as its process");
}

static void test_teardown_of_a_full_queue(void)
{
    VpSimulation *simulation = begin(VP_SIMULATE_BRIEF);
    for (guint i = 0; i < 990; i++)
        vp_simulation_allocate(simulation, "main;queue", LARGE, i / 1000.0,
                               MIN(0.2, 0.995 - i / 1000.0));
    g_autoptr(VpLeaks) leaks = judge(simulation);
    g_assert_cmpint(leaks->growths.at[0].trend, ==, VP_TREND_BOUNDED);
}

/* It is off its core for 40% of its life. The cache's pause is none, as other code follows it. */
static void test_stall(void)
{
    for (guint is_leak = 0; is_leak < 2; is_leak++) {
        VpSimulation *simulation = begin(VP_SIMULATE_BRIEF);
        allocate(simulation, "main;keep", 500, (VpInterval){0, 50}, VP_FOREVER);
        allocate(simulation, is_leak ? "main;keep" : "main;print", 100, (VpInterval){90, 100},
                 is_leak ? VP_FOREVER : 1e-4);
        g_autoptr(VpLeaks) leaks = judge(simulation);
        g_assert_cmpint(leaks->growths.at[0].trend, ==,
                        is_leak ? VP_TREND_STEADY : VP_TREND_LEVELLED);
        g_assert_cmpfloat_with_epsilon(leaks->bytes_per_minute, is_leak * 300 * MIB * 2000,
                                       6000 * MIB);
    }
}

static void test_queue_filled_from_elsewhere(void)
{
    VpSimulation *simulation = begin(VP_SIMULATE_LAUNCHED);
    for (guint i = 0; i < 200; i++) {
        vp_simulation_allocate(simulation, "main;preload", LARGE, 0, (i + 0.5) / 100);
        vp_simulation_allocate(simulation, "main;update", LARGE, (i + 0.5) / 100, VP_FOREVER);
    }
    g_autoptr(VpLeaks) leaks = judge(simulation);
    g_assert_cmpint(leaks->growths.at[0].trend, ==, VP_TREND_SEEMING);
}

/* After an attach, a vector is seen to double three times, or only once. */
static void test_vector_after_attach(void)
{
    for (guint doublings = 1; doublings <= 3; doublings += 2) {
        VpSimulation *simulation = begin(VP_SIMULATE_ATTACHED);
        for (guint i = 0; i < doublings; i++) {
            double full = 1.6 / (1 << i);
            vp_simulation_allocate(simulation, "main;append", 10 * MIB * full, full / 2 - 0.1,
                                   i ? full / 2 : VP_FOREVER);
        }
        allocate(simulation, "main;borrow", 100, THROUGHOUT, 1e-6);
        for (guint cell = 0; cell < VP_SIMULATED_CELLS; cell++)
            simulation->held[cell] = 10 * MIB / VP_SIMULATED_CELLS;
        g_autoptr(VpLeaks) leaks = judge(simulation);
        g_assert_cmpint(leaks->outcome, ==, doublings > 1 ? VP_LEAKS_FOUND : VP_LEAKS_UNKNOWN);
        g_assert_cmpfloat_with_epsilon(leaks->bytes_per_minute, doublings > 1 ? 60 * MIB : 0, MIB);
    }
}

static void test_says_what_could_hide(void)
{
    g_autoptr(VpLeaks) leaks = judge(begin_churning(VP_SIMULATE_ATTACHED));
    g_assert_cmpint(leaks->outcome, ==, VP_LEAKS_NONE);
    /* Four of the longest distances in 10 s. */
    g_assert_cmpfloat(leaks->hidden_per_minute, ==, 4 * 2 * VP_SIMULATED_DISTANCE * 6);
    vp_assert_contains(leaks->headline, "Nothing grows steadily. A leak slower than 768.0");
    g_assert_true(isnan(leaks->seconds_left));
}

static void test_bad_evidence(void)
{
    static const char *const CODES[] = {"heap-unhooked", "heap-lost", "segments-missing",
                                        "heap-frees-unseen"};
    for (guint i = 0; i < G_N_ELEMENTS(CODES); i++) {
        VpSimulation *simulation = begin_churning(VP_SIMULATE_LAUNCHED);
        vp_profile_add_notice(simulation->profile, VP_NOTICE_WARNING, CODES[i], "Why.");
        g_autoptr(VpLeaks) leaks = judge(simulation);
        g_assert_cmpint(leaks->outcome, ==, VP_LEAKS_UNKNOWN);
        g_assert_true(isnan(leaks->hidden_per_minute));
        vp_assert_contains(leaks->headline, "Cannot tell whether anything leaks: ");
        g_assert_cmpstr(leaks->warnings->pdata[0], ==, "Why.");
    }
    g_autoptr(VpLeaks) empty = judge(begin(VP_SIMULATE_ATTACHED));
    g_assert_cmpstr(empty->headline, ==,
                    "Cannot tell whether anything leaks: no allocation was sampled.");
}

/* Only the resident heap tells a leak from blocks whose frees were not seen. */
static void test_lost_frees(void)
{
    for (guint is_real = 0; is_real < 2; is_real++) {
        VpSimulation *simulation = begin_leaking(VP_SIMULATE_LAUNCHED);
        vp_profile_add_notice(simulation->profile, VP_NOTICE_WARNING, "heap-lost", "Why.");
        if (!is_real)
            memset(simulation->held, 0, sizeof simulation->held);
        g_autoptr(VpLeaks) leaks = judge(simulation);
        g_assert_cmpint(leaks->outcome, ==, is_real ? VP_LEAKS_FOUND : VP_LEAKS_UNKNOWN);
        g_assert_cmpint(leaks->growths.at[0].doubt, ==, is_real ? VP_DOUBT_NONE : VP_DOUBT_FREES);
        g_assert_cmpfloat_with_epsilon(leaks->growths.at[0].bytes_per_minute, 200 * MIB, MIB);
    }
}

static void test_resident_alone_grows(void)
{
    VpSimulation *simulation = begin_churning(VP_SIMULATE_ATTACHED);
    for (guint cell = 0; cell < VP_SIMULATED_CELLS; cell++)
        simulation->held[cell] += 10000;
    g_autoptr(VpLeaks) leaks = judge(simulation);
    g_assert_cmpint(leaks->outcome, ==, VP_LEAKS_UNKNOWN);
    vp_assert_contains(leaks->warnings->pdata[0],
                       "The resident heap of program (100) keeps growing");
}

static void test_leak_beside_unseen_fifo(void)
{
    VpSimulation *simulation = begin(VP_SIMULATE_ATTACHED);
    for (int i = -400; i < 200; i++)
        vp_simulation_allocate(simulation, "main;queue", LARGE, (i + 0.5) / 200, 2);
    allocate(simulation, "main;lose", 20, THROUGHOUT, VP_FOREVER);
    g_autoptr(VpLeaks) leaks = judge(simulation);
    vp_assert_contains(leaks->headline, "%) in lose");
    g_assert_cmpint(leaks->growths.at[1].trend, ==, VP_TREND_SEEMING);
}

/* It cannot be told from a full FIFO, but must not read as an all-clear. */
static void test_leak_into_free_space(void)
{
    VpSimulation *simulation = begin_leaking(VP_SIMULATE_ATTACHED);
    memset(simulation->held, 0, sizeof simulation->held);
    g_autoptr(VpSelection) selection = select_all(simulation);
    g_autoptr(GPtrArray) lines = vp_leaks_summarize(selection);
    g_assert_cmpuint(lines->len, ==, 1);
    vp_assert_contains(lines->pdata[0],
                       "Cannot tell whether remember (program.c:42) leaks: it grows by 1.2");
}

static char *describe_memory_catch(guint spike_blocks)
{
    VpSimulation *simulation = begin(VP_SIMULATE_CATCH);
    for (int i = -40; i < 10; i++)
        vp_simulation_allocate(simulation, "main;lose", LARGE, (i + 0.5) / 10, VP_FOREVER);
    vp_simulation_allocate(simulation, "main;load", 100 * MIB, -3.9, VP_FOREVER);
    allocate(simulation, "main;spike", spike_blocks, (VpInterval){88, 89}, VP_FOREVER);
    guint64 time_ns = vp_simulation_ns(simulation, 0.9);
    vp_profile_add_trigger(simulation->profile, &(VpTrigger){.kind = VP_TRIGGER_MEMORY,
                                                             .from_ns = time_ns,
                                                             .to_ns = time_ns,
                                                             .pid = VP_SCRIPT_PID,
                                                             .value = 130000,
                                                             .subject = "program"});
    g_autoptr(VpSelection) selection = select_all(simulation);
    g_autoptr(VpExplanation) explanation = vp_explanation_new(selection);
    return g_strconcat(explanation->triggers.at->cause, "|", explanation->triggers.at->finding,
                       NULL);
}

static void test_memory_catch(void)
{
    g_autofree char *slow = describe_memory_catch(0), *sudden = describe_memory_catch(60);
    vp_assert_contains(slow, "program: memory in lose|lose (program.c:1) grows steadily by 30.");
    vp_assert_contains(sudden, "program: memory in spike|spike (program.c:1) took 30.0");
}

static void add_block(VpProfile *profile, guint32 thread, guint32 stack, double born_ms,
                      double life_ms)
{
    vp_profile_add_block(profile, &(VpBlock){vp_script_ns(born_ms), vp_script_ns(born_ms + life_ms),
                                             100, 400, thread, stack});
}

/* Each sample stands for four blocks. A tick has one, and a late tick ten more. */
static void test_ticks(gconstpointer has_zones)
{
    VpScript *script = vp_script_new();
    VpProfile *profile = vp_script_profile(script);
    VpActor *anim = vp_script_thread(script, "anim"), *other = vp_script_thread(script, "other");
    guint32 draw = vp_script_stack(script, "main;draw;libc:strdup");
    guint32 load = vp_script_stack(script, "main;load");
    for (guint i = 0; i < 100; i++) {
        gboolean is_late = i % 20 == 10;
        double start_ms = anim->now_ms;
        add_block(profile, anim->thread, draw, start_ms + 1, 0.5);
        add_block(profile, other->thread, load, start_ms + 1, 2);
        for (guint k = 0; is_late && k < 10; k++)
            add_block(profile, anim->thread, load, start_ms + 3 + k, 2);
        vp_actor_run(anim, is_late ? 30 : 2, "main;draw");
        if (has_zones) {
            vp_actor_mark_tick(anim, "frame", 10, start_ms);
            add_block(profile, anim->thread, load, anim->now_ms + 1, 2);
        }
        vp_actor_sleep(anim, 18, "main;libc:clock_nanosleep");
    }
    g_autoptr(VpProfile) finished = vp_script_finish(script);
    g_autoptr(VpSelection) selection = vp_selection_new(finished, NULL);
    g_autoptr(VpAllocations) allocations = vp_allocations_new(selection);
    g_assert_cmpuint(allocations->loops.len, ==, 1);
    const VpLoopAllocations *loop = allocations->loops.at;
    g_assert_cmpuint(loop->late_ticks, ==, 5);
    g_assert_cmpfloat(loop->late.blocks, ==, 5 * 44);
    g_assert_cmpfloat(loop->punctual.bytes, ==, 400 * (double)loop->punctual_ticks);
    g_assert_cmpfloat(allocations->short_lived.blocks, ==, 400);
    g_autofree char *text = explain(selection, FALSE);
    vp_assert_contains(text, "\n  A late tick allocates 44 blocks and 4.3");
    vp_assert_contains(text, "and a punctual one 4 blocks and 400");
    vp_assert_contains(text, "\n  draw: 4 blocks and 400");
    vp_assert_contains(text, "\nFreed within 1 ms: 400 blocks and 39.1");
    g_autofree char *json = explain(selection, TRUE);
    vp_assert_contains(json, "\"ticks\" : 5,\n          \"blocks\" : 44.0,");
}

static void test_explain(void)
{
    g_autoptr(VpSelection) selection = select_all(begin_leaking(VP_SIMULATE_ATTACHED));
    g_autofree char *text = explain(selection, FALSE), *json = explain(selection, TRUE);
    g_assert_true(g_str_has_prefix(text, "Leak: program (100)"));
    g_autoptr(JsonNode) root = json_from_string(json, NULL);
    JsonObject *heap = json_object_get_object_member(json_node_get_object(root), "heap");
    JsonObject *chief =
        json_array_get_object_element(json_object_get_array_member(heap, "growths"), 0);
    g_assert_cmpstr(json_object_get_string_member(heap, "verdict"), ==, "leak");
    g_assert_true(json_object_get_null_member(heap, "hidden_per_minute"));
    g_assert_cmpfloat_with_epsilon(json_object_get_double_member(heap, "seconds_left"), 10, 0.1);
    g_assert_cmpstr(json_object_get_string_member(chief, "trend"), ==, "steady");
    g_assert_cmpstr(json_object_get_string_member(chief, "function"), ==, "remember");
    g_assert_cmpint(json_object_get_int_member(chief, "line"), ==, 42);
    g_assert_cmpint(json_object_get_int_member(chief, "live_bytes"), ==, 200 << 20);
}

static guint64 any_number(GRand *rand, int most_bits)
{
    guint64 bits = (guint64)g_rand_int(rand) << 32 | g_rand_int(rand);
    return bits >> g_rand_int_range(rand, 64 - most_bits, 64);
}

/* A file can hold any sizes, weights and times. */
static void test_any_blocks(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (guint round = 0; round < 300 * vp_test_effort(); round++) {
        VpSimulation *simulation = vp_simulation_new(round % VP_SIMULATION_COUNT, rand);
        int time_bits = g_rand_int_range(rand, 1, 63), size_bits = g_rand_int_range(rand, 1, 65);
        if (round % 3 == 0)
            allocate(simulation, "main;a", 40, THROUGHOUT, VP_FOREVER);
        for (guint64 left = any_number(rand, 9); left; left--) {
            VpThread thread = {g_rand_int_range(rand, 99, 102), 100, "", ""};
            guint64 born_ns =
                vp_simulation_ns(simulation, -(round % 2 / 2.0)) + any_number(rand, time_bits);
            VpBlock block = {born_ns,
                             left % 3 ? born_ns + any_number(rand, time_bits) : VP_STILL_LIVE,
                             any_number(rand, size_bits),
                             any_number(rand, size_bits),
                             vp_profile_add_thread(simulation->profile, &thread),
                             vp_script_stack(simulation->script, left % 2 ? "main;a" : "?;libc:b"),
                             .ending = round % 5 ? VP_FREE_WHOLE
                                                 : g_rand_int_range(rand, 0, VP_FREE_KIND_COUNT)};
            vp_profile_add_block(simulation->profile, &block);
        }
        g_autoptr(VpSelection) selection = select_all(simulation);
        g_autofree char *text = explain(selection, FALSE), *json = explain(selection, TRUE);
        g_autoptr(JsonNode) root = json_from_string(json, NULL);
        g_assert_nonnull(root);
        g_assert_true(g_regex_match_simple("^(Leak|Nothing|Cannot)", text, 0, 0));
        g_assert_false(g_regex_match_simple("\\b(nan|inf)\\b", text, 0, 0));
    }
}

static char *write_text(const VpSelection *selection, gboolean as_page)
{
    g_autoptr(GOutputStream) stream = g_memory_output_stream_new_resizable();
    g_auto(VpWriter) writer = vp_writer_make(stream, NULL, NULL);
    g_autoptr(GPtrArray) selections = g_ptr_array_new();
    g_ptr_array_add(selections, (gpointer)selection);
    if (as_page)
        vp_html_export(selection, NULL, &writer);
    else
        vp_report_write_events(&writer, selections, &(VpReportOptions){0});
    g_assert_true(vp_writer_finish(&writer, NULL));
    GMemoryOutputStream *memory = G_MEMORY_OUTPUT_STREAM(stream);
    return g_strndup(g_memory_output_stream_get_data(memory),
                     g_memory_output_stream_get_data_size(memory));
}

static void test_on_top(void)
{
    VpSimulation *simulation = begin(VP_SIMULATE_LAUNCHED);
    allocate(simulation, "main;a&b\nSamples", 100, THROUGHOUT, VP_FOREVER);
    g_autoptr(VpSelection) heap = select_all(simulation);
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = 0;
    g_autoptr(VpSelection) cpu = vp_selection_new(heap->profile, filter);
    g_autofree char *report = write_text(heap, FALSE), *page = write_text(heap, TRUE);
    g_autofree char *cpu_report = write_text(cpu, FALSE);
    g_assert_true(
        g_regex_match_simple("^Heap: Leak: .* in a&b.Samples .*\nEvent: heap-live ", report, 0, 0));
    g_assert_true(g_regex_match_simple("</h1><h2>Leak: [^<]* in a&amp;b", page, 0, 0));
    g_assert_true(g_str_has_prefix(cpu_report, "Event: "));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/leaks/leak", test_leak);
    g_test_add_func("/leaks/time-left-counts-all-growth", test_time_left_counts_all_growth);
    g_test_add_func("/leaks/range-and-threads", test_range_and_threads);
    g_test_add_func("/leaks/teardown", test_teardown);
    g_test_add_func("/leaks/teardown-of-a-full-queue", test_teardown_of_a_full_queue);
    g_test_add_func("/leaks/stall", test_stall);
    g_test_add_func("/leaks/queue-filled-from-elsewhere", test_queue_filled_from_elsewhere);
    g_test_add_func("/leaks/vector-after-attach", test_vector_after_attach);
    g_test_add_func("/leaks/says-what-could-hide", test_says_what_could_hide);
    g_test_add_func("/leaks/bad-evidence", test_bad_evidence);
    g_test_add_func("/leaks/lost-frees", test_lost_frees);
    g_test_add_func("/leaks/resident-alone-grows", test_resident_alone_grows);
    g_test_add_func("/leaks/leak-beside-unseen-fifo", test_leak_beside_unseen_fifo);
    g_test_add_func("/leaks/leak-into-free-space", test_leak_into_free_space);
    g_test_add_func("/leaks/memory-catch", test_memory_catch);
    g_test_add_data_func("/leaks/ticks/zones", "", test_ticks);
    g_test_add_data_func("/leaks/ticks/found", NULL, test_ticks);
    g_test_add_func("/leaks/explain", test_explain);
    g_test_add_func("/leaks/any-blocks", test_any_blocks);
    g_test_add_func("/leaks/on-top", test_on_top);
    return g_test_run();
}
