/* States in a .vprof: how they are stored, cut, joined and refused, and the spells made of them. */
#include "vp-states.h"
#include "vp-test.h"
#include "vp-vprof-export.h"
#include "vp-vprof-file.h"
#include "vp-vprof-writer.h"

#define MS G_GUINT64_CONSTANT(1000000)
#define PUT(...) VP_PUT(&writer, __VA_ARGS__)

/* The stream's numbers. */
enum {
    LOOP,
    OTHER,
    STRANGER
};

enum {
    UNKNOWN,
    SLEEP,
    MUTEX,
    SAME_MUTEX
};

static VpVprofWriter begin(void)
{
    VpVprofWriter writer = {0};
    PUT(VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    PUT(VP_CHUNK_INFO, .info = {"start_ns", "1000000"});
    PUT(VP_CHUNK_INFO, .info = {"end_ns", "1001000000"});
    PUT(VP_CHUNK_EVENTS, .event = {0, "off-cpu", 1, VP_EVENT_NANOSECONDS | VP_EVENT_OFF_CPU});
    PUT(VP_CHUNK_THREADS, .thread = {7, 7, "loop", "loop"});
    PUT(VP_CHUNK_THREADS, .thread = {7, 8, "other", "loop"});
    PUT(VP_CHUNK_THREADS, .thread = {9, 9, "stranger", "stranger"});
    PUT(VP_CHUNK_REASONS, .reason = {VP_REASON_UNKNOWN});
    PUT(VP_CHUNK_REASONS, .reason = {VP_REASON_SLEEP, .call = "nanosleep"});
    for (int i = 0; i < 2; i++)
        PUT(VP_CHUNK_REASONS, .reason = {VP_REASON_MUTEX, 7, 0x7f0012345678, "futex"});
    return writer;
}

static VpProfile *open_bytes(GBytes *file, GError **error)
{
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(finder, NULL);
    struct vp_reader stream = vp_vprof_reader_of(file);
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);)
        if (!vp_vprof_reader_take(reader, &chunk, error))
            return NULL;
    return vp_vprof_reader_finish(reader, error);
}

static VpProfile *finish(VpVprofWriter *writer, GError **error)
{
    g_autoptr(GBytes) file = vp_vprof_writer_steal(writer);
    return open_bytes(file, error);
}

/* In milliseconds: its start, the bounds of its wake-up, and its end. */
static void put_pause(VpVprofWriter *writer, guint32 thread, guint32 reason, guint32 flags,
                      guint64 from, guint64 asleep, guint64 woken, guint64 to)
{
    VpPause pause = {from * MS, to * MS, asleep * MS, woken * MS, thread, reason, flags};
    VP_PUT(writer, VP_CHUNK_PAUSES, .pause = vp_pause_store(&pause));
}

static void put_turn(VpVprofWriter *writer, guint32 thread, guint32 cpu, guint64 from, guint64 to)
{
    VP_PUT(writer, VP_CHUNK_TURNS, .turn = {from * MS, to * MS, thread, cpu});
}

/* As "blocked 1-5?2, ready 5-6, running 6-9", where the doubt follows the mark. */
static void assert_spells(const VpProfile *profile, guint32 thread, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    VpSpells spells = vp_states_spells(profile, thread, VP_ALL_TIME);
    for (guint32 i = 0; i < spells.len; i++) {
        const VpSpell *spell = &spells.at[i];
        g_string_append_printf(text, "%s%s %.0f-%.0f", i ? ", " : "", vp_state_name(spell->state),
                               (double)spell->from_ns / MS, (double)spell->to_ns / MS);
        if (spell->doubt_ns)
            g_string_append_printf(text, "?%.0f", (double)spell->doubt_ns / MS);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_sample_implies_pause_and_turn(void)
{
    g_auto(VpVprofWriter) writer = begin();
    put_pause(&writer, LOOP, MUTEX, 0, 1, 10, 10, 10);
    PUT(VP_CHUNK_SAMPLES, .sample = {14 * MS, 20 * MS, 1, LOOP, .cpu = 3});
    guint64 size = writer.size;
    PUT(VP_CHUNK_PAUSES, .pause = {0, SAME_MUTEX, 4 * MS, 0, true, true, .sample = 0});
    g_assert_cmpuint(writer.size - size, <=, 6);
    g_autoptr(VpProfile) profile = finish(&writer, NULL);
    assert_spells(profile, LOOP, "blocked 1-10, running 10-14, blocked 14-30, ready 30-34");
    g_assert_cmpuint(profile->turns.at[0].cpu, ==, 3);
    g_assert_cmpuint(profile->pauses.at[0].reason, ==, profile->pauses.at[1].reason);
    g_assert_cmpuint(profile->spells.at[0].stack, ==, VP_NONE);
    g_assert_cmpuint(profile->spells.at[2].stack, ==, profile->samples.at[0].stack);
    g_assert_cmpuint(profile->spells.at[3].stack, ==, profile->samples.at[0].stack);
}

static void test_cut_parts_join(void)
{
    g_auto(VpVprofWriter) writer = begin();
    put_turn(&writer, STRANGER, 0, 1, 20);
    put_pause(&writer, LOOP, UNKNOWN, VP_PAUSE_OPEN, 5, 5, 20, 20);
    put_pause(&writer, OTHER, SLEEP, VP_PAUSE_OPEN | VP_PAUSE_TIMED_OUT, 6, 15, 15, 20);
    put_turn(&writer, STRANGER, 0, 20, 50);
    put_pause(&writer, LOOP, MUTEX, VP_PAUSE_BEGAN_EARLIER, 20, 30, 35, 40);
    put_pause(&writer, OTHER, SLEEP, VP_PAUSE_BEGAN_EARLIER, 20, 20, 20, 45);
    g_autoptr(VpProfile) profile = finish(&writer, NULL);
    assert_spells(profile, STRANGER, "running 1-50");
    assert_spells(profile, LOOP, "blocked 5-35?5, ready 35-40");
    assert_spells(profile, OTHER, "blocked 6-15, ready 15-45");
    g_assert_cmpuint(profile->reasons.at[profile->pauses.at[0].reason].kind, ==, VP_REASON_MUTEX);
    g_assert_cmpuint(profile->pauses.at[0].flags, ==, 0);
    g_assert_cmpuint(profile->pauses.at[1].flags, ==, VP_PAUSE_TIMED_OUT);
}

static void test_lost_records_leave_no_states(void)
{
    g_auto(VpVprofWriter) writer = begin();
    PUT(VP_CHUNK_LOSSES, .loss = {VP_LOSS_RING, 20 * MS, 40 * MS, 5});
    PUT(VP_CHUNK_LOSSES, .loss = {VP_LOSS_STATES, 20 * MS, 40 * MS, 1});
    /* Only samples are lost here. */
    PUT(VP_CHUNK_LOSSES, .loss = {VP_LOSS_RING, 12 * MS, 18 * MS, 5});
    put_pause(&writer, LOOP, MUTEX, 0, 10, 30, 30, 30);
    put_turn(&writer, LOOP, 0, 30, 35);
    put_pause(&writer, LOOP, MUTEX, 0, 35, 50, 50, 50);
    g_autoptr(VpProfile) profile = finish(&writer, NULL);
    assert_spells(profile, LOOP, "blocked 10-20, blocked 40-50");
}

/* The loop wakes at some time in 100 ms. Its core is idle, and then has two threads for 20 each. */
static void check_doubt(const gint32 levels[3], gboolean is_lost, const char *expected)
{
    g_auto(VpVprofWriter) writer = begin();
    for (guint32 thread = 0; thread < 3; thread++)
        if (levels[thread] >= 0)
            PUT(VP_CHUNK_PRIORITIES, .priority = {MS, thread, levels[thread] > 0, levels[thread]});
    if (is_lost)
        PUT(VP_CHUNK_LOSSES, .loss = {VP_LOSS_STATES, 30 * MS, 70 * MS, 1});
    put_pause(&writer, LOOP, MUTEX, 0, 10, 10, 110, 110);
    put_turn(&writer, OTHER, 1, 70, 90);
    put_turn(&writer, STRANGER, 1, 90, 110);
    put_turn(&writer, LOOP, 1, 110, 111);
    g_autoptr(VpProfile) profile = finish(&writer, NULL);
    assert_spells(profile, LOOP, vp_test_format("blocked 10-110%s, running 110-111", expected));
}

static void test_cores_narrow_doubt(void)
{
    check_doubt((gint32[]){0, 0, 0}, FALSE, "?40");
    check_doubt((gint32[]){0, 0, 0}, TRUE, "?100");
    check_doubt((gint32[]){50, 0, 0}, FALSE, "");
    check_doubt((gint32[]){50, 0, 50}, FALSE, "?20");
    check_doubt((gint32[]){50, 10, -1}, FALSE, "?20");
    check_doubt((gint32[]){50, 60, 70}, FALSE, "?40");
}

static VpProfile *export_and_open(const VpProfile *profile, VpFilter *filter)
{
    filter->event = VP_ALL_EVENTS;
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(GOutputStream) stream = g_memory_output_stream_new_resizable();
    g_assert_true(vp_vprof_export(selection, stream, NULL, NULL, NULL));
    g_assert_true(g_output_stream_close(stream, NULL, NULL));
    g_autoptr(GBytes) file = g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(stream));
    return open_bytes(file, NULL);
}

static void test_export(void)
{
    g_auto(VpVprofWriter) writer = begin();
    PUT(VP_CHUNK_SAMPLES, .sample = {10 * MS, 40 * MS, 1, LOOP});
    put_pause(&writer, LOOP, MUTEX, 0, 10, 25, 30, 50);
    put_pause(&writer, OTHER, SLEEP, VP_PAUSE_TIMED_OUT, 1, 28, 28, 60);
    put_turn(&writer, STRANGER, 2, 5, 50);
    put_turn(&writer, LOOP, 2, 50, 60);
    put_turn(&writer, OTHER, 2, 60, 70);
    PUT(VP_CHUNK_HOLDS, .hold = {12 * MS, LOOP, OTHER});
    PUT(VP_CHUNK_HOLDS, .hold = {22 * MS, LOOP, STRANGER});
    PUT(VP_CHUNK_PRIORITIES, .priority = {5 * MS, STRANGER, 0, -20});
    g_autoptr(VpProfile) profile = finish(&writer, NULL);

    g_autoptr(VpFilter) filter = vp_filter_new();
    g_autoptr(VpProfile) whole = export_and_open(profile, filter);
    assert_spells(whole, LOOP, "blocked 10-30?5, ready 30-50, running 50-60");
    assert_spells(whole, OTHER, "blocked 1-28, ready 28-60, running 60-70");
    g_assert_cmpuint(whole->pauses.at[0].flags, ==, VP_PAUSE_TIMED_OUT);
    g_assert_cmpmem(whole->holds.at, whole->holds.len * sizeof(VpHold), profile->holds.at,
                    2 * sizeof(VpHold));
    g_assert_cmpuint(whole->reasons.at[MUTEX].runtime_addr, ==, 0x7f0012345678);

    filter->from_ns = 19 * MS;
    filter->to_ns = 64 * MS;
    filter->comms = g_strsplit("loop", ",", -1);
    g_autoptr(VpProfile) part = export_and_open(profile, filter);
    assert_spells(part, LOOP, "blocked 20-30?5, ready 30-50, running 50-60");
    assert_spells(part, STRANGER, "running 20-50");
    g_assert_cmpuint(part->spells.at[0].stack, !=, VP_NONE);
    g_assert_cmpuint(part->holds.len, ==, 1);
    g_assert_cmpint(part->priorities.at[0].level, ==, -20);

    filter->tids = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(gint32)), &(gint32){7}, 1);
    g_autoptr(VpProfile) alone = export_and_open(profile, filter);
    assert_spells(alone, OTHER, "running 60-65");
}

static void test_damage(void)
{
    static const struct {
        struct vp_entry entry;
        const char *problem;
    } CASES[] = {
        {{VP_CHUNK_PAUSES, .pause = {.reason = 4}}, "reason is not defined"},
        {{VP_CHUNK_PAUSES, .pause = {.thread = 3}}, "thread is not defined"},
        {{VP_CHUNK_PAUSES, .pause = {.has_sample = true, .sample = 1}}, "sample is not defined"},
        {{VP_CHUNK_PAUSES, .pause = {.from_ns = 2, G_MAXUINT64}}, "ends before it starts"},
        {{VP_CHUNK_PAUSES, .pause = {.ready_ns = 6, .length_ns = 5}}, "outside its pause"},
        {{VP_CHUNK_PAUSES, .pause = {.ready_ns = 3, 3, .length_ns = 5}}, "outside its pause"},
        {{VP_CHUNK_PAUSES, .pause = {.has_sample = true, true}}, "turn has no start"},
        {{VP_CHUNK_TURNS, .turn = {5, 4}}, "ends before it starts"},
        {{VP_CHUNK_TURNS, .turn = {.thread = 3}}, "thread is not defined"},
        {{VP_CHUNK_TURNS, .turn = {.cpu = VP_MAX_CORES}}, "core's number"},
        {{VP_CHUNK_HOLDS, .hold = {.holder = 3}}, "thread is not defined"},
        {{VP_CHUNK_PRIORITIES, .priority = {.thread = 3}}, "thread is not defined"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(VpVprofWriter) writer = begin();
        PUT(VP_CHUNK_SAMPLES, .sample = {MS, MS, 1});
        struct vp_entry entry = CASES[i].entry;
        vp_chunk_writer_put(&writer, &entry);
        g_autoptr(GError) error = NULL;
        g_assert_null(finish(&writer, &error));
        vp_assert_contains(error->message, CASES[i].problem);
    }
}

static void test_overlaps(void)
{
    g_auto(VpVprofWriter) writer = begin();
    put_turn(&writer, STRANGER, 0, 1, 30);
    put_turn(&writer, LOOP, 0, 10, 40);
    put_pause(&writer, LOOP, SLEEP, 0, 35, 5000, 5000, 5000);
    g_autoptr(VpProfile) profile = finish(&writer, NULL);
    assert_spells(profile, LOOP, "running 30-40, blocked 40-1001");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/sample-implies-pause-and-turn", test_sample_implies_pause_and_turn);
    g_test_add_func("/cut-parts-join", test_cut_parts_join);
    g_test_add_func("/lost-records-leave-no-states", test_lost_records_leave_no_states);
    g_test_add_func("/cores-narrow-doubt", test_cores_narrow_doubt);
    g_test_add_func("/export", test_export);
    g_test_add_func("/damage", test_damage);
    g_test_add_func("/overlaps", test_overlaps);
    return g_test_run();
}
