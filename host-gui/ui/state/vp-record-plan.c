#include "vp-record-plan.h"

#include "vp-assignment.h"
#include "vp-error.h"
#include "vp-trigger.h"

void vp_record_plan_free(VpRecordPlan *plan)
{
    g_strfreev(plan->processes);
    g_strfreev(plan->command);
    g_strfreev(plan->events);
    g_strfreev(plan->triggers);
    g_free(plan->subject);
    g_free(plan);
}

/* The items of a setting with commas between them, or NULL if it has none. */
static GStrv split_setting(GSettings *settings, const char *key)
{
    g_autofree char *text = g_settings_get_string(settings, key);
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **item = items; *item; item++) {
        if (*g_strstrip(*item))
            g_strv_builder_add(builder, *item);
    }
    g_auto(GStrv) list = g_strv_builder_end(builder);
    return *list ? g_steal_pointer(&list) : NULL;
}

static GStrv list_of_one(const char *item)
{
    return g_strdupv((char *[]){(char *)item, NULL});
}

/* The kernel setting decides on ":u"; any other modifier stays. NULL leaves the choice to the
 * recorder. */
static GStrv list_events(GSettings *settings)
{
    GStrv events = split_setting(settings, "events");
    gboolean kernel = g_settings_get_boolean(settings, "kernel");
    if (kernel && !events)
        return list_of_one("auto");
    for (char **event = events; event && *event; event++) {
        if (kernel && g_str_has_suffix(*event, ":u")) {
            *strrchr(*event, ':') = '\0';
        } else if (!kernel && !strchr(*event, ':')) {
            g_autofree char *plain = *event;
            *event = g_strconcat(plain, ":u", NULL);
        }
    }
    return events;
}

static gboolean plan_command(VpRecordPlan *plan, GSettings *settings, GError **error)
{
    g_autofree char *line = g_settings_get_string(settings, "command");
    if (!*g_strstrip(line))
        return vp_fail(error, G_IO_ERROR_INVALID_ARGUMENT, "Type the command to run on the robot.");
    if (!g_shell_parse_argv(line, NULL, &plan->command, NULL))
        return vp_fail(error, G_IO_ERROR_INVALID_ARGUMENT,
                       "The command has an open quote or ends in a backslash. Close it.");
    /* The subject reaches the log and the names of files. */
    g_autofree char *program = g_strndup(plan->command[0], vp_length_of_program(plan->command[0]));
    plan->subject = g_path_get_basename(program);
    return TRUE;
}

static gboolean plan_target(VpRecordPlan *plan, GSettings *settings, const char *process,
                            GError **error)
{
    switch ((VpTarget)g_settings_get_enum(settings, "target")) {
    case VP_TARGET_SYSTEM:
        plan->request.whole_system = TRUE;
        plan->subject = g_strdup("Whole system");
        return TRUE;
    case VP_TARGET_COMMAND:
        return plan_command(plan, settings, error);
    case VP_TARGET_NAMES:
        plan->processes = split_setting(settings, "process-names");
        if (!plan->processes)
            return vp_fail(error, G_IO_ERROR_INVALID_ARGUMENT,
                           "Type the names or pids to record, with commas between them.");
        break;
    case VP_TARGET_PROCESS:
        if (!process)
            return vp_fail(error, G_IO_ERROR_INVALID_ARGUMENT, "Choose the process to record.");
        plan->processes = list_of_one(process);
        break;
    }
    plan->subject = g_strjoinv(", ", plan->processes);
    return TRUE;
}

static void take_setting(VpRecordRequest *request, const struct vp_option *option,
                         GSettings *settings)
{
    const char *key = option->setting.key;
    void *field = vp_option_field(option, request);
    if (option->setting.needs && !g_settings_get_boolean(settings, option->setting.needs))
        return;
    if (option->kind == VP_IS_FLAG)
        *(bool *)field = g_settings_get_boolean(settings, key);
    else if (option->kind == VP_IS_SECONDS)
        *(double *)field = g_settings_get_uint(settings, key);
    else if (option->kind == VP_IS_COUNT)
        *(guint64 *)field = option->setting.step ? g_settings_get_uint(settings, key)
                            : g_settings_get_boolean(settings, key)
                                ? (option->alone ?: option->most)
                                : 0;
}

static gboolean is_at_default(GSettings *settings, const char *key)
{
    g_autoptr(GVariant) value = g_settings_get_value(settings, key);
    g_autoptr(GVariant) usual = g_settings_get_default_value(settings, key);
    return g_variant_equal(value, usual);
}

VpRecordPlan *vp_record_plan_new(GSettings *settings, const char *process, GError **error)
{
    g_autoptr(VpRecordPlan) plan = g_new0(VpRecordPlan, 1);
    if (!plan_target(plan, settings, process, error))
        return NULL;
    plan->events = list_events(settings);

    VpRecordRequest *request = &plan->request;
    VP_EACH_OPTION (option)
        if (option->setting.key)
            take_setting(request, option, settings);
    request->processes = (vp_words)plan->processes;
    request->command = (vp_words)plan->command;
    request->events = (vp_words)plan->events;
    request->wait &= g_settings_get_enum(settings, "target") == VP_TARGET_NAMES;
    if (request->heap && request->whole_system)
        return vp_fail_null(error, G_IO_ERROR_INVALID_ARGUMENT,
                            "The heap of the whole system cannot be recorded. Choose processes or "
                            "a command under Options, or switch Heap off.");
    /* Left to itself, the recorder takes a low rate beside the heap. */
    if (request->heap && is_at_default(settings, "rate"))
        request->frequency_hz = 0;
    return g_steal_pointer(&plan);
}

VpRecordPlan *vp_record_plan_new_watch(GSettings *settings, const char *process, GError **error)
{
    g_autoptr(VpRecordPlan) plan = vp_record_plan_new(settings, process, error);
    if (!plan)
        return NULL;
    VpRecordRequest *request = &plan->request;
    request->is_watch = TRUE;
    request->duration_s = 0;
    request->frequency_hz = 0;
    plan->triggers = split_setting(settings, "watch-on");
    request->triggers = (vp_words)plan->triggers;

    struct vp_trigger_choice choice;
    char problem[VP_TRIGGER_TEXT_SIZE];
    if (!vp_trigger_choose(&choice, request->triggers, problem))
        return vp_fail_null(error, G_IO_ERROR_INVALID_ARGUMENT,
                            "%s. Change the triggers under the arrow beside Watch.", problem);
    return g_steal_pointer(&plan);
}

void vp_record_options_apply_remedy(GSettings *settings, VpRemedy remedy, guint rate_hz)
{
    guint asked_hz = g_settings_get_uint(settings, "rate");
    if (remedy == VP_REMEDY_LOWER_RATE)
        g_settings_set_uint(settings, "rate", MAX(1, MIN(asked_hz, rate_hz ?: asked_hz) / 2));
    else if (remedy == VP_REMEDY_LARGER_STACKS)
        g_settings_set_boolean(settings, "large-stacks", TRUE);
    else if (remedy == VP_REMEDY_INCLUDE_KERNEL)
        g_settings_set_boolean(settings, "kernel", TRUE);
}
