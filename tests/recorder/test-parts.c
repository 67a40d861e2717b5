/* The recorder's parts that need no kernel: spellings, /proc's texts, names, spaces and rings. */
#include "vp-event.h"
#include "vp-options.h"
#include "vp-peek.h"
#include "vp-perf.h"
#include "vp-proc.h"
#include "vp-process-name.h"
#include "vp-ring.h"
#include "vp-space.h"
#include "vp-system.h"
#include "vp-test.h"
#include "vp-wait.h"

#include <sys/sysmacros.h>

static void test_event_spellings(void)
{
    /* Type and config as `perf stat -vv -e SPELLING` prints them. */
    static const struct {
        const char *spelling;
        guint32 type;
        guint64 config;
        unsigned flags;
    } KNOWN[] = {
        {"cycles", 0, 0, VP_EVENT_USER | VP_EVENT_KERNEL},
        {"cpu-cycles:u", 0, 0, VP_EVENT_USER},
        {"branch-misses:kpp", 0, 5, VP_EVENT_KERNEL},
        {"cpu-clock:u", 1, 0, VP_EVENT_USER | VP_EVENT_NANOSECONDS},
        {"cs:uk", 1, 3, VP_EVENT_USER | VP_EVENT_KERNEL},
        {"L1-dcache-load-misses:u", 3, 0x10000, VP_EVENT_USER},
        {"dTLB-stores:u", 3, 0x103, VP_EVENT_USER},
        {"branch-load-misses:u", 3, 0x10005, VP_EVENT_USER},
        {"r1c2:u", 4, 0x1c2, VP_EVENT_USER},
        {"ref-cycles:u", 0, 9, VP_EVENT_USER},
    };
    static const char *const WRONG[] = {"",  "cycle", "cyclesu", "cycles:",     "cycles:x",
                                        "r", "rx1",   "LLC-",    "cycles:pppp", "loads"};
    struct vp_event event;
    for (gsize i = 0; i < G_N_ELEMENTS(KNOWN); i++) {
        g_assert_true(vp_event_parse(KNOWN[i].spelling, strlen(KNOWN[i].spelling), &event));
        g_assert_cmpuint(event.type, ==, KNOWN[i].type);
        g_assert_cmpuint(event.config, ==, KNOWN[i].config);
        g_assert_cmpuint(vp_event_flags(&event), ==, KNOWN[i].flags);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(WRONG); i++)
        g_assert_false(vp_event_parse(WRONG[i], strlen(WRONG[i]), &event));
}

static void test_options(void)
{
    struct vp_options options;
    const struct vp_record_request *request = &options.request;
    struct vp_event events[VP_MAX_EVENTS];
    char *plain[] = {"record", "--process=-x", "-d", "1.5", "--stack-size=1001", "-py", NULL};
    g_assert_true(vp_options_parse(&options, G_N_ELEMENTS(plain) - 1, plain));
    g_assert_cmpstrv(request->processes, ((const char *[]){"-x", "y", NULL}));
    g_assert_cmpfloat(request->duration_s, ==, 1.5);
    g_assert_cmpuint(request->stack_size, ==, 1008);
    g_assert_cmpuint(request->frequency_hz, ==, 4000);
    g_assert_cmpuint(request->cpu_ceiling_percent, ==, 50);
    g_assert_cmpuint(vp_event_parse_lists(request->events, events, NULL, 0), ==, 1);
    g_assert_cmpstr(events[0].name, ==, "cpu-cycles:u");
    g_assert_true(events[0].automatic);
    free(options.lists);

    char *command[] = {"record", "-e", "auto,cpu-cycles:u", "-ecs", "-c9", "--", "-p",
                       "--all",  NULL};
    g_assert_true(vp_options_parse(&options, G_N_ELEMENTS(command) - 1, command));
    g_assert_cmpuint(vp_event_parse_lists(request->events, events, NULL, 0), ==, 3);
    g_assert_true(events[0].automatic && events[0].kernel);
    g_assert_false(events[1].automatic);
    g_assert_cmpuint(request->frequency_hz, ==, 0);
    g_assert_cmpstrv(request->command, command + 6);
    free(options.lists);
}

static void test_wrong_options(void)
{
    static const char *const CASES[][2] = {
        {"record", "Say what to record"},
        {"record -a -p 1", "only one"},
        {"record --process=", "cannot be empty"},
        {"record -a -f 0", "'0'"},
        {"record -a -f -1", "'-1'"},
        {"record -a -f 9 -c 9", "not both"},
        {"record -a -d nan", "'nan'"},
        {"record -a --wait", "name of a process"},
        {"record -a --stack-size=65536", "65528"},
        {"record -a -e cs,", "no event ''"},
        {"record -a -e cs,cs,cs,cs,cs,cs,cs,cs", "At most 7"},
        {"record -a -e autos", "no event 'autos'"},
        {"record -a --bogus", "'--bogus'"},
        {"record -a --event", "needs a value"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(GStrv) argv = g_strsplit(CASES[i][0], " ", -1);
        struct vp_options options;
        g_assert_false(vp_options_parse(&options, (int)g_strv_length(argv), argv));
        vp_assert_contains(options.error, CASES[i][1]);
        free(options.lists);
    }
}

static void test_stat(void)
{
    const char *text = "7 (a) Z (b) Z 1 7 7 0 -1 4194560 9 0 0 0 150 25 3 4 0 -20 2 0 99 4096 10 0";
    struct vp_proc_stat stat;
    g_assert_true(vp_proc_parse_stat(text, &stat));
    g_assert_cmpstr(stat.name, ==, "a) Z (b");
    g_assert_true(stat.main_thread_ended && !stat.ended && !stat.is_kernel_thread);
    g_assert_cmpint(stat.nice, ==, -20);
    g_assert_cmpuint(stat.user_ns, ==, 1500000000);
    g_assert_cmpuint(stat.started, ==, 99);
    for (gsize length = 0; length < strlen(text) - strlen("10 0"); length++) {
        g_autofree char *cut = g_strndup(text, length);
        g_assert_false(vp_proc_parse_stat(cut, &stat));
    }
}

static void test_maps(void)
{
    char file[] = "b6e0a000-b6f31000 r-xp 00001000 b3:0c 1234       /data/a b.so (deleted)";
    struct vp_proc_map map;
    g_assert_true(vp_proc_parse_map(file, &map));
    g_assert_cmphex(map.runtime_end - map.runtime_start, ==, 0x127000);
    g_assert_cmphex(map.file_offset, ==, 0x1000);
    g_assert_cmphex(map.device, ==, makedev(0xb3, 0x0c));
    g_assert_cmpuint(map.inode, ==, 1234);
    g_assert_true(map.executable && map.deleted);
    g_assert_cmpstr(map.path, ==, "/data/a b.so");

    char anonymous[] = "1000-2000 rw-p 00000000 00:00 0";
    g_assert_true(vp_proc_parse_map(anonymous, &map));
    g_assert_cmpstr(map.path, ==, "");
    g_assert_false(map.executable);
    g_assert_false(vp_proc_parse_map((char[]){"1000-2000 rw"}, &map));
}

static void test_cpu_lists(void)
{
    cpu_set_t cpus;
    g_assert_cmpuint(vp_system_parse_cpus("0,2-3", &cpus), ==, 4);
    g_assert_true(CPU_COUNT(&cpus) == 3 && !CPU_ISSET(1, &cpus));
    g_assert_cmpuint(vp_system_parse_cpus("", &cpus), ==, 0);
    g_assert_cmpuint(vp_system_parse_cpus("0-99999999", &cpus), ==, CPU_SETSIZE);
}

static void test_process_names(void)
{
    g_assert_true(vp_process_name_matches("vic-engine", "renamed", "/anki/bin/vic-engine"));
    g_assert_true(vp_process_name_matches("vic-switchboard-2", "vic-switchboard", ""));
    g_assert_false(vp_process_name_matches("vic-engine", "logwrapper", "/bin/logwrapper"));
    g_assert_false(vp_process_name_matches("vic", "vic-engine", "/anki/bin/vic-engine"));

    g_assert_true(vp_process_name_is_near("Vic_engin", "vic-engine"));
    g_assert_true(vp_process_name_is_near("engine", "vic-engine"));
    g_assert_false(vp_process_name_is_near("vic-engine", "vic-robot"));
}

/* Against an array with an entry for every address. */
static void test_space(void)
{
    enum {
        SIZE = 64
    };
    g_autoptr(GRand) rand = vp_test_rand_new();
    struct vp_space space = {0};
    struct vp_walk_frame expected[SIZE] = {0};
    for (guint32 binary = 1; binary < 500; binary++) {
        int start = g_rand_int_range(rand, 0, SIZE);
        int end = start + g_rand_int_range(rand, 1, MIN(SIZE - start, 12) + 1);
        vp_space_map(&space, &(struct vp_walk_mapping){start, end, binary * 100, binary});
        for (int address = start; address < end; address++)
            expected[address] = (struct vp_walk_frame){binary * 100 + address - start, binary};

        for (guint address = 0; address < SIZE; address++) {
            const struct vp_walk_mapping *found = vp_space_find(&space, address);
            g_assert_cmpuint(found ? found->binary : 0, ==, expected[address].binary);
            g_assert_cmpuint(found ? found->file_offset + address - found->runtime_start : 0, ==,
                             expected[address].file_offset);
        }
    }
    vp_space_clear(&space);
}

/* Records wrap around the ring's end, and the counters around their own. A sample whose stack
 * copy was cut at the end of user memory may be half a word shorter, which puts the rest off. */
static void test_ring_wraps(void)
{
    static struct perf_event_mmap_page page;
    static guint8 scratch[UINT16_MAX];
    guint64 data[16];
    struct vp_ring ring = {&page, (guint8 *)data, sizeof data, .tail = ULONG_MAX - 1023};
    page.data_head = ring.tail;
    for (guint64 time = 1; time < 100; time++) {
        bool sample = time % 3;
        struct perf_event_header header = {sample ? PERF_RECORD_SAMPLE : PERF_RECORD_COMM, 0,
                                           sample && time % 7 == 0 ? 52 : 56};
        guint64 record[7] = {0, 11, 12, 13, sample ? time : 14, sample ? 15 : time, 16};
        memcpy(record, &header, sizeof header);
        for (gsize i = 0; i < header.size; i++)
            ((guint8 *)data)[page.data_head++ % sizeof data] = ((guint8 *)record)[i];

        vp_ring_look(&ring);
        g_assert_cmpuint(vp_ring_unread(&ring), ==, header.size);
        g_assert_cmpuint(vp_ring_time(&ring), ==, time);
        struct vp_reader body = vp_ring_body(&ring, scratch);
        g_assert_cmpmem(body.at, vp_reader_left(&body), record + 1, header.size - 8);
        vp_ring_consume(&ring);
        g_assert_cmpuint(page.data_tail, ==, page.data_head);
    }
}

static void test_brief_sample(void)
{
    guint64 data[8] = {0, 11, 12, 1000, 13};
    memcpy(data, &(struct perf_event_header){PERF_RECORD_SAMPLE, 0, 8 + VP_BRIEF_SAMPLE_SIZE}, 8);
    g_assert_cmpuint(vp_ring_time(&(struct vp_ring){NULL, (guint8 *)data, sizeof data}), ==, 1000);
}

static void test_wait(void)
{
    struct vp_walk_frame frame = {0x10, 1};
    struct vp_wait wait = {0};
    vp_wait_begin(&wait, &(struct vp_sample){.time = 100, .period = 3, .frames = &frame, 1});
    frame.file_offset = 0;

    /* The core's record of the same switch-out, before or after the sample, ends nothing. */
    g_assert_null(vp_wait_seen_running(&wait, 7, &(struct vp_switch){8, 90}));
    g_assert_null(vp_wait_seen_running(&wait, 7, &(struct vp_switch){7, 101}));
    const struct vp_sample *sample = vp_wait_seen_running(&wait, 7, &(struct vp_switch){0, 150});
    g_assert_cmpuint(sample->time, ==, 100);
    g_assert_cmpuint(sample->period, ==, 3 * 50);
    g_assert_cmphex(sample->frames[0].file_offset, ==, 0x10);
    g_assert_null(vp_wait_end(&wait, 200));
    vp_wait_clear(&wait);
}

static void test_wait_keeps_frames(void)
{
    struct vp_walk_frame inner = {0x10, 1}, outer[40];
    for (gsize i = 0; i < G_N_ELEMENTS(outer); i++)
        outer[i] = (struct vp_walk_frame){0x11 + i, 1};
    struct vp_wait wait = {0};
    vp_wait_begin(
        &wait, &(struct vp_sample){
                   .time = 100, .period = 1, .frames = &inner, 1, {outer, G_N_ELEMENTS(outer), 7}});
    vp_wait_keep_frames(&wait);
    memset(outer, 0, sizeof outer);
    vp_wait_keep_frames(&wait);
    const struct vp_sample *sample = vp_wait_end(&wait, 200);
    g_assert_cmpuint(sample->known.count, ==, 0);
    g_assert_cmpuint(sample->frame_count, ==, 1 + G_N_ELEMENTS(outer));
    for (gsize i = 0; i < sample->frame_count; i++)
        g_assert_cmphex(sample->frames[i].file_offset, ==, 0x10 + i);
    vp_wait_clear(&wait);
}

static guint64 weigh_peeked_wait(guint64 peeked_at, guint64 end)
{
    struct vp_walk_frame frame = {0x10, 1};
    struct vp_sample sample = {.time = 100, .period = 1};
    struct vp_wait wait = {0};
    vp_wait_begin_blind(&wait, &sample);
    sample.frames = &frame;
    sample.frame_count = 1;
    if (peeked_at)
        vp_wait_peeked(&wait, &sample, peeked_at, 30);
    const struct vp_sample *ended = vp_wait_end(&wait, end);
    guint64 period = ended ? ended->period : 0;
    g_assert_false(wait.pending);
    vp_wait_clear(&wait);
    return period;
}

static void test_peeked_wait(void)
{
    g_assert_cmpuint(weigh_peeked_wait(105, 200), ==, 100);
    g_assert_cmpuint(weigh_peeked_wait(105, 110), ==, 30);
    g_assert_cmpuint(weigh_peeked_wait(115, 110), ==, 0);
    g_assert_cmpuint(weigh_peeked_wait(0, 110), ==, 0);
}

static void test_peek_text(void)
{
    uint64_t sp = 0, pc = 0;
    g_assert_cmpint(vp_peek_parse("162 0x1 0x0 0x0 0x2 0x3 0x4 0xbef0 0xb6f2", &sp, &pc), ==,
                    VP_PEEK_ASLEEP);
    g_assert_true(sp == 0xbef0 && pc == 0xb6f2);
    g_assert_cmpint(vp_peek_parse("-1 0x10 0x20", &sp, &pc), ==, VP_PEEK_ASLEEP);
    g_assert_true(sp == 0x10 && pc == 0x20);
    g_assert_cmpint(vp_peek_parse("running", &sp, &pc), ==, VP_PEEK_READY);
    g_assert_cmpint(vp_peek_parse("-1 0x0 0x0", &sp, &pc), ==, VP_PEEK_FAILED);
    g_assert_cmpint(vp_peek_parse("", &sp, &pc), ==, VP_PEEK_FAILED);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/event-spellings", test_event_spellings);
    g_test_add_func("/options", test_options);
    g_test_add_func("/wrong-options", test_wrong_options);
    g_test_add_func("/stat", test_stat);
    g_test_add_func("/maps", test_maps);
    g_test_add_func("/cpu-lists", test_cpu_lists);
    g_test_add_func("/process-names", test_process_names);
    g_test_add_func("/space", test_space);
    g_test_add_func("/ring-wraps", test_ring_wraps);
    g_test_add_func("/brief-sample", test_brief_sample);
    g_test_add_func("/wait", test_wait);
    g_test_add_func("/wait-keeps-frames", test_wait_keeps_frames);
    g_test_add_func("/peeked-wait", test_peeked_wait);
    g_test_add_func("/peek-text", test_peek_text);
    return g_test_run();
}
