#include "vp-pmu.h"

#include "vp-core-loans.h"
#include "vp-file.h"
#include "vp-perf.h"
#include "vp-system.h"
#include "vp-undo.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

/* In vp-undo's process. */
struct hold {
    int fd;
    cpu_set_t armed; /* the cores that the kernel believes to have the interrupt */
    /* The kernel logs each refusal of a core, so it is asked again only after a change. */
    cpu_set_t online_at_refusal;
};

struct vp_pmu {
    struct vp_stream_writer *stream;
    struct vp_undo *undo;
    cpu_set_t online_at_arming;
    bool said_mute;
};

/* The flag for namespaces came with the same version as the mended driver. */
bool vp_pmu_is_fragile(void)
{
#if defined(__x86_64__)
    return false;
#else
    struct perf_event_attr attr = vp_perf_software_attr(PERF_COUNT_SW_DUMMY);
    attr.disabled = 1;
    attr.namespaces = 1;
    VP_AUTO_FD fd = vp_perf_open(&attr, 0, -1);
    return fd == -EINVAL;
#endif
}

static bool includes(const cpu_set_t *whole, const cpu_set_t *part)
{
    cpu_set_t both;
    CPU_AND(&both, whole, part);
    return CPU_EQUAL(&both, part);
}

static bool are_online(const cpu_set_t *cores)
{
    cpu_set_t online;
    vp_system_online_cpus(&online);
    return includes(&online, cores);
}

static void add_online(cpu_set_t *cores)
{
    cpu_set_t online;
    vp_system_online_cpus(&online);
    CPU_OR(cores, cores, &online);
}

/* An interrupt that was left behind fails the first attempt, which frees it if its cores are back.
 */
static int open_idle_event(void)
{
    struct perf_event_attr attr = vp_perf_event_attr(&(struct vp_event){
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .user = true});
    attr.disabled = 1;
    int fd = vp_perf_open(&attr, 0, -1);
    return fd == -EBUSY ? vp_perf_open(&attr, 0, -1) : fd;
}

/* A core may still leave between the look and the close. The next call then frees the interrupt. */
static bool close_safely(struct hold *hold)
{
    if (!are_online(&hold->armed))
        return false;
    if (hold->fd < 0)
        hold->fd = open_idle_event();
    vp_fd_close(&hold->fd);
    return are_online(&hold->armed);
}

static bool disarm(void *state)
{
    struct hold *hold = state;
    cpu_set_t online;
    vp_system_online_cpus(&online);
    if (!CPU_COUNT(&hold->armed))
        return true;
    if (CPU_EQUAL(&online, &hold->online_at_refusal))
        return false;

    vp_core_loans loans = {0};
    bool refused = vp_core_loans_take(&loans, &hold->armed) != 0;
    bool closed = close_safely(hold);
    vp_core_loans_return(&loans);
    hold->online_at_refusal = refused ? online : (cpu_set_t){0};
    if (closed)
        CPU_ZERO(&hold->armed);
    return closed;
}

static int arm(void *state)
{
    struct hold *hold = state;
    if (!disarm(hold) && hold->fd >= 0)
        return -EBUSY;
    cpu_set_t armed = hold->armed;
    add_online(&armed);
    hold->fd = open_idle_event();
    if (hold->fd < 0)
        return hold->fd;
    add_online(&armed);
    hold->armed = armed;
    return 0;
}

/* With two holds, neither could arm a core or know which are armed. The lock stays with vp-undo. */
static struct vp_undo *start_holder(void)
{
    VP_AUTO_FD lock = open(VP_CPU_FOLDER "/online", O_RDONLY | O_CLOEXEC);
    if (flock(lock, LOCK_EX | LOCK_NB))
        return NULL;
    return vp_undo_new((struct vp_undo_job){arm, disarm, &(struct hold){.fd = -1}});
}

struct vp_pmu *vp_pmu_hold(struct vp_stream_writer *stream)
{
    struct vp_undo *undo = start_holder();
    if (!undo)
        return NULL;
    struct vp_pmu *pmu = VP_NEW(struct vp_pmu);
    *pmu = (struct vp_pmu){stream, undo};
    vp_system_online_cpus(&pmu->online_at_arming);
    int error = vp_undo_act(undo);
    if (!error)
        return pmu;
    vp_pmu_release(pmu);
    errno = -error;
    return NULL;
}

bool vp_pmu_misses_core(const struct vp_pmu *pmu, const cpu_set_t *online)
{
    return pmu && !includes(&pmu->online_at_arming, online);
}

bool vp_pmu_rearm(struct vp_pmu *pmu)
{
    if (!pmu)
        return true;
    vp_system_online_cpus(&pmu->online_at_arming);
    bool armed = vp_undo_act(pmu->undo) == 0;
    if (armed || pmu->said_mute)
        return armed;
    pmu->said_mute = true;
    vp_stream_writer_notice(
        pmu->stream, VP_NOTICE_WARNING, "pmu-core-mute",
        "While thermal control holds a core offline, this kernel gives no hardware "
        "samples on others that come online. Record the default event instead.");
    return false;
}

void vp_pmu_release(struct vp_pmu *pmu)
{
    if (pmu && !vp_undo_finish(pmu->undo))
        vp_stream_writer_notice(
            pmu->stream, VP_NOTICE_INFO, "pmu-held",
            "Thermal control holds a core offline, and this kernel would lose its "
            "counters if they were closed now. The idle process vicprof-undo stays "
            "until the core is back.");
    free(pmu);
}
