#include "vp-test-relay.h"

#include "vp-test-listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

enum {
    PACKET_SIZE = 16384,
    MAX_PACKETS_IN_FLIGHT = 16,
    IDLE_US = 10000,
};

typedef struct {
    gint64 due;
    gsize size; /* 0 for the hang-up */
    gsize sent;
    char bytes[PACKET_SIZE];
} Packet;

/* One direction of a connection, with its thread. */
typedef struct {
    VpTestRelay *relay;
    GSocket *from;
    GSocket *to;
    gboolean from_target;
    GThread *thread;
    GQueue in_flight;
    gint64 line_free_at;
    GRand *rand;
} Lane;

struct VpTestRelay {
    VpTestRelayOptions options;
    GSocketConnectable *target;
    VpTestListener *listener;
    gint stalled;
    gint closing;

    GMutex lock;
    GPtrArray *lanes;
    guint64 passed[2]; /* by from_target */
    guint64 cut_at;
};

/* Needs the lock. */
static void cut(VpTestRelay *self)
{
    self->cut_at = G_MAXUINT64;
    for (guint i = 0; i < self->lanes->len; i++)
        g_socket_shutdown(((Lane *)self->lanes->pdata[i])->to, TRUE, TRUE, NULL);
}

static void receive_packet(Lane *lane)
{
    const VpTestRelayOptions *options = &lane->relay->options;
    Packet *packet = g_new0(Packet, 1);
    /* A slow line delivers a little at a time, not a burst after a long silence. */
    gsize wanted = options->bytes_per_second ? options->bytes_per_second / 50 + 1 : PACKET_SIZE;
    gssize count =
        g_socket_receive(lane->from, packet->bytes, MIN(wanted, PACKET_SIZE), NULL, NULL);
    packet->size = (gsize)MAX(count, 0);
    gint64 now = g_get_monotonic_time();
    lane->line_free_at = MAX(lane->line_free_at, now);
    if (options->bytes_per_second)
        lane->line_free_at += (gint64)packet->size * G_USEC_PER_SEC / options->bytes_per_second;
    packet->due = lane->line_free_at + (gint64)options->delay_ms * 1000;
    g_queue_push_tail(&lane->in_flight, packet);
}

/* FALSE once the lane is finished. */
static gboolean send_piece(Lane *lane, Packet *packet)
{
    VpTestRelay *self = lane->relay;
    if (!g_socket_condition_timed_wait(lane->to, G_IO_OUT, IDLE_US, NULL, NULL))
        return TRUE;
    gsize size = packet->size - packet->sent;
    if (self->options.max_piece) {
        gsize piece = (gsize)g_rand_int_range(lane->rand, 0, (gint32)self->options.max_piece) + 1;
        size = MIN(size, piece);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (lane->from_target)
        size = MIN(size, self->cut_at - self->passed[TRUE]);
    g_autoptr(GError) error = NULL;
    gssize count = g_socket_send_with_blocking(lane->to, packet->bytes + packet->sent, size, FALSE,
                                               NULL, &error);
    if (count <= 0)
        return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK);
    packet->sent += (gsize)count;
    self->passed[lane->from_target] += (gsize)count;
    if (self->passed[TRUE] == self->cut_at)
        cut(self);
    if (packet->sent == packet->size)
        g_free(g_queue_pop_head(&lane->in_flight));
    return TRUE;
}

static gpointer run_lane(gpointer data)
{
    Lane *lane = data;
    while (!g_atomic_int_get(&lane->relay->closing)) {
        Packet *first = g_queue_peek_head(&lane->in_flight);
        const Packet *last = g_queue_peek_tail(&lane->in_flight);
        gint64 wait = first && !g_atomic_int_get(&lane->relay->stalled)
                          ? MIN(first->due - g_get_monotonic_time(), IDLE_US)
                          : IDLE_US;
        gboolean has_room = lane->in_flight.length < MAX_PACKETS_IN_FLIGHT && (!last || last->size);
        GPollFD input = {has_room ? g_socket_get_fd(lane->from) : -1, G_IO_IN, 0};
        if (wait <= 0 && !send_piece(lane, first))
            break;
        if (g_poll(&input, 1, (int)(MAX(wait, 0) + 999) / 1000) > 0)
            receive_packet(lane);
    }
    g_socket_shutdown(lane->to, FALSE, TRUE, NULL);
    return NULL;
}

static void add_lane(VpTestRelay *self, GSocket *from, GSocket *to, gboolean from_target)
{
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){self, g_object_ref(from), g_object_ref(to), from_target};
    lane->rand = g_rand_new_with_seed(self->lanes->len);
    lane->thread = g_thread_new("relay", run_lane, lane);
    g_ptr_array_add(self->lanes, lane);
}

static void lane_free(gpointer data)
{
    Lane *lane = data;
    g_queue_clear_full(&lane->in_flight, g_free);
    g_rand_free(lane->rand);
    g_object_unref(lane->from);
    g_object_unref(lane->to);
    g_free(lane);
}

static void on_accepted(GSocket *client, gpointer data)
{
    VpTestRelay *self = data;
    g_autoptr(GSocketAddress) address = g_inet_socket_address_new_from_string(
        g_network_address_get_hostname(G_NETWORK_ADDRESS(self->target)),
        g_network_address_get_port(G_NETWORK_ADDRESS(self->target)));
    g_autoptr(GSocket) target = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
    if (!g_socket_connect(target, address, NULL, NULL))
        return;
    g_socket_set_option(target, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    add_lane(self, client, target, FALSE);
    add_lane(self, target, client, TRUE);
}

VpTestRelay *vp_test_relay_new(const char *target, const VpTestRelayOptions *options)
{
    g_assert_true(g_str_has_prefix(target, "127.0.0.1:"));
    VpTestRelay *self = g_new0(VpTestRelay, 1);
    if (options)
        self->options = *options;
    self->target = g_network_address_parse(target, 0, NULL);
    g_mutex_init(&self->lock);
    self->lanes = g_ptr_array_new_with_free_func(lane_free);
    self->cut_at = G_MAXUINT64;
    self->listener = vp_test_listener_new(on_accepted, self);
    return self;
}

void vp_test_relay_free(VpTestRelay *self)
{
    vp_test_listener_free(self->listener);
    g_atomic_int_set(&self->closing, TRUE);
    for (guint i = 0; i < self->lanes->len; i++)
        g_thread_join(((Lane *)self->lanes->pdata[i])->thread);
    g_ptr_array_unref(self->lanes);
    g_mutex_clear(&self->lock);
    g_object_unref(self->target);
    g_free(self);
}

const char *vp_test_relay_get_address(const VpTestRelay *self)
{
    return vp_test_listener_get_address(self->listener);
}

guint64 vp_test_relay_count_to_target(VpTestRelay *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->passed[FALSE];
}

guint64 vp_test_relay_count_from_target(VpTestRelay *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->passed[TRUE];
}

void vp_test_relay_set_stalled(VpTestRelay *self, gboolean stalled)
{
    g_atomic_int_set(&self->stalled, stalled);
}

void vp_test_relay_cut_after(VpTestRelay *self, guint64 bytes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->cut_at = self->passed[TRUE] + bytes;
    if (bytes == 0)
        cut(self);
}
