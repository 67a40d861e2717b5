#include "vp-event.h"

#include "vp-alloc.h"
#include "vp-kinds.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

/* Alternatives are separated by '|', and a longer one comes before its own beginning. */
static const char *const HARDWARE[] = {
    [PERF_COUNT_HW_CPU_CYCLES] = "cpu-cycles|cycles",
    [PERF_COUNT_HW_INSTRUCTIONS] = "instructions",
    [PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
    [PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
    [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "branch-instructions|branches",
    [PERF_COUNT_HW_BRANCH_MISSES] = "branch-misses",
    [PERF_COUNT_HW_BUS_CYCLES] = "bus-cycles",
    [PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stalled-cycles-frontend|idle-cycles-frontend",
    [PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stalled-cycles-backend|idle-cycles-backend",
    [PERF_COUNT_HW_REF_CPU_CYCLES] = "ref-cycles",
};

static const char *const SOFTWARE[] = {
    [PERF_COUNT_SW_CPU_CLOCK] = "cpu-clock",
    [PERF_COUNT_SW_TASK_CLOCK] = "task-clock",
    [PERF_COUNT_SW_PAGE_FAULTS] = "page-faults|faults",
    [PERF_COUNT_SW_CONTEXT_SWITCHES] = "context-switches|cs",
    [PERF_COUNT_SW_CPU_MIGRATIONS] = "cpu-migrations|migrations",
    [PERF_COUNT_SW_PAGE_FAULTS_MIN] = "minor-faults",
    [PERF_COUNT_SW_PAGE_FAULTS_MAJ] = "major-faults",
    [PERF_COUNT_SW_ALIGNMENT_FAULTS] = "alignment-faults",
    [PERF_COUNT_SW_EMULATION_FAULTS] = "emulation-faults",
};

static const char *const CACHES[] = {
    [PERF_COUNT_HW_CACHE_L1D] = "L1-dcache-", [PERF_COUNT_HW_CACHE_L1I] = "L1-icache-",
    [PERF_COUNT_HW_CACHE_LL] = "LLC-",        [PERF_COUNT_HW_CACHE_DTLB] = "dTLB-",
    [PERF_COUNT_HW_CACHE_ITLB] = "iTLB-",     [PERF_COUNT_HW_CACHE_BPU] = "branch-",
    [PERF_COUNT_HW_CACHE_NODE] = "node-",
};

static const char *const CACHE_OPERATIONS[] = {
    [PERF_COUNT_HW_CACHE_OP_READ] = "loads|load",
    [PERF_COUNT_HW_CACHE_OP_WRITE] = "stores|store",
    [PERF_COUNT_HW_CACHE_OP_PREFETCH] = "prefetches|prefetch",
};

enum {
    MAX_PRECISION = 3
};

/* Takes one of the table's words from the start of `*text` and returns its index, or -1. */
static int take_word(const char **text, const char *const *table, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        for (const char *word = table[index]; *word;) {
            size_t length = strcspn(word, "|");
            if (strncmp(*text, word, length) == 0) {
                *text += length;
                return (int)index;
            }
            word += length + (word[length] == '|');
        }
    }
    return -1;
}

static bool take_counter(const char **text, struct vp_event *event)
{
    int index = take_word(text, HARDWARE, VP_COUNT_OF(HARDWARE));
    event->type = index < 0 ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
    if (index < 0)
        index = take_word(text, SOFTWARE, VP_COUNT_OF(SOFTWARE));
    event->config = (uint64_t)index;
    return index >= 0;
}

static bool take_raw(const char **text, struct vp_event *event)
{
    size_t digits = **text == 'r' ? strspn(*text + 1, "0123456789abcdefABCDEF") : 0;
    if (digits == 0 || digits > 2 * sizeof event->config)
        return false;
    event->type = PERF_TYPE_RAW;
    event->config = strtoull(*text + 1, NULL, 16);
    *text += 1 + digits;
    return true;
}

static bool take_cache(const char **text, struct vp_event *event)
{
    static const char *const MISSES[] = {"-misses"};
    int cache = take_word(text, CACHES, VP_COUNT_OF(CACHES));
    int operation = take_word(text, CACHE_OPERATIONS, VP_COUNT_OF(CACHE_OPERATIONS));
    if (cache < 0 || operation < 0)
        return false;
    int result = take_word(text, MISSES, 1) < 0 ? PERF_COUNT_HW_CACHE_RESULT_ACCESS
                                                : PERF_COUNT_HW_CACHE_RESULT_MISS;
    event->type = PERF_TYPE_HW_CACHE;
    event->config = (uint64_t)(cache | operation << 8 | result << 16);
    return true;
}

static bool parse_modifiers(const char *text, struct vp_event *event)
{
    if (*text && (*text++ != ':' || !*text))
        return false;
    for (; *text; text++) {
        if (*text == 'u')
            event->user = true;
        else if (*text == 'k')
            event->kernel = true;
        else if (*text == 'h')
            event->hypervisor = true;
        else if (*text != 'p' || ++event->precision > MAX_PRECISION)
            return false;
    }
    event->levels_named = event->user || event->kernel || event->hypervisor;
    if (!event->levels_named)
        event->user = event->kernel = event->hypervisor = true;
    return true;
}

bool vp_event_parse(const char *text, size_t length, struct vp_event *event)
{
    *event = (struct vp_event){0};
    if (length >= sizeof event->name)
        return false;
    memcpy(event->name, text, length);
    const char *at = event->name;
    return (take_counter(&at, event) || take_raw(&at, event) || take_cache(&at, event)) &&
           parse_modifiers(at, event);
}

static bool parse_asked(const char *text, size_t length, struct vp_event *event)
{
    size_t prefix = strlen("auto");
    if (strncmp(text, "auto", prefix) != 0)
        return vp_event_parse(text, length, event);
    char cycles[2 * VP_EVENT_NAME_SIZE];
    snprintf(cycles, sizeof cycles, "cpu-cycles%.*s", (int)(length - prefix), text + prefix);
    bool known = vp_event_parse(cycles, strlen(cycles), event);
    event->automatic = true;
    return known;
}

size_t vp_event_parse_lists(vp_words lists, struct vp_event events[VP_MAX_EVENTS], char *error,
                            size_t error_size)
{
    size_t count = 0;
    for (const char *at = *lists; at; at = *at ? at + 1 : *++lists) {
        size_t length = strcspn(at, ",");
        if (count == VP_MAX_EVENTS - 1) {
            snprintf(error, error_size, "At most %zu events can be recorded at once.", count);
            return 0;
        }
        if (!parse_asked(at, length, &events[count++])) {
            snprintf(error, error_size,
                     "There is no event '%.*s'. Use one of perf's names, such as cpu-cycles, "
                     "cpu-clock, cache-misses or page-faults, with :u or :k if you like.",
                     (int)VP_MIN(length, VP_EVENT_NAME_SIZE), at);
            return 0;
        }
        at += length;
    }
    return count;
}

static struct vp_event respell(const char *name, const char *levels)
{
    char text[2 * VP_EVENT_NAME_SIZE];
    snprintf(text, sizeof text, "%.*s%s%s", (int)strcspn(name, ":"), name, *levels ? ":" : "",
             levels);
    struct vp_event event;
    vp_event_parse(text, strlen(text), &event);
    return event;
}

struct vp_event vp_event_clock_like(const struct vp_event *event)
{
    return respell("cpu-clock", event->user == event->kernel ? "" : event->user ? "u" : "k");
}

struct vp_event vp_event_user_only(const struct vp_event *event)
{
    return respell(event->name, "u");
}

struct vp_event vp_event_off_cpu(void)
{
    /* A switch happens in the kernel, so with ":u" there would be no samples. */
    return (struct vp_event){
        .name = "off-cpu",
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
        .user = true,
        .kernel = true,
        .levels_named = true,
        .off_cpu = true,
    };
}

bool vp_event_needs_pmu(const struct vp_event *event)
{
    return event->type != PERF_TYPE_SOFTWARE;
}

bool vp_event_is_clock(const struct vp_event *event)
{
    return event->type == PERF_TYPE_SOFTWARE &&
           (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool vp_event_is_cycles(const struct vp_event *event)
{
    return event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_CPU_CYCLES;
}

unsigned vp_event_flags(const struct vp_event *event)
{
    return (event->user ? VP_EVENT_USER : 0) | (event->kernel ? VP_EVENT_KERNEL : 0) |
           (event->off_cpu ? VP_EVENT_OFF_CPU : 0) |
           (event->off_cpu || vp_event_is_clock(event) ? VP_EVENT_NANOSECONDS : 0);
}
