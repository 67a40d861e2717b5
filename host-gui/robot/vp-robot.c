#include "vp-robot.h"

#include "vp-assignment.h"
#include "vp-command.h"
#include "vp-deploy.h"
#include "vp-link-choice.h"

enum {
    MAX_OUTPUT_SIZE = 16 << 20,
    /* The recorder speaks every second; this rides out a roam between access points. */
    PATIENCE_S = 20,
};

struct VpRobot {
    char *address;
    gboolean is_local;
    VpLink *link;
    char *recorder_file; /* on this computer; set once, atomically */
};

VpRobot *vp_robot_connect(const char *text, const VpConnectOptions *options, gint64 deadline,
                          GCancellable *cancellable, GError **error)
{
    static const VpConnectOptions defaults = {0};
    g_autoptr(VpAddress) address = vp_address_parse(text, error);
    if (!address)
        return NULL;
    if (!options)
        options = &defaults;

    g_debug("Connecting to %s", text);
    VpLink *link = vp_link_connect(text, address, options, deadline, cancellable, error);
    if (!link) {
        g_prefix_error(error, "Cannot connect to %s: ", text);
        return NULL;
    }
    g_debug("Connected");
    VpRobot *robot = g_atomic_rc_box_new0(VpRobot);
    robot->address = g_strdup(text);
    robot->is_local = address->kind == VP_ADDRESS_LOCAL;
    robot->link = link;
    return robot;
}

VpRobot *vp_robot_ref(VpRobot *robot)
{
    return g_atomic_rc_box_acquire(robot);
}

static void robot_clear(gpointer data)
{
    VpRobot *robot = data;
    vp_link_free(robot->link);
    g_free(robot->address);
    g_free(robot->recorder_file);
}

void vp_robot_unref(VpRobot *robot)
{
    g_atomic_rc_box_release_full(robot, robot_clear);
}

gboolean vp_robot_check_address(const char *text, GError **error)
{
    g_autoptr(VpAddress) address = vp_address_parse(text, error);
    return address != NULL;
}

const char *vp_robot_get_address(const VpRobot *robot)
{
    return robot->address;
}

gboolean vp_robot_is_local(const VpRobot *robot)
{
    return robot->is_local;
}

gboolean vp_robot_answers(VpRobot *robot, gint64 deadline, GCancellable *cancellable)
{
    const char *argv[] = {"echo", "here", NULL};
    g_autoptr(GString) answer =
        vp_link_output(robot->link, argv, MAX_OUTPUT_SIZE, deadline, cancellable, NULL);
    return answer && answer->len > 0;
}

static const char *choose_recorder(VpRobot *robot, gint64 deadline, GCancellable *cancellable,
                                   GError **error)
{
    if (!g_atomic_pointer_get(&robot->recorder_file)) {
        char *file = vp_deploy_choose_recorder(robot->link, deadline, cancellable, error);
        if (!file)
            return NULL;
        if (!g_atomic_pointer_compare_and_exchange(&robot->recorder_file, NULL, file))
            g_free(file);
    }
    return robot->recorder_file;
}

/* The robot's copy is checked at every use, since someone else may have cleaned it away. */
static char *place_recorder(VpRobot *robot, gint64 deadline, GCancellable *cancellable,
                            GError **error)
{
    const char *file = choose_recorder(robot, deadline, cancellable, error);
    if (!file || robot->is_local)
        return g_strdup(file);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(file, FALSE, error);
    if (!mapped)
        return NULL;
    g_autoptr(GBytes) program = g_mapped_file_get_bytes(mapped);
    return vp_deploy(robot->link, program, deadline, cancellable, error);
}

/* Of a command to launch it tells only the program, as any argument may be a password. */
static void log_command(const char *path, const char *const *args)
{
    g_autoptr(GString) line = g_string_new(path);
    for (; *args && !g_str_equal(*args, "--"); args++)
        g_string_append_printf(line, " %s", *args);
    if (*args && args[1])
        g_string_append_printf(line, " -- %.*s …", (int)vp_length_of_program(args[1]), args[1]);
    g_debug("Running %s", line->str);
}

static VpStream *start_recorder(VpRobot *robot, const char *const *args, gint64 deadline,
                                GCancellable *cancellable, GError **error)
{
    g_autofree char *path = place_recorder(robot, deadline, cancellable, error);
    if (!path)
        return NULL;
    log_command(path, args);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, path);
    g_strv_builder_addv(builder, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return vp_link_run(robot->link, (const char *const *)argv, deadline, cancellable, error);
}

GBytes *vp_robot_run_recorder(VpRobot *robot, const char *const *args, gint64 deadline,
                              GCancellable *cancellable, GError **error)
{
    g_autoptr(VpStream) recorder = start_recorder(robot, args, deadline, cancellable, error);
    if (!recorder)
        return NULL;
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    if (!vp_stream_read_to_end(recorder, output, MAX_OUTPUT_SIZE,
                               vp_deadline_unless_stalled(deadline), cancellable, &failure) &&
        !(failure->domain == VP_COMMAND_ERROR && output->len > 0)) {
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "Cannot run the recorder: ");
        return NULL;
    }
    return g_string_free_to_bytes(g_steal_pointer(&output));
}

GArray *vp_robot_list_processes(VpRobot *robot, gint64 deadline, GCancellable *cancellable,
                                GError **error)
{
    const char *args[] = {"ps", NULL};
    g_autoptr(GBytes) output = vp_robot_run_recorder(robot, args, deadline, cancellable, error);
    return output ? vp_process_list_parse(output, error) : NULL;
}

VpRecordSession *vp_robot_record(VpRobot *robot, const VpRecordRequest *request, gint64 deadline,
                                 GCancellable *cancellable, GError **error)
{
    g_auto(GStrv) args = vp_record_request_to_args(request);
    VpStream *recorder =
        start_recorder(robot, (const char *const *)args, deadline, cancellable, error);
    if (!recorder)
        return NULL;
    return vp_record_session_new(recorder, PATIENCE_S, vp_robot_ref(robot),
                                 (GDestroyNotify)vp_robot_unref);
}

gboolean vp_robot_pull(VpRobot *robot, const char *path, VpDownload *download, gint64 deadline,
                       GCancellable *cancellable, GError **error)
{
    return vp_link_pull(robot->link, path, download, deadline, cancellable, error);
}

gboolean vp_robot_clean(VpRobot *robot, gint64 deadline, GCancellable *cancellable, GError **error)
{
    /* This computer runs the recorder where it is installed. */
    return robot->is_local || vp_deploy_clean(robot->link, deadline, cancellable, error);
}
