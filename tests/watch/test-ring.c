/* A seeded day of short processes goes through a watch's ring. Each has a thread, a binary, a
 * reason and a kind of zone of its own, all named after its pid. */
#include "vp-catch.h"
#include "vp-sample-writer.h"
#include "vp-test.h"
#include "vp-vprof-file.h"

#define SECOND G_GUINT64_CONSTANT(1000000000)

enum {
    SECONDS = 1500, /* each is a segment */
    STEPS = 20,
    STEP = SECOND / STEPS,
    LIVING = 6, /* the first never ends, and is seldom seen */
    LAST = 10,
};

typedef struct {
    gint32 pid;
    guint32 thread, binary, reason, zone_kind;
} Process;

typedef struct {
    GRand *rand;
    struct vp_stream_writer *stream;
    struct vp_sample_writer *samples;
    Process living[LIVING];
    gint32 next_pid;
    gint32 pids[(SECONDS + 1) * STEPS]; /* by step */
} World;

static const char *name_of(gint32 pid)
{
    static char name[16];
    g_snprintf(name, sizeof name, "/p%d", pid);
    return name;
}

static Process start_process(World *world)
{
    struct vp_stream_writer *stream = world->stream;
    Process process = {++world->next_pid};
    const char *name = name_of(process.pid);
    process.thread =
        VP_STREAM_PUT(stream, VP_CHUNK_THREADS, .thread = {process.pid, process.pid, name, name});
    process.binary =
        VP_STREAM_PUT(stream, VP_CHUNK_BINARIES, .binary = {VP_BINARY_KERNEL, .path = name});
    VP_STREAM_PUT(stream, VP_CHUNK_SYMBOLS, .detail = {process.binary, 0x1000, 0x100, name});
    process.reason =
        VP_STREAM_PUT(stream, VP_CHUNK_REASONS, .reason = {VP_REASON_FILE, .object = name});
    process.zone_kind =
        VP_STREAM_PUT(stream, VP_CHUNK_ZONE_KINDS,
                      .zone_kind = {name, process.pid % 2 ? VP_ZONE_IS_CPU_TIMED : 0});
    return process;
}

static void take_step(World *world, guint step)
{
    guint64 time = (guint64)step * STEP;
    Process *process = &world->living[g_rand_int_range(world->rand, step % 50 != 0, LIVING)];
    if (process != world->living && g_rand_int_range(world->rand, 0, 4) == 0)
        *process = start_process(world);
    world->pids[step] = process->pid;
    struct vp_walk_frame frame = {0x1010, process->binary};
    vp_sample_writer_add(world->samples, process->thread,
                         &(struct vp_sample){time, STEP, .end = VP_WALK_WHOLE, &frame, 1});
    VP_STREAM_PUT(world->stream, VP_CHUNK_PAUSES,
                  .pause = {.reason = process->reason, .thread = process->thread, time, STEP / 2});
    VP_STREAM_PUT(world->stream, VP_CHUNK_ZONES,
                  .zone = {0, process->zone_kind, process->thread, 0, time, STEP / 2, step,
                           process->pid % 2});
}

static void pass_second(World *world, guint second, gsize ring_size)
{
    struct vp_history *history = world->stream->history;
    for (guint step = second * STEPS; step < (second + 1) * STEPS; step++)
        take_step(world, step);
    VP_STREAM_PUT(world->stream, VP_CHUNK_ACCOUNTS,
                  .account = {{VP_ACCOUNT_ENDED_PROCESSES, 0, SECOND, SECOND}, 1, &(guint64){0}});
    VP_STREAM_PUT(world->stream, VP_CHUNK_ACCOUNTS, true,
                  .stretch = {second * SECOND, SECOND, 0, 1, 0, &(struct vp_event_count){SECOND}});
    vp_sample_writer_begin_segment(world->samples, (second + 1) * SECOND);
    vp_stream_writer_flush(world->stream);
    for (const Process *each = world->living; each < world->living + LIVING; each++) {
        vp_history_keep(history, VP_CHUNK_THREADS, each->thread);
        vp_history_keep(history, VP_CHUNK_BINARIES, each->binary);
        vp_history_keep(history, VP_CHUNK_REASONS, each->reason);
        vp_history_keep(history, VP_CHUNK_ZONE_KINDS, each->zone_kind);
    }
    vp_history_trim(history, vp_growth(LAST, second + 1) * SECOND, ring_size);
}

static VpProfile *open_catch(World *world, guint64 end_ns)
{
    struct vp_trigger_entry trigger = {VP_TRIGGER_CRASH, end_ns - 1, end_ns - 1, 1, 1, 11, "p<1>"};
    VP_AUTO_BUFFER file = vp_catch_encode(world->stream->history,
                                          &(struct vp_catch){&trigger, 1, SECOND, end_ns, end_ns});
    g_autoptr(GBytes) bytes = g_bytes_new(file.bytes, file.size);
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(finder, NULL);
    g_assert_true(vp_vprof_read(reader, bytes, NULL, NULL, NULL));
    return vp_vprof_reader_finish(reader, NULL);
}

/* Returns its length in seconds. */
static guint check_catch(World *world, guint64 end_ns)
{
    g_autoptr(VpProfile) profile = open_catch(world, end_ns);
    guint steps = (guint)((end_ns - profile->start_ns) / STEP), samples = 0;
    g_assert_cmpuint(profile->notices.len, ==, 0);
    g_assert_cmpuint(profile->end_ns, ==, end_ns);
    g_assert_cmpstr(profile->triggers.at[0].subject, ==, "p<1>");
    for (const VpSample *sample = profile->samples.at;
         sample < profile->samples.at + profile->samples.len; sample++) {
        if (sample->event)
            continue;
        const char *name = name_of(world->pids[sample->time_ns / STEP]);
        g_assert_cmpstr(profile->threads.at[sample->thread].name, ==, name);
        g_assert_cmpstr(vp_profile_stack_function(profile, sample->stack)->name, ==, name);
        samples++;
    }
    g_assert_cmpuint(samples, ==, steps);
    g_assert_cmpuint(profile->pauses.len, ==, steps);
    g_assert_cmpuint(profile->zones.len, ==, steps);
    for (guint i = 0; i < steps; i++) {
        const VpZone *zone = &profile->zones.at[i];
        gint32 pid = world->pids[zone->start_ns / STEP];
        g_assert_cmpstr(profile->zone_kinds.at[zone->kind].name, ==, name_of(pid));
        g_assert_cmpuint(zone->cpu_ns, ==, pid % 2 ? zone->start_ns / STEP : 0);
        g_assert_cmpstr(profile->reasons.at[profile->pauses.at[i].reason].object, ==, name_of(pid));
    }
    g_assert_cmpuint(profile->threads.len, <=, steps);
    return steps / STEPS;
}

typedef struct {
    const char *name;
    gsize ring_size;
    guint least_seconds, most_seconds;
} Bound;

static void test_churn(gconstpointer data)
{
    const Bound *bound = data;
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autofree World *world = g_new0(World, 1);
    world->rand = rand;
    world->stream = vp_stream_writer_new(-1, false);
    vp_stream_writer_keep_history(world->stream);
    world->samples = vp_sample_writer_new(world->stream, false, 1);
    VP_STREAM_PUT(
        world->stream, VP_CHUNK_EVENTS,
        .event = {0, "cpu-clock", 1, VP_EVENT_USER | VP_EVENT_KERNEL | VP_EVENT_NANOSECONDS});
    for (guint i = 0; i < LIVING; i++)
        world->living[i] = start_process(world);

    gsize early_size = 0;
    for (guint second = 1; second < SECONDS; second++) {
        pass_second(world, second, bound->ring_size);
        gsize size = vp_history_size(world->stream->history);
        early_size = second < 100 ? MAX(early_size, size) : early_size;
        g_assert_cmpuint(size, <=, MIN(early_size + early_size / 4, bound->ring_size));
        if (second != 2 && second % 97)
            continue;
        guint seconds = check_catch(world, (second + 1) * SECOND);
        g_assert_cmpuint(seconds, >=, MIN(second, bound->least_seconds));
        g_assert_cmpuint(seconds, <=, bound->most_seconds);
    }
    g_assert_cmpint(world->next_pid, >, 4 * SECONDS);
    vp_sample_writer_free(world->samples);
    vp_stream_writer_free(world->stream);
}

int main(int argc, char **argv)
{
    static const Bound BOUNDS[] = {{"by-time", 1 << 20, LAST, LAST},
                                   {"by-bytes", 10000, 2, LAST - 1}};
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/ring/churn", BOUNDS, test_churn);
    return g_test_run();
}
