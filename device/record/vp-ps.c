#include "vp-ps.h"

#include "vp-proc.h"
#include "vp-time.h"

#include <unistd.h>

/* CPU times come in steps of 10 ms, so this resolves 4% of a core. */
#define WATCH_TIME (250 * VP_MILLISECOND)

struct first_look {
    int pid;
    uint64_t time;
    struct vp_proc_stat stat;
};

static uint64_t cpu_ns(const struct vp_proc_stat *stat)
{
    return stat->user_ns + stat->system_ns;
}

static void write_process(struct vp_stream_writer *stream, const struct first_look *first)
{
    struct vp_proc_stat stat;
    if (!vp_proc_read_stat(first->pid, &stat) || stat.ended || stat.started != first->stat.started)
        return;
    uint64_t elapsed = vp_time_now() - first->time;
    uint64_t used = vp_growth(cpu_ns(&first->stat), cpu_ns(&stat));
    int64_t uid = vp_proc_status_number(first->pid, "Uid:");
    if (uid < 0)
        return;
    char executable[PATH_MAX];
    vp_proc_read_executable(first->pid, executable);
    VP_STREAM_PUT(stream, VP_CHUNK_PROCESSES,
                  .process = {first->pid, uid, stat.threads, used * 1000 / elapsed,
                              stat.resident_kb, stat.name, executable});
}

void vp_ps_write(struct vp_stream_writer *stream)
{
    vp_id_array pids = vp_proc_list_processes();
    VP_ARRAY(struct first_look) looks = {0};
    VP_ARRAY_EACH (pid, pids) {
        struct first_look look = {.pid = *pid, .time = vp_time_now()};
        if (*pid != getpid() && vp_proc_read_stat(*pid, &look.stat) && !look.stat.is_kernel_thread)
            *VP_ARRAY_ADD(looks) = look;
    }
    usleep(WATCH_TIME / 1000);
    VP_ARRAY_EACH (look, looks)
        write_process(stream, look);
    free(looks.items);
    free(pids.items);
}
