#include "judge.h"

#include "episodes.h"
#include "vp-test-cli.h"
#include "withheld.h"

#include <json-glib/json-glib.h>
#include <math.h>

#define PERIOD_ERROR 0.02
#define LIFE_ERROR 0.01
#define COUNT_ERROR 0.02

enum {
    EDGE_TICKS = 2, /* a loop's first and last may be counted or not */
};

typedef struct {
    Score *score;
    const struct truth *truth;
    const char *folder, *symfs;
    JsonObject *explanation, *info;
    GArray *withheld;
    double offset_us; /* the program's clock at the recording's start */
} Trial;

#define fault(trial, ...) g_string_append_printf((trial)->score->faults, " FAULT: " __VA_ARGS__)
#define number json_object_get_double_member
#define text json_object_get_string_member

/* Those of an array, and then NULL. The test owns the list. */
static JsonObject **objects(JsonObject *parent, const char *key)
{
    JsonArray *array = json_object_get_array_member(parent, key);
    JsonObject **list = g_new0(JsonObject *, json_array_get_length(array) + 1);
    for (guint i = 0; i < json_array_get_length(array); i++)
        list[i] = json_array_get_object_element(array, i);
    g_test_queue_free(list);
    return list;
}

/* The test owns the answer. */
static JsonObject *ask(const Trial *trial, const char *command)
{
    JsonNode *root = json_from_string(
        run_format("vicprof %s '%s/run.vprof' --json %s", command, trial->folder, trial->symfs),
        NULL);
    g_assert_nonnull(root);
    g_test_queue_destroy((GDestroyNotify)json_node_unref, root);
    return json_node_get_object(root);
}

/* By the first line of `perf script` text: "planted 170/170 [000] 1.783619: ..." */
static void set_clocks(Trial *trial)
{
    const char *script = run_format("vicprof export '%s/run.vprof' %s --event off-cpu --focus "
                                    "await_end --format script -o -",
                                    trial->folder, trial->symfs);
    double mark_s = g_ascii_strtod(strchr(script, ']') + 1, NULL);
    double start_ns =
        g_ascii_strtod(text(json_object_get_object_member(trial->info, "info"), "start_ns"), NULL);
    trial->offset_us = trial->truth->mark_us - (mark_s * 1e6 - start_ns / 1e3);
}

static int verdict_overlap_us(const Trial *trial, JsonObject *verdict, int from_us, int to_us)
{
    double start_us = number(verdict, "start_s") * 1e6 + trial->offset_us;
    return overlap_us((int)start_us, (int)(start_us + number(verdict, "duration_ms") * 1000),
                      from_us, to_us);
}

static const Episode *nearest_episode(const Trial *trial, const TrueLoop *loop, JsonObject *verdict)
{
    const Episode *nearest = NULL;
    int most_us = G_MININT;
    for (guint i = 0; i < loop->episodes->len; i++) {
        const Episode *episode = &g_array_index(loop->episodes, Episode, i);
        int shared_us = verdict_overlap_us(trial, verdict, episode->from_us, episode->to_us);
        if (shared_us > most_us) {
            most_us = shared_us;
            nearest = episode;
        }
    }
    return nearest;
}

static const char *describe(const Trial *trial, const struct true_thread *thread,
                            const Episode *episode, JsonObject *verdict)
{
    const char *own = vp_test_format(
        "%s (%s) at %.4f s: %d ticks in %.1f ms, %.1f ready, %.1f by %s in %s, of %s", thread->name,
        thread->manner, (episode->from_us - trial->offset_us) / 1e6, episode->ticks,
        (episode->to_us - episode->from_us) / 1e3, episode->ready_us / 1e3, episode->cause_us / 1e3,
        episode->plant ? episode->plant->kind : "no plant", episode->function ?: "-",
        episode->other_thread ?: "-");
    if (!verdict)
        return own;
    return vp_test_format(
        "%s; explain has at %.4f s: %.1f running, %.1f ready, %.1f blocked, by %s in %s, of %s",
        own, number(verdict, "start_s"), number(verdict, "running_ms"), number(verdict, "ready_ms"),
        number(verdict, "blocked_ms"), text(verdict, "cause"), text(verdict, "function") ?: "-",
        text(verdict, "other_thread") ?: "-");
}

static gboolean contradicts(const char *said, const char *expected)
{
    return said && g_strcmp0(said, expected) != 0;
}

static Tally grade(const Episode *episode, JsonObject *verdict)
{
    if (!verdict)
        return (Tally){.missed = 1};
    const char *function = episode->function ? text(verdict, "function") : NULL;
    const char *other = text(verdict, "other_thread");
    if (g_str_equal(text(verdict, "cause"), "unknown"))
        return (Tally){.unsure = 1};
    if (contradicts(text(verdict, "cause"), episode->cause) ||
        contradicts(function, episode->function) || contradicts(other, episode->other_thread))
        return (Tally){.wrong = 1};
    gboolean is_whole = !function == !episode->function && !other == !episode->other_thread;
    return (Tally){.right = is_whole, .unsure = !is_whole};
}

static gboolean alarm_names(const Trial *trial, const char *kind, const char *const *threads)
{
    for (JsonObject **alarm = objects(trial->explanation, "alarms"); *alarm; alarm++) {
        gboolean fits = g_str_equal(text(*alarm, "kind"), kind);
        for (const char *const *name = threads; fits && *name; name++) {
            fits = FALSE;
            for (JsonObject **thread = objects(*alarm, "threads"); *thread; thread++)
                fits |= g_str_equal(text(*thread, "thread"), *name);
        }
        if (fits)
            return TRUE;
    }
    return FALSE;
}

static void judge_episode(Trial *trial, const struct true_thread *thread, const Episode *episode,
                          JsonObject *verdict)
{
    Score *score = trial->score;
    if (!episode->cause) {
        score->drowned += episode->plant != NULL;
        score->unexplained += !episode->plant && episode->is_late;
        return;
    }
    Tally result = grade(episode, verdict);
    const char *kind = episode->plant ? episode->plant->kind : "bystander";
    if (result.right && g_str_equal(kind, "inversion") &&
        !alarm_names(trial, "priority-inversion",
                     (const char *[]){thread->name, episode->other_thread, NULL}))
        fault(trial, "no inversion is named for %s", describe(trial, thread, episode, verdict));
    if (!result.right)
        g_test_message("%s: %s",
                       result.wrong    ? "WRONG"
                       : result.missed ? "MISSED"
                                       : "UNSURE",
                       describe(trial, thread, episode, verdict));
    tally_add(episode->plant ? &score->planted : &score->bystanders, result);
    if (!g_hash_table_contains(score->kinds, kind))
        g_hash_table_insert(score->kinds, g_strdup(kind), g_new0(Tally, 1));
    tally_add(g_hash_table_lookup(score->kinds, kind), result);
}

/* Whether most of what it has for the thread's running was a turn that the kernel withheld. */
static gboolean is_misled(const Trial *trial, const struct true_thread *thread, JsonObject *verdict)
{
    for (guint i = 0; i < trial->withheld->len; i++) {
        const Withheld *turn = &g_array_index(trial->withheld, Withheld, i);
        if (turn->tid == thread->tid &&
            verdict_overlap_us(trial, verdict, turn->from_us, turn->to_us) >
                number(verdict, "running_ms") * 1000 / 2)
            return TRUE;
    }
    return FALSE;
}

/* Of an episode's verdicts, the one that has most of its plant counts. */
static void match_verdict(Trial *trial, const struct true_thread *thread, const TrueLoop *loop,
                          JsonObject *verdict, GHashTable *verdicts)
{
    const Episode *episode = nearest_episode(trial, loop, verdict);
    if (!episode->may_be_late && is_misled(trial, thread, verdict)) {
        g_test_message("MISLED: %s", describe(trial, thread, episode, verdict));
        trial->score->misled++;
    } else if (!episode->may_be_late && loop->is_healthy) {
        fault(trial, "its loop was healthy: %s", describe(trial, thread, episode, verdict));
    } else if (!episode->may_be_late) {
        g_test_message("WRONG: it was not late: %s", describe(trial, thread, episode, verdict));
        trial->score->false_alarms++;
    }
    int from_us = episode->plant ? episode->plant->from_us : episode->from_us;
    int to_us = episode->plant ? episode->plant->to_us : episode->to_us;
    JsonObject *rival = g_hash_table_lookup(verdicts, episode);
    if (!rival || verdict_overlap_us(trial, verdict, from_us, to_us) >
                      verdict_overlap_us(trial, rival, from_us, to_us))
        g_hash_table_insert(verdicts, (gpointer)episode, verdict);
}

static void judge_loop(Trial *trial, int index)
{
    const struct true_thread *thread = &trial->truth->threads[index];
    g_auto(TrueLoop) loop = true_loop_new(trial->truth, index);
    if (!loop.is_steady) {
        g_test_message("%s (%s) kept no rhythm", thread->name, thread->manner);
        return;
    }
    g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
    int ticks = 0;
    for (JsonObject **found = objects(trial->explanation, "loops"); *found; found++) {
        if ((int)number(*found, "tid") != thread->tid)
            continue;
        ticks += (int)number(*found, "ticks");
        double period_us = number(*found, "period_ms") * 1000;
        if (period_us < (1 - PERIOD_ERROR) * loop.short_gap_us ||
            period_us > (1 + PERIOD_ERROR) * loop.long_gap_us)
            fault(trial, "%s (%s) has a period of %.3f ms, not %.3f", thread->name, thread->manner,
                  loop.period_us / 1e3, number(*found, "period_ms"));
        for (JsonObject **verdict = objects(*found, "late"); *verdict; verdict++)
            match_verdict(trial, thread, &loop, *verdict, verdicts);
    }
    /* Ticks without a rest between them can only be estimated, and an overrun may hide some. */
    int unseen = loop.hurried_ticks;
    for (guint i = 0; i < loop.episodes->len; i++) {
        const Episode *episode = &g_array_index(loop.episodes, Episode, i);
        unseen += MAX((episode->to_us - episode->from_us) / loop.period_us + 1 - episode->ticks, 0);
    }
    for (JsonObject **gap = objects(trial->info, "stretches_without_states"); *gap; gap++)
        unseen += 2 + (int)((number(*gap, "to_s") - number(*gap, "from_s")) * 1e6 / loop.period_us);
    if (abs(ticks - loop.ticks) > EDGE_TICKS + unseen + COUNT_ERROR * loop.ticks)
        fault(trial, "%s (%s) had %d ticks, %d of them unseen, not %d", thread->name,
              thread->manner, loop.ticks, unseen, ticks);

    for (guint i = 0; i < loop.episodes->len; i++) {
        const Episode *episode = &g_array_index(loop.episodes, Episode, i);
        judge_episode(trial, thread, episode, g_hash_table_lookup(verdicts, episode));
    }
    trial->score->loops++;
    trial->score->ticks += (guint)loop.ticks;
    trial->score->healthy_loops += loop.is_healthy;
}

static void judge_loops(Trial *trial)
{
    for (int i = 0; i < trial->truth->thread_count; i++) {
        const struct true_thread *thread = &trial->truth->threads[i];
        if (thread->role == ROLE_PLANTED_LOOP || thread->role == ROLE_HEALTHY_LOOP) {
            judge_loop(trial, i);
            continue;
        }
        for (JsonObject **found = objects(trial->explanation, "loops"); *found; found++)
            if (thread->role != ROLE_SERVER && (int)number(*found, "tid") == thread->tid)
                fault(trial, "%s has no rhythm, but is given %.0f ticks of %.1f ms", thread->name,
                      number(*found, "ticks"), number(*found, "period_ms"));
    }
}

static void judge_deadlock(Trial *trial)
{
    const char *cycle[MOST_THREADS + 1] = {NULL};
    guint length = 0;
    for (int i = 0; i < trial->truth->thread_count; i++)
        if (trial->truth->threads[i].role == ROLE_DEADLOCKED)
            cycle[length++] = trial->truth->threads[i].name;
    if (alarm_names(trial, "deadlock", cycle) != (length > 0))
        fault(trial, "%s", length ? "the deadlock is not named" : "there was no deadlock");
    trial->score->deadlocks += length > 0;
}

static double of_thread(JsonObject **rows, int tid, const char *key)
{
    for (; *rows; rows++)
        if (json_object_get_int_member_with_default(*rows, "tid", 0) == tid)
            return number(*rows, key);
    return 0;
}

/* The kernel knows of every wake-up, so its ready time must lie within the bounds that are given.
 * But it counts from when a timer has fired, not from when that was due. */
static void judge_states(Trial *trial)
{
    JsonObject *report = ask(trial, "report --event wall --sort tid");
    JsonObject **walls = objects(*objects(report, "events"), "rows");
    JsonObject **states = objects(trial->info, "thread_states");
    for (int i = 0; i < trial->truth->thread_count; i++) {
        const struct true_thread *thread = &trial->truth->threads[i];
        if (thread->role == ROLE_RIVAL || thread->role == ROLE_DEADLOCKED)
            continue;
        double life_ms = (thread->died_us - thread->born_us) / 1e3, slack_ms = LIFE_ERROR * life_ms;
        double wall_ms = of_thread(walls, thread->tid, "period_sum") / 1e6;
        double least_ms = of_thread(states, thread->tid, "ready_s") * 1e3;
        double most_ms = least_ms + of_thread(states, thread->tid, "doubt_s") * 1e3;
        double sum_ms = least_ms + of_thread(states, thread->tid, "running_s") * 1e3 +
                        of_thread(states, thread->tid, "blocked_s") * 1e3;
        if (fabs(wall_ms - life_ms) > slack_ms || fabs(sum_ms - life_ms) > slack_ms)
            fault(trial, "%s lived %.1f ms, but has %.1f of wall time and %.1f of states",
                  thread->name, life_ms, wall_ms, sum_ms);
        double ready_ms = thread->ready_us / 1e3;
        slack_ms += of_thread(states, thread->tid, "estimated_s") * 1e3;
        trial->score->threads++;
        gboolean is_too_little = trial->score->has_prompt_timers && ready_ms < least_ms - slack_ms;
        if (ready_ms >= 0 && (is_too_little || ready_ms > most_ms + slack_ms)) {
            g_test_message("WRONG: %s (%s) was ready for %.1f ms, not %.1f to %.1f", thread->name,
                           thread->manner, ready_ms, least_ms, most_ms);
            trial->score->out_of_bounds++;
        }
    }
}

void judge_recording(Score *score, const char *folder, const char *symfs)
{
    g_autofree struct truth *truth = truth_read(vp_test_format("%s/truth", folder));
    g_autoptr(GArray) withheld = withheld_read(folder, truth);
    Trial trial = {score, truth, folder, symfs, .withheld = withheld};
    trial.explanation = ask(&trial, "explain");
    trial.info = ask(&trial, "info");
    set_clocks(&trial);
    judge_loops(&trial);
    judge_deadlock(&trial);
    judge_states(&trial);
}

Score score_new(void)
{
    return (Score){.kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                   .faults = g_string_new(NULL)};
}

void score_clear(Score *score)
{
    g_hash_table_unref(score->kinds);
    g_string_free(score->faults, TRUE);
}
