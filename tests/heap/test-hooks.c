/* The hooks in this process, called through their entries, with the test as their recorder. */
#include "vp-channel.h"
#include "vp-heap-private.h"
#include "vp-spacing.h"
#include "vp-test.h"
#include "vp-time.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#define HOOK(number, name)                                                                         \
    ((__typeof__(&(name)))(vp_heap_entries + VP_HEAP_##number * VP_HEAP_ENTRY_SIZE))
#define hooked_malloc ((void *(*)(size_t))HOOK(MALLOC, malloc))
#define hooked_free HOOK(FREE, free)

enum {
    THREADS = 4,
    POOL = 256,
};

static struct {
    struct vp_channel channel;
    GHashTable *live; /* sizes by address */
    guint64 samples, bytes, most_distance;
} seen;

bool vp_heap_start(void)
{
    g_assert_not_reached();
}

static void begin(guint32 distance)
{
    g_autoptr(GRand) random = vp_test_rand_new();
    memset(&vp_heap_own, 0, sizeof vp_heap_own);
    memset(&vp_heap_region, 0, sizeof vp_heap_region);
    vp_heap_hooks = (struct vp_heap_hooks){{[VP_HEAP_MALLOC] = (uintptr_t)malloc,
                                            (uintptr_t)free,
                                            (uintptr_t)calloc,
                                            (uintptr_t)realloc,
                                            [VP_HEAP_POSIX_MEMALIGN] = (uintptr_t)posix_memalign,
                                            [VP_HEAP_MMAP] = (uintptr_t)mmap,
                                            [VP_HEAP_MUNMAP] = (uintptr_t)munmap},
                                           (uintptr_t)__builtin_frame_address(0) + 512};
    vp_heap_hooks.is_whole = true;
    vp_heap_region.distance = distance;
    vp_heap_region.seed = g_rand_int(random);
    vp_heap_region.state = VP_HEAP_ON;
    g_clear_pointer(&seen.live, g_hash_table_unref);
    seen = (typeof(seen)){{&vp_heap_region}, g_hash_table_new(NULL, NULL)};
}

/* An address's records must come in turns. */
static void drain(void)
{
    for (struct vp_channel_record record; vp_channel_peek(&seen.channel, 1, &record);) {
        gpointer address = (gpointer)record.head.runtime_addr;
        g_assert_cmpint(record.head.pid, ==, getpid());
        if (record.sample) {
            g_assert_true(
                g_hash_table_insert(seen.live, address, GSIZE_TO_POINTER(record.head.size)));
            seen.samples++;
            seen.bytes += vp_spacing_weigh(record.head.size, record.sample->distance);
            seen.most_distance = MAX(seen.most_distance, record.sample->distance);
        } else {
            g_assert_true(g_hash_table_remove(seen.live, address) ||
                          record.kind == VP_HEAP_UNMAPPED);
        }
        vp_channel_take(&seen.channel, &record);
    }
    vp_channel_release(&seen.channel);
}

static void assert_all_gone(void)
{
    drain();
    g_assert_cmpuint(g_hash_table_size(seen.live), ==, 0);
    g_assert_cmpuint(
        vp_heap_region.lost_blocks + vp_heap_region.lost_frees + vp_heap_region.is_wary, ==, 0);
    const guint8 *left = vp_heap_own.filter;
    while (left < vp_heap_own.last_page && !*left)
        left++;
    g_assert_true(left == vp_heap_own.last_page);
}

static gpointer pool[POOL];
static gint busy_threads;

/* Blocks pass between the threads. Returns the bytes that it asked for. */
static gpointer churn(gpointer seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    gsize total = 0;
    for (int i = 0; i < 40000; i++) {
        gsize size = (gsize)g_rand_int_range(random, 1, 2000);
        gpointer *place = &pool[g_rand_int_range(random, 0, POOL)];
        gpointer block = __atomic_exchange_n(place, NULL, __ATOMIC_ACQ_REL);
        int way = g_rand_int_range(random, 0, 400);
        if (way >= 100)
            hooked_free(block);
        if (way < 100)
            block = HOOK(REALLOC, realloc)(block, size);
        else if (way < 200)
            block = HOOK(CALLOC, calloc)(size, 1);
        else if (way < 300)
            g_assert_cmpint(HOOK(POSIX_MEMALIGN, posix_memalign)(&block, 32, size), ==, 0);
        else
            block = hooked_malloc(size);
        if (way == 0)
            HOOK(MUNMAP, munmap)
        (HOOK(MMAP, mmap)(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size);
        total += way == 0 ? 2 * size : size;
        hooked_free(__atomic_exchange_n(place, memset(block, 1, size), __ATOMIC_ACQ_REL));
    }
    g_atomic_int_add(&busy_threads, -1);
    return GSIZE_TO_POINTER(total);
}

/* The distance changes all the while. */
static void test_threads(void)
{
    begin(1024);
    GThread *threads[THREADS];
    busy_threads = THREADS;
    for (guint i = 0; i < THREADS; i++)
        threads[i] = g_thread_new("churn", churn, GUINT_TO_POINTER(vp_heap_region.seed + i));
    for (guint look = 0; g_atomic_int_get(&busy_threads); look++) {
        VP_HEAP_STORE(vp_heap_region.shift, look % 4);
        drain();
        g_usleep(200);
    }
    gsize total = 0;
    for (guint i = 0; i < THREADS; i++)
        total += GPOINTER_TO_SIZE(g_thread_join(threads[i]));
    for (guint i = 0; i < POOL; i++)
        hooked_free(g_steal_pointer(&pool[i]));
    assert_all_gone();
    g_test_message("%" G_GUINT64_FORMAT " samples for %.4f of the truth", seen.samples,
                   (double)seen.bytes / (double)total);
    g_assert_cmpuint(seen.samples, >, 1000);
    g_assert_cmpfloat_with_epsilon((double)seen.bytes / (double)total, 1, 0.05);
}

/* Stand-ins that hand out addresses and no memory. */
static uintptr_t next_address;

static void *take_address(size_t size)
{
    return (void *)(next_address += 16);
}

static void drop_address(void *block)
{
}

static void begin_without_memory(guint32 distance)
{
    begin(distance);
    next_address = 0;
    vp_heap_hooks.real[VP_HEAP_MALLOC] = (uintptr_t)take_address;
    vp_heap_hooks.real[VP_HEAP_FREE] = (uintptr_t)drop_address;
}

/* More blocks than the table holds, and then all are freed while nobody reads. */
static void test_full_table(void)
{
    enum {
        COUNT = 3 * VP_HEAP_MAX_BLOCKS
    };
    begin_without_memory(1);
    for (int i = 0; i < COUNT; i++) {
        hooked_malloc(100);
        if (i % 1000 == 0)
            drain();
    }
    drain();
    g_assert_cmpuint(seen.samples, >, VP_HEAP_MAX_BLOCKS / 2);
    g_assert_cmpuint(seen.samples, <, VP_HEAP_MAX_BLOCKS);
    g_assert_cmpfloat_with_epsilon((double)seen.bytes / COUNT, 100, 1);
    for (uintptr_t i = 1; i <= COUNT; i++)
        hooked_free((void *)(16 * i));
    assert_all_gone();
}

static void test_nobody_reads(void)
{
    enum {
        COUNT = 2000000
    };
    begin_without_memory(1);
    for (int i = 0; i < COUNT; i++)
        hooked_free(hooked_malloc(1000));
    assert_all_gone();
    g_assert_cmpuint(seen.most_distance, >, 10000);
    g_assert_cmpfloat_with_epsilon((double)seen.bytes / COUNT, 1000, 50);
}

/* As in a child that was forked in mid-attach, whose frees may lead past the hooks. */
static void test_half_hooked(void)
{
    begin_without_memory(1);
    vp_heap_hooks.is_whole = false;
    hooked_malloc(100);
    assert_all_gone();
}

/* A pattern that repeats, whose large blocks hide the small ones' bytes from a naive count. */
static const guint32 SIZES[] = {8, 24, 3000, 100, 4095, 700, 4096, 50000, 1500, 64};

/* Each size's estimate over its truth, and last that of all below the distance. */
static void estimate(guint rounds, guint32 distance, double shares[G_N_ELEMENTS(SIZES) + 1])
{
    struct vp_heap_lane lane = {0};
    double small = 0, seen_small = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(SIZES); i++)
        shares[i] = 0;
    for (guint step = 0; step < rounds * G_N_ELEMENTS(SIZES); step++) {
        guint32 size = SIZES[step % G_N_ELEMENTS(SIZES)], at = 0;
        if (lane.left > size)
            lane.left -= size;
        else
            at = vp_heap_sample(&lane, size, distance, 0, false);
        double weight = at ? (double)vp_spacing_weigh(size, at) : 0;
        shares[step % G_N_ELEMENTS(SIZES)] += weight / size / rounds;
        small += size < distance ? size : 0;
        seen_small += size < distance ? weight : 0;
    }
    shares[G_N_ELEMENTS(SIZES)] = seen_small / small;
}

static void test_unbiased(void)
{
    enum {
        ROUNDS = 500000,
        DISTANCE = 4096
    };
    double shares[G_N_ELEMENTS(SIZES) + 1];
    begin(DISTANCE);
    estimate(ROUNDS, DISTANCE, shares);
    for (gsize i = 0; i < G_N_ELEMENTS(SIZES); i++) {
        double chance = SIZES[i] >= DISTANCE ? 1 : -expm1(-(double)SIZES[i] / DISTANCE);
        double error = sqrt((1 - chance) / chance / ROUNDS);
        g_test_message("%u bytes: %.4f, with a standard error of %.4f", SIZES[i], shares[i], error);
        g_assert_cmpfloat_with_epsilon(shares[i], 1, chance == 1 ? 1e-6 : 4 * error);
    }
}

/* A plain Poisson process would miss this in one run of nine. */
static void test_thousand_samples(void)
{
    double shares[G_N_ELEMENTS(SIZES) + 1], worst = 0;
    begin(1);
    for (int run = 0; run < 100; run++) {
        estimate(4400, 1 << 18, shares);
        worst = MAX(worst, fabs(shares[G_N_ELEMENTS(SIZES)] - 1));
    }
    g_test_message("off by %.4f at worst", worst);
    g_assert_cmpfloat(worst, <, 0.05);
}

/* Writers that have died after they reserved their bytes: one gave its length, and one did not. */
static void test_abandoned_records(void)
{
    begin_without_memory(1);
    vp_heap_report_begin(1, 1)->pid = G_MAXINT32;
    vp_heap_region.ends += 64;
    hooked_malloc(10);
    struct vp_channel_record record;
    for (guint64 second = 1; second < 6; second++)
        g_assert_false(vp_channel_peek(&seen.channel, second * VP_SECOND, &record));
    g_assert_true(vp_channel_peek(&seen.channel, 8 * VP_SECOND, &record));
    g_assert_cmpuint(record.head.size, ==, 10);
    g_assert_cmpuint(vp_heap_region.lost_frees, ==, 0);
}

/* A program may write anything into its region. */
static void test_damaged_ring(void)
{
    g_autoptr(GRand) random = vp_test_rand_new();
    begin_without_memory(1);
    guint taken = 0;
    for (guint64 round = 1; round <= 200; round++) {
        for (int i = 0; i < 20; i++)
            hooked_malloc(10);
        for (int i = 0; i < 200; i++)
            vp_heap_region.ring[(seen.channel.tail + (guint32)g_rand_int_range(random, 0, 4000)) %
                                VP_HEAP_RING_SIZE] = (guint8)g_rand_int(random);
        struct vp_channel_record record;
        for (guint64 look = 0; vp_channel_backlog(&seen.channel); look++) {
            g_assert_cmpuint(look, <, 100000);
            if (!vp_channel_peek(&seen.channel, (round * 100000 + look) * 10 * VP_SECOND, &record))
                continue;
            g_assert_cmpuint(record.length, <=, vp_channel_backlog(&seen.channel));
            vp_channel_take(&seen.channel, &record);
            taken++;
        }
        vp_channel_release(&seen.channel);
    }
    g_assert_cmpuint(taken, >, 2000);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/hooks/threads", test_threads);
    g_test_add_func("/hooks/full-table", test_full_table);
    g_test_add_func("/hooks/nobody-reads", test_nobody_reads);
    g_test_add_func("/hooks/half-hooked", test_half_hooked);
    g_test_add_func("/hooks/unbiased", test_unbiased);
    g_test_add_func("/hooks/thousand-samples", test_thousand_samples);
    g_test_add_func("/hooks/abandoned-records", test_abandoned_records);
    g_test_add_func("/hooks/damaged-ring", test_damaged_ring);
    return g_test_run();
}
