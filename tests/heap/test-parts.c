/* The recorder's bookkeeping for the heap, against plain models. */
#include "vp-blocks.h"
#include "vp-heap-region.h"
#include "vp-residence.h"
#include "vp-spacing.h"
#include "vp-test.h"
#include "vp-time.h"

#include <math.h>

enum {
    ADDRESSES = 600
};

static void test_blocks(void)
{
    g_autoptr(GRand) random = vp_test_rand_new();
    struct vp_blocks blocks = {0};
    guint64 samples[ADDRESSES] = {0};
    for (guint64 step = 1; step < 60000; step++) {
        uintptr_t at = (uintptr_t)g_rand_int_range(random, 1, ADDRESSES);
        gboolean fills = step / 5000 % 2 == 0;
        struct vp_block block = {0};
        g_assert_cmpint(vp_blocks_take(&blocks, 16 * at, &block), ==, samples[at] != 0);
        g_assert_cmpuint(block.sample, ==, samples[at]);
        samples[at] = g_rand_int_range(random, 0, 50) < (fills ? 49 : 1) ? step : 0;
        if (samples[at])
            vp_blocks_add(&blocks, &(struct vp_block){16 * at, .sample = step});
    }
    gsize listed = 0;
    for (const struct vp_block *block = NULL; (block = vp_blocks_next(&blocks, block)); listed++)
        g_assert_cmpuint(block->sample, ==, samples[block->runtime_addr / 16]);
    for (gsize at = 0; at < ADDRESSES; at++)
        listed -= samples[at] != 0;
    g_assert_cmpuint(listed, ==, 0);
    vp_blocks_clear(&blocks);
}

static void clear_part(void *data, const struct vp_block *part, int pieces_left)
{
    guint64 *samples = data;
    gboolean has_below = samples[part->runtime_addr - 1] == part->sample;
    gboolean has_above = samples[part->runtime_addr + part->size] == part->sample;
    g_assert_cmpint(pieces_left, ==, has_below + has_above);
    g_assert_true(part->is_part || !pieces_left);
    for (uintptr_t at = part->runtime_addr; at < part->runtime_addr + part->size; at++) {
        g_assert_cmpuint(samples[at], ==, part->sample);
        samples[at] = 0;
    }
}

static void test_mappings(void)
{
    g_autoptr(GRand) random = vp_test_rand_new();
    struct vp_blocks blocks = {0};
    guint64 samples[ADDRESSES] = {0};
    for (guint64 step = 1; step < 5000; step++) {
        uintptr_t from = (uintptr_t)g_rand_int_range(random, 1, ADDRESSES - 50);
        uintptr_t size = (uintptr_t)g_rand_int_range(random, 1, 50);
        gboolean maps = g_rand_boolean(random);
        vp_blocks_unmap(&blocks, from, from + size, clear_part, samples);
        for (uintptr_t at = from; at < from + size; at++) {
            g_assert_cmpuint(samples[at], ==, 0);
            samples[at] = maps ? step : 0;
        }
        if (maps)
            vp_blocks_add(&blocks, &(struct vp_block){from, size, step, .is_mapped = true});
    }
    vp_blocks_clear(&blocks);
}

static void test_weights(void)
{
    for (guint32 size = 1; size < 1 << 20; size += size / 8 + 1)
        g_assert_cmpfloat_with_epsilon((double)vp_spacing_weigh(size, 1 << 20),
                                       size / -expm1(-(double)size / (1 << 20)), 1);
    g_assert_cmpuint(vp_spacing_weigh(1 << 20, 1 << 20), ==, 1 << 20);
}

/* Returns the samples of the last second. */
static guint allocate_for_a_while(struct vp_spacing *spacing, guint64 *time, double bytes_a_second)
{
    guint samples = 0;
    for (int poll = 0; poll < 2000; poll++) {
        guint32 distance = VP_LEAST_AUTOMATIC_DISTANCE
                           << vp_spacing_shift(spacing, *time += 25 * VP_MILLISECOND);
        guint count = (guint)MIN(bytes_a_second / 40 / distance, 10000);
        for (guint i = 0; i < count; i++)
            vp_spacing_count(spacing, distance, distance, 0);
        samples += poll >= 1960 ? count : 0;
    }
    return samples;
}

static void test_automatic_distance(void)
{
    struct vp_spacing spacing = {0};
    guint64 time = 0;
    static const double RATES[] = {3e7, 5e9, 1e8};
    for (gsize i = 0; i < G_N_ELEMENTS(RATES); i++) {
        guint samples = allocate_for_a_while(&spacing, &time, RATES[i]);
        g_assert_cmpuint(samples, >=, 500);
        g_assert_cmpuint(samples, <=, 4400);
    }
    allocate_for_a_while(&spacing, &time, 1e5);
    vp_spacing_count(&spacing, 100 << 20, VP_LEAST_AUTOMATIC_DISTANCE, 0);
    g_assert_cmpuint(vp_spacing_shift(&spacing, time), ==, 0);
}

static void test_residence(void)
{
    static const char *const MAPS[] = {
        "00010000-00020000 r-xp 00000000 b3:0d 77 /anki/bin/vic-engine",
        "00020000-00021000 rw-p 00010000 b3:0d 77 /anki/bin/vic-engine",
        "00021000-00030000 rw-p 00000000 00:00 0",
        "00800000-00900000 rw-p 00000000 00:00 0 [heap]",
        "a0000000-a0021000 rw-p 00000000 00:00 0",
        "a0021000-a0100000 ---p 00000000 00:00 0",
        "a0100000-a0200000 rw-p 00000000 00:00 0",
        "a1000000-a1001000 ---p 00000000 00:00 0",
        "a1001000-a1800000 rw-p 00000000 00:00 0",
        "a2000000-a2002000 r-xp 00000000 00:04 9 /memfd:vicprof-heap.so (deleted)",
        "a2002000-a219b000 rw-p 00000000 00:00 0",
        "a219b000-a25ab000 rw-s 00000000 00:04 10 /memfd:vicprof-heap-ring (deleted)",
        "a25ab000-a2600000 rw-p 00000000 00:00 0",
        "a3000000-a3100000 rw-s 00000000 00:05 12 /dev/ion",
        "be000000-be021000 rw-p 00000000 00:00 0 [stack]",
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < G_N_ELEMENTS(MAPS); i++)
        g_string_append_printf(text,
                               "%s\nSize: 4 kB\nRss:  %u kB\nReferenced: 1 kB\nAnonymous: 1 kB\n",
                               MAPS[i], 1U << i);
    VP_AUTO_LINES lines = vp_lines_open("%s", vp_test_write_file(vp_test_path("smaps"), text->str));
    struct vp_residence residence = vp_residence_read(&lines);
    g_assert_cmphex(residence.files, ==, 0x0003);
    g_assert_cmphex(residence.heap, ==, 0x10f8);
    g_assert_cmphex(residence.stacks, ==, 0x4100);
    g_assert_cmphex(residence.hooks, ==, 0x0e00);
    g_assert_cmphex(residence.rest, ==, 0x2004);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/heap/blocks", test_blocks);
    g_test_add_func("/heap/mappings", test_mappings);
    g_test_add_func("/heap/weights", test_weights);
    g_test_add_func("/heap/automatic-distance", test_automatic_distance);
    g_test_add_func("/heap/residence", test_residence);
    return g_test_run();
}
