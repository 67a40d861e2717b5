#include "vp-perf-names.h"

#include "vp-state-events.h"

#include <linux/perf_event.h>

static const struct {
    guint32 type;
    guint64 config;
    const char *name;
} EVENTS[] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cpu-cycles"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "instructions"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, "cache-references"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "cache-misses"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, "branch-misses"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, "bus-cycles"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, "stalled-cycles-backend"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, "ref-cycles"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "task-clock"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, "page-faults"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, "context-switches"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, "cpu-migrations"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, "minor-faults"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "major-faults"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, "alignment-faults"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, "emulation-faults"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy"},
};

const char *vp_event_space_suffix(const VpEvent *event)
{
    guint32 space = event->flags & (VP_EVENT_USER | VP_EVENT_KERNEL);
    return space == VP_EVENT_USER ? ":u" : space == VP_EVENT_KERNEL ? ":k" : "";
}

char *vp_event_make_name(const VpEvent *event)
{
    const char *suffix = vp_event_space_suffix(event);
    for (gsize i = 0; i < G_N_ELEMENTS(EVENTS); i++)
        if (EVENTS[i].type == event->type && EVENTS[i].config == event->config)
            return g_strconcat(EVENTS[i].name, suffix, NULL);
    if (event->type == PERF_TYPE_RAW)
        return g_strdup_printf("r%" G_GINT64_MODIFIER "x%s", event->config, suffix);
    return g_strdup_printf("%u/config=0x%" G_GINT64_MODIFIER "x/%s", event->type, event->config,
                           *suffix ? suffix + 1 : "");
}

static guint32 spaces_of_modifiers(const char *modifiers)
{
    guint32 flags = (strchr(modifiers, 'u') ? VP_EVENT_USER : 0) |
                    (strchr(modifiers, 'k') ? VP_EVENT_KERNEL : 0);
    gboolean all_are_modifiers = !modifiers[strspn(modifiers, ":ukhpPGHSDIWeb")];
    return flags && all_are_modifiers ? flags : VP_EVENT_USER | VP_EVENT_KERNEL;
}

VpEvent vp_event_from_name(const char *name)
{
    gsize length = strcspn(name, ":/");
    const char *last_slash = strrchr(name, '/');
    VpEvent event = {name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY,
                     .flags = spaces_of_modifiers(last_slash ? last_slash + 1 : name + length)};
    for (gsize i = 0; i < G_N_ELEMENTS(EVENTS); i++) {
        if (strncmp(EVENTS[i].name, name, length) == 0 && !EVENTS[i].name[length]) {
            event.type = EVENTS[i].type;
            event.config = EVENTS[i].config;
        }
    }
    /* perf's name for waits, and ours. */
    if (g_str_has_prefix(name, "offcpu-time") || g_str_has_prefix(name, "off-cpu") ||
        vp_is_state_event_name(name))
        event.shape = VP_SHAPE_INTERVAL;
    gboolean is_clock =
        event.type == PERF_TYPE_SOFTWARE &&
        (event.config == PERF_COUNT_SW_CPU_CLOCK || event.config == PERF_COUNT_SW_TASK_CLOCK);
    if (is_clock || event.shape == VP_SHAPE_INTERVAL)
        event.unit = VP_UNIT_NANOSECONDS;
    return event;
}

enum vp_binary_kind vp_binary_kind_from_path(const char *path)
{
    static const struct {
        const char *pattern;
        enum vp_binary_kind kind;
    } KINDS[] = {
        {"", VP_BINARY_UNKNOWN},
        {"unknown", VP_BINARY_UNKNOWN},
        {VP_UNKNOWN_NAME, VP_BINARY_UNKNOWN},
        {"[kernel*", VP_BINARY_KERNEL},
        {"*/vmlinux", VP_BINARY_KERNEL},
        {"*/vmlinux-*", VP_BINARY_KERNEL},
        {"*.ko", VP_BINARY_KERNEL},
        {"*.ko.?z", VP_BINARY_KERNEL},
        {"*.ko.zst", VP_BINARY_KERNEL},
        {"[vdso*]", VP_BINARY_PROVIDED},
        {"[vectors]", VP_BINARY_PROVIDED},
        {"[sigpage]", VP_BINARY_PROVIDED},
        {"[*", VP_BINARY_ANONYMOUS},
        {"//anon*", VP_BINARY_ANONYMOUS},
        {"/anon_hugepage*", VP_BINARY_ANONYMOUS},
        {"/dev/zero*", VP_BINARY_ANONYMOUS},
        {"/dev/ashmem*", VP_BINARY_ANONYMOUS},
        {"/memfd:*", VP_BINARY_ANONYMOUS},
        {"/SYSV*", VP_BINARY_ANONYMOUS},
        {"*/perf-*.map", VP_BINARY_ANONYMOUS},
    };
    g_autofree char *text = g_utf8_make_valid(path, -1);
    for (gsize i = 0; i < G_N_ELEMENTS(KINDS); i++)
        if (g_pattern_match_simple(KINDS[i].pattern, text))
            return KINDS[i].kind;
    return VP_BINARY_FILE;
}
