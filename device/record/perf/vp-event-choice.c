#include "vp-event-choice.h"

#include "vp-file.h"
#include "vp-peek.h"
#include "vp-perf.h"
#include "vp-ring.h"
#include "vp-time.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

/* Even a core at 200 MHz runs through dozens of such periods in that time. */
#define PROBE_CPU_TIME (40 * VP_MILLISECOND)
enum {
    PROBE_PERIOD = 100000,
    PROBE_SPIN = 20000,
};

enum pmu {
    PMU_UNTRIED,
    PMU_WORKING,
    PMU_ABSENT,
    PMU_MUTE,
    PMU_TAKEN,
    PMU_FOR_ROOT,
};

static const struct {
    const char *code, *reason;
} FALLBACKS[] = {
    [PMU_ABSENT] = {"pmu-absent", "This machine offers no hardware counters"},
    [PMU_MUTE] = {"pmu-mute", "The CPU's counters open but give no samples, as on a robot with "
                              "blown debug fuses"},
    [PMU_TAKEN] = {"pmu-taken", "Another recording holds the CPU's counters, which this kernel "
                                "cannot share safely"},
    [PMU_FOR_ROOT] = {"pmu-for-root", "On this kernel only root can use the CPU's counters without "
                                      "the risk of disabling them"},
};

static int open_on_self(const struct vp_event *event, bool disabled)
{
    struct perf_event_attr attr = vp_perf_event_attr(event);
    attr.sample_period = PROBE_PERIOD;
    attr.disabled = disabled;
    return vp_perf_open(&attr, 0, -1);
}

static int try_event(const struct vp_event *event)
{
    VP_AUTO_FD fd = open_on_self(event, true);
    return fd < 0 ? fd : 0;
}

/* With its debug fuses blown, a robot's PMU may open and then never interrupt. */
static enum pmu probe_pmu(void)
{
    struct vp_event cycles = {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .user = true};
    VP_AUTO_FD fd = open_on_self(&cycles, false);
    struct vp_ring ring;
    if (fd < 0 || vp_ring_map(&ring, fd, (size_t)getpagesize(), true))
        return PMU_ABSENT;

    uint64_t deadline = vp_time_used() + PROBE_CPU_TIME;
    do {
        for (volatile int spin = 0; spin < PROBE_SPIN; spin++)
            ;
        vp_ring_look(&ring);
    } while (!vp_ring_unread(&ring) && vp_time_used() < deadline);
    enum pmu pmu = vp_ring_unread(&ring) ? PMU_WORKING : PMU_MUTE;
    vp_ring_unmap(&ring);
    return pmu;
}

/* Where the counters are fragile, even the probe must not be the last event. */
static enum pmu prepare_pmu(struct vp_event_choice *choice, bool fragile,
                            struct vp_stream_writer *stream)
{
    if (fragile && geteuid() != 0)
        return PMU_FOR_ROOT;
    if (fragile && !(choice->pmu = vp_pmu_hold(stream)))
        return errno == EWOULDBLOCK ? PMU_TAKEN : PMU_ABSENT;
    enum pmu pmu = probe_pmu();
    if (pmu != PMU_WORKING) {
        vp_pmu_release(choice->pmu);
        choice->pmu = NULL;
    }
    return pmu;
}

static void add_once(struct vp_event_choice *choice, const struct vp_event *event)
{
    for (const struct vp_event *other = choice->events; other < choice->events + choice->count;
         other++)
        if (other->type == event->type && other->config == event->config &&
            vp_event_flags(other) == vp_event_flags(event))
            return;
    choice->has_chains |= event->kernel && !event->peeked;
    choice->wait_event = event->off_cpu ? (int)choice->count : -1;
    choice->events[choice->count++] = *event;
}

static void fall_back(struct vp_event *event, enum pmu pmu, struct vp_stream_writer *stream)
{
    struct vp_event clock = vp_event_clock_like(event);
    vp_stream_writer_notice(stream, VP_NOTICE_WARNING, FALLBACKS[pmu].code,
                            "%s, so %s is sampled in place of %s.", FALLBACKS[pmu].reason,
                            clock.name, event->name);
    *event = clock;
}

/* Leaves the kernel out of an event that did not ask for it, if that is what it takes. */
static int fit_permission(struct vp_event *event, struct vp_stream_writer *stream)
{
    int error = try_event(event);
    if (error != -EACCES || event->levels_named)
        return error;
    *event = vp_event_user_only(event);
    vp_stream_writer_notice(
        stream, VP_NOTICE_WARNING, "kernel-excluded",
        "This user may not record kernel code, so %s is sampled. To include it, run "
        "'sudo sysctl kernel.perf_event_paranoid=1'.",
        event->name);
    return try_event(event);
}

static bool add_event(struct vp_event_choice *choice, struct vp_event event,
                      const struct vp_record_request *options, struct vp_stream_writer *stream)
{
    int error = fit_permission(&event, stream);
    if (error)
        vp_perf_explain(stream, &event, options->whole_system, error);
    else
        add_once(choice, &event);
    return !error;
}

/* Returns 0 or a negative errno. A core that has just gone offline is no refusal. */
static int try_idle(bool on_core, bool with_kernel)
{
    VP_AUTO_FD fd = vp_perf_open_idle(on_core ? -1 : 0, on_core ? sched_getcpu() : -1, with_kernel);
    return fd >= 0 || fd == -ENODEV ? 0 : fd;
}

/* Tries what takes the most privilege first, so that one change of the setting is enough. */
static bool check_permission(struct vp_event first, const struct vp_record_request *options,
                             struct vp_stream_writer *stream)
{
    struct vp_event event = options->off_cpu ? vp_event_off_cpu() : first;
    event.kernel &= event.levels_named;
    int error = try_idle(options->whole_system || options->off_cpu, false);
    if (error)
        vp_perf_explain(stream, &event, options->whole_system, error);
    return !error;
}

static struct vp_event choose_off_cpu(struct vp_event_choice *choice,
                                      struct vp_stream_writer *stream)
{
    struct vp_event event = vp_event_off_cpu();
    struct vp_nap nap = vp_peek_at_nap();
    event.peeked = nap.is_blank;
    choice->nap_ip = nap.ip;
    if (event.peeked && vp_peek_is_possible())
        vp_stream_writer_notice(
            stream, VP_NOTICE_INFO, "off-cpu-peeked",
            "This kernel gives no stack at a context switch, so the recorder looks at "
            "sleeping threads 100 times a second. Longer waits are exact; shorter "
            "ones are estimated from those that it sees.");
    else if (event.peeked)
        vp_stream_writer_notice(stream, VP_NOTICE_WARNING, "off-cpu-no-stacks",
                                "This kernel gives no stack at a context switch and has no "
                                "/proc/PID/syscall, so waits have only their thread and length.");
    return event;
}

bool vp_event_choose(struct vp_event_choice *choice, const struct vp_record_request *options,
                     struct vp_stream_writer *stream)
{
    *choice = (struct vp_event_choice){.may_use_cores = !try_idle(true, false),
                                       .sees_kernel = !try_idle(false, true)};
    struct vp_event asked[VP_MAX_EVENTS];
    size_t count = vp_event_parse_lists(options->events, asked, NULL, 0);
    if (!check_permission(asked[0], options, stream))
        return false;

    bool fragile = vp_pmu_is_fragile();
    enum pmu pmu = PMU_UNTRIED;
    for (size_t i = 0; i < count; i++) {
        struct vp_event event = asked[i];
        if (event.automatic && fragile)
            event = vp_event_clock_like(&event);
        if (vp_event_needs_pmu(&event) && pmu == PMU_UNTRIED)
            pmu = prepare_pmu(choice, fragile, stream);
        if (vp_event_needs_pmu(&event) && pmu != PMU_WORKING)
            fall_back(&event, pmu, stream);
        if (!add_event(choice, event, options, stream))
            return false;
    }
    bool is_allowed = choice->may_use_cores && choice->sees_kernel;
    bool has_waits = options->off_cpu || (options->off_cpu_if_allowed && is_allowed);
    return !has_waits || add_event(choice, choose_off_cpu(choice, stream), options, stream);
}
