/* A sample's stack: from its call chain, or by walking its copy of the user's stack. */
#include "vp-option-table.h"
#include "vp-perfdata-tasks.h"

enum {
    /* Has no mappings: for the code of guests and hypervisors. */
    ELSEWHERE_PID = -2,
    NEARLY_LARGEST_COPY = 63 * 1024,
    ARM_PC = 15,
    AARCH64_PC = 32,
};

static gint32 space_of_mode(guint16 misc, gint32 pid)
{
    guint mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL)
        return VP_KERNEL_PID;
    return mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN
               ? pid
               : ELSEWHERE_PID;
}

static gint32 space_of_context(guint64 context, gint32 pid)
{
    if (context == (guint64)PERF_CONTEXT_KERNEL)
        return VP_KERNEL_PID;
    return context == (guint64)PERF_CONTEXT_USER ? pid : ELSEWHERE_PID;
}

static void add_frame(VpPerfData *data, gint32 space, guint64 runtime_addr, guint32 flags)
{
    gboolean may_be_thumb = data->arch == VP_ARCH_ARM || data->arch == VP_ARCH_AARCH64;
    if (may_be_thumb && flags & VP_WALK_AFTER_CALL && runtime_addr & 1) {
        runtime_addr--;
        flags |= VP_WALK_THUMB;
    }
    data->has_kernel_frames |= space == VP_KERNEL_PID;
    struct vp_walk_frame frame =
        vp_resolver_locate(data->resolver, space, data->changes, runtime_addr, flags);
    vp_table_add(data->chain, frame);
}

/* Fills the chain, and returns how many of its frames come before the user's. */
static guint32 read_chain(VpPerfData *data, const VpRawSample *raw, guint16 misc, gint32 pid)
{
    /* The unwinder on the device has already moved return addresses into their calls. */
    gboolean adjusted =
        data->is_simpleperf &&
        vp_attrs_get(data->attrs, raw->id.event)->sample_type & PERF_SAMPLE_STACK_USER;
    gint32 sampled_space = space_of_mode(misc, pid), space = sampled_space;
    data->chain.len = 0;
    if (raw->ip)
        add_frame(data, space, raw->ip, 0);
    guint32 before_user = space == pid ? 0 : data->chain.len, flags = 0;
    gboolean may_repeat_ip = raw->ip != 0;

    for (struct vp_reader chain = raw->chain; vp_reader_left(&chain);) {
        guint64 entry = vp_reader_u64(&chain);
        if (entry >= (guint64)PERF_CONTEXT_MAX) {
            space = space_of_context(entry, pid);
            flags = 0;
            continue;
        }
        /* With a precise event, perf's chain starts a few instructions after the sample. */
        gboolean repeats_ip =
            may_repeat_ip && (entry == raw->ip || (space == sampled_space && !data->is_simpleperf));
        if (!repeats_ip)
            add_frame(data, space, entry, flags);
        if (space != pid)
            before_user = data->chain.len;
        may_repeat_ip = FALSE;
        flags = adjusted && space == pid ? 0 : VP_WALK_AFTER_CALL;
    }
    return before_user;
}

/* A killed perf does not say. Each architecture's perf asks for other registers. */
static enum vp_arch arch_of_registers(guint64 mask)
{
    if (mask >> AARCH64_PC & 1)
        return VP_ARCH_AARCH64;
    return mask == 0xffff ? VP_ARCH_ARM : mask == 0xff0fff ? VP_ARCH_X86_64 : VP_ARCH_UNKNOWN;
}

/* Under a 64-bit kernel, r0 to r14 are in x0 to x14, and pc is where AArch64 has it. */
static gboolean read_compat_registers(struct vp_walk_state *state, guint64 mask,
                                      struct vp_reader regs)
{
    guint64 values[ARM_PC + 1], arm_mask = 0;
    guint count = 0;
    for (guint bit = 0; bit <= AARCH64_PC; bit++) {
        guint64 value = mask >> bit & 1 ? vp_reader_u64(&regs) : 0;
        if (mask >> bit & 1 && (bit < ARM_PC || bit == AARCH64_PC)) {
            values[count++] = (guint32)value;
            arm_mask |= 1U << MIN(bit, ARM_PC);
        }
    }
    return vp_walk_state_from_perf(state, VP_ARCH_ARM, arm_mask, values);
}

static gboolean read_registers(const VpPerfData *data, const VpRawSample *raw,
                               struct vp_walk_state *state)
{
    guint64 mask = vp_attrs_get(data->attrs, raw->id.event)->sample_regs_user;
    enum vp_arch arch = data->arch ? data->arch : arch_of_registers(mask);
    gboolean narrow = raw->regs_abi == PERF_SAMPLE_REGS_ABI_32;
    if (arch == VP_ARCH_AARCH64 && narrow && mask >> AARCH64_PC & 1)
        return read_compat_registers(state, mask, raw->regs);
    if (narrow)
        arch = arch == VP_ARCH_AARCH64 ? VP_ARCH_ARM : arch == VP_ARCH_X86_64 ? VP_ARCH_X86 : arch;
    return vp_walk_state_from_perf(state, arch, mask, raw->regs.at);
}

static gboolean needs_walk(const VpPerfData *data, const VpRawSample *raw, guint32 user_frames)
{
    if (vp_reader_left(&raw->stack))
        return TRUE;
    /* simpleperf leaves the fields of a copy in samples that it has unwound. */
    return vp_attrs_get(data->attrs, raw->id.event)->sample_type & PERF_SAMPLE_STACK_USER &&
           !data->is_simpleperf && user_frames <= 1;
}

/* Sets `node` only if it could begin. */
static enum vp_walk_end walk(VpPerfData *data, const VpRawSample *raw, gint32 pid, guint32 *node)
{
    if (!raw->regs_abi)
        return vp_tasks_has_code(data, pid) ? VP_WALK_NO_REGISTERS : VP_WALK_WHOLE;
    struct vp_walk_state state;
    if (!read_registers(data, raw, &state)) {
        if (!vp_profile_has_notice(data->draft, "unknown-registers"))
            vp_profile_add_notice(data->draft, VP_NOTICE_WARNING, "unknown-registers",
                                  "Only stack copies of ARM, AArch64 and x86-64 programs can be "
                                  "walked. Record with --call-graph fp, or open the output of "
                                  "perf script.");
        return VP_WALK_NO_RULE;
    }
    struct vp_walk_stack stack = {vp_walk_state_sp(&state), raw->stack.at,
                                  vp_reader_left(&raw->stack), raw->stack_filled};
    VpWalked walked = vp_resolver_walk(data->resolver, pid, data->changes, &state, &stack);
    *node = walked.node;
    /* The kernel shortens the largest copy to what fits in a record. */
    if (walked.end == VP_WALK_COPY_TOO_SMALL && stack.size > NEARLY_LARGEST_COPY &&
        !vp_profile_get_info_number(data->draft, "stack_size", &(guint64){0}))
        vp_profile_set_info(data->draft, "stack_size", G_STRINGIFY(VP_MAX_STACK_SIZE));
    return walked.end;
}

/* Our own exports give such cost an address in a map of that name. */
static gboolean is_unsampled(const VpPerfData *data)
{
    return data->chain.len == 1 &&
           g_str_equal(data->draft->binaries.at[data->chain.at[0].binary].path, VP_UNSAMPLED_LABEL);
}

void vp_perfdata_find_stack(VpPerfData *data, const VpRawSample *raw, guint16 misc,
                            VpSample *sample)
{
    /* A thread that is exiting has the pid -1, and must not be taken for the kernel. */
    gint32 pid = raw->id.pid == VP_KERNEL_PID ? ELSEWHERE_PID : raw->id.pid;
    guint32 before_user = read_chain(data, raw, misc, pid);
    guint32 node = VP_NONE;
    if (is_unsampled(data)) {
        sample->stack = VP_NONE;
        sample->count = 0;
        sample->end = VP_WALK_UNSAMPLED;
        return;
    }
    sample->end = needs_walk(data, raw, data->chain.len - before_user) ? walk(data, raw, pid, &node)
                                                                       : VP_WALK_UNCHECKED;
    for (guint32 i = node == VP_NONE ? data->chain.len : before_user; i-- > 0;)
        node = vp_resolver_add_node(data->resolver, node, data->chain.at[i]);
    sample->stack = node;
}
