/* Times a fixed piece of work now and then, so that a comparison of two recordings can tell a
 * slower machine from a slower program.
 *
 * The work is a chain of multiplications, each of which waits for the one before. It touches no
 * memory and leaves most of the core idle, so its time follows the core's clock, and not what the
 * recorded program does to the caches or to the core's other hardware thread. It is written in
 * assembly, as every build of the recorder must time the same instructions. */
#include "vp-source.h"

#if defined(__x86_64__)
#define SQUARE "imul %0, %0"
#elif defined(__aarch64__)
#define SQUARE "mul %w0, %w0, %w0"
#else
#define SQUARE "mul %0, %0, %0"
#endif

/* A reading takes 8,000 instructions. The first come faster, so that a short run has several. */
#define EARLY_INTERVAL (40 * VP_MILLISECOND)
#define INTERVAL (250 * VP_MILLISECOND)

enum {
    EARLY_READINGS = 10,
    ROUNDS = 40, /* of 64 multiplications */
    /* The fastest counts: another may have met a cold cache or an interrupt. */
    ATTEMPTS = 3,
};

struct calibration {
    uint64_t due; /* by vp_time_now() */
    unsigned count;
};

static void multiply(void)
{
    uint32_t value = 3;
    for (unsigned round = 0; round < ROUNDS; round++)
        __asm__ volatile(".rept 64\n" SQUARE "\n.endr" : "+r"(value) : : "cc", "memory");
}

static void measure(void *state, struct vp_context *context)
{
    struct calibration *calibration = state;
    uint64_t now = context->now;
    if (now < calibration->due || vp_sample_writer_congested(context->samples))
        return;
    calibration->due = now + (++calibration->count < EARLY_READINGS ? EARLY_INTERVAL : INTERVAL);

    uint64_t fastest = UINT64_MAX, time = vp_time_now();
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t before = time;
        multiply();
        time = vp_time_now();
        fastest = VP_MIN(fastest, time - before);
    }
    vp_tracks_put(&context->tracks, VP_TRACK_CALIBRATION, 0, "calibration",
                  time + context->clock.offset, (int64_t)fastest);
}

const struct vp_source vp_calibration_source = {sizeof(struct calibration),
                                                {[VP_AT_POLL] = measure}};
