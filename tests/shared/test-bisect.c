#include "vp-bisect.h"
#include "vp-test.h"

/* Odd rounds are unsorted, as a table in a damaged file is. */
static void test_finds_the_edge(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 5000; round++) {
        size_t to = g_rand_int_range(rand, 0, 70), from = g_rand_int_range(rand, 0, to + 1);
        int key = g_rand_int_range(rand, -1, 70), value = 0;
        g_autofree int *values = g_new(int, to);
        size_t before = 0, looks = 0;
        for (size_t i = from; i < to; i++) {
            values[i] = value += g_rand_int_range(rand, round % 2 ? -9 : 0, round % 2 ? 12 : 3);
            before += value <= key;
        }
        size_t edge = VP_BISECT(i, from, to, (looks++, values[i] <= key));
        g_assert_true(round % 2 || edge == from + before);
        g_assert_true(edge == from || values[edge - 1] <= key);
        g_assert_true(edge == to || values[edge] > key);
        g_assert_cmpuint(looks, <=, g_bit_storage(to - from));
    }
    g_assert_cmpuint(VP_BISECT(i, 0, G_MAXSIZE, i < G_MAXSIZE - 3), ==, G_MAXSIZE - 3);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/bisect/finds-the-edge", test_finds_the_edge);
    return g_test_run();
}
