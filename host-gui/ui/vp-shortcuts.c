#include "vp-shortcuts.h"

enum {
    PAGES = 8
};

static const struct {
    const char *title;
    const char *keys;   /* NULL for the heading of a group */
    const char *action; /* NULL for keys that are bound elsewhere */
} SHORTCUTS[] = {
    {"Recordings"},
    {"Record or stop", "<Control>r", "win.record"},
    {"Open", "<Control>o", "file.open"},
    {"Save", "<Control>s", "file.save"},
    {"Export the view", "<Control>e", "file.export::svg"},
    {"Close the recording", "<Control>w", "file.close"},
    {"Preferences", "<Control>comma", "win.preferences"},
    {"Quit", "<Control>q", "window.close"},
    {"Views"},
    {"Switch page", "<Alt>1...8"},
    {"Search", "<Control>f", "win.find"},
    {"Show the selected function’s source", "<Control>u", "win.show-source"},
    {"Show or hide the timeline", "<Control>t", "settings.timeline"},
    {"Remove all filters", "<Control>0", "filter.clear"},
    {"Flame Graph"},
    {"Select a frame", "Left Right Up Down"},
    {"Zoom to it", "Return"},
    {"Zoom by steps", "plus minus"},
    {"Reset", "Escape"},
    {"Back, forward", "<Alt>Left <Alt>Right"},
    {"Invert", "<Control>i", "settings.inverted"},
    {"Copy the name", "<Control>c"},
    {"Tables and Source"},
    {"Fold, unfold", "Left Right"},
    {"Next hot line", "<Control>g"},
    {"Previous hot line", "<Control><Shift>g"},
    {"Disassembly", "<Control>d", "settings.disassembly"},
    {"Late Ticks"},
    {"Choose a verdict", "Up Down"},
    {"Next tick with its cause", "Right <Control>g"},
    {"Previous one", "Left <Control><Shift>g"},
    {"Show the whole recording", "Escape"},
};

/* Before GTK 4.14, only a builder can put a shortcuts window together. */
static GtkBuilder *build_list(void)
{
    g_autoptr(GString) xml = g_string_new(
        "<interface><object class='GtkShortcutsWindow' id='list'>"
        "<property name='modal'>true</property><child><object class='GtkShortcutsSection'>"
        "<property name='section-name'>shortcuts</property>"
        "<property name='max-height'>13</property>");
    for (guint i = 0; i < G_N_ELEMENTS(SHORTCUTS); i++) {
        const char *keys = SHORTCUTS[i].keys;
        g_autofree char *entry = g_markup_printf_escaped(
            keys
                ? "<child><object class='GtkShortcutsShortcut'><property name='title'>%s</property>"
                  "<property name='accelerator'>%s</property></object></child>"
                : "<child><object class='GtkShortcutsGroup'><property name='title'>%s</property>",
            SHORTCUTS[i].title, keys);
        g_string_append_printf(xml, "%s%s", i && !keys ? "</object></child>" : "", entry);
    }
    g_string_append(xml, "</object></child></object></child></object></interface>");
    return gtk_builder_new_from_string(xml->str, -1);
}

static void bind_keys(GtkApplication *application, const char *action, const char *keys)
{
    gtk_application_set_accels_for_action(application, action, (const char *[]){keys, NULL});
}

void vp_shortcuts_install(GtkApplication *application, GtkApplicationWindow *window)
{
    for (guint i = 0; i < G_N_ELEMENTS(SHORTCUTS); i++)
        if (SHORTCUTS[i].action)
            bind_keys(application, SHORTCUTS[i].action, SHORTCUTS[i].keys);
    for (int page = 1; page <= PAGES; page++) {
        g_autofree char *action = g_strdup_printf("win.show-page(%d)", page);
        g_autofree char *keys = g_strdup_printf("<Alt>%d", page);
        bind_keys(application, action, keys);
    }
    bind_keys(application, "win.show-help-overlay", "<Control>question");
    g_autoptr(GtkBuilder) builder = build_list();
    gtk_application_window_set_help_overlay(
        window, GTK_SHORTCUTS_WINDOW(gtk_builder_get_object(builder, "list")));
}
