#include "vp-cores.h"

#include "vp-memory.h"
#include "vp-system.h"
#include "vp-undo.h"

#include <errno.h>
#include <stdio.h>

struct vp_cores {
    struct vp_sender *sender;
    struct vp_undo *undo;
    unsigned count;
    bool said_refusal;
};

struct vp_cores *vp_cores_hold(struct vp_sender *sender)
{
    struct vp_undo *undo = vp_undo_new();
    if (!undo) {
        vp_sender_notice(sender, VP_NOTICE_ERROR, "cores-refused",
                         "Cannot start the process that would restore the cores (%s). Record "
                         "without keeping them online.",
                         strerror(errno));
        return NULL;
    }
    vp_sender_notice(sender, VP_NOTICE_WARNING, "cores-kept-online",
                     "All cores are kept online while recording, against thermal control. The "
                     "robot may get hot: keep the recording short.");
    struct vp_cores *cores = VP_NEW(struct vp_cores);
    *cores = (struct vp_cores){sender, undo, vp_system_cpu_count()};
    vp_cores_keep(cores);
    return cores;
}

void vp_cores_keep(struct vp_cores *cores)
{
    cpu_set_t online;
    vp_system_online_cpus(&online);
    for (unsigned cpu = 0; cpu < cores->count; cpu++) {
        if (CPU_ISSET(cpu, &online))
            continue;
        char path[64];
        snprintf(path, sizeof path, VP_CPU_FOLDER "/cpu%u/online", cpu);
        int error = vp_undo_set(cores->undo, path, "1", "0");
        if (error && !cores->said_refusal) {
            cores->said_refusal = true;
            vp_sender_notice(cores->sender, VP_NOTICE_WARNING, "cores-refused",
                             "The kernel would not bring core %u online (%s). That takes root, "
                             "and a robot that is not too hot.",
                             cpu, strerror(-error));
        }
    }
}

void vp_cores_release(struct vp_cores *cores)
{
    if (cores)
        vp_undo_finish(cores->undo);
    free(cores);
}
