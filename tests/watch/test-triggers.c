/* When a watch saves, and how it keeps what it has saved. */
#include "vp-store.h"
#include "vp-test.h"
#include "vp-triggers.h"

#include <errno.h>
#include <sys/wait.h>

#define MS G_GUINT64_CONSTANT(1000000)
#define SECOND (1000 * MS)
#define FAR_LATE 256
#define LAST (30 * SECOND)

static void test_choice(void)
{
    struct vp_trigger_choice choice;
    char error[VP_TRIGGER_TEXT_SIZE];
    g_assert_true(vp_trigger_choose(
        &choice, (const char *[]){"late=2.5,cpu=150", "memory=300", "temperature=70.5", NULL},
        error));
    g_assert_true(choice.late && !choice.exit);
    g_assert_cmpfloat(choice.late_ms, ==, 2.5);
    g_assert_cmpfloat(choice.cpu_percent, ==, 150);
    g_assert_cmpfloat(choice.memory_mb, ==, 300);
    g_assert_cmpfloat(choice.temperature_c, ==, 70.5);

    static const char *const WRONG[] = {"",        "lat",       "lately",     "exit=1",
                                        "cpu",     "cpu=",      "cpu=0",      "late=-1",
                                        "cpu=1e3", "cpu=1.2.3", "late,,exit", "none=1"};
    for (gsize i = 0; i < G_N_ELEMENTS(WRONG); i++) {
        g_assert_false(vp_trigger_choose(&choice, (const char *[]){WRONG[i], NULL}, error));
        vp_assert_contains(error, "trigger");
    }
}

typedef struct {
    guint catches, news, far_late;
    guint64 pulled, saved;
    guint64 longest_wait[VP_TRIGGER_KIND_COUNT];
} Tally;

static void save_if_due(struct vp_triggers *triggers, guint64 now, Tally *tally)
{
    if (now < vp_triggers_due(triggers))
        return;
    const struct vp_batch *batch = vp_triggers_batch(triggers);
    g_assert_cmpuint(batch->count, <=, VP_MAX_TRIGGERS);
    for (const struct vp_trigger_entry *each = batch->entries; each < batch->entries + batch->count;
         each++) {
        g_assert_cmpuint(vp_triggers_needed_from(triggers, now), <=, each->from_ns - LAST);
        tally->longest_wait[each->kind] = MAX(tally->longest_wait[each->kind], now - each->to_ns);
        tally->saved += 1 + each->repeats;
        tally->far_late += each->value == FAR_LATE;
    }
    tally->catches++;
    tally->news += batch->is_news;
    vp_triggers_settle(triggers, now);
}

static void pull(struct vp_triggers *triggers, enum vp_trigger_kind kind, guint64 now, gint64 value,
                 const char *subject, Tally *tally)
{
    vp_triggers_pull(triggers, (struct vp_trigger_entry){kind, now, now, 1, 1, value, subject});
    tally->pulled++;
}

/* An hour of late ticks of many loops, with a crash and a snapshot now and then. */
static void test_storm(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autofree struct vp_triggers *triggers = vp_triggers_new((struct vp_trigger_choice){0}, LAST);
    Tally tally = {0};
    guint rare = 0;
    guint64 now = 2 * LAST;
    for (guint step = 1; step <= 36000; step++, now += 100 * MS) {
        char name[8];
        g_snprintf(name, sizeof name, "%d", g_rand_int_range(rand, 0, 60));
        pull(triggers, VP_TRIGGER_LATE, now, g_rand_int_range(rand, 10, 20), name, &tally);
        if (step % 3001 == 0)
            pull(triggers, rare++ % 2 ? VP_TRIGGER_CRASH : VP_TRIGGER_SNAPSHOT, now, 0, "", &tally);
        save_if_due(triggers, now, &tally);
    }
    g_assert_cmpuint(tally.catches, >=, rare + 4);
    g_assert_cmpuint(tally.catches, <=, 3600 * SECOND / LAST / 2);

    /* Each loop's next one brings the count of those that were passed over. */
    now += 3600 * SECOND;
    for (guint loop = 0; loop < 60; loop++)
        pull(triggers, VP_TRIGGER_LATE, now, 10, vp_test_format("%u", loop), &tally);
    save_if_due(triggers, vp_triggers_due(triggers), &tally);
    g_assert_cmpuint(tally.saved, ==, tally.pulled);
    g_assert_cmpuint(tally.longest_wait[VP_TRIGGER_LATE], <=, LAST);
    g_assert_cmpuint(tally.longest_wait[VP_TRIGGER_CRASH], <=, SECOND);
    g_assert_cmpuint(tally.longest_wait[VP_TRIGGER_SNAPSHOT], <=, SECOND);
}

/* Returns whether its catch is news. */
static gboolean catch_one(struct vp_triggers *triggers, guint64 *now, gint64 value,
                          const char *name)
{
    Tally tally = {0};
    *now += 10 * LAST;
    pull(triggers, VP_TRIGGER_LATE, *now, value, name, &tally);
    save_if_due(triggers, *now + SECOND - 1, &tally);
    g_assert_cmpuint(tally.catches, ==, 0);
    save_if_due(triggers, *now + SECOND, &tally);
    g_assert_cmpuint(tally.catches, ==, 1);
    return tally.news > 0;
}

static void test_news(void)
{
    g_autofree struct vp_triggers *triggers = vp_triggers_new((struct vp_trigger_choice){0}, LAST);
    guint64 now = 0;
    for (guint i = 0; i < 10; i++)
        g_assert_cmpint(catch_one(triggers, &now, 100 + i, "lights"), ==, i < 3);
    g_assert_true(catch_one(triggers, &now, 5, "motors"));
    g_assert_true(catch_one(triggers, &now, 300, "lights"));
    g_assert_false(catch_one(triggers, &now, 300, "lights"));
}

static void test_pause(void)
{
    g_autofree struct vp_triggers *triggers = vp_triggers_new((struct vp_trigger_choice){0}, LAST);
    Tally tally = {0};
    guint64 now = 2 * LAST;
    for (guint i = 0; i < 20; i++)
        pull(triggers, VP_TRIGGER_LATE, now, 10, "eyes", &tally);
    save_if_due(triggers, now += SECOND, &tally);
    pull(triggers, VP_TRIGGER_LATE, now, 20, "eyes", &tally);
    g_assert_cmpuint(vp_triggers_due(triggers), ==, G_MAXUINT64);

    pull(triggers, VP_TRIGGER_LATE, now, 10, "wheels", &tally);
    save_if_due(triggers, now += SECOND, &tally);
    pull(triggers, VP_TRIGGER_LATE, now, 22, "eyes", &tally);
    save_if_due(triggers, now + SECOND, &tally);
    g_assert_cmpuint(tally.catches, ==, 3);
    g_assert_cmpuint(tally.saved, ==, tally.pulled);
}

/* For ten days, the eyes are a little late every 5 s. Once a day the wheels are late eight times,
 * and later the eyes are as late as they were at the start. */
static void test_rare_beside_habit(void)
{
    g_autofree struct vp_triggers *triggers = vp_triggers_new((struct vp_trigger_choice){0}, LAST);
    Tally tally = {0};
    for (guint64 second = 0, now = 2 * LAST; second < 10 * 86400; second++, now += SECOND) {
        guint time = second % 86400;
        bool are_wheels = time == 40001, are_eyes = second == 0 || time == 60001;
        guint64 caught = tally.far_late;
        for (guint i = 0; i < 8U * are_wheels + are_eyes; i++)
            pull(triggers, VP_TRIGGER_LATE, now, FAR_LATE, are_wheels ? "wheels" : "eyes", &tally);
        if (second % 5 == 0)
            pull(triggers, VP_TRIGGER_LATE, now, 6, "eyes", &tally);
        save_if_due(triggers, now + SECOND, &tally);
        g_assert_cmpint(tally.far_late > caught, ==, are_wheels || are_eyes);
    }
    g_assert_cmpuint(tally.catches, <, 10 * 30);
}

static void test_bound(void)
{
    static const gint64 LEVELS[] = {10, 101, 120, 99, 101, 90, 100, 101};
    g_autofree struct vp_triggers *triggers = vp_triggers_new((struct vp_trigger_choice){0}, LAST);
    bool is_past = false;
    for (gsize i = 0; i < G_N_ELEMENTS(LEVELS); i++)
        vp_triggers_bound(triggers,
                          (struct vp_trigger_entry){VP_TRIGGER_CPU, i, i, .value = LEVELS[i], ""},
                          100, &is_past);
    const struct vp_batch *batch = vp_triggers_batch(triggers);
    g_assert_cmpuint(batch->count, ==, 2);
    g_assert_cmpuint(batch->entries[0].to_ns, ==, 1);
    g_assert_cmpuint(batch->entries[1].to_ns, ==, 7);
}

enum {
    CATCH_SIZE = 200000
};

/* Writes a byte to `fd` for each that is saved. */
static _Noreturn void save_for_ever(const struct vp_store *store, guint round, int fd)
{
    static guint8 bytes[CATCH_SIZE];
    if (vp_store_lock(store) < 0)
        _exit(1);
    for (guint count = 0;; count++) {
        char name[32], path[PATH_MAX];
        g_snprintf(name, sizeof name, "%u-%u.vprof", round, count);
        if (vp_store_save(store, name, &(struct vp_buffer){bytes, CATCH_SIZE}, true, path) ||
            write(fd, "", 1) != 1)
            _exit(1);
    }
}

static void test_kill_while_saving(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    struct vp_store store;
    vp_store_find(&store, vp_test_path("home"));
    for (guint round = 0; round < 40; round++) {
        int ends[2], status;
        g_assert_no_errno(pipe(ends));
        pid_t child = fork();
        if (!child)
            save_for_ever(&store, round, ends[1]);
        close(ends[1]);
        gsize finished = (gsize)read(ends[0], &(char){0}, 1);
        g_assert_cmpint(vp_store_watcher(&store), ==, child);
        g_assert_cmpint(vp_store_lock(&store), ==, -EBUSY);
        g_usleep((gulong)g_rand_int_range(rand, 0, 3000));
        kill(child, SIGKILL);
        waitpid(child, &status, 0);
        g_assert_true(WIFSIGNALED(status));
        while (read(ends[0], &(char){0}, 1) == 1)
            finished++;
        close(ends[0]);

        VP_AUTO_CATCHES list = vp_store_list(&store);
        g_assert_cmpuint(list.count - finished, <=, 1);
        g_assert_false(vp_store_allows(&store, (struct vp_quota){list.count, G_MAXUINT32}, 0));
        g_assert_false(
            vp_store_allows(&store, (struct vp_quota){9999, list.count * CATCH_SIZE}, 1));
        VP_ARRAY_EACH(each, list)
        {
            g_assert_cmpuint(each->size, ==, CATCH_SIZE);
            g_assert_cmpint(vp_store_remove(&store, strrchr(each->path, '/') + 1), ==, 0);
        }
    }
    vp_store_tidy(&store);
    g_assert_false(g_file_test(vp_test_path("home"), G_FILE_TEST_EXISTS));
}

static void test_foreign_folder(void)
{
    struct vp_store store;
    const char *victim = vp_test_write_file(vp_test_path("elsewhere/a.vprof"), "kept");
    g_assert_no_errno(symlink(vp_test_path("elsewhere"), vp_test_path("link")));
    vp_store_find(&store, vp_test_path("link"));
    char path[PATH_MAX];
    g_assert_cmpint(vp_store_lock(&store), <, 0);
    g_assert_cmpint(vp_store_save(&store, "a.vprof", &(struct vp_buffer){0}, true, path), <, 0);
    vp_store_find(&store, vp_test_path("home"));
    vp_store_remove(&store, "../elsewhere/a.vprof");
    g_autofree char *text = vp_test_read_file(victim);
    g_assert_cmpstr(text, ==, "kept");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/triggers/choice", test_choice);
    g_test_add_func("/triggers/storm", test_storm);
    g_test_add_func("/triggers/news", test_news);
    g_test_add_func("/triggers/pause", test_pause);
    g_test_add_func("/triggers/rare-beside-habit", test_rare_beside_habit);
    g_test_add_func("/triggers/bound", test_bound);
    g_test_add_func("/store/kill-while-saving", test_kill_while_saving);
    g_test_add_func("/store/foreign-folder", test_foreign_folder);
    return g_test_run();
}
