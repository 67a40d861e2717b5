#include "vp-discovery.h"

#include "vp-adb-server.h"
#include "vp-adb-usb.h"
#include "vp-address.h"
#include "vp-error.h"
#include "vp-mdns.h"
#include "vp-named-robot.h"
#include "vp-printable.h"
#include "vp-remembered.h"

enum {
    MDNS_TIMEOUT_S = 2,
    TICK_MS = 100,
};

struct VpDiscovery {
    VpDiscoveryChanged changed;
    gpointer user_data;
    GThread *watcher;
    GCancellable *closing;
    GPtrArray *news; /* atomic: the latest list, on its way from the watcher to the messenger */
    GSource *messenger;
};

const char *vp_found_by_describe(VpFoundBy found_by)
{
    static const char *const descriptions[] = {
        [VP_FOUND_IN_ENVIRONMENT] = VP_ADDRESS_VARIABLE,
        [VP_FOUND_IN_FILE] = VP_ADDRESS_FILE,
        [VP_FOUND_ON_USB] = "USB",
        [VP_FOUND_BY_ADB_SERVER] = "adb server",
        [VP_FOUND_REMEMBERED] = "remembered",
        [VP_FOUND_BY_MDNS] = "mDNS",
        [VP_FOUND_LOCAL] = "this computer",
    };
    return descriptions[found_by];
}

static void found_robot_free(gpointer data)
{
    VpFoundRobot *robot = data;
    g_free(robot->address);
    g_free(robot->name);
    g_free(robot->problem);
    g_free(robot);
}

/* A robot that is listed already only gains what was not known of it. */
static void add(GPtrArray *robots, VpFoundBy found_by, const char *address, const char *name,
                const char *problem)
{
    g_autoptr(VpAddress) parsed = address ? vp_address_parse(address, NULL) : NULL;
    if (!parsed || (parsed->kind == VP_ADDRESS_LOCAL) != (found_by == VP_FOUND_LOCAL))
        return;
    VpFoundRobot *robot = NULL;
    for (guint i = 0; i < robots->len && !robot; i++) {
        if (g_str_equal(((VpFoundRobot *)robots->pdata[i])->address, address))
            robot = robots->pdata[i];
    }
    if (!robot) {
        robot = g_new(VpFoundRobot, 1);
        *robot = (VpFoundRobot){g_strdup(address), g_strdup(address), NULL, found_by};
        g_ptr_array_add(robots, robot);
    }
    if (name) {
        g_free(robot->name);
        robot->name = vp_printable_line(name, -1);
    }
    /* A server that holds a device knows better whether it can be used. */
    if (problem || found_by == VP_FOUND_BY_ADB_SERVER) {
        g_free(robot->problem);
        robot->problem = g_strdup(problem);
    }
    robot->remembered |= found_by == VP_FOUND_REMEMBERED;
}

static void add_adb_devices(GPtrArray *robots, VpFoundBy found_by, const GPtrArray *listings)
{
    for (guint i = 0; i < listings->len; i++) {
        const VpAdbListing *listing = listings->pdata[i];
        g_autofree char *address = g_strconcat("usb:", listing->serial, NULL);
        add(robots, found_by, address, listing->model, listing->problem);
    }
}

/* The announced port is the robot's own API. Owners get in by SSH. */
static void add_announced(const char *name, const char *ip, gpointer robots)
{
    g_autofree char *address = g_strconcat("ssh://", ip, NULL);
    add(robots, VP_FOUND_BY_MDNS, address, name, NULL);
}

static GPtrArray *gather(const VpMdns *mdns, gint64 deadline, GCancellable *cancellable)
{
    GPtrArray *robots = g_ptr_array_new_with_free_func(found_robot_free);
    g_autofree char *in_environment = vp_named_robot_in_environment(NULL);
    add(robots, VP_FOUND_IN_ENVIRONMENT, in_environment, NULL, NULL);
    g_autofree char *in_file = vp_named_robot_in_file(NULL);
    add(robots, VP_FOUND_IN_FILE, in_file, NULL, NULL);
    g_autoptr(GPtrArray) on_usb = vp_adb_usb_list();
    add_adb_devices(robots, VP_FOUND_ON_USB, on_usb);
    g_autoptr(GPtrArray) at_server = vp_adb_server_list(deadline, cancellable);
    add_adb_devices(robots, VP_FOUND_BY_ADB_SERVER, at_server);
    g_auto(GStrv) remembered = vp_remembered_list();
    for (char **address = remembered; *address; address++)
        add(robots, VP_FOUND_REMEMBERED, *address, NULL, NULL);
    vp_mdns_foreach(mdns, add_announced, robots);
    add(robots, VP_FOUND_LOCAL, "local", "This computer", NULL);
    return robots;
}

static gboolean keep_ticking(gpointer unused)
{
    return G_SOURCE_CONTINUE;
}

/* A context whose iterations are short, so that deadlines can be checked between them. */
static GMainContext *ticking_context_new(void)
{
    GMainContext *context = g_main_context_new();
    g_autoptr(GSource) tick = g_timeout_source_new(TICK_MS);
    g_source_set_callback(tick, keep_ticking, NULL, NULL);
    g_source_attach(tick, context);
    return context;
}

GPtrArray *vp_discovery_list(gint64 deadline, GCancellable *cancellable)
{
    g_autoptr(GMainContext) context = ticking_context_new();
    g_autoptr(VpMdns) mdns = vp_mdns_new(context);
    gint64 mdns_deadline = vp_deadline_within(deadline, MDNS_TIMEOUT_S);
    while (!vp_mdns_is_settled(mdns) && vp_deadline_check(mdns_deadline, cancellable, NULL))
        g_main_context_iteration(context, TRUE);
    return gather(mdns, deadline, cancellable);
}

static char *choose_only_robot(const GPtrArray *robots, GError **error)
{
    guint count = robots->len - 1; /* without this computer */
    if (count == 1)
        return g_strdup(((const VpFoundRobot *)robots->pdata[0])->address);
    g_autoptr(GString) message = g_string_new(
        count ? "There is more than one robot. Choose one with -s:"
              : "No robot was found. Name one with -s HOST, -s ssh://HOST or " VP_ADDRESS_VARIABLE
                ", or use -s local for this computer");
    for (guint i = 0; i < count; i++)
        g_string_append_printf(message, " %s", ((const VpFoundRobot *)robots->pdata[i])->address);
    return vp_fail_null(error, G_IO_ERROR_NOT_FOUND, "%s", message->str);
}

char *vp_discovery_default_address(gint64 deadline, GCancellable *cancellable, GError **error)
{
    g_autoptr(GError) problem = NULL;
    char *address = vp_named_robot_in_environment(&problem);
    if (!address && !problem)
        address = vp_named_robot_in_file(&problem);
    g_debug(VP_ADDRESS_VARIABLE " or " VP_ADDRESS_FILE " names %s", address ?: "no robot");
    if (address)
        return address;
    if (problem && !g_error_matches(problem, G_IO_ERROR, G_IO_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    /* The robot that seems the only one may not be. */
    if (!vp_remembered_check(error))
        return NULL;
    g_autoptr(GPtrArray) robots = vp_discovery_list(deadline, cancellable);
    address = choose_only_robot(robots, error);
    if (!address && problem)
        g_prefix_error(error, "%s. ", problem->message);
    return address;
}

GPtrArray *vp_discovery_list_problems(void)
{
    GError *problems[3] = {0};
    g_free(vp_named_robot_in_environment(&problems[0]));
    g_free(vp_named_robot_in_file(&problems[1]));
    vp_remembered_check(&problems[2]);
    GPtrArray *messages = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < G_N_ELEMENTS(problems); i++) {
        if (problems[i])
            g_ptr_array_add(messages, g_strdup(problems[i]->message));
        g_clear_error(&problems[i]);
    }
    return messages;
}

static gboolean lists_equal(const GPtrArray *one, const GPtrArray *other)
{
    if (one->len != other->len)
        return FALSE;
    for (guint i = 0; i < one->len; i++) {
        const VpFoundRobot *a = one->pdata[i], *b = other->pdata[i];
        if (!g_str_equal(a->address, b->address) || !g_str_equal(a->name, b->name) ||
            g_strcmp0(a->problem, b->problem) != 0 || a->found_by != b->found_by ||
            a->remembered != b->remembered)
            return FALSE;
    }
    return TRUE;
}

/* Every source but mDNS is local and cheap to ask, so one look each second notices a cable, a
 * server or a file alike. */
static gpointer watch(gpointer data)
{
    VpDiscovery *self = data;
    g_autoptr(GMainContext) context = ticking_context_new();
    g_autoptr(VpMdns) mdns = vp_mdns_new(context);
    g_autoptr(GPtrArray) last = NULL;
    while (!g_cancellable_is_cancelled(self->closing)) {
        g_autoptr(GPtrArray) robots = gather(mdns, VP_NO_DEADLINE, self->closing);
        if (!last || !lists_equal(last, robots)) {
            g_clear_pointer(&last, g_ptr_array_unref);
            last = g_ptr_array_ref(robots);
            /* One that was not delivered yet is freed in its place. */
            robots = g_atomic_pointer_exchange(&self->news, robots);
            g_source_set_ready_time(self->messenger, 0);
        }
        for (gint64 next = vp_deadline_in(1); vp_deadline_check(next, self->closing, NULL);)
            g_main_context_iteration(context, TRUE);
    }
    return NULL;
}

static gboolean deliver_news(gpointer data)
{
    VpDiscovery *self = data;
    g_source_set_ready_time(self->messenger, -1);
    g_autoptr(GPtrArray) robots = g_atomic_pointer_exchange(&self->news, NULL);
    if (robots)
        self->changed(robots, self->user_data);
    return G_SOURCE_CONTINUE;
}

static gboolean dispatch(GSource *source, GSourceFunc callback, gpointer data)
{
    return callback(data);
}

VpDiscovery *vp_discovery_new(VpDiscoveryChanged changed, gpointer user_data)
{
    static GSourceFuncs when_ready = {.dispatch = dispatch};
    VpDiscovery *self = g_new0(VpDiscovery, 1);
    self->changed = changed;
    self->user_data = user_data;
    self->closing = g_cancellable_new();
    self->messenger = g_source_new(&when_ready, sizeof(GSource));
    g_source_set_callback(self->messenger, deliver_news, self, NULL);
    g_source_attach(self->messenger, g_main_context_get_thread_default());
    self->watcher = g_thread_new("discovery", watch, self);
    return self;
}

void vp_discovery_free(VpDiscovery *self)
{
    g_cancellable_cancel(self->closing);
    g_thread_join(self->watcher);
    g_source_destroy(self->messenger);
    g_source_unref(self->messenger);
    g_clear_pointer(&self->news, g_ptr_array_unref);
    g_object_unref(self->closing);
    g_free(self);
}
