#include "vp-priority.h"

#include "vp-file.h"

#include <sched.h>
#include <sys/resource.h>

void vp_priority_step_back(bool outlasts_hogs)
{
    int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
    if (policy != SCHED_BATCH && policy != SCHED_IDLE)
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    vp_priority_yield_to(0);
    vp_file_write("/proc/self/oom_score_adj", outlasts_hogs ? "0" : "1000");
}

void vp_priority_yield_to(int nice)
{
    if (getpriority(PRIO_PROCESS, 0) < nice)
        setpriority(PRIO_PROCESS, 0, nice);
}
