#include "vp-targets.h"

#include "vp-fixed-text.h"
#include "vp-process-name.h"

#include <unistd.h>

enum {
    MAX_NEAR_NAMES = 6
};

/* 0 for a name. */
static int pid_in(const char *wanted)
{
    size_t digits = strspn(wanted, "0123456789");
    return wanted[digits] || digits > strlen("4194304") ? 0 : atoi(wanted);
}

bool vp_targets_add(struct vp_targets *targets, int pid, uint64_t wanted_by)
{
    VP_ARRAY_EACH (target, targets->live) {
        if (target->pid == pid) {
            target->wanted_by |= wanted_by;
            return false;
        }
    }
    struct vp_proc_stat stat;
    if (!vp_proc_read_stat(pid, &stat) || stat.ended)
        return false;
    *VP_ARRAY_ADD(targets->live) = (struct vp_target){pid, wanted_by, true, stat};
    return true;
}

static uint64_t present_names(const struct vp_targets *targets)
{
    uint64_t names = 0;
    VP_ARRAY_EACH (target, targets->live)
        names |= target->wanted_by;
    return names;
}

static bool is_candidate(int pid, struct vp_proc_stat *stat)
{
    return pid != getpid() && vp_proc_read_stat(pid, stat) && !stat->ended;
}

/* The bits of those `names` that mean this process. */
static uint64_t names_for(const struct vp_record_request *options, uint64_t names, int pid)
{
    struct vp_proc_stat stat;
    if (!is_candidate(pid, &stat))
        return 0;
    char executable[PATH_MAX] = "";
    if (!stat.is_kernel_thread)
        vp_proc_read_executable(pid, executable);
    for (size_t i = 0; options->processes && options->processes[i]; i++)
        if (!vp_process_name_matches(options->processes[i], stat.name, executable))
            names &= ~(UINT64_C(1) << i);
    return names;
}

static bool is_child(const struct vp_targets *targets, int pid)
{
    struct vp_proc_stat stat;
    bool exists = vp_proc_read_stat(pid, &stat);
    VP_ARRAY_EACH (target, targets->live)
        if (exists && target->pid == stat.parent)
            return true;
    return false;
}

bool vp_targets_search(struct vp_targets *targets)
{
    const struct vp_record_request *options = targets->options;
    uint64_t present = present_names(targets), names = 0;
    bool found = false;
    for (size_t i = 0; options->processes && options->processes[i]; i++) {
        uint64_t bit = UINT64_C(1) << i;
        int pid = pid_in(options->processes[i]);
        if (!pid)
            names |= bit & (~present | targets->missed);
        else if (!targets->searched) /* later, that number would be a stranger's */
            found |= vp_targets_add(targets, (int)vp_proc_status_number(pid, "Tgid:"), bit);
    }
    targets->searched = true;
    if (!names)
        return found;

    vp_id_array pids = vp_proc_list_processes();
    VP_ARRAY_EACH (pid, pids) {
        uint64_t wanted_by = names_for(options, names, *pid);
        if (wanted_by && !(wanted_by & present && is_child(targets, *pid)) &&
            vp_targets_add(targets, *pid, wanted_by)) {
            targets->missed &= ~wanted_by;
            found = true;
        }
    }
    free(pids.items);
    return found;
}

static void list_near_names(const char *wanted, char *text, size_t size)
{
    char listed[MAX_NEAR_NAMES][VP_COMM_SIZE];
    size_t count = 0;
    vp_id_array pids = vp_proc_list_processes();
    VP_ARRAY_EACH (pid, pids) {
        struct vp_proc_stat stat;
        bool add_it = count < MAX_NEAR_NAMES && is_candidate(*pid, &stat) &&
                      !stat.is_kernel_thread && vp_process_name_is_near(wanted, stat.name);
        for (size_t i = 0; i < count && add_it; i++)
            add_it = strcmp(listed[i], stat.name) != 0;
        if (add_it) {
            memcpy(listed[count++], stat.name, VP_COMM_SIZE);
            vp_text_append(text, size, ", ", stat.name);
        }
    }
    free(pids.items);
}

static void report_absent(struct vp_stream_writer *stream, const char *wanted)
{
    char near[MAX_NEAR_NAMES * (VP_COMM_SIZE + 2)] = "";
    if (!pid_in(wanted))
        list_near_names(wanted, near, sizeof near);
    if (pid_in(wanted))
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "no-process",
                                "There is no process %s. 'vicprof ps' lists those that run.",
                                wanted);
    else if (near[0])
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "no-process",
                                "No process is named '%s'. Did you mean %s?", wanted, near);
    else
        vp_stream_writer_notice(
            stream, VP_NOTICE_ERROR, "no-process",
            "No process is named '%s'. 'vicprof ps' lists those that run, and --wait "
            "waits for one to start.",
            wanted);
}

bool vp_targets_check_present(const struct vp_targets *targets)
{
    const struct vp_record_request *options = targets->options;
    uint64_t present = present_names(targets);
    for (size_t i = 0; options->processes && options->processes[i]; i++) {
        if (!(present >> i & 1) && (!options->wait || pid_in(options->processes[i]))) {
            report_absent(targets->stream, options->processes[i]);
            return false;
        }
    }
    return true;
}

bool vp_targets_awaited(const struct vp_targets *targets)
{
    const struct vp_record_request *options = targets->options;
    for (size_t i = 0; options->processes && options->processes[i]; i++)
        if (!pid_in(options->processes[i]))
            return options->wait || options->is_watch;
    return false;
}

void vp_targets_update(struct vp_targets *targets)
{
    for (size_t i = targets->live.count; i--;) {
        struct vp_target *target = &targets->live.items[i];
        struct vp_proc_stat stat;
        bool exists = vp_proc_read_stat(target->pid, &stat) && stat.started == target->last.started;
        if (exists)
            target->last = stat;
        if (exists && !stat.ended)
            continue;
        if (!targets->options->command)
            vp_stream_writer_notice(targets->stream, VP_NOTICE_INFO, "target-ended",
                                    "%s (%d) ended during the recording.", target->last.name,
                                    target->pid);
        targets->missed |= target->wanted_by;
        VP_ARRAY_REMOVE(targets->live, i);
    }
}
