/* slow-link ADDRESS BYTES_PER_SECOND DELAY_MS prints the address of a slow relay to ADDRESS, and
 * runs it until stdin ends. */
#include "vp-test-relay.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 4);
    VpTestRelayOptions options = {
        .bytes_per_second = g_ascii_strtoull(argv[2], NULL, 10),
        .delay_ms = g_ascii_strtoull(argv[3], NULL, 10),
    };
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(argv[1], &options);
    g_print("%s\n", vp_test_relay_get_address(relay));
    getchar();
    return 0;
}
