/* A bad link: a TCP relay on loopback that delays, throttles, splits, stalls and cuts. It runs in
 * threads of its own, and any thread may steer it. */
#pragma once

#include <glib.h>

typedef struct VpTestRelay VpTestRelay;

/* For each direction of each connection. Zero means no such fault. */
typedef struct {
    guint delay_ms;
    guint bytes_per_second;
    guint max_piece; /* data goes on in pieces of random size, up to this */
} VpTestRelayOptions;

/* `target` is 127.0.0.1:PORT. `options` may be NULL. */
VpTestRelay *vp_test_relay_new(const char *target, const VpTestRelayOptions *options);
void vp_test_relay_free(VpTestRelay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTestRelay, vp_test_relay_free)

/* 127.0.0.1:PORT */
const char *vp_test_relay_get_address(const VpTestRelay *relay);

/* The bytes passed on so far. */
guint64 vp_test_relay_count_to_target(VpTestRelay *relay);
guint64 vp_test_relay_count_from_target(VpTestRelay *relay);

/* Like dead Wi-Fi: nothing passes, not even a hang-up, and nothing is lost if it recovers. */
void vp_test_relay_set_stalled(VpTestRelay *relay, gboolean stalled);

/* Hangs up on both ends of every present connection, once exactly `bytes` more have come from the
 * target; 0 is at once. Later connections work. */
void vp_test_relay_cut_after(VpTestRelay *relay, guint64 bytes);
