#include "episodes.h"

#include <stdlib.h>

/* In periods. docs/zones.md calls a tick late that lasts over 1, or starts over 0.5 after its time.
 */
#define LATE_LENGTH 1.05
#define LATE_DELAY 0.75
#define PUNCTUAL_LENGTH 0.9
#define PUNCTUAL_DELAY 0.4

#define CLEAR_SHARE 0.6  /* of the excess, that a cause must have */
#define STEADY_SHARE 0.5 /* of the ticks, that must follow a period after the one before */

struct truth *truth_read(const char *path)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    struct truth *truth = g_new0(struct truth, 1);
    memcpy(truth, bytes, MIN(size, sizeof *truth));
    g_assert_true(truth->is_complete);
    return truth;
}

static int compare_numbers(gconstpointer a, gconstpointer b)
{
    return *(const int *)a - *(const int *)b;
}

static int quartile(GArray *numbers, guint which)
{
    g_array_sort(numbers, compare_numbers);
    return numbers->len ? g_array_index(numbers, int, numbers->len *which / 4) : 0;
}

/* Returns the usual length of a tick. */
static int measure_pace(TrueLoop *loop, const GPtrArray *ticks)
{
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 1; i < ticks->len; i++) {
        const struct true_tick *tick = ticks->pdata[i], *before = ticks->pdata[i - 1];
        int gap_us = tick->start_us - before->start_us, length_us = tick->end_us - tick->start_us;
        if (tick->waited && tick->due_us > before->end_us)
            g_array_append_val(gaps, gap_us);
        else
            loop->hurried_ticks++;
        g_array_append_val(lengths, length_us);
    }
    loop->ticks = (int)ticks->len;
    loop->period_us = quartile(gaps, 2);
    loop->short_gap_us = quartile(gaps, 1);
    loop->long_gap_us = quartile(gaps, 3);
    guint agreeing = 0;
    for (guint i = 0; i < gaps->len; i++)
        agreeing += abs(g_array_index(gaps, int, i) - loop->period_us) < loop->period_us / 10;
    loop->is_steady = agreeing > STEADY_SHARE * ticks->len;
    return quartile(lengths, 2);
}

/* For how long, at least, the stint's thread had the core within that time. */
static int surely_running_us(const struct true_stint *stint, int from_us, int to_us)
{
    int away_us = stint->to_us - stint->from_us - stint->running_us;
    return overlap_us(stint->from_us, stint->to_us, from_us, to_us) - away_us;
}

static void blame_plant(const struct truth *truth, Episode *episode)
{
    const struct true_plant *plant = episode->plant;
    episode->cause = plant->cause;
    episode->function = plant->function;
    episode->cause_us = plant->spent_us;
    if (plant->stint == NOBODY)
        return;
    const struct true_stint *stint = &truth->stints[plant->stint];
    int culprit_us = g_str_equal(plant->cause, "core")
                         ? surely_running_us(stint, plant->from_us, plant->to_us)
                         : overlap_us(stint->from_us, stint->to_us, plant->from_us, plant->to_us);
    episode->other_thread = truth->threads[stint->thread].name;
    episode->cause_us = MIN(episode->cause_us, culprit_us);
}

static void blame_neighbour(const struct truth *truth, int thread, Episode *episode)
{
    for (int i = 0; i < truth->stint_count; i++) {
        const struct true_stint *stint = &truth->stints[i];
        int taken_us =
            MIN(episode->ready_us, surely_running_us(stint, episode->from_us, episode->to_us));
        if (stint->thread != thread && stint->core != ANY_CORE &&
            stint->core == truth->threads[thread].core && taken_us > episode->cause_us) {
            episode->cause = "core";
            episode->other_thread = truth->threads[stint->thread].name;
            episode->cause_us = taken_us;
        }
    }
}

static void find_cause(const struct truth *truth, int thread, Episode *episode)
{
    for (int i = 0; i < truth->plant_count; i++) {
        const struct true_plant *plant = &truth->plants[i];
        if (plant->thread == thread && plant->from_us >= episode->from_us &&
            plant->from_us < episode->to_us)
            episode->plant = plant;
    }
    if (episode->plant)
        blame_plant(truth, episode);
    else
        blame_neighbour(truth, thread, episode);
    if (!episode->is_late || episode->cause_us < CLEAR_SHARE * episode->excess_us)
        episode->cause = NULL;
}

TrueLoop true_loop_new(const struct truth *truth, int thread)
{
    g_autoptr(GPtrArray) ticks = g_ptr_array_new();
    for (int i = 0; i < truth->tick_count; i++)
        if (truth->ticks[i].thread == thread)
            g_ptr_array_add(ticks, (gpointer)&truth->ticks[i]);
    TrueLoop loop = {g_array_new(FALSE, TRUE, sizeof(Episode)), .is_healthy = TRUE};
    int usual_us = measure_pace(&loop, ticks), free_us = 0;
    double period_us = loop.period_us;

    for (guint i = 0; i < ticks->len;) {
        const struct true_tick *first = ticks->pdata[i], *tick = first;
        Episode episode = {.from_us = CLAMP(first->due_us, free_us, first->start_us)};
        episode.is_late = first->start_us - episode.from_us > LATE_DELAY * period_us;
        do {
            episode.ticks++;
            episode.ready_us += tick->ready_us;
            episode.is_late |= tick->end_us - tick->start_us > LATE_LENGTH * period_us;
            episode.to_us = free_us = tick->end_us;
        } while (++i < ticks->len && !(tick = ticks->pdata[i])->waited);
        /* A recording cannot know when the first was due, nor where the last one ended. */
        episode.is_late &= loop.episodes->len > 0 && i < ticks->len;
        episode.excess_us = episode.to_us - episode.from_us - episode.ticks * usual_us;
        episode.may_be_late = episode.to_us - episode.from_us > PUNCTUAL_LENGTH * period_us ||
                              first->start_us - first->due_us > PUNCTUAL_DELAY * period_us ||
                              (truth->threads[thread].rests &&
                               episode.to_us - episode.from_us > PUNCTUAL_DELAY * period_us);
        /* The program's own tick ends a little before its wait, and may lose the core in between.
         */
        episode.may_be_late |= i < ticks->len && tick->ready_us > PUNCTUAL_DELAY * period_us;
        loop.is_healthy &= !episode.may_be_late;
        find_cause(truth, thread, &episode);
        g_array_append_val(loop.episodes, episode);
    }
    return loop;
}

void true_loop_clear(TrueLoop *loop)
{
    g_clear_pointer(&loop->episodes, g_array_unref);
}
