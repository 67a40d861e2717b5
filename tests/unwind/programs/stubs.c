/* Spends its time in code that no compiler wrote: the vDSO, the kernel's signal page, clone() and,
 * with LD_BIND_NOT set, the PLT and the dynamic linker's resolver. Timer signals interrupt it all.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static void *read_clock(void *unused)
{
    struct timespec now;
    for (int i = 0; i < 10; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
    return NULL;
}

static void handle(int number)
{
    for (volatile int i = 0; i < 5000; i++)
        continue;
}

int main(void)
{
    /* Without libc's restorer the handler returns through the kernel's. */
    struct {
        void (*handler)(int);
        unsigned long flags, restorer, mask[2];
    } action = {handle, SA_RESTART};
    syscall(SYS_rt_sigaction, SIGVTALRM, &action, NULL, sizeof action.mask);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);

    for (pthread_t thread; !pthread_create(&thread, NULL, read_clock, NULL);) {
        for (int i = 0; i < 10; i++)
            read_clock(NULL);
        pthread_join(thread, NULL);
    }
    return 1;
}
