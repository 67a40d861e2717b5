#include "vp-markup.h"

#include "vp-picture-resources.h"
#include "vp-text.h"

void vp_markup_text(GString *out, const char *text)
{
    g_autofree char *printable = vp_text_printable(text);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    g_string_append(out, escaped);
}

void vp_markup_json_string(GString *out, const char *text)
{
    g_autofree char *printable = vp_text_printable(text);
    g_string_append_c(out, '"');
    for (const char *at = printable; *at; at++) {
        if (strchr("\"\\<>&", *at))
            g_string_append_printf(out, "\\u%04x", *at);
        else
            g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

static void append_variables(GString *out, const VpTheme *theme)
{
    g_string_append_printf(out,
                           ":root { color-scheme: %s; --background: #%06x; --stripe: #%06x;"
                           " --rule: #%06x; --text: #%06x; --dim-text: #%06x; --accent: #%06x;"
                           " --neutral: #%06x; --match: #%06x;",
                           theme->dark ? "dark" : "light", theme->background, theme->stripe,
                           theme->rule, theme->text, theme->dim_text, theme->accent, theme->neutral,
                           theme->match);
    for (guint i = 0; i < VP_PALETTE_SERIES; i++)
        g_string_append_printf(out, " --series-%u: #%06x;", i, vp_palette_series(theme, i));
    g_string_append(out, " }\n");
}

void vp_markup_style(GString *out, gboolean dark, const char *const *names)
{
    g_string_append(out, "<style>\n");
    append_variables(out, vp_theme_get(dark));
    g_string_append(out, "@media (prefers-color-scheme: dark) {\n");
    append_variables(out, vp_theme_get(TRUE));
    g_string_append(out, "}\n");
    for (; *names; names++)
        vp_markup_resource(out, *names);
    g_string_append(out, "</style>\n");
}

void vp_markup_resource(GString *out, const char *name)
{
    /* Naming the bundle, not the global registry, is what links it from a static library. */
    g_autofree char *path = g_strconcat("/picture/", name, NULL);
    g_autoptr(GBytes) bytes = g_resource_lookup_data(vp_picture_get_resource(), path, 0, NULL);
    g_string_append_len(out, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}
