#include "vp-settings.h"

#include "vp-settings-file.h"

#define G_SETTINGS_ENABLE_BACKEND
#include <gio/gsettingsbackend.h>

/* In the installation that holds the program, else in the build tree, where every program is two
 * folders down. */
static GSettingsSchema *find_schema(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *program_folder = g_path_get_dirname(program ? program : ".");
    const char *const places[] = {VP_DATA_FROM_BIN, "../../host-gui/ui/data"};
    for (guint i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = g_build_filename(program_folder, places[i], NULL);
        g_autoptr(GSettingsSchemaSource) source =
            g_settings_schema_source_new_from_directory(folder, NULL, FALSE, NULL);
        GSettingsSchema *schema =
            source ? g_settings_schema_source_lookup(source, VP_APP_ID, FALSE) : NULL;
        if (schema)
            return schema;
    }
    g_error("gschemas.compiled is missing from %s/%s. Install Victor Profiler again.",
            program_folder, VP_DATA_FROM_BIN);
}

/* A plain file, unlike dconf, needs no session bus, which a forwarded display or container lacks.
 */
GSettings *vp_settings_new(void)
{
    g_autoptr(GSettingsSchema) schema = find_schema();
    g_autoptr(GSettingsBackend) backend = g_memory_settings_backend_new();
    GSettings *settings = g_settings_new_full(schema, backend, NULL);
    vp_settings_file_attach(settings);
    return settings;
}

static void rewrite(GSettings *settings, const char *key, const char *item, gboolean keep,
                    guint limit)
{
    g_auto(GStrv) old = g_settings_get_strv(settings, key);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    if (keep)
        g_ptr_array_add(list, (gpointer)item);
    for (char **each = old; *each && list->len < limit; each++) {
        if (!g_str_equal(*each, item))
            g_ptr_array_add(list, *each);
    }
    g_ptr_array_add(list, NULL);
    g_settings_set_strv(settings, key, (const char *const *)list->pdata);
}

void vp_settings_prepend(GSettings *settings, const char *key, const char *item, guint limit)
{
    /* A path may be any bytes, but a setting may not. */
    if (g_utf8_validate(item, -1, NULL))
        rewrite(settings, key, item, TRUE, limit);
}

void vp_settings_remove(GSettings *settings, const char *key, const char *item)
{
    rewrite(settings, key, item, FALSE, G_MAXUINT);
}
