/* The kernel's records. */
#include "vp-limits.h"
#include "vp-perf-names.h"
#include "vp-perfdata-tasks.h"

static gboolean add_sample(VpPerfData *data, const VpRecord *record)
{
    if (record->id.event == VP_NONE) {
        data->strays++;
        return TRUE;
    }
    VpRawSample raw;
    if (!vp_attrs_read_sample(data->attrs, record->id.event, record->body, &raw))
        return vp_input_fail(data->input, "a sample is too short for the fields of its event");
    VpSample sample = {
        .time_ns = vp_perf_true_time(raw.id.time_ns),
        .period = raw.period,
        .count = 1,
        .thread = vp_tasks_thread(data, raw.id.pid, raw.id.tid),
        .event = raw.id.event,
        .cpu = raw.cpu,
    };
    vp_perfdata_find_stack(data, &raw, record->misc, &sample);
    data->input->resolver = data->resolver;
    if (!vp_input_within(data->input, vp_resolver_node_count(data->resolver), VP_MAX_STACKS,
                         "stacks") ||
        !vp_input_add_sample(data->input, data->draft, &sample))
        return FALSE;
    if (data->waits)
        vp_waits_take_last_sample(data->waits);
    return TRUE;
}

static void look_for_command(VpPerfData *data, gint32 pid, gboolean is_exec)
{
    if (data->is_launched)
        return;
    data->first_pid =
        (!data->first_pid || data->first_pid == pid) && !data->draft->samples.len ? pid : -1;
    data->is_launched = is_exec && data->first_pid > 0;
}

/* The kernel's record does not have the status. */
static void end_task(VpPerfData *data, struct vp_reader body)
{
    vp_reader_u64(&body); /* its process and that one's parent */
    if (data->is_launched && (gint32)vp_reader_u32(&body) == data->first_pid)
        vp_profile_set_info(data->draft, "command_end", "ended");
}

static gboolean rename_task(VpPerfData *data, guint16 misc, struct vp_reader body)
{
    gint32 pid = (gint32)vp_reader_u32(&body);
    gint32 tid = (gint32)vp_reader_u32(&body);
    const char *name = vp_reader_cstr(&body);
    if (body.failed)
        return vp_input_fail(data->input, "a thread's name has no end");
    vp_tasks_rename(data, pid, tid, name);
    look_for_command(data, pid, (misc & PERF_RECORD_MISC_COMM_EXEC) != 0);
    if (misc & PERF_RECORD_MISC_COMM_EXEC)
        vp_resolver_exec(data->resolver, pid, ++data->changes);
    return TRUE;
}

static gboolean fork_task(VpPerfData *data, guint16 misc, struct vp_reader body)
{
    gint32 pid = (gint32)vp_reader_u32(&body);
    gint32 parent_pid = (gint32)vp_reader_u32(&body);
    gint32 tid = (gint32)vp_reader_u32(&body);
    gint32 parent_tid = (gint32)vp_reader_u32(&body);
    if (body.failed)
        return vp_input_fail(data->input, "the record of a new thread is too short");
    vp_tasks_fork(data, pid, tid, parent_pid, parent_tid);
    /* perf makes up such forks for processes that were already running, and then lists their maps.
     */
    if (pid != parent_pid && !(misc & PERF_RECORD_MISC_FORK_EXEC))
        vp_resolver_fork(data->resolver, pid, ++data->changes, parent_pid);
    return TRUE;
}

static gboolean add_loss(VpPerfData *data, const VpRecord *record)
{
    struct vp_reader body = record->body;
    VpLoss loss = {VP_LOSS_THROTTLE, record->id.time_ns, record->id.time_ns, 1};
    if (record->type == PERF_RECORD_LOST)
        vp_reader_u64(&body); /* the event's id */
    if (record->type != PERF_RECORD_THROTTLE) {
        loss.kind = VP_LOSS_RING;
        loss.count = vp_reader_u64(&body);
    }
    if (record->type == PERF_RECORD_LOST)
        data->lost_in_ring += loss.count;
    /* From 6.1 on, perf ends with each event's total, which includes what was reported before. */
    if (record->type == PERF_RECORD_LOST_SAMPLES && record->id.time_ns == 0 &&
        vp_attrs_get(data->attrs, 0)->read_format & VP_FORMAT_LOST) {
        data->lost_in_summary += loss.count;
        return TRUE;
    }
    return vp_input_add_loss(data->input, data->draft, &loss);
}

/* Code that the kernel made while running, such as BPF programs. */
static void add_kernel_symbol(VpPerfData *data, struct vp_reader body)
{
    guint64 runtime_addr = vp_reader_u64(&body);
    guint32 length = vp_reader_u32(&body);
    vp_reader_u32(&body); /* its type and flags */
    const char *name = vp_reader_cstr(&body);
    if (body.failed || length == 0)
        return;
    guint32 binary =
        vp_resolver_locate(data->resolver, VP_KERNEL_PID, data->changes, runtime_addr, 0).binary;
    vp_namer_add_symbol(vp_resolver_namer(data->resolver, binary), runtime_addr, length, name);
}

static gboolean dispatch(VpPerfData *data, const VpRecord *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return vp_perfdata_map(data, record);
    case PERF_RECORD_COMM:
        return rename_task(data, record->misc, record->body);
    case PERF_RECORD_FORK:
        return fork_task(data, record->misc, record->body);
    case PERF_RECORD_EXIT:
        end_task(data, record->body);
        return TRUE;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
    case PERF_RECORD_THROTTLE:
        return add_loss(data, record);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        if (data->waits && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
            vp_waits_switch_in(data->waits, record->id.tid, record->id.time_ns);
        return TRUE;
    case PERF_RECORD_KSYMBOL:
        add_kernel_symbol(data, record->body);
        return TRUE;
    default:
        return TRUE;
    }
}

gboolean vp_perfdata_apply(VpPerfData *data, const VpRecord *record)
{
    if (record->type == PERF_RECORD_SAMPLE)
        return add_sample(data, record);
    return dispatch(data, record) &&
           vp_input_within(data->input, g_hash_table_size(data->tasks), VP_MAX_THREADS,
                           "threads") &&
           vp_input_within(data->input, data->draft->binaries.len, VP_MAX_THREADS, "binaries") &&
           vp_input_within(data->input, data->changes, VP_MAX_MAPPINGS, "mappings");
}
