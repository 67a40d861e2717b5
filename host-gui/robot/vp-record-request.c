#include "vp-record-request.h"

/* A value is joined to its option, so that it cannot be taken for one. */
static void add(GStrvBuilder *args, const struct vp_option *option, const char *value)
{
    g_autofree char *arg = g_strconcat("--", option->name, value ? "=" : NULL, value, NULL);
    g_strv_builder_add(args, arg);
}

static void add_if_set(GStrvBuilder *args, const struct vp_option *option, const void *field)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (option->kind == VP_IS_FLAG && *(const bool *)field) {
        add(args, option, NULL);
    } else if (option->kind == VP_IS_COUNT && *(const guint64 *)field) {
        g_snprintf(text, sizeof text, "%" G_GUINT64_FORMAT, *(const guint64 *)field);
        add(args, option, *(const guint64 *)field == option->alone ? NULL : text);
    } else if (option->kind == VP_IS_SECONDS && *(const double *)field > 0) {
        add(args, option, g_ascii_formatd(text, sizeof text, "%.9g", *(const double *)field));
    } else if (option->kind == VP_IS_TEXT && *(const char *const *)field) {
        add(args, option, *(const char *const *)field);
    } else if (option->kind == VP_IS_LIST) {
        for (vp_words word = *(const vp_words *)field; word && *word; word++)
            add(args, option, *word);
    }
}

GStrv vp_record_request_to_args(const VpRecordRequest *request)
{
    g_autoptr(GStrvBuilder) args = g_strv_builder_new();
    g_strv_builder_add_many(args, request->is_watch ? "watch" : "record", "--heartbeat", NULL);
    VP_EACH_OPTION (option)
        if ((option != &VP_OPTIONS[VP_ROW_frequency_hz] || !request->period) &&
            (request->is_watch || !option->watch_only))
            add_if_set(args, option, vp_option_field(option, request));
    if (request->command && request->command[0]) {
        g_strv_builder_add(args, "--");
        g_strv_builder_addv(args, (const char **)request->command);
    }
    return g_strv_builder_end(args);
}
