/* Address spaces against a page table that is copied at every step. */
#include "vp-spaces.h"
#include "vp-test.h"

enum {
    PAGES = 24,
    PIDS = 3,
    STEPS = 60,
};

typedef struct {
    guint32 binary; /* 0 where nothing is mapped */
    guint64 file_offset;
} Page;

static void change_something(VpSpaces *spaces, GRand *rand, Page tables[PIDS][PAGES], int step)
{
    int pid = g_rand_int_range(rand, 0, PIDS), choice = g_rand_int_range(rand, 0, 10);
    if (choice == 0) {
        vp_spaces_exec(spaces, pid, step);
        memset(tables[pid], 0, sizeof tables[pid]);
    } else if (choice == 1) {
        vp_spaces_fork(spaces, pid, step, (pid + 1) % PIDS);
        memcpy(tables[pid], tables[(pid + 1) % PIDS], sizeof tables[pid]);
    } else {
        int start = g_rand_int_range(rand, 0, PAGES);
        int end = g_rand_int_range(rand, start, MIN(start + 10, PAGES)) + 1;
        VpMapping mapping = {start, end, g_rand_int_range(rand, 0, 100), step, step};
        vp_spaces_map(spaces, pid, &mapping);
        for (int page = start; page < end; page++)
            tables[pid][page] = (Page){step, mapping.file_offset + page - start};
    }
}

static void check_table(VpSpaces *spaces, int pid, int step, const Page *table)
{
    for (guint64 addr = 0; addr < PAGES; addr++) {
        VpMapping found;
        g_assert_cmpint(vp_spaces_find(spaces, pid, step, addr, &found), ==,
                        table[addr].binary > 0);
        if (!table[addr].binary)
            continue;
        g_assert_true(found.runtime_start <= addr && addr < found.runtime_end);
        /* A walker takes the answer for the whole range. */
        for (guint64 page = found.runtime_start; page < found.runtime_end; page++) {
            g_assert_cmpuint(found.binary, ==, table[page].binary);
            g_assert_cmpuint(found.file_offset + page - found.runtime_start, ==,
                             table[page].file_offset);
        }
    }
}

static void test_every_moment_is_remembered(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 50; round++) {
        static Page tables[STEPS][PIDS][PAGES];
        g_autoptr(VpSpaces) spaces = vp_spaces_new();
        for (int step = 1; step < STEPS; step++) {
            memcpy(tables[step], tables[step - 1], sizeof tables[step]);
            change_something(spaces, rand, tables[step], step);
        }
        for (int step = 0; step < STEPS; step++)
            for (int pid = 0; pid < PIDS; pid++)
                check_table(spaces, pid, step, tables[step][pid]);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/spaces/every-moment-is-remembered", test_every_moment_is_remembered);
    return g_test_run();
}
