#include "vp-cores.h"

#include "vp-core-loans.h"
#include "vp-system.h"
#include "vp-undo.h"

#include <errno.h>

struct vp_cores {
    struct vp_stream_writer *stream;
    struct vp_undo *undo;
    unsigned count;
    bool said_refusal;
};

static int borrow_all(void *loans)
{
    cpu_set_t all = {0};
    for (unsigned cpu = vp_system_cpu_count(); cpu--;)
        CPU_SET(cpu, &all);
    return vp_core_loans_take(loans, &all);
}

static bool return_all(void *loans)
{
    vp_core_loans_return(loans);
    return true;
}

struct vp_cores *vp_cores_hold(struct vp_stream_writer *stream)
{
    vp_core_loans loans = {0};
    struct vp_undo *undo = vp_undo_new((struct vp_undo_job){borrow_all, return_all, &loans});
    if (!undo) {
        vp_stream_writer_notice(
            stream, VP_NOTICE_ERROR, "cores-refused",
            "Cannot start the process that would restore the cores (%s). Record "
            "without keeping them online.",
            strerror(errno));
        return NULL;
    }
    vp_stream_writer_notice(
        stream, VP_NOTICE_WARNING, "cores-kept-online",
        "All cores are kept online while recording, against thermal control. The "
        "robot may get hot: keep the recording short.");
    struct vp_cores *cores = VP_NEW(struct vp_cores);
    *cores = (struct vp_cores){stream, undo, vp_system_cpu_count()};
    vp_cores_keep(cores);
    return cores;
}

/* The count of cores if all are online. */
static unsigned first_offline(const struct vp_cores *cores)
{
    cpu_set_t online;
    vp_system_online_cpus(&online);
    unsigned cpu = 0;
    while (cpu < cores->count && CPU_ISSET(cpu, &online))
        cpu++;
    return cpu;
}

void vp_cores_keep(struct vp_cores *cores)
{
    int error = first_offline(cores) < cores->count ? vp_undo_act(cores->undo) : 0;
    if (!error || cores->said_refusal)
        return;
    cores->said_refusal = true;
    vp_stream_writer_notice(
        cores->stream, VP_NOTICE_WARNING, "cores-refused",
        "The kernel would not bring core %u online (%s). That takes root, and a robot "
        "that is not too hot.",
        first_offline(cores), strerror(-error));
}

void vp_cores_release(struct vp_cores *cores)
{
    if (cores)
        vp_undo_finish(cores->undo);
    free(cores);
}
