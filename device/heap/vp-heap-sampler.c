/* Chooses blocks. Points fall at random on the line of all allocated bytes, a mean distance apart,
 * and a block is sampled if one falls into it. So one of 1 KiB is sampled at a distance of 4 KiB
 * with the chance 1 - exp(-1/4) = 0.22, and stands for 1 KiB / 0.22. A block as large as the
 * distance is always sampled, and stands for itself.
 *
 * The gaps between points are exponential, as in a Poisson process. But each 256 of them take one
 * from each 256th of that distribution, in a random order. Every gap is still exponential and
 * next to independent of the last, but a total of 1,000 samples has a standard error of 1%, and not
 * of 3%. */
#include "vp-heap-private.h"

enum {
    /* The most that the entries pass by, so that a new distance is soon noticed. */
    LONGEST_STRIDE = 64 << 10,
    POINT = 26, /* of the fixed-point logarithm */
    EXACT_BITS = 14,
    STRATUM_BITS = 8,
};
#define LN_2 UINT64_C(0xb17217f8) /* times 2^32 */

static uint32_t draws, gaps;

static uint32_t scramble(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
}

static uint32_t random_for(uint32_t number)
{
    return scramble(scramble(number) + VP_HEAP_LOAD(vp_heap_region.seed));
}

static uint32_t random_bits(void)
{
    return random_for(VP_HEAP_ADD(draws, 1));
}

void vp_heap_sample_anew(uint32_t salt)
{
    VP_HEAP_ADD(draws, scramble(salt));
    VP_HEAP_STORE(gaps, scramble(~salt) << STRATUM_BITS);
}

/* Each step maps the strata one to one, by keys that hold for one round of them all. */
static uint32_t next_stratum(void)
{
    uint32_t stratum = VP_HEAP_ADD(gaps, 1), keys = random_for(~(stratum >> STRATUM_BITS));
    for (int step = 0; step < 4; step++, keys >>= STRATUM_BITS) {
        stratum = ((stratum + keys) * (0xb5 + 2 * (keys >> 3))) % (1 << STRATUM_BITS);
        stratum ^= stratum >> STRATUM_BITS / 2;
    }
    return stratum;
}

/* Of fraction / 2^32. Squaring a number doubles its logarithm, and so brings out the next bit. */
static uint32_t minus_log2(uint32_t fraction)
{
    uint32_t zeros = (uint32_t)__builtin_clz(fraction), mantissa = fraction << zeros, bits = 0;
    for (int i = 0; i < EXACT_BITS; i++) {
        uint32_t square = (uint32_t)((uint64_t)mantissa * mantissa >> 32);
        bits = bits << 1 | square >> 31;
        mantissa = square << (~square >> 31);
    }
    /* What is left lies between 1 and 2, where the logarithm is nearly a line. */
    bits = bits << (POINT - EXACT_BITS) | mantissa << 1 >> (32 - POINT + EXACT_BITS);
    return ((zeros + 1) << POINT) - bits;
}

/* The bytes before the next point. */
static uint32_t draw_gap(uint32_t distance)
{
    uint32_t fraction = next_stratum() << (32 - STRATUM_BITS) | random_bits() >> STRATUM_BITS | 1;
    return (uint32_t)((minus_log2(fraction) * LN_2 >> 32) * distance >> POINT);
}

/* A new distance stretches the gap. To draw it anew would throw away the long ones. */
static uint32_t stretch(uint32_t gap, uint32_t from_shift, uint32_t to_shift)
{
    if (to_shift <= from_shift)
        return gap >> (from_shift - to_shift);
    uint32_t by = to_shift - from_shift;
    return gap << by | (random_bits() & ((1U << by) - 1));
}

uint32_t vp_heap_sample(struct vp_heap_lane *lane, uintptr_t size, uint32_t distance,
                        uint32_t shift, bool passes_none)
{
    uint32_t old_shift = VP_HEAP_LOAD(lane->shift_plus_one) - 1;
    uint32_t gap = (uint32_t)VP_HEAP_LOAD(lane->left) + VP_HEAP_LOAD(lane->rest) - 1;
    if (old_shift >= 32) {
        old_shift = shift;
        gap = draw_gap(distance << shift);
    }
    uint32_t sampled_at = distance << old_shift;
    if (size < sampled_at && sampled_at > 1) {
        bool is_hit = gap < size;
        gap = is_hit ? draw_gap(sampled_at) : gap - (uint32_t)size;
        sampled_at = is_hit ? sampled_at : 0;
    }

    gap = stretch(gap, old_shift, shift);
    uint32_t stride = distance << shift < LONGEST_STRIDE ? distance << shift : LONGEST_STRIDE;
    uint32_t left = passes_none || stride == 1 ? 0 : gap < stride ? gap + 1 : stride;
    VP_HEAP_STORE(lane->shift_plus_one, shift + 1);
    VP_HEAP_STORE(lane->rest, gap + 1 - left);
    VP_HEAP_STORE(lane->left, left);
    return sampled_at;
}
