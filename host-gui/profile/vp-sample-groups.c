#include "vp-profile-private.h"

typedef struct __attribute__((packed)) {
    guint64 key; /* its thread, then its stack */
    guint32 sample;
} KeyedSample;

/* A radix sort, several times faster here than comparing or hashing. Takes `items`. */
static KeyedSample *sort_by_key(KeyedSample *items, guint32 count, guint64 key_limit)
{
    enum {
        BITS = 12,
        DIGITS = 1 << BITS
    };
    g_autofree KeyedSample *spare = g_new(KeyedSample, count);
    for (guint shift = 0; shift < 64 && key_limit >> shift; shift += BITS) {
        guint32 starts[DIGITS + 1] = {0};
        for (guint32 i = 0; i < count; i++)
            starts[(items[i].key >> shift) % DIGITS + 1]++;
        for (guint digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        KeyedSample *sorted = spare;
        for (guint32 i = 0; i < count; i++)
            sorted[starts[(items[i].key >> shift) % DIGITS]++] = items[i];
        spare = items;
        items = sorted;
    }
    return items;
}

void vp_profile_group_samples(VpProfile *profile)
{
    guint32 samples = profile->samples.len, count = samples + profile->blocks.len;
    guint stack_bits = g_bit_storage(profile->stacks.len);
    KeyedSample *unsorted = g_new(KeyedSample, count);
    for (guint32 i = 0; i < samples; i++) {
        const VpSample *sample = &profile->samples.at[i];
        unsorted[i] = (KeyedSample){(guint64)sample->thread << stack_bits | sample->stack, i};
    }
    for (guint32 i = samples; i < count; i++) {
        const VpBlock *block = &profile->blocks.at[i - samples];
        unsorted[i] = (KeyedSample){(guint64)block->thread << stack_bits | block->stack, i};
    }
    g_autofree KeyedSample *items =
        sort_by_key(unsorted, count, (guint64)profile->threads.len << stack_bits);

    profile->sample_groups = g_new(guint32, count);
    for (guint32 i = 0; i < count; i++) {
        guint64 key = items[i].key;
        VpSampleGroup group = {key >> stack_bits, key & (((guint64)1 << stack_bits) - 1)};
        if (i == 0 || key != items[i - 1].key)
            vp_table_add(profile->groups, group);
        profile->sample_groups[items[i].sample] = profile->groups.len - 1;
    }
}
