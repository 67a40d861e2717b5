#include "vp-core-loans.h"

#include "vp-file.h"
#include "vp-system.h"

#include <poll.h>
#include <sys/inotify.h>

struct path {
    char text[sizeof VP_CPU_FOLDER "/cpu4294967295/online"];
};

static struct path switch_of(unsigned cpu)
{
    struct path path;
    snprintf(path.text, sizeof path.text, VP_CPU_FOLDER "/cpu%u/online", cpu);
    return path;
}

static struct vp_core_loan *loan_of(vp_core_loans *loans, unsigned cpu)
{
    VP_ARRAY_EACH (loan, *loans)
        if (loan->cpu == cpu)
            return loan;
    struct vp_core_loan *loan = VP_ARRAY_ADD(*loans);
    *loan = (struct vp_core_loan){cpu, -1};
    return loan;
}

/* Whoever puts the core back finds it online and changes nothing, so only the write itself tells.
 * The kernel's own thermal control needs no watching: it lends no core that it wants offline. */
static int take(vp_core_loans *loans, unsigned cpu)
{
    struct path path = switch_of(cpu);
    int error = vp_file_write(path.text, "1");
    if (error)
        return error;
    struct vp_core_loan *loan = loan_of(loans, cpu);
    vp_fd_close(&loan->watch);
    loan->watch = inotify_init1(IN_CLOEXEC);
    inotify_add_watch(loan->watch, path.text, IN_MODIFY);
    return 0;
}

int vp_core_loans_take(vp_core_loans *loans, const cpu_set_t *cores)
{
    cpu_set_t online;
    vp_system_online_cpus(&online);
    int first_error = 0;
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        int error = CPU_ISSET(cpu, cores) && !CPU_ISSET(cpu, &online) ? take(loans, cpu) : 0;
        first_error = first_error ? first_error : error;
    }
    return first_error;
}

void vp_core_loans_return(vp_core_loans *loans)
{
    VP_ARRAY_EACH (loan, *loans) {
        if (poll(&(struct pollfd){loan->watch, POLLIN}, 1, 0) <= 0) {
            struct path path = switch_of(loan->cpu);
            vp_file_write(path.text, "0");
        }
        vp_fd_close(&loan->watch);
    }
    free(loans->items);
    *loans = (vp_core_loans){0};
}
