/* A place is steady once most gaps between the thread's returns from it agree. The thread's loop
 * rests at the place where it waits longest. A tick that overruns makes the thread skip that wait,
 * and one that starts late puts off its end, so either shows as a gap of over one and a half
 * periods:
 *
 *     returns at   0   10   20        43   50        the period is 10, and one gap is 23
 *
 * A long gap is no fault where the loop chose it: its usual work was done, and its timer fired. */
#include "vp-pulse.h"

#include "vp-alloc.h"
#include "vp-time.h"

#include <stdio.h>
#include <string.h>

#define LEAST_STALL (500 * VP_MILLISECOND)
#define FADING_TIME (20 * VP_SECOND)
/* No one wait or gap weighs more than this. */
#define MOST_WEIGHT VP_SECOND
/* A loop may sleep in slices of this length until its time has come, and then work. */
#define LONGEST_SLICE (3 * VP_MILLISECOND)
#define LEARNING_TIME VP_SECOND
/* A relative deadline is counted from the switch, which comes a little after the call. */
#define CALL_TO_SWITCH (VP_MILLISECOND / 5)

enum {
    STALL_PERIODS = 5,
    FEW_GAPS = 6, /* enough if they are all alike */
    GAPS_A_REVIEW = 4,
    /* Arrivals at random have so many alike once in 10^9 tries. */
    LEAST_ALIKE = 13,
    HABITUAL_LAPSES = 3,
};

static struct vp_pulse_place *find_place(struct vp_pulse *pulse, uint32_t key, uint64_t time)
{
    struct vp_pulse_place *least = pulse->places;
    for (struct vp_pulse_place *place = least; place < pulse->places + VP_PULSE_PLACES; place++) {
        if (place->key == key)
            return place;
        least = place->rested < least->rested ? place : least;
    }
    *least = (struct vp_pulse_place){key, .first_at = time};
    return least;
}

static struct vp_pulse_place *find_idle_place(struct vp_pulse *pulse)
{
    struct vp_pulse_place *idle = pulse->places;
    for (struct vp_pulse_place *place = idle; place < pulse->places + VP_PULSE_PLACES; place++)
        if (place->count > 1 && (place->rested > idle->rested || idle->count <= 1))
            idle = place;
    return idle;
}

static uint32_t median(const uint32_t *values, unsigned count)
{
    uint32_t sorted[VP_PULSE_GAPS] = {0};
    for (unsigned i = 0, at; i < count; sorted[at] = values[i++])
        for (at = i; at && sorted[at - 1] > values[i]; at--)
            sorted[at] = sorted[at - 1];
    return sorted[count / 2];
}

static unsigned count_within(const uint32_t *values, unsigned count, uint32_t middle, uint32_t by)
{
    unsigned within = 0;
    for (unsigned i = 0; i < count; i++)
        within += values[i] - (middle - by) <= 2 * by;
    return within;
}

static bool goes_by_clock(const struct vp_pulse_place *place)
{
    return 2U * (unsigned)__builtin_popcount(place->timeouts) > VP_MIN(place->count, VP_PULSE_GAPS);
}

static void review(struct vp_pulse_place *place)
{
    unsigned count = VP_MIN(place->count, VP_PULSE_GAPS);
    uint32_t middle = median(place->gaps_us, count);
    unsigned alike = count_within(place->gaps_us, count, middle, middle / 6);
    bool is_known = place->period || goes_by_clock(place);
    bool is_steady = is_known ? 2 * alike > count
                              : alike >= LEAST_ALIKE || count_within(place->gaps_us, count, middle,
                                                                     middle / 25) == count;
    /* Ticks that are late now and then must not undo what is known, but a new period must. */
    if (!is_steady && place->period &&
        count_within(place->gaps_us, count, (uint32_t)(place->period / 1000),
                     (uint32_t)(place->period / 6000)) >= count / 4)
        return;
    if (is_steady && !place->punctual)
        place->punctual = UINT64_C(1000) * middle * (alike - 1);
    place->period = is_steady ? UINT64_C(1000) * middle : 0;
    place->usual_length = UINT64_C(1000) * median(place->lengths_us, count);
}

static bool is_long(const struct vp_pulse_place *place, uint64_t gap)
{
    return gap > place->period + place->period / 2;
}

static uint32_t to_us(uint64_t time)
{
    return time >> 32 ? (uint32_t)VP_MIN(time / 1000, UINT32_MAX / 4) : (uint32_t)time / 1000;
}

static void learn(struct vp_pulse_place *place, uint64_t gap, uint64_t length, uint64_t now)
{
    place->gaps_us[place->count % VP_PULSE_GAPS] = to_us(gap);
    place->lengths_us[place->count++ % VP_PULSE_GAPS] = to_us(length);
    if (place->count >= FEW_GAPS &&
        (place->count < VP_PULSE_GAPS || !(place->count % GAPS_A_REVIEW)))
        review(place);
    if (!place->period)
        return;
    bool is_lapse = is_long(place, gap);
    *(is_lapse ? &place->unpunctual : &place->punctual) += VP_MIN(gap, MOST_WEIGHT);
    if (place->punctual + place->unpunctual > FADING_TIME) {
        place->punctual /= 2;
        place->unpunctual /= 2;
    }
    if (is_lapse && place->period < LONGEST_SLICE && now < place->first_at + LEARNING_TIME) {
        place->early_lapses += place->early_lapses < HABITUAL_LAPSES;
        place->habit = VP_MAX(place->habit, gap);
    }
}

/* Bursts have steady gaps too, but those fill little of the time. */
static bool is_loop(const struct vp_pulse_place *place)
{
    return place->period && place->punctual >= LEARNING_TIME &&
           2 * place->punctual >= place->unpunctual;
}

static void add_rest(struct vp_pulse *pulse, struct vp_pulse_place *place, uint64_t length)
{
    place->rested += VP_MIN(length, MOST_WEIGHT);
    if (place->rested > FADING_TIME)
        for (unsigned i = 0; i < VP_PULSE_PLACES; i++)
            pulse->places[i].rested /= 2;
}

static struct vp_lateness judge_gap(struct vp_pulse_place *place, struct vp_rest rest,
                                    bool is_timed)
{
    uint64_t period = place->period, gap = rest.to - place->start;
    uint64_t length = vp_growth(place->start, rest.from);
    uint64_t delay = is_timed ? vp_growth(rest.deadline, rest.to) : 0;
    uint64_t extra = vp_growth(place->usual_length, length);
    if (place->early_lapses == HABITUAL_LAPSES && gap < 2 * place->habit)
        return (struct vp_lateness){0};
    if (delay > period / 2 && delay >= extra)
        return (struct vp_lateness){rest.deadline, rest.to, delay, place};
    if (!is_long(place, gap))
        return (struct vp_lateness){0};
    if (length > period && extra > period / 8)
        return (struct vp_lateness){place->start, rest.from,
                                    VP_MAX(length - period, VP_MIN(gap - period, extra)), place};
    if (is_timed)
        return (struct vp_lateness){place->start, rest.from, extra > period / 2 ? extra : 0, place};
    return (struct vp_lateness){place->start + period, rest.to, gap - period, place};
}

struct vp_lateness vp_pulse_wake(struct vp_pulse *pulse, struct vp_rest rest, uint64_t blind_until)
{
    struct vp_lateness late = {0};
    if (pulse->is_marked)
        return late;
    struct vp_pulse_place *place = find_place(pulse, rest.key, rest.to);
    bool timed_out = rest.deadline && rest.deadline <= rest.to + CALL_TO_SWITCH;
    bool by_clock = goes_by_clock(place);
    add_rest(pulse, place, rest.to - rest.from);
    place->timeouts = (uint16_t)(place->timeouts << 1 | timed_out);
    place->has_stalled = false;
    bool is_seen = place->start > blind_until && !place->is_off_beat;
    bool is_judged = is_seen && is_loop(place) && place == find_idle_place(pulse);
    if (by_clock && rest.deadline && !timed_out) {
        place->is_off_beat = true;
        rest.to = rest.from; /* the tick before it still counts */
        return is_judged ? judge_gap(place, rest, false) : late;
    }

    if (is_seen) {
        if (is_judged)
            late = judge_gap(place, rest, by_clock && timed_out);
        learn(place, rest.to - place->start, vp_growth(place->start, rest.from), rest.to);
    }
    place->start = rest.to;
    place->is_off_beat = false;
    return late;
}

static struct vp_pulse_place *find_marked(struct vp_pulse *pulse, const struct vp_marked_tick *tick)
{
    if (!pulse->is_marked)
        *pulse = (struct vp_pulse){.is_marked = true};
    struct vp_pulse_place *place = find_place(pulse, tick->key, tick->start);
    if (!*place->name)
        snprintf(place->name, sizeof place->name, "%s", tick->name);
    place->budget = tick->budget;
    return place;
}

/* A tick is due a period after the one before, or a usual rest after that one's end. After an
 * overrun a loop may wait for its next slot. */
static uint64_t start_delay(const struct vp_pulse_place *place, const struct vp_marked_tick *tick)
{
    uint64_t period = place->period;
    uint64_t rest = place->length > period ? period : vp_growth(place->usual_length, period);
    uint64_t delay = vp_growth(place->start + VP_MAX(period, place->length + rest), tick->start);
    return delay > VP_MAX(period / 2, vp_growth(period, tick->budget)) ? delay : 0;
}

struct vp_lateness vp_pulse_tick(struct vp_pulse *pulse, struct vp_marked_tick tick,
                                 uint64_t blind_until)
{
    struct vp_pulse_place *place = find_marked(pulse, &tick);
    uint64_t delay = 0, overrun = tick.budget ? vp_growth(tick.budget, tick.length) : 0;
    if (place->start > blind_until && tick.start > place->start) {
        delay = is_loop(place) ? start_delay(place, &tick) : 0;
        add_rest(pulse, place, tick.start - place->start);
        learn(place, tick.start - place->start, place->length, tick.start);
    }
    place->start = tick.start;
    place->length = tick.length;
    place->has_stalled = false;
    return (struct vp_lateness){tick.start - delay, tick.start + tick.length,
                                VP_MAX(delay, overrun), place};
}

static struct vp_lateness stall(struct vp_pulse_place *place, uint64_t since, uint64_t now,
                                uint64_t patience)
{
    if (place->has_stalled || now <= since + VP_MAX(LEAST_STALL, patience))
        return (struct vp_lateness){0};
    place->has_stalled = true;
    return (struct vp_lateness){since, now, now - since, place};
}

struct vp_lateness vp_pulse_check(struct vp_pulse *pulse, struct vp_rest rest, uint64_t blind_until)
{
    const struct vp_pulse_place *idle = find_idle_place(pulse);
    for (unsigned i = 0; i < VP_PULSE_PLACES; i++) {
        struct vp_pulse_place *place = &pulse->places[i];
        if (!is_loop(place) || place->is_off_beat || (!pulse->is_marked && place != idle))
            continue;
        uint64_t since = VP_MAX(place->start + place->length, blind_until);
        if (rest.key == place->key && goes_by_clock(place))
            since = VP_MAX(since, rest.deadline);
        struct vp_lateness late =
            stall(place, since, rest.to,
                  VP_MAX(STALL_PERIODS * place->period, place->budget + place->period));
        if (late.by)
            return late;
    }
    return (struct vp_lateness){0};
}

struct vp_lateness vp_pulse_check_open(struct vp_pulse *pulse, struct vp_marked_tick tick)
{
    struct vp_pulse_place *place = find_marked(pulse, &tick);
    return tick.budget ? stall(place, tick.start, tick.start + tick.length, tick.budget)
                       : (struct vp_lateness){0};
}
