#include "vp-rate.h"

#include "vp-alloc.h"
#include "vp-time.h"

#include <inttypes.h>

enum {
    /* A ring must hold this share of a second, to outlast the recorder's wait for a core. */
    RING_FILLS_A_SECOND = 20,
    LEAST_FREQUENCY = 10,
    MOST_SLOWDOWN = 1000,
    CALM_SECONDS = 3,
};

/* Aiming below the ceiling spares a second lowering. */
#define CEILING_MARGIN 1.25

struct vp_rate vp_rate_make(const struct vp_record_request *options,
                            struct vp_stream_writer *stream)
{
    return (struct vp_rate){
        .stream = stream,
        .frequency = options->frequency_hz,
        .period = options->period,
        .full_frequency = options->frequency_hz,
        .full_period = options->period,
        .slowdown = 1,
        .lowest_said = UINT64_MAX,
    };
}

bool vp_rate_obey_limit(struct vp_rate *rate, uint64_t kernel_limit)
{
    if (rate->frequency <= kernel_limit)
        return false;
    vp_stream_writer_notice(rate->stream, VP_NOTICE_WARNING, "rate-limit",
                            "The rate was lowered from %" PRIu64 " to %" PRIu64
                            " Hz, the most that the "
                            "kernel allows (kernel.perf_event_max_sample_rate).",
                            rate->frequency, kernel_limit);
    rate->frequency = rate->full_frequency = kernel_limit;
    return true;
}

bool vp_rate_obey_ceiling(struct vp_rate *rate, double used_percent, unsigned ceiling_percent)
{
    if (used_percent <= ceiling_percent || rate->slowdown >= MOST_SLOWDOWN)
        return false;
    double factor = CEILING_MARGIN * used_percent / ceiling_percent;
    rate->slowdown *= factor;
    rate->period = (uint64_t)((double)rate->period * factor + 0.999);
    rate->frequency = VP_MAX((uint64_t)((double)rate->frequency / factor),
                             VP_MIN(rate->frequency, LEAST_FREQUENCY));
    vp_stream_writer_notice(
        rate->stream, VP_NOTICE_WARNING, "cpu-ceiling",
        "The recorder used %.1f%% of a core, so it lowered its rate to %s%" PRIu64
        " %s. To allow more than %u%%, raise --cpu-ceiling.",
        used_percent, rate->period ? "a sample every " : "",
        rate->period ? rate->period : rate->frequency, rate->period ? "events" : "Hz",
        ceiling_percent);
    return true;
}

bool vp_rate_recover(struct vp_rate *rate, double used_percent, unsigned ceiling_percent)
{
    bool is_calm = rate->slowdown > 1 && 4 * used_percent < ceiling_percent;
    rate->calm_seconds = is_calm ? rate->calm_seconds + 1 : 0;
    if (rate->calm_seconds < CALM_SECONDS)
        return false;
    rate->slowdown = VP_MAX(rate->slowdown / 2, 1);
    rate->period = (uint64_t)((double)rate->full_period * rate->slowdown);
    rate->frequency =
        VP_MAX((uint64_t)((double)rate->full_frequency / rate->slowdown), rate->frequency);
    return true;
}

uint64_t vp_rate_next_look(const struct vp_rate *rate, uint64_t interval)
{
    double spread = 0.75 + 0.5 * (double)random() / RAND_MAX;
    return vp_time_now() + (uint64_t)((double)interval * rate->slowdown * spread);
}

uint64_t vp_rate_for_stack(struct vp_rate *rate, uint32_t stack_size, size_t ring_size)
{
    uint64_t bytes_a_second =
        VP_MAX(rate->frequency * VP_FIRST_STACK_SIZE, (uint64_t)ring_size * RING_FILLS_A_SECOND);
    uint64_t frequency = VP_MIN(rate->frequency, bytes_a_second / stack_size);
    if (frequency < VP_MIN(rate->frequency, rate->lowest_said)) {
        rate->lowest_said = frequency;
        vp_stream_writer_notice(
            rate->stream, VP_NOTICE_WARNING, "deep-stacks",
            "Threads whose stack copy is %u KiB are sampled at %" PRIu64 " Hz, not "
            "%" PRIu64 ", so that no samples are lost. Their shares stay right.",
            (stack_size + 1023) / 1024, frequency, rate->frequency);
    }
    return frequency;
}

const struct vp_period *vp_rate_clock_period(struct vp_rate *rate, uint64_t frequency)
{
    if (frequency != rate->known_frequency)
        rate->known_period = vp_period_for(frequency);
    rate->known_frequency = frequency;
    return &rate->known_period;
}

uint64_t vp_rate_period(struct vp_rate *rate, const struct vp_event *event, uint64_t frequency)
{
    if (event->off_cpu)
        return 1;
    if (!frequency)
        return rate->period;
    uint64_t period_ns = vp_rate_clock_period(rate, frequency)->single_ns;
    if (!vp_event_is_cycles(event))
        return vp_event_is_clock(event) ? period_ns : 0;
    if (!rate->cycles_measured) {
        rate->cycles_measured = true;
        rate->cycles_a_ns = vp_period_cycles_a_ns();
    }
    return (uint64_t)((double)period_ns * rate->cycles_a_ns);
}

void vp_rate_write_events(const struct vp_rate *rate, const struct vp_event_choice *choice,
                          uint64_t frequency)
{
    for (size_t number = 0; number < choice->count; number++) {
        const struct vp_event *event = &choice->events[number];
        bool estimated = event->peeked || (event->off_cpu && rate->has_estimates);
        uint32_t flags = vp_event_flags(event) | (estimated ? VP_EVENT_ESTIMATED : 0);
        VP_STREAM_PUT(rate->stream, VP_CHUNK_EVENTS,
                      .event = {number, event->name, event->type, flags, event->config,
                                event->off_cpu ? 0 : frequency, event->off_cpu ? 1 : rate->period});
    }
}
