/* Wind the wake-ups round a circle, once in a period. Those of a pulse with that period fall on one
 * side, whatever is missing or comes between, and the others spread evenly. So the sum of their
 * directions is long at the pulse's frequency, and its square stands far above that at the
 * frequencies nearby. Bursts raise all of those alike. The lowest such frequency is the pulse's,
 * and the others are its overtones. */
#include "vp-loop-pulse.h"

#include "vp-loop-steps.h"

#include <complex.h>
#include <math.h>

/* Times the median nearby. Chance reaches that at one frequency in four million. */
#define LEAST_PROMINENCE 22
/* Of the periods, as if so many had a wake-up right on time. */
#define LEAST_ON_TIME 0.35
#define MOST_PERIODS_A_WAKE 1.5

enum {
    LEAST_WAKES = 24,
    MOST_WAKES = 256, /* over more, a source may drift */
    LEAST_PERIODS = 10,
    STEPS = 3,          /* frequencies that are tried for each further period in the span */
    NEARBY = 24 * STEPS /* on each side */
};

static gboolean stands_out(const double *powers, guint count, guint at)
{
    double nearby[2 * NEARBY];
    guint from = at - MIN(at - STEPS, NEARBY), length = MIN(2 * NEARBY, count - from);
    memcpy(nearby, powers + from, length * sizeof *nearby);
    double median = vp_median(nearby, length);
    return powers[at] >= LEAST_PROMINENCE * median && powers[at] >= nearby[length - 1];
}

double vp_pulse_find(const VpWaitList *list)
{
    guint wakes = MIN(list->len, MOST_WAKES), count = (guint)(MOST_PERIODS_A_WAKE * wakes * STEPS);
    const VpWait *waits = list->at + (list->len - wakes) / 2;
    if (wakes < LEAST_WAKES || waits[wakes - 1].woken <= waits[0].woken)
        return 0;
    double span = waits[wakes - 1].woken - waits[0].woken;
    g_autofree double complex *sums = g_new0(double complex, count);
    for (guint i = 0; i < wakes; i++) {
        double complex turn = cexp(2 * G_PI * I * (waits[i].woken - waits[0].woken) / span / STEPS);
        double complex direction = 1;
        for (guint k = 0; k < count; k++, direction *= turn)
            sums[k] += direction;
    }
    g_autofree double *powers = g_new0(double, count);
    for (guint k = 0; k < count; k++)
        powers[k] = creal(sums[k] * conj(sums[k]));
    for (guint k = LEAST_PERIODS * STEPS; k + 1 < count; k++) {
        double before = powers[k - 1], peak = powers[k], after = powers[k + 1];
        if (peak > before && peak >= after && peak >= pow(LEAST_ON_TIME * k / STEPS, 2) &&
            stands_out(powers, count, k))
            return span * STEPS / (k + (after - before) / (2 * (2 * peak - before - after)));
    }
    return 0;
}
