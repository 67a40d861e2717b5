/* bench-snapshots thinned|whole SECONDS prints a generated recording's samples after that time, and
 * the mean CPU time of its next snapshots in milliseconds. */
#include "vp-test-long-recording.h"

#include <stdio.h>
#include <time.h>

enum {
    SNAPSHOTS = 10 /* a second apart, so that one of them has samples to merge */
};

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    gboolean thinned = g_str_equal(argv[1], "thinned");
    g_auto(VpTestLong) recording = vp_test_long_start(1);
    for (gint64 left = g_ascii_strtoll(argv[2], NULL, 10); left > 0; left--)
        vp_test_long_add_second(&recording);
    vp_profile_unref(vp_test_long_snapshot(&recording, thinned));
    guint32 samples = vp_resolver_draft(recording.resolver)->samples.len;

    clock_t spent = 0;
    for (int i = 0; i < SNAPSHOTS; i++) {
        vp_test_long_add_second(&recording);
        clock_t began = clock();
        vp_profile_unref(vp_test_long_snapshot(&recording, thinned));
        spent += clock() - began;
    }
    printf("%u %.1f\n", samples, 1e3 * (double)spent / CLOCKS_PER_SEC / SNAPSHOTS);
    return 0;
}
