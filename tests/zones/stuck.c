/* A program whose loops go wrong. Each ticks 20 times, and is then
 *
 *   hangs    in a tick for good, and in a CPU-timed zone
 *   stalls   between two ticks for good
 *   quits    at the end of its thread, in a tick of 100 ms
 *   ends     at the end of its thread
 *
 * When all are, the program says so, and waits to be ended. With an argument it kills itself 300 ms
 * later. */
#include <vicprof/zones.h>

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t stuck;

static void *loop(void *name)
{
    for (int i = 0; i <= 20; i++) {
        uint32_t tick = VP_ZONES_ON_ ? vp_zone_enter_(NULL, name, VP_ZONE_TICK_, 5000000) : 0;
        if (i == 20 && strcmp(name, "hangs") == 0) {
            VP_ZONE_WITH("spins", VP_ZONE_CPU_TIME);
            /* Mostly outside the kernel, or a recording might have no sample. */
            for (struct timespec used = {0}; used.tv_nsec < 100000000;) {
                for (volatile int spin = 0; spin < 20000; spin++)
                    continue;
                clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
            }
            pthread_barrier_wait(&stuck);
            pause();
        }
        if (i == 20 && strcmp(name, "quits") == 0) {
            usleep(100000);
            return NULL;
        }
        vp_zone_leave_scope_(&tick);
        usleep(5000);
    }
    if (strcmp(name, "stalls") == 0) {
        pthread_barrier_wait(&stuck);
        pause();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    char *names[] = {"hangs", "stalls", "quits", "ends"};
    pthread_t threads[4];
    pthread_barrier_init(&stuck, NULL, 3);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, loop, names[i]);
    pthread_join(threads[2], NULL);
    pthread_join(threads[3], NULL);
    pthread_barrier_wait(&stuck);
    puts("stuck");
    fflush(stdout);
    if (argc > 1) {
        usleep(300000);
        raise(SIGKILL);
    }
    pause();
}
