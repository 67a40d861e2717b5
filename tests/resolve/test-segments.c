/* A seeded stream from the recorder's own writers, with any of its segments dropped. */
#include "vp-sample-writer.h"
#include "vp-test-segments.h"
#include "vp-test.h"
#include "vp-vprof-file.h"

#include <sys/mman.h>

#define SECOND G_GUINT64_CONSTANT(1000000000)

enum {
    SEGMENTS = 5, /* of a second each, from second 1 on */
    ALL = (1 << SEGMENTS) - 1,
    STEPS = 100, /* each has a sample and a tick */
    PERIOD = SECOND / STEPS,
    MAX_DEPTH = 5,
    CODE = 0x400000,
    STACK = 0x7e000000,
};

/* By sample, innermost first, up to a frame at 0. */
static struct vp_walk_frame stacks[SEGMENTS * STEPS][MAX_DEPTH + 1];

static bool find_code(void *data, uint64_t runtime_addr, struct vp_walk_mapping *mapping)
{
    *mapping = (struct vp_walk_mapping){CODE, 2 * CODE};
    return runtime_addr - CODE < CODE;
}

/* Half of them leave their callers to the host, as frame records in a skeleton. */
static void add_sample(struct vp_sample_writer *samples, GRand *rand, guint number)
{
    struct vp_walk_frame *frames = stacks[number];
    gsize depth = (gsize)g_rand_int_range(rand, 2, MAX_DEPTH + 1);
    guint64 words[2 * MAX_DEPTH], sp = STACK - 16 * (depth - 1);
    for (gsize i = 0; i < depth; i++)
        frames[i] = (struct vp_walk_frame){CODE + 0x100 * (1 + g_rand_int(rand) % 3), 0, i > 0};
    for (gsize i = 1; i < depth; i++) {
        words[2 * i - 2] = i + 1 < depth ? sp + 16 * i : 1;
        words[2 * i - 1] = frames[i].file_offset;
    }
    struct vp_walk_state state = {VP_ARCH_X86_64, 0, frames->file_offset, 3 << 6, {[6] = sp, sp}};
    gboolean is_left = g_rand_boolean(rand);
    struct vp_sample sample = {SECOND + (guint64)number * PERIOD,
                               PERIOD,
                               .end = is_left ? VP_WALK_DEFERRED : VP_WALK_WHOLE,
                               frames,
                               is_left ? 1 : depth,
                               .state = &state,
                               {sp, (const guint8 *)words, STACK - sp}};
    g_assert_true(vp_sample_writer_add(samples, 0, &sample));
    if (is_left)
        vp_sample_writer_leave_walk(samples, &sample, &(struct vp_walk_space){find_code}, 0);
}

static GBytes *record(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    int fd = memfd_create("stream", MFD_CLOEXEC);
    struct vp_stream_writer *stream = vp_stream_writer_new(fd, false);
    struct vp_sample_writer *samples = vp_sample_writer_new(stream, true, 100);
    vp_stream_writer_info_number(stream, "start_ns", SECOND);
    VP_STREAM_PUT(
        stream, VP_CHUNK_EVENTS,
        .event = {0, "cpu-clock", 1, VP_EVENT_USER | VP_EVENT_KERNEL | VP_EVENT_NANOSECONDS});
    VP_STREAM_PUT(stream, VP_CHUNK_BINARIES, .binary = {VP_BINARY_ANONYMOUS, VP_ARCH_X86_64, "a"});
    VP_STREAM_PUT(stream, VP_CHUNK_SPACES,
                  .space = {VP_SPACE_MAP, 7, .runtime_start = CODE, CODE, CODE});
    VP_STREAM_PUT(stream, VP_CHUNK_THREADS, .thread = {7, 7, "main", "main"});
    VP_STREAM_PUT(stream, VP_CHUNK_ZONE_KINDS, .zone_kind = {"tick", VP_ZONE_IS_TICK, PERIOD});
    for (guint second = 1; second <= SEGMENTS; second++) {
        if (vp_sample_writer_segment_is_full(samples))
            vp_sample_writer_begin_segment(samples, second * SECOND);
        for (guint step = 0; step < STEPS; step++) {
            add_sample(samples, rand, (second - 1) * STEPS + step);
            VP_STREAM_PUT(
                stream, VP_CHUNK_ZONES,
                .zone = {.start_ns = second * SECOND + (guint64)step * PERIOD, PERIOD / 2});
        }
        VP_STREAM_PUT(stream, VP_CHUNK_ACCOUNTS,
                      .account = {{VP_ACCOUNT_THREAD, 0, SECOND, SECOND}, 1, &(guint64){0}});
        VP_STREAM_PUT(
            stream, VP_CHUNK_ACCOUNTS, true,
            .stretch = {second * SECOND, SECOND, 0, 1, 0, &(struct vp_event_count){SECOND}});
    }
    VP_STREAM_PUT(stream, VP_CHUNK_ZONE_WATCHES, .zone_watch = {(SEGMENTS + 1) * SECOND});
    vp_stream_writer_info_number(stream, "end_ns", (SEGMENTS + 1) * SECOND);
    vp_stream_writer_end(stream);
    vp_sample_writer_free(samples);
    vp_stream_writer_free(stream);
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    close(fd);
    return g_mapped_file_get_bytes(file);
}

static void check_stack(const VpProfile *profile, const VpSample *sample)
{
    guint32 stack = sample->stack;
    const struct vp_walk_frame *frame = stacks[(sample->time_ns - SECOND) / PERIOD];
    for (; frame->file_offset; frame++, stack = profile->stacks.at[stack].parent) {
        g_assert_cmpuint(stack, !=, VP_NONE);
        g_assert_cmphex(vp_profile_stack_frame(profile, stack)->file_offset, ==,
                        frame->file_offset);
    }
    g_assert_true(stack == VP_NONE ||
                  vp_profile_stack_function(profile, stack)->flags & VP_FUNCTION_LABEL);
}

static void check_profile(const VpProfile *profile, guint kept)
{
    guint64 seconds = __builtin_popcount(kept), first = __builtin_ctz(kept) + 1;
    g_assert_cmpuint(profile->start_ns, ==, first * SECOND);
    g_assert_cmpuint(profile->end_ns, ==, (g_bit_storage(kept) + 1) * SECOND);
    gboolean has_gap = first + seconds <= g_bit_storage(kept);
    g_assert_cmpint(vp_profile_has_notice(profile, "segments-missing"), ==, has_gap);
    g_assert_cmpuint(profile->notices.len, ==, has_gap);

    g_assert_cmpuint(profile->samples.len, ==, seconds * STEPS);
    for (guint32 i = 0; i < profile->samples.len; i++) {
        g_assert_true(kept >> (profile->samples.at[i].time_ns / SECOND - 1) & 1);
        check_stack(profile, &profile->samples.at[i]);
    }
    const VpBalance *balance = vp_balance_of_event(profile, 0);
    g_assert_cmpuint(balance->counted, ==, seconds * SECOND);
    g_assert_cmpuint(balance->sampled, ==, seconds * SECOND);
    g_assert_cmpuint(balance->weighted + balance->unsampled, ==, 0);
    g_assert_cmpuint(profile->zones.len, ==, seconds * STEPS);
    for (guint32 i = 0; i < profile->zones.len; i++)
        g_assert_false(vp_profile_zone_is_late(profile, &profile->zones.at[i]));
}

/* Returns it as saved, with the host's walks and names. */
static GBytes *check_and_save(GBytes *file, guint kept)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(finder, NULL);
    vp_vprof_read(reader, file, NULL, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(VpProfile) profile = vp_vprof_reader_finish(reader, NULL);
    check_profile(profile, kept);

    g_autoptr(GBytes) appendix = vp_vprof_reader_appendix(reader, profile);
    g_autoptr(GOutputStream) stream = g_memory_output_stream_new_resizable();
    g_assert_true(vp_vprof_copy(file, appendix, reader, stream, NULL, NULL));
    g_assert_true(g_output_stream_close(stream, NULL, NULL));
    return g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(stream));
}

static void test_any_segments_open_alone(void)
{
    g_autoptr(GBytes) whole = record();
    g_autoptr(GBytes) saved = check_and_save(whole, ALL);
    for (guint kept = 1; kept <= ALL; kept++) {
        for (int saved_first = 0; saved_first < 2; saved_first++) {
            g_autoptr(GBytes) part = vp_test_keep_segments(saved_first ? saved : whole, kept);
            g_autoptr(GBytes) saved_part = check_and_save(part, kept);
            g_bytes_unref(check_and_save(saved_part, kept));
        }
    }
}

static void check_refusal(struct vp_entry *entry, const char *problem)
{
    g_auto(VpVprofWriter) writer = {0};
    VP_PUT(&writer, VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    VP_PUT(&writer, VP_CHUNK_SEGMENT, .boundary = {10, SECOND});
    vp_chunk_writer_put(&writer, entry);
    g_autoptr(GBytes) file = vp_vprof_writer_steal(&writer);
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(finder, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(vp_vprof_read(reader, file, NULL, NULL, &error));
    vp_assert_contains(error->message, problem);
}

static void test_wrong_numbers_are_refused(void)
{
    check_refusal(&(struct vp_entry){VP_CHUNK_SEGMENT, .boundary = {9}}, "out of order");
    check_refusal(&(struct vp_entry){VP_CHUNK_WALKS, .walk = {10}}, "a sample is not defined");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/segments/any-open-alone", test_any_segments_open_alone);
    g_test_add_func("/segments/wrong-numbers-are-refused", test_wrong_numbers_are_refused);
    return g_test_run();
}
