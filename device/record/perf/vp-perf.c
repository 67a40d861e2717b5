#include "vp-perf.h"

#include "vp-file.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

struct perf_event_attr vp_perf_event_attr(const struct vp_event *event)
{
    return (struct perf_event_attr){
        .size = PERF_ATTR_SIZE_VER3,
        .type = event->type,
        .config = event->config,
        .sample_type = VP_SAMPLE_PREFIX,
        .sample_id_all = 1,
        .exclude_user = !event->user,
        .exclude_kernel = !event->kernel,
        .exclude_hv = !event->hypervisor,
        .precise_ip = event->precision,
    };
}

struct perf_event_attr vp_perf_software_attr(enum perf_sw_ids config)
{
    return vp_perf_event_attr(
        &(struct vp_event){.type = PERF_TYPE_SOFTWARE, .config = config, .user = true});
}

int vp_perf_open(const struct perf_event_attr *attr, int tid, int cpu)
{
    int fd = (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

bool vp_perf_read(int fd, struct vp_perf_reading *reading)
{
    return read(fd, reading, sizeof *reading) == sizeof *reading;
}

int vp_perf_open_idle(int tid, int cpu, bool with_kernel)
{
    struct perf_event_attr attr = vp_perf_software_attr(PERF_COUNT_SW_DUMMY);
    attr.disabled = 1;
    attr.exclude_kernel = !with_kernel;
    return vp_perf_open(&attr, tid, cpu);
}

uint64_t vp_perf_max_rate(void)
{
    int64_t rate;
    bool known = vp_file_read_number(&rate, "/proc/sys/kernel/perf_event_max_sample_rate");
    return known && rate > 0 ? (uint64_t)rate : UINT64_MAX;
}

static void explain_refusal(struct vp_stream_writer *stream, const struct vp_event *event,
                            bool whole_system)
{
    int needed = whole_system || event->off_cpu ? 0 : event->kernel ? 1 : 2;
    const char *what = event->off_cpu  ? "off-CPU time"
                       : whole_system  ? "the whole system"
                       : event->kernel ? "kernel code"
                                       : "programs";
    int64_t level;
    if (geteuid() != 0 && vp_file_read_number(&level, "/proc/sys/kernel/perf_event_paranoid") &&
        level > needed)
        vp_stream_writer_notice(
            stream, VP_NOTICE_ERROR, "permission",
            "The kernel does not let this user record %s, as perf_event_paranoid is "
            "%d. Run 'sudo sysctl kernel.perf_event_paranoid=%d', or record as root.",
            what, (int)level, needed);
    else if (geteuid() != 0)
        vp_stream_writer_notice(
            stream, VP_NOTICE_ERROR, "permission",
            "The kernel does not let this user record that process, though "
            "perf_event_paranoid allows it. Record as its own user or as root.");
    else
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "permission",
                                "The kernel does not let even root record here, whatever "
                                "perf_event_paranoid says. In a container, add CAP_PERFMON or "
                                "CAP_SYS_ADMIN and allow the system call perf_event_open.");
}

void vp_perf_explain(struct vp_stream_writer *stream, const struct vp_event *event,
                     bool whole_system, int error)
{
    if (error == -EACCES || error == -EPERM)
        explain_refusal(stream, event, whole_system);
    else if (error == -ENOSYS)
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "no-perf-events",
                                "This kernel cannot sample. It needs CONFIG_PERF_EVENTS.");
    else if (error == -EMFILE || error == -ENFILE)
        vp_stream_writer_notice(
            stream, VP_NOTICE_ERROR, "too-many-threads",
            "There are too many threads for the limit on open files. Raise it with "
            "'ulimit -Hn', or record the whole system.");
    else
        vp_stream_writer_notice(
            stream, VP_NOTICE_ERROR, "event-unsupported",
            "The event %s cannot be sampled on this machine (%s). Try cpu-clock:u.", event->name,
            strerror(-error));
}
