/* A tick runs from when its thread gets a core after the idle wait until it is back in that wait.
 *
 *     ... idle wait ...|.. ready ..|=== running, and other waits ===|... idle wait ...
 *                     due        start                             end
 *
 * It is due at the wait's deadline. Without one it is due a period after the tick before, or when
 * it was woken if that is near. It is late if it ends over its budget after that, or starts over
 * half a period after. The budget is the period; after a sleep of one length it is the usual tick
 * and half a period, which makes the gap that much longer than usual. */
#include "vp-loop-ticks.h"

#include "vp-loop-slices.h"
#include "vp-loop-turns.h"

#include <math.h>

#define ON_THE_BEAT 0.1
#define ON_SCHEDULE 0.03
/* A thread that has ended was only winding down, unless it was stuck for this long. */
#define LEAST_HANG_NS 500e6
#define LEAST_HANG_PERIODS 5
/* It was killed in a wait if it ran no longer than this afterwards. */
#define MOST_DYING_NS 20e6
#define LEAST_OF_LIFE 0.05
#define NO_REST_NS 200e3
#define LEAST_SLACK_NS 100e3
#define NEAR_THE_END_NS 1e6

enum {
    MOST_PIECES = 64,
    MANY_TICKS = 25,
};

typedef struct {
    const VpWaits *waits;
    VpIdle idle;
    VpModes modes;
    VpTurnFinder *turns;
    double budget; /* that the user gave, or 0 */
    VpFoundLoop loops[VP_MAX_MODES];

    /* Of the latest tick. */
    VpFoundLoop *loop; /* NULL before the first */
    double start;
    gboolean follows_loss;

    /* Of the latest wake-up. */
    double resumed;
    double phase; /* a period before the next is due; NAN if that is not known */
    gboolean was_late;
    int kept_schedules; /* overruns after which the loop kept its schedule, less the others */
} Walk;

static double budget_of(const Walk *walk, const VpRhythm *rhythm)
{
    if (walk->budget)
        return walk->budget;
    double budget = vp_rhythm_drifts(rhythm) ? 1.5 * rhythm->period - rhythm->rest : rhythm->period;
    double unit = pow(10, floor(log10(MAX(budget, 1e3))) - 2);
    return MAX(round(budget / unit), 1) * unit;
}

/* By how much a tick may start late. A gap within the budget is no fault. */
static double tolerance_of(const Walk *walk, const VpRhythm *rhythm)
{
    return rhythm->period ? MAX(rhythm->period / 2, walk->budget - rhythm->period) : walk->budget;
}

static VpFoundTick *latest_tick(const Walk *walk)
{
    return &walk->loop->ticks.at[walk->loop->ticks.len - 1];
}

static void add_tick(Walk *walk, guint mode, guint32 thread, VpStretch turn)
{
    const VpRhythm *rhythm = &walk->modes.at[mode];
    double lead = turn.start - turn.due, length = turn.end - turn.start;
    double budget = budget_of(walk, rhythm);
    gboolean lead_counts = lead > tolerance_of(walk, rhythm) ||
                           (lead + length > budget && (length <= budget || lead > budget / 10));
    if (walk->loop) {
        latest_tick(walk)->beat.gap_ns = (guint64)(turn.start - walk->start);
        latest_tick(walk)->beat.flags = walk->follows_loss ? VP_BEAT_IN_DOUBT : 0;
    }
    VpFoundTick tick = {
        {vp_waits_ns(walk->waits, turn.start), (guint64)length, .thread = thread},
        {.delay_ns = lead_counts ? (guint64)lead : 0, .flags = VP_BEAT_LAST},
    };
    walk->loop = &walk->loops[mode];
    vp_table_add(walk->loop->ticks, tick);
    walk->start = turn.start;
    walk->follows_loss = FALSE;
}

static void add_stretch(Walk *walk, guint mode, const VpWait *wait, VpStretch stretch)
{
    const VpRhythm *rhythm = &walk->modes.at[mode];
    guint32 thread =
        walk->waits->spells.at[MIN(wait->last_spell + 1, walk->waits->spells.len - 1)].thread;
    g_autoptr(GArray) starts = NULL;
    if (rhythm->period && !vp_rhythm_drifts(rhythm) && stretch.end - stretch.due > rhythm->period)
        starts = vp_turns_find(walk->turns, rhythm, stretch);
    for (guint i = 0; starts && i < starts->len; i++) {
        double next = g_array_index(starts, double, i);
        add_tick(walk, mode, thread, (VpStretch){stretch.due, stretch.start, next});
        stretch.due = stretch.start = next;
    }
    add_tick(walk, mode, thread, stretch);
}

/* When a wait that begins then should end; NAN if nothing tells. */
static double expect(const Walk *walk, const VpRhythm *rhythm, double from)
{
    if (!rhythm->period || isnan(walk->phase))
        return NAN;
    if (vp_rhythm_drifts(rhythm))
        return from + rhythm->rest;
    /* After an overrun, a loop may wait for its next slot. A source's beat is known less well, so a
     * long tick that ends just before it may have taken the next item too. */
    double slack =
        rhythm->is_timed || from - walk->phase < 2 * rhythm->busy ? 0 : rhythm->period / 4;
    return (from + slack > walk->phase + rhythm->period ? from : walk->phase) + rhythm->period;
}

/* A sleep until a time that has passed may still leave the core. Unlike one that a signal ends, it
 * is over at once, or a tick's work follows. */
static gboolean is_catching_up(const Walk *walk, const VpRhythm *rhythm, const VpWait *wait)
{
    return vp_reason_is_sleep(walk->idle.site.kind) &&
           (wait->woken - wait->from < NO_REST_NS ||
            wait[1].from - wait->to > MAX(rhythm->busy / 2, NO_REST_NS));
}

/* The last of the waits that are one rest with `first`, as the wake-ups between are no ticks. */
static guint32 find_last_piece(const Walk *walk, const VpRhythm *rhythm, guint32 first)
{
    const VpWait *at = walk->idle.waits.at;
    double expected = expect(walk, rhythm, at[first].from), slack = ON_THE_BEAT * rhythm->period;
    if (!rhythm->by_timeout &&
        (walk->was_late || !(at[first].from <= walk->phase + rhythm->period)))
        return first;
    expected = isnan(expected) ? at[first].from + rhythm->period : expected;
    guint32 best = first, i = first;
    for (; i + 1 < walk->idle.waits.len && i < first + MOST_PIECES; i++) {
        if (rhythm->by_timeout ? at[i].flags & VP_PAUSE_TIMED_OUT : at[i].woken >= expected)
            break;
        if (at[i + 1].from > expected + slack || is_catching_up(walk, rhythm, &at[i]))
            break;
        /* It ended on the beat and the next does not, so its deadline was only misread. */
        if (fabs(at[i].woken - expected) <= slack &&
            at[i + 1].woken > expected + rhythm->period / 2)
            break;
        double miss = fabs(at[i + 1].woken - expected);
        if (miss <= slack && miss < fabs(at[best].woken - expected))
            best = i + 1;
    }
    return rhythm->by_timeout ? i : best;
}

static gboolean keeps_schedule(const Walk *walk)
{
    return walk->kept_schedules > 0 || !vp_reason_is_sleep(walk->idle.site.kind);
}

/* After an overrun: the next slot of the old schedule, if the wait is likely to have ended in it.
 */
static double find_slot(Walk *walk, double period, const VpWait *wait)
{
    double slot = walk->phase + ceil((wait->from - walk->phase) / period) * period;
    double slack = ON_SCHEDULE * period + LEAST_SLACK_NS;
    if (wait->woken - wait->asleep <= ON_THE_BEAT * period) {
        gboolean kept = fabs(remainder(wait->woken - walk->phase, period)) <= slack;
        walk->kept_schedules += kept ? 1 : -1;
        return NAN;
    }
    gboolean is_late_anyway = wait->to - wait->from > 1.5 * period;
    return keeps_schedule(walk) && slot >= wait->asleep - slack &&
                   (is_late_anyway || walk->idle.site.kind == VP_REASON_TIMER)
               ? slot
               : NAN;
}

static double find_due(Walk *walk, const VpRhythm *rhythm, const VpWait *wait)
{
    double expected = expect(walk, rhythm, wait->from), period = rhythm->period;
    if (period && !vp_rhythm_drifts(rhythm) && wait->from > walk->phase + period)
        expected = fmin(expected, find_slot(walk, period, wait));
    /* A source that has slipped once keeps its new beat. */
    gboolean has_slipped =
        walk->was_late && fabs(wait->to - walk->resumed - period) <= ON_THE_BEAT * period;
    /* A timeout that only guards against silence is no deadline of the loop's. */
    gboolean is_own_choice = wait->flags & VP_PAUSE_TIMED_OUT && rhythm->is_timed;
    double woken = wait->woken, due = woken;
    if (!isnan(expected) && !is_own_choice && !has_slipped) {
        due = woken = CLAMP(expected, wait->asleep, wait->woken);
        if (!vp_reason_is_sleep(walk->idle.site.kind) && wait->to - expected > period / 2)
            due = MIN(due, MAX(expected, wait->from));
    }
    walk->resumed = wait->to;
    walk->was_late = wait->to - due > period / 2;
    /* An error in the period must not add up while wake-ups are in doubt. */
    walk->phase = woken + (walk->was_late ? 0 : (wait->woken - woken) / 4);
    return due;
}

/* The longest pause from that spell on, or NULL. */
static const VpSpell *find_longest_pause(const VpWaits *waits, guint32 first)
{
    const VpSpell *longest = NULL;
    for (const VpSpell *spell = waits->spells.at + first;
         spell < waits->spells.at + waits->spells.len; spell++)
        if (spell->state == VP_STATE_BLOCKED &&
            (!longest || spell->to_ns - spell->from_ns > longest->to_ns - longest->from_ns))
            longest = spell;
    return longest;
}

static gboolean outlives_recording(const VpWaits *waits)
{
    const VpProfile *profile = waits->profile;
    const char *command_end = vp_profile_get_info(profile, "command_end");
    const VpSpell *last = &waits->spells.at[waits->spells.len - 1];
    if (command_end && !g_str_equal(command_end, "stopped"))
        return FALSE;
    return (last->pause != VP_NONE && profile->pauses.at[last->pause].flags & VP_PAUSE_OPEN) ||
           vp_waits_ns(waits, waits->end.to + NEAR_THE_END_NS) >= profile->end_ns;
}

/* Whether what follows the last idle wait is a tick, and not what a thread does after its loop. */
static gboolean is_open_tick(const Walk *walk, const VpRhythm *rhythm, const VpWait *wait,
                             double due)
{
    const VpWaits *waits = walk->waits;
    double length = waits->end.to - due;
    gboolean lives = outlives_recording(waits);
    if (length <= budget_of(walk, rhythm))
        return lives;
    gboolean is_long = length > MAX(LEAST_HANG_NS, LEAST_HANG_PERIODS * rhythm->period);
    const VpSpell *pause = find_longest_pause(waits, wait->last_spell + 1);
    enum vp_reason_kind kind =
        pause ? vp_spell_reason(waits->profile, pause)->kind : VP_REASON_UNKNOWN;
    if (pause && 2 * (double)(pause->to_ns - pause->from_ns) > length) {
        gboolean was_killed = pause->to_ns >= vp_waits_ns(waits, waits->end.to - MOST_DYING_NS) &&
                              !(waits->profile->pauses.at[pause->pause].flags & VP_PAUSE_TIMED_OUT);
        if (kind == VP_REASON_MUTEX)
            return lives || was_killed;
        return kind != VP_REASON_JOIN && (lives || (was_killed && is_long)) &&
               !vp_turns_have_left(walk->turns, pause->stack);
    }
    if (kind == VP_REASON_JOIN || !(lives || is_long))
        return FALSE;
    g_autoptr(GArray) marks = vp_waits_list_marks(waits, wait->to, waits->end.to);
    double outside = 0;
    for (guint i = 0; i < marks->len; i++) {
        const VpMark *mark = &g_array_index(marks, VpMark, i);
        outside += vp_turns_have_left(walk->turns, mark->stack) ? mark->to - mark->from : 0;
    }
    return 4 * outside < length;
}

/* The thread is in its idle wait, or ready after it, when it is last seen. */
static void end_in_wait(Walk *walk, const VpRhythm *rhythm, const VpWait *wait, double due)
{
    double delay = wait->to - due;
    if (!walk->loop || walk->follows_loss || !outlives_recording(walk->waits))
        return;
    VpBeat *beat = &latest_tick(walk)->beat;
    if (rhythm->period && delay > tolerance_of(walk, rhythm)) {
        beat->gap_ns = (guint64)(wait->to - walk->start);
        beat->flags |= VP_BEAT_STALLED;
    }
}

/* A rest, and the stretch after it. */
typedef struct {
    VpWait wait;
    guint mode;
    double due;
} Wake;

/* Of the waits from `*next` on, which it moves past them. */
static Wake wake_up(Walk *walk, guint32 *next)
{
    const VpWait *at = walk->idle.waits.at;
    guint32 first = *next;
    const VpRhythm *rhythm = &walk->modes.at[walk->modes.by_wait[first ? first - 1 : 0]];
    guint32 last = rhythm->period ? find_last_piece(walk, rhythm, first) : first;
    Wake wake = {at[first], walk->modes.by_wait[last]};
    vp_wait_join(&wake.wait, &at[last]);
    wake.wait.holes_before = at[last].holes_before;
    if (first && vp_waits_have_loss(walk->waits, &at[first - 1], &at[last], at[last].to))
        walk->phase = NAN;
    wake.due = find_due(walk, rhythm, &wake.wait);
    *next = last + 1;
    return wake;
}

/* Whether a tick is only late by waits of which nothing is known. One may be the idle wait. */
static gboolean may_hide_rest(const Walk *walk, const Wake *wake, const VpWait *next)
{
    double over = next->from - wake->due - budget_of(walk, &walk->modes.at[wake->mode]);
    double blind = next->blind_before - wake->wait.blind_after;
    return over > 0 && blind > over / 2;
}

static void walk_ticks(Walk *walk)
{
    const VpWaits *waits = walk->waits;
    guint32 next = 0;
    Wake wake = wake_up(walk, &next);
    while (next < walk->idle.waits.len) {
        Wake after = wake_up(walk, &next);
        VpStretch stretch = {wake.due, wake.wait.to, after.wait.from, after.due,
                             keeps_schedule(walk)};
        gboolean is_blind = may_hide_rest(walk, &wake, &after.wait);
        if (!is_blind && !vp_waits_have_loss(waits, &wake.wait, &after.wait, after.wait.from))
            add_stretch(walk, wake.mode, &wake.wait, stretch);
        if (is_blind || vp_waits_have_loss(waits, &wake.wait, &after.wait, after.wait.to))
            walk->follows_loss = TRUE;
        wake = after;
    }
    const VpRhythm *rhythm = &walk->modes.at[wake.mode];
    if (may_hide_rest(walk, &wake, &waits->end) ||
        vp_waits_have_loss(waits, &wake.wait, &waits->end, waits->end.to)) {
        walk->follows_loss = TRUE;
    } else if (wake.wait.to >= waits->end.to) {
        end_in_wait(walk, rhythm, &wake.wait, wake.due);
    } else if (is_open_tick(walk, rhythm, &wake.wait, wake.due)) {
        add_stretch(walk, wake.mode, &wake.wait,
                    (VpStretch){wake.due, wake.wait.to, waits->end.to});
        VpFoundTick *tick = latest_tick(walk);
        tick->zone.flags = VP_RUN_OPEN;
        tick->beat.gap_ns = tick->zone.duration_ns;
    }
    if (walk->loop && walk->follows_loss)
        latest_tick(walk)->beat.flags |= VP_BEAT_IN_DOUBT;
}

/* As when a thread starts others one by one, or tries a few times to connect. A loop that is cut
 * short by a lock is none such. */
static gboolean is_passing(const VpWaits *waits, const VpWaitList *list)
{
    const VpWait *last = &list->at[list->len - 1];
    if (list->len >= MANY_TICKS || last->to - list->at[0].from >= LEAST_OF_LIFE * waits->end.to)
        return FALSE;
    const VpSpell *pause = find_longest_pause(waits, last->last_spell + 1);
    return !pause || vp_spell_reason(waits->profile, pause)->kind != VP_REASON_MUTEX;
}

static void clear_loop(gpointer loop)
{
    g_free(((VpFoundLoop *)loop)->ticks.at);
}

GArray *vp_ticks_find(const VpWaits *waits, guint64 budget_ns, guint8 *idle)
{
    GArray *loops = g_array_new(FALSE, FALSE, sizeof(VpFoundLoop));
    g_array_set_clear_func(loops, clear_loop);
    Walk walk = {waits, vp_idle_find(waits, !budget_ns), .budget = (double)budget_ns, .phase = NAN};
    vp_slices_join(waits, &walk.idle, walk.budget);
    const VpWaitList *list = &walk.idle.waits;
    if (!list->len || (!budget_ns && is_passing(waits, list))) {
        g_free(list->at);
        return loops;
    }
    for (const VpWait *wait = list->at; wait < list->at + list->len; wait++)
        vp_wait_set_idle(waits, wait, idle);
    walk.modes = vp_modes_find(list, &walk.idle.rhythm);
    g_autoptr(VpTurnFinder) turns = walk.turns = vp_turn_finder_new(waits, &walk.idle, &walk.modes);
    walk_ticks(&walk);
    for (guint i = 0; i < walk.modes.count; i++) {
        const VpRhythm *rhythm = &walk.modes.at[i];
        VpFoundLoop *loop = &walk.loops[i];
        loop->pace =
            (VpPace){(guint64)rhythm->period, (guint64)MAX(rhythm->rest, rhythm->period > 0)};
        loop->budget_ns = (guint64)budget_of(&walk, rhythm);
        loop->may_hide_turns = rhythm->period && !vp_rhythm_drifts(rhythm);
        if (loop->ticks.len)
            g_array_append_val(loops, *loop);
    }
    g_free(walk.modes.by_wait);
    g_free(walk.idle.waits.at);
    return loops;
}
