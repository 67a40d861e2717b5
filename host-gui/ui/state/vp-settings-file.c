#include "vp-settings-file.h"

#include "vp-ini.h"
#include "vp-paths.h"

#define FILE_NAME "settings.ini"
#define GROUP "settings"
/* The data of the settings. */
#define KEEPER "vp-settings-file"

typedef struct {
    GSettings *settings; /* which own this */
    GSettingsSchema *schema;
    GFileMonitor *monitor;
    gboolean reading;
    char *problem;
    void (*tell)(gpointer owner, const char *message);
    GWeakRef owner;
} Keeper;

/* In GVariant's notation, in which a text may also go without quotes. NULL if it does not fit. */
static GVariant *parse_value(GSettingsSchemaKey *key, const char *text)
{
    const GVariantType *type = g_settings_schema_key_get_value_type(key);
    g_autoptr(GVariant) value = g_variant_parse(type, text, NULL, NULL, NULL);
    /* Not if a quote is left open, or a comment would become part of it. */
    gboolean is_bare = *text != '\'' && *text != '"' && !strstr(text, " #");
    if (!value && is_bare && g_variant_type_equal(type, G_VARIANT_TYPE_STRING))
        value = g_variant_ref_sink(g_variant_new_string(text));
    return value && g_settings_schema_key_range_check(key, value) ? g_steal_pointer(&value) : NULL;
}

static const char *judge(const char *group, const char *name, const char *text, gpointer schema)
{
    if (!name)
        return g_str_equal(group, GROUP) ? NULL : "is not [" GROUP "], the only group";
    if (!g_settings_schema_has_key(schema, name))
        return "names no setting";
    g_autoptr(GSettingsSchemaKey) key = g_settings_schema_get_key(schema, name);
    g_autoptr(GVariant) value = parse_value(key, text);
    return value ? NULL : "has a value that this setting cannot take";
}

static void tell_problem(Keeper *self)
{
    g_autoptr(GObject) owner = g_weak_ref_get(&self->owner);
    if (owner && self->problem)
        self->tell(owner, self->problem);
}

static void set_problem(Keeper *self, const GError *error)
{
    g_autofree char *old = self->problem;
    self->problem = error ? g_strdup(error->message) : NULL;
    if (g_strcmp0(old, self->problem) != 0)
        tell_problem(self);
}

/* What was chosen while the file could not be saved holds, unless the file says otherwise. */
static void read_file(Keeper *self)
{
    g_autoptr(VpIni) ini = vp_ini_load(FILE_NAME, judge, self->schema);
    g_auto(GStrv) names = g_settings_schema_list_keys(self->schema);
    self->reading = TRUE;
    for (char **name = names; *name; name++) {
        const char *text = vp_ini_get(ini, GROUP, *name);
        g_autoptr(GSettingsSchemaKey) key = g_settings_schema_get_key(self->schema, *name);
        g_autoptr(GVariant) value = text ? parse_value(key, text) : NULL;
        g_autoptr(GVariant) present = g_settings_get_value(self->settings, *name);
        if (value && !g_variant_equal(value, present))
            g_settings_set_value(self->settings, *name, value);
    }
    self->reading = FALSE;
    g_autoptr(GError) error = NULL;
    vp_ini_check(ini, &error);
    set_problem(self, error);
}

static void on_file_changed(Keeper *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
    if (event == G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT)
        read_file(self);
}

/* The file is loaded afresh, since the user or another window may have changed it. */
static void write_setting(Keeper *self, const char *name)
{
    if (self->reading)
        return;
    g_autoptr(VpIni) ini = vp_ini_load(FILE_NAME, judge, self->schema);
    g_autoptr(GVariant) value = g_settings_get_user_value(self->settings, name);
    g_autofree char *text = value ? g_variant_print(value, FALSE) : NULL;
    g_autoptr(GError) error = NULL;
    if (text)
        vp_ini_write(ini, GROUP, name, text, &error);
    else
        vp_ini_remove(ini, GROUP, name, &error);
    set_problem(self, error);
}

static void keeper_free(gpointer data)
{
    Keeper *self = data;
    if (self->monitor) {
        g_signal_handlers_disconnect_by_data(self->monitor, self);
        g_object_unref(self->monitor);
    }
    g_settings_schema_unref(self->schema);
    g_weak_ref_clear(&self->owner);
    g_free(self->problem);
    g_free(self);
}

void vp_settings_file_attach(GSettings *settings)
{
    Keeper *self = g_new0(Keeper, 1);
    self->settings = settings;
    g_object_get(settings, "settings-schema", &self->schema, NULL);
    g_object_set_data_full(G_OBJECT(settings), KEEPER, self, keeper_free);
    g_autofree char *path = vp_path_of_setting(FILE_NAME);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    self->monitor = g_file_monitor_file(file, G_FILE_MONITOR_NONE, NULL, NULL);
    if (self->monitor)
        g_signal_connect_swapped(self->monitor, "changed", G_CALLBACK(on_file_changed), self);
    read_file(self);
    g_signal_connect_swapped(settings, "changed", G_CALLBACK(write_setting), self);
}

void vp_settings_file_on_problem(GSettings *settings,
                                 void (*tell)(gpointer owner, const char *message), gpointer owner)
{
    Keeper *self = g_object_get_data(G_OBJECT(settings), KEEPER);
    self->tell = tell;
    g_weak_ref_set(&self->owner, owner);
    tell_problem(self);
}
