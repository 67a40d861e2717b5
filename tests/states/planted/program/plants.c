/* The causes. Each is arranged at the end of one tick, for the next. Those that need a core come
 * one at a time with a rest after each, so that the other loops are mostly left in peace. */
#include "planted.h"

#include <math.h>
#include <stdio.h>

enum {
    LONGEST_WAIT_US = 250000,
    LONGEST_COMPUTING_US = 60000,
    QUIET_END_US = 200000,
    HELPERS_RESERVE = 64, /* of the tables, for plants that are under way */
};

#define LEAST_PERIODS 1.15
#define MOST_PERIODS 8.0
#define ONE_OF(loop, ...)                                                                          \
    ((const int[]){__VA_ARGS__})[pick((loop)->random, 0, COUNT_OF(((int[]){__VA_ARGS__})) - 1)]

static const struct plant NOTHING = {.step = STEP_NONE};
static bool has_inverted;
static int cores_taken_until_us, pages_taken_until_us;

static bool reserve(int *taken_until_us, int until_us)
{
    int seen = __atomic_load_n(taken_until_us, __ATOMIC_SEQ_CST);
    return seen < now_us() && __atomic_compare_exchange_n(taken_until_us, &seen, until_us, false,
                                                          __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* So many tenths of a period after the next tick is due. */
static int tenths(const struct loop *loop, int count)
{
    return loop->due_us + loop->period_us * count / 10;
}

static struct plant plant_code(struct loop *loop, int size_us)
{
    int step = ONE_OF(loop, STEP_FILTER, STEP_MATCH, STEP_UPDATE, STEP_REBUILD, STEP_PACK);
    return (struct plant){"code", CAUSE_CODE, step, size_us, NOBODY};
}

static struct plant plant_read(struct loop *loop, int size_us)
{
    return (struct plant){"read", CAUSE_IO, ONE_OF(loop, STEP_ASK, STEP_FETCH), size_us, NOBODY};
}

static struct plant plant_sleep(struct loop *loop, int size_us)
{
    int step = ONE_OF(loop, STEP_SETTLE, STEP_BACK_OFF, STEP_RETRY);
    return (struct plant){"sleep", CAUSE_SLEEP, step, size_us, NOBODY};
}

static struct plant plant_remote_page(struct loop *loop, int size_us)
{
    if (!has_pager || !reserve(&pages_taken_until_us, tenths(loop, 10) + size_us))
        return NOTHING;
    return (struct plant){"remote page", CAUSE_PAGE_FAULT, STEP_TOUCH_REMOTE, size_us, NOBODY};
}

static struct plant plant_evicted_page(struct loop *loop, int size_us)
{
    return (struct plant){"evicted page", CAUSE_PAGE_FAULT, STEP_TOUCH_EVICTED, size_us, NOBODY};
}

/* A job for a holder of one of the loop's mutexes, from before the tick. */
static struct job holding(struct loop *loop, int size_us)
{
    return (struct job){tenths(loop, -3), tenths(loop, 1) + size_us, choose_core(ANY_CORE),
                        .mutex = &loop->mutexes[pick(loop->random, 0, 1)]};
}

static struct plant hold(struct loop *loop, const char *kind, struct job job)
{
    int stint = order(loop->random, HELPER_HOLDER, job);
    int step = job.mutex == loop->mutexes ? STEP_READ_POSE : STEP_READ_ROUTE;
    return stint == NOBODY ? NOTHING : (struct plant){kind, CAUSE_LOCK, step, 0, stint};
}

static struct plant plant_sleeping_holder(struct loop *loop, int size_us)
{
    return hold(loop, "sleeping holder", holding(loop, size_us));
}

static struct plant plant_computing_holder(struct loop *loop, int size_us)
{
    struct job job = holding(loop, size_us);
    job.computes = true;
    return hold(loop, "computing holder", job);
}

/* The mutex goes through three hands, and stays longest in the first or in the second. */
static struct plant plant_convoy(struct loop *loop, int size_us)
{
    struct job longest = holding(loop, size_us), brief = longest, last = longest;
    if (pick(loop->random, 0, 1)) {
        brief.from_us = tenths(loop, -5);
        brief.to_us = tenths(loop, 1) + size_us / 8;
    } else {
        brief.from_us = tenths(loop, -2);
        brief.to_us += size_us / 10;
    }
    last.from_us = tenths(loop, 5);
    struct plant plant = hold(loop, "convoy", longest);
    if (plant.step != STEP_NONE) {
        hold(loop, "", brief);
        hold(loop, "", last);
    }
    return plant;
}

/* The holder itself waits for a mutex. */
static struct plant plant_chain(struct loop *loop, int size_us)
{
    struct job near = holding(loop, size_us), far = near;
    near.inner = far.mutex = &loop->inner_mutex;
    far.from_us = tenths(loop, -5);
    near.to_us = near.from_us;
    return order(loop->random, HELPER_HOLDER, far) == NOBODY ? NOTHING : hold(loop, "chain", near);
}

/* The holder would let go at once, but a hog of middling priority has its core. */
static struct plant plant_inversion(struct loop *loop, int size_us)
{
    struct job holder = holding(loop, 0);
    holder.from_us = tenths(loop, -6);
    holder.core = choose_core(pick(loop->random, 0, 7));
    holder.computes = true;
    struct job hog = {tenths(loop, -1), holder.to_us + size_us, holder.core, true};
    order(loop->random, ONE_OF(loop, HELPER_REAL_TIME_HOG, HELPER_REAL_TIME_RIVAL), hog);
    return hold(loop, "inversion", holder);
}

static struct plant take_core(struct loop *loop, const char *kind, int from_us, int size_us)
{
    bool by_nice = loop->priority == PRIORITY_MEEK && pick(loop->random, 0, 3);
    int hog = by_nice ? ONE_OF(loop, HELPER_GREEDY_HOG, HELPER_GREEDY_RIVAL)
                      : ONE_OF(loop, HELPER_REAL_TIME_HOG, HELPER_REAL_TIME_RIVAL);
    if (loop->core == ANY_CORE || loop->priority > PRIORITY_HOG)
        return NOTHING;
    struct job job = {from_us, tenths(loop, 1) + size_us, loop->core, true};
    int stint = order(loop->random, hog, job);
    return stint == NOBODY ? NOTHING : (struct plant){kind, CAUSE_CORE, STEP_WAIT, 0, stint};
}

static struct plant plant_early_hog(struct loop *loop, int size_us)
{
    return take_core(loop, "hog before the tick", tenths(loop, -2), size_us);
}

/* The tick's first step is drawn out, so that the hog comes in the middle of it. */
static struct plant plant_sudden_hog(struct loop *loop, int size_us)
{
    struct plant plant = take_core(loop, "hog in the tick", tenths(loop, 1), size_us);
    if (plant.step != STEP_NONE) {
        plant.step = STEP_FILTER;
        plant.extra_us = loop->period_us / 5;
    }
    return plant;
}

typedef struct plant (*Sower)(struct loop *loop, int size_us);

static int choose_size(struct loop *loop, int longest_us)
{
    double least_us = LEAST_PERIODS * loop->period_us;
    double most_us = fmax(least_us * 1.2, fmin(MOST_PERIODS * loop->period_us, longest_us));
    return (int)(least_us * pow(most_us / least_us, pow(erand48(loop->random), 1.5)));
}

/* The kinds take turns, so that a short run has them all. */
static struct plant sow_computing(struct loop *loop)
{
    static const Sower KINDS[] = {
        plant_code, plant_early_hog,  plant_computing_holder,
        plant_code, plant_sudden_hog, plant_evicted_page,
    };
    static int turn;
    bool is_urgent = loop->priority == PRIORITY_URGENT;
    int size_us = choose_size(loop, LONGEST_COMPUTING_US);
    if ((!is_urgent && !__atomic_load_n(&has_inverted, __ATOMIC_SEQ_CST)) ||
        !reserve(&cores_taken_until_us, tenths(loop, 5) + 2 * size_us))
        return NOTHING;
    if (is_urgent &&
        (!__atomic_exchange_n(&has_inverted, true, __ATOMIC_SEQ_CST) || pick(loop->random, 0, 1)))
        return plant_inversion(loop, size_us);
    struct plant plant = KINDS[turn % COUNT_OF(KINDS)](loop, size_us);
    if (plant.step == STEP_NONE)
        __atomic_store_n(&cores_taken_until_us, 0, __ATOMIC_SEQ_CST);
    else
        TAKE_NEXT(turn);
    return plant;
}

struct plant sow(struct loop *loop)
{
    static const Sower KINDS[] = {
        plant_sleeping_holder, plant_read, plant_convoy,      plant_sleep,
        plant_chain,           plant_read, plant_remote_page, plant_sleep,
    };
    static int turn;
    int size_us = choose_size(loop, LONGEST_WAIT_US);
    if (tenths(loop, 20) + size_us > end_us - QUIET_END_US ||
        truth->plant_count > MOST_PLANTS - HELPERS_RESERVE ||
        truth->stint_count > MOST_STINTS - HELPERS_RESERVE)
        return NOTHING;
    struct plant plant = sow_computing(loop);
    return plant.step != STEP_NONE ? plant
                                   : KINDS[TAKE_NEXT(turn) % COUNT_OF(KINDS)](loop, size_us);
}

void note_plant(const struct loop *loop, const struct plant *plant, struct accounts before)
{
    static const char *const CAUSES[] = {"code", "lock", "core", "io", "sleep", "page-fault"};
    struct accounts after = read_accounts();
    int running = after.running_us - before.running_us, ready = after.ready_us - before.ready_us;
    int blocked = after.time_us - before.time_us - running - ready;
    struct true_plant *note = &truth->plants[TAKE_NEXT(truth->plant_count)];
    *note = (struct true_plant){
        .thread = loop->thread,
        .from_us = plant->step == STEP_WAIT ? loop->due_us : before.time_us,
        .to_us = after.time_us,
        .spent_us = plant->cause == CAUSE_CODE   ? running
                    : plant->cause == CAUSE_CORE ? ready
                                                 : blocked,
        .stint = plant->stint,
    };
    snprintf(note->kind, sizeof note->kind, "%s", plant->kind);
    snprintf(note->cause, sizeof note->cause, "%s", CAUSES[plant->cause]);
    snprintf(note->function, sizeof note->function, "%s",
             plant->step == STEP_WAIT ? loop->pace->function : STEPS[plant->step].function);
    if (plant->cause == CAUSE_CODE)
        truth->stints[TAKE_NEXT(truth->stint_count)] =
            (struct true_stint){loop->thread, loop->core, before.time_us, after.time_us, running};
}
