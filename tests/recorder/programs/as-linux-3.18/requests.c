#include "stand-in.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* From the headers of Linux 3.18. */
enum {
    ATTR_FLAGS_OFFSET = 40,
    ATTR_FLAG_COUNT = 25,
    SAMPLE_BIT_COUNT = 18,
    READ_FORMAT_BIT_COUNT = 4,
    SOFTWARE_EVENT_COUNT = 10,
    REGISTER_COUNT = 16,
    OPEN_FLAG_COUNT = 4,
};

static const char *objection_to(const struct perf_event_attr *attr, int cpu, uint64_t open_flags)
{
    uint64_t flags;
    memcpy(&flags, (const char *)attr + ATTR_FLAGS_OFFSET, sizeof flags);
    if (attr->size > ATTR_SIZE)
        return "the size of the attributes";
    if (flags >> ATTR_FLAG_COUNT || attr->clockid)
        return "a flag of the attributes";
    if (attr->sample_type >> SAMPLE_BIT_COUNT || attr->read_format >> READ_FORMAT_BIT_COUNT)
        return "a field of the samples or readings";
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config >= SOFTWARE_EVENT_COUNT)
        return "the software event";
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return "a tracepoint";
    if (attr->sample_regs_user >> REGISTER_COUNT)
        return "a register";
    if (attr->sample_stack_user >= UINT16_MAX || attr->sample_stack_user % 8)
        return "the stack size";
    if (attr->inherit && cpu == -1)
        return "an inherited event on all cores";
    return open_flags >> OPEN_FLAG_COUNT ? "a flag of the call" : NULL;
}

int refuse(const char *what)
{
    fprintf(stderr, "Linux 3.18 refuses %s\n", what);
    return -EINVAL;
}

/* The robot's cores stop their tick unless some event has a frequency, which a clock never has in
 * the kernel. Without ticks the count of samples is not reset, and soon passes the limit. */
static void check_tick(const struct perf_event_attr *attr)
{
    static bool ticks;
    bool software = attr->type == PERF_TYPE_SOFTWARE;
    bool clock = software && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
    ticks |= attr->freq && !clock;
    if (!ticks && (clock || !software) && attr->sample_type & PERF_SAMPLE_STACK_USER)
        fputs("Linux 3.18 would throttle an event on cores without a tick\n", stderr);
}

int check_request(const struct request *request)
{
    const struct perf_event_attr *attr = &request->attr;
    /* This is how the recorder asks for the kernel's age, so it expects the answer. */
    if (attr->namespaces && attr->disabled && attr->config == PERF_COUNT_SW_DUMMY)
        return -EINVAL;
    const char *objection = objection_to(attr, request->cpu, request->flags);
    if (objection)
        return refuse(objection);
    check_tick(attr);
    return is_offline(request->cpu) ? -ENODEV : 0;
}
