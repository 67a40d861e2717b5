#include "planted.h"

#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

enum {
    HOLDER_COUNT = 6,
    HELPER_COUNT = HOLDER_COUNT + HELPER_GREEDY_RIVAL,
    PATIENCE_S = 120, /* of the rivals, if the program never comes or never ends */
};

struct helper {
    sem_t ordered;
    bool is_busy;
    int thread, stint;
    struct job job;
};

/* Both processes have this. */
static struct {
    sem_t begun, over;
    struct helper helpers[HELPER_COUNT];
} * crew;

static enum helper_kind kind_of(int helper)
{
    return helper < HOLDER_COUNT ? HELPER_HOLDER : helper - HOLDER_COUNT + 1;
}

CULPRIT void write_out(int until_us)
{
    int left_us = until_us - now_us();
    if (left_us > 0)
        usleep((unsigned)left_us);
}

CULPRIT void grind(int until_us)
{
    COMPUTE_WHILE(now_us() < until_us);
}

static void do_job(const struct job *job, struct true_stint *stint)
{
    sleep_until(job->from_us);
    if (job->mutex)
        pthread_mutex_lock(job->mutex);
    struct accounts before = read_accounts();
    if (job->inner) {
        pthread_mutex_lock(job->inner);
        pthread_mutex_unlock(job->inner);
    }
    (job->computes ? grind : write_out)(job->to_us);
    *stint = (struct true_stint){this_thread(), job->core, before.time_us, now_us(),
                                 running_us() - before.running_us};
    if (job->mutex)
        pthread_mutex_unlock(job->mutex);
}

static void help(void *data)
{
    struct helper *helper = data;
    while (sem_wait(&helper->ordered) == 0 && helper->stint != NOBODY) {
        do_job(&helper->job, &truth->stints[helper->stint]);
        __atomic_clear(&helper->is_busy, __ATOMIC_SEQ_CST);
    }
}

int order(Random random, enum helper_kind kind, struct job job)
{
    int first = pick(random, 0, HOLDER_COUNT - 1);
    for (int i = 0; i < HELPER_COUNT; i++) {
        int index = i < HOLDER_COUNT ? (first + i) % HOLDER_COUNT : i;
        struct helper *helper = &crew->helpers[index];
        if (kind_of(index) != kind || __atomic_test_and_set(&helper->is_busy, __ATOMIC_SEQ_CST))
            continue;
        int stint = TAKE_NEXT(truth->stint_count);
        helper->job = job;
        helper->stint = stint;
        bind_to_core(truth->threads[helper->thread].tid, job.core);
        sem_post(&helper->ordered);
        return stint;
    }
    return NOBODY;
}

static void start_crew(bool of_rivals)
{
    static const struct {
        const char *name;
        enum priority priority;
    } KINDS[] = {
        [HELPER_HOLDER] = {"holder", PRIORITY_USUAL},
        [HELPER_REAL_TIME_HOG] = {"rt-hog", PRIORITY_HOG},
        [HELPER_GREEDY_HOG] = {"hog", PRIORITY_GREEDY},
        [HELPER_REAL_TIME_RIVAL] = {"rt-rival", PRIORITY_HOG},
        [HELPER_GREEDY_RIVAL] = {"rival", PRIORITY_GREEDY},
    };
    for (int i = 0; i < HELPER_COUNT; i++) {
        enum helper_kind kind = kind_of(i);
        if ((kind >= HELPER_REAL_TIME_RIVAL) != of_rivals)
            continue;
        struct helper *helper = &crew->helpers[i];
        sem_init(&helper->ordered, true, 0);
        helper->thread = start_thread(KINDS[kind].name, of_rivals ? ROLE_RIVAL : ROLE_SERVER,
                                      KINDS[kind].priority, help, helper);
    }
}

static void fill_idle_time(void *unused)
{
    sem_wait(&crew->begun);
    need(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}) == 0, "SCHED_IDLE");
    grind(INT32_MAX);
}

/* Its caller's process ends as soon as they stand by. */
void run_rivals(bool keeps_core_busy)
{
    crew = map_shared("crew", sizeof *crew);
    sem_init(&crew->begun, true, 0);
    sem_init(&crew->over, true, 0);
    int started[2];
    need(pipe(started) == 0, "pipe");
    pid_t child = fork();
    need(child >= 0, "fork");
    if (child) {
        close(started[1]);
        exit(read(started[0], &(char){0}, 1) != 1);
    }
    alarm(PATIENCE_S);
    setsid();
    set_session_priority(PRIORITY_GREEDY);
    start_crew(true);
    if (keeps_core_busy)
        start_thread("filler", ROLE_RIVAL, PRIORITY_USUAL, fill_idle_time, NULL);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    need(write(started[1], "", 1) == 1, "write");
    sem_wait(&crew->over);
}

void start_helpers(void)
{
    crew = map_shared("crew", sizeof *crew);
    sem_post(&crew->begun);
    start_crew(false);
}

void stop_helpers(void)
{
    for (int i = 0; i < HELPER_COUNT; i++) {
        struct helper *helper = &crew->helpers[i];
        while (__atomic_test_and_set(&helper->is_busy, __ATOMIC_SEQ_CST))
            usleep(10000);
        helper->stint = NOBODY;
        sem_post(&helper->ordered);
    }
    sem_post(&crew->over);
}
