/* A loop that wakes every 5 ms meets samples that come every 250 us at the same twenty points of
 * each turn, and whatever runs between those is never seen. With 252 us the points move on by a
 * fraction of the period at each turn. The farther that fraction is from 0, 1/2, 1/3 and so on,
 * the sooner the points cover the turn evenly.
 *
 * A clock and a loop also pull at each other. A sleep may end up to 50 us late, and the kernel ends
 * it with any timer that fires in that time, a core's clock included. A thread's own clock starts
 * anew if it comes due while the thread is being switched. Either way the next sample comes exactly
 * a period after the wake-up, and too few come just before. So a clock is split into slower ones of
 * unlike periods. Each is caught less often, and leaves its mark at another point of the turn. */
#include "vp-period.h"

#include "vp-alloc.h"
#include "vp-file.h"
#include "vp-perf.h"
#include "vp-system.h"
#include "vp-time.h"

#include <unistd.h>

#define SPIN_TIME (2 * VP_MILLISECOND)

enum {
    CANDIDATES = 199, /* in steps of 0.005% */
    STEPS_A_WHOLE = 20000,
    LARGEST_DENOMINATOR = 32,
    SPIN_STEP = 20000,
    SPIN_TRIES = 4,
};

/* In turns a second. Those of the robot's own loops are 200, 30.3, 16.7 and 10. */
static const double ROUND_RATES[] = {
    1,  2,  4,    5,   10,  1e3 / 80, 15,  1e3 / 60, 20,      25,  30,  1e3 / 33, 1e3 / 30, 40,
    50, 60, 62.5, 100, 120, 125,      200, 250,      1e3 / 3, 400, 500, 1000,     2000,
};

/* The least of q * |q * step - p| over the fractions p / q. It lies at one of the convergents of
 * the step's continued fraction. */
static double distance_from_fractions(double step)
{
    double least = 1, error = step, error_before = 1, denominator = 1, denominator_before = 0;
    while (denominator <= LARGEST_DENOMINATOR) {
        least = VP_MIN(least, denominator * error);
        if (error * (LARGEST_DENOMINATOR + 1) <= error_before)
            break;
        int term = (int)(error_before / error);
        double next_error = error_before - term * error;
        double next_denominator = denominator_before + term * denominator;
        error_before = error;
        denominator_before = denominator;
        error = next_error;
        denominator = next_denominator;
    }
    return least;
}

/* Gives up once the distance is below `wanted`. */
static double distance_from_step(double period_ns, double wanted)
{
    double least = 1;
    for (size_t i = 0; i < VP_COUNT_OF(ROUND_RATES) && least > wanted; i++) {
        double samples_a_turn = (double)VP_SECOND / ROUND_RATES[i] / period_ns;
        /* A loop much faster than the samples is judged by what each sample moves on. */
        double ratio = VP_MAX(samples_a_turn, 1 / samples_a_turn);
        least = VP_MIN(least, distance_from_fractions(ratio - (int32_t)ratio));
    }
    return least;
}

static uint64_t period_out_of_step(double frequency)
{
    uint64_t asked = (uint64_t)((double)VP_SECOND / frequency) + 1, best = asked;
    double best_distance = -1;
    for (uint64_t step = 0; step < CANDIDATES; step++) {
        uint64_t period = asked + asked * step / STEPS_A_WHOLE;
        double distance = distance_from_step((double)period, best_distance);
        if (distance > best_distance) {
            best = period;
            best_distance = distance;
        }
    }
    return best;
}

struct vp_period vp_period_for(uint64_t frequency)
{
    static const double PARTS[VP_CLOCK_PARTS] = {0.193, 0.229, 0.269, 0.309};
    struct vp_period period = {period_out_of_step((double)frequency)};
    double samples_a_ns = 0;
    for (int i = 0; i < VP_CLOCK_PARTS; i++) {
        period.parts_ns[i] = period_out_of_step((double)frequency * PARTS[i]);
        samples_a_ns += 1 / (double)period.parts_ns[i];
    }
    period.joint_ns = (uint64_t)(1 / samples_a_ns);
    return period;
}

static double measure_cycles_a_ns(void)
{
    struct vp_event cycles = {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .user = true};
    struct perf_event_attr attr = vp_perf_event_attr(&cycles);
    attr.read_format = VP_PERF_READ_FORMAT;
    VP_AUTO_FD fd = vp_perf_open(&attr, 0, -1);
    /* Time in the kernel, such as for the opening or an interrupt, spoils a try. */
    double most = 0;
    for (int i = 0; fd >= 0 && i < SPIN_TRIES; i++) {
        struct vp_perf_reading before, after;
        bool counted = vp_perf_read(fd, &before);
        for (uint64_t end = vp_time_used() + SPIN_TIME; vp_time_used() < end;)
            for (volatile int spin = 0; spin < SPIN_STEP; spin++)
                ;
        if (counted && vp_perf_read(fd, &after) && after.running_ns > before.running_ns)
            most = VP_MAX(most, (double)(after.count - before.count) /
                                    (double)(after.running_ns - before.running_ns));
    }
    return most;
}

double vp_period_cycles_a_ns(void)
{
    /* The core may be idling along now, and speed up under the target. */
    double most = measure_cycles_a_ns();
    int64_t khz;
    for (unsigned cpu = 0, count = vp_system_cpu_count(); cpu < count && most > 0; cpu++)
        if (vp_file_read_number(&khz, VP_CPU_FOLDER "/cpu%u/cpufreq/scaling_max_freq", cpu))
            most = VP_MAX(most, (double)khz / 1e6);
    return most;
}
