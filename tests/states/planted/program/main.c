/* planted FOLDER rivals [busy]
 * planted FOLDER SEED MILLISECONDS SHORTEST_PERIOD_MS LONGEST_PERIOD_MS FILE_ON_DISK
 *
 * A program whose late ticks have known causes. The seed gives each way of pacing a loop (paces.c)
 * a period, a priority, a core and ordinary waits (steps.c), and then plants causes in some of
 * their ticks (plants.c). Beside them run healthy loops, and threads without a rhythm. With an odd
 * seed some threads end in a deadlock. What happened is left in FOLDER/truth; see truth.h.
 *
 * The first form must come first. It leaves a second process behind, which is not to be recorded,
 * and whose threads take a core when the program asks. With "busy" it also fills all idle time.
 * Both need root. */
#include "planted.h"

#include <math.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    HEALTHY_COUNT = 2,
    LOOP_COUNT = PACE_COUNT + HEALTHY_COUNT,
    SETUP_US = 150000,
    DEADLOCK_US = 500000, /* before the end */
    LEAST_PEACE = 4,      /* punctual ticks between two plants */
    MEAN_FURTHER_PEACE = 9,
};

static Random seeded;

static void split_random(Random child)
{
    for (int i = 0; i < 3; i++)
        child[i] = (unsigned short)nrand48(seeded);
}

static int pick_exponential(Random random, int mean)
{
    return (int)(-mean * log(1 - erand48(random)));
}

static void run_step(struct loop *loop, enum step_id step, const struct plant *plant)
{
    if (step != plant->step) {
        STEPS[step].run(loop, 0);
        return;
    }
    struct accounts before = read_accounts();
    STEPS[step].run(loop, plant->extra_us);
    note_plant(loop, plant, before);
}

static void run_tick(struct loop *loop, const struct plant *plant)
{
    if (loop->consumer) {
        loop->consumer->pace->feed(loop->consumer);
        return;
    }
    bool is_unusual = plant->step >= USUAL_STEP_COUNT && plant->step < STEP_COUNT;
    int place = is_unusual ? pick(loop->random, 0, USUAL_STEP_COUNT - 1) : -1;
    for (int step = 0; step < USUAL_STEP_COUNT; step++) {
        run_step(loop, step, plant);
        if (step == place)
            run_step(loop, plant->step, plant);
    }
}

static void run_loop(void *data)
{
    struct loop *loop = data;
    loop->thread = this_thread();
    bind_to_core(0, loop->core);
    struct accounts last = read_accounts();
    for (int peace = 2 * LEAST_PEACE; loop->due_us < end_us; forecast_next_tick(loop)) {
        struct plant plant = {.step = STEP_NONE};
        if (loop->is_planted && peace <= 0 && now_us() < loop->due_us - loop->period_us / 2)
            plant = sow(loop);
        if (plant.step != STEP_NONE)
            peace = LEAST_PEACE + pick_exponential(loop->random, MEAN_FURTHER_PEACE);
        loop->pace->wait(loop);
        struct accounts start = read_accounts();
        if (plant.step == STEP_WAIT)
            note_plant(loop, &plant, last);
        run_tick(loop, &plant);
        struct accounts end = read_accounts();

        int index = TAKE_NEXT(truth->tick_count);
        need(index < MOST_TICKS, "too many ticks");
        bool waited = start.waits > last.waits;
        truth->ticks[index] =
            (struct true_tick){loop->thread,  waited,      loop->due_us,
                               start.time_us, end.time_us, end.ready_us - last.ready_us};
        peace -= waited;
        last = end;
    }
    if (loop->request_fd)
        close(loop->request_fd);
}

static void start_loop(struct loop *loop, const char *name)
{
    static const char *const LATENESS[] = {"catches up", "starts afresh", "drops ticks"};
    struct true_thread *thread =
        &truth->threads[start_thread(name, loop->is_planted ? ROLE_PLANTED_LOOP : ROLE_HEALTHY_LOOP,
                                     loop->priority, run_loop, loop)];
    thread->core = loop->core;
    thread->rests = loop->pace->rests;
    snprintf(thread->manner, sizeof thread->manner, "%s, %d ms, %s, priority %d%s%s",
             loop->pace->function, loop->period_us / 1000, LATENESS[loop->lateness], loop->priority,
             loop->settles ? ", settles" : "", loop->asks ? ", asks" : "");
}

static void make_loop(struct loop *loop, struct loop *producer)
{
    split_random(loop->random);
    loop->lateness = pick(seeded, CATCHES_UP, DROPS_TICKS);
    loop->work_us = loop->period_us * pick(seeded, 10, 35) / 1000;
    bool is_bound = loop->priority == PRIORITY_MEEK || pick(seeded, 0, 1);
    loop->core = choose_core(is_bound ? pick(seeded, 0, 7) : ANY_CORE);
    loop->settles = pick(seeded, 0, 2) == 0;
    loop->asks = pick(seeded, 0, 3) == 0;
    loop->due_us = now_us() + SETUP_US + pick(seeded, 0, loop->period_us);
    if (loop->pace->prepare)
        loop->pace->prepare(loop);
    if (loop->pace->feed) {
        *producer = (struct loop){.pace = &PACES[PRODUCER_PACE],
                                  .priority = PRIORITY_DEVICE,
                                  .period_us = loop->period_us,
                                  .core = choose_core(ANY_CORE),
                                  .due_us = loop->due_us,
                                  .consumer = loop};
        start_loop(producer, "producer");
    }
    start_server(loop);
    start_loop(loop, loop->is_planted ? "loop" : "healthy");
}

static void shuffle(int *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        int other = pick(seeded, 0, i);
        numbers[i] = numbers[other];
        numbers[other] = i;
    }
}

/* Their periods are spread evenly on a logarithmic scale. */
static void make_loops(double shortest_ms, double longest_ms)
{
    static struct loop loops[LOOP_COUNT], producers[LOOP_COUNT];
    int paces[LOOP_COUNT] = {0};
    shuffle(paces, LOOP_COUNT);
    bool has_urgent = false;
    for (int i = 0; i < LOOP_COUNT; i++) {
        struct loop *loop = &loops[i];
        double place = fmin(1, fmax(0, (i + erand48(seeded) - 0.5) / (LOOP_COUNT - 1)));
        loop->period_us = 1000 * (int)lround(shortest_ms * pow(longest_ms / shortest_ms, place));
        loop->is_planted = paces[i] < PACE_COUNT;
        loop->pace = &PACES[loop->is_planted ? paces[i] : pick(seeded, 0, PACE_COUNT - 1)];
        if (paces[i] == PACE_COUNT) {
            loop->priority = PRIORITY_DEVICE;
        } else if (loop->is_planted && i >= 2 && !has_urgent) {
            loop->priority = PRIORITY_URGENT;
            has_urgent = true;
        } else if (loop->is_planted && i % 3 == 1) {
            loop->priority = PRIORITY_MEEK;
        }
        make_loop(loop, &producers[i]);
    }
}

static sem_t events;

static void handle_events(void *random)
{
    while (sem_wait(&events) == 0 && now_us() < end_us) {
        int until_us = running_us() + pick(random, 20, 400);
        COMPUTE_WHILE(running_us() < until_us);
    }
}

static void raise_events(void *random)
{
    while (now_us() < end_us) {
        usleep((unsigned)pick_exponential(random, 20000));
        sem_post(&events);
    }
    sem_post(&events);
}

static void dawdle(void *random)
{
    while (now_us() < end_us)
        sleep_until(now_us() + pick(random, 1000, 60000));
}

static void start_threads_without_rhythm(void)
{
    static void (*const RUNS[])(void *) = {handle_events, raise_events, dawdle};
    static Random randoms[COUNT_OF(RUNS)];
    sem_init(&events, false, 0);
    for (int i = 0; i < COUNT_OF(RUNS); i++) {
        split_random(randoms[i]);
        start_thread("erratic", ROLE_WITHOUT_RHYTHM, PRIORITY_USUAL, RUNS[i], randoms[i]);
    }
}

static pthread_mutex_t forks[4];
static int diner_count;

static void dine(void *data)
{
    pthread_mutex_t *left = data;
    pthread_mutex_lock(left);
    sleep_until(end_us - DEADLOCK_US);
    pthread_mutex_lock(&forks[(left - forks + 1) % diner_count]);
}

/* By this wait a recording's clock can be set against the program's. */
CULPRIT void await_end(void)
{
    struct timespec end = clock_time(end_us);
    truth->mark_us = now_us();
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

int main(int argc, char **argv)
{
    bool are_rivals = argc > 2 && strcmp(argv[2], "rivals") == 0;
    if (!are_rivals && argc != 7) {
        fputs("usage: see the head of main.c\n", stderr);
        return 2;
    }
    need(chdir(argv[1]) == 0, argv[1]);
    truth = map_shared("truth", sizeof *truth);
    set_priority(PRIORITY_DEVICE);
    if (are_rivals) {
        run_rivals(argc > 3);
        return 0;
    }

    set_session_priority(PRIORITY_OVER_NOISE);
    unsigned long seed = strtoul(argv[2], NULL, 10);
    srand48((long)seed);
    for (int i = 0; i < 3; i++)
        seeded[i] = (unsigned short)lrand48();
    struct timespec origin;
    clock_gettime(CLOCK_MONOTONIC, &origin);
    truth->origin_ns = origin.tv_sec * INT64_C(1000000000) + origin.tv_nsec;
    prepare_evicted_page(argv[6]);
    end_us = now_us() + 1000 * (int)strtol(argv[3], NULL, 10);
    start_pager();
    start_helpers();
    diner_count = seed % 2 ? pick(seeded, 2, COUNT_OF(forks)) : 0;
    for (int i = 0; i < diner_count; i++)
        start_thread("diner", ROLE_DEADLOCKED, PRIORITY_USUAL, dine, &forks[i]);
    start_threads_without_rhythm();
    make_loops(strtod(argv[4], NULL), strtod(argv[5], NULL));
    sleep_until(now_us() + 1000); /* an emulator is slow the first time */
    await_end();
    stop_helpers();
    join_threads();
    truth->is_complete = true;
    return truncate("truth", (off_t)((char *)&truth->ticks[truth->tick_count] - (char *)truth)) < 0;
}
