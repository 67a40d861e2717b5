#include "vp-ini.h"

#include "vp-paths.h"
#include "vp-printable.h"
#include "vp-text-file.h"

enum {
    MAX_QUOTED = 60
};

/* A good line that is no comment. */
typedef struct {
    guint line;
    char *group;
    char *key, *value; /* NULL for the group's own line */
} Entry;

struct VpIni {
    char *path;
    VpTextFile file;
    GArray *entries;
    GError *problem;
};

static void entry_clear(gpointer data)
{
    Entry *entry = data;
    g_free(entry->group);
    g_free(entry->key);
    g_free(entry->value);
}

static char *trimmed(const char *text, gsize length)
{
    return g_strstrip(g_strndup(text, length));
}

/* Returns what is wrong with the line, or NULL. `group` is NULL if there is no good one above. */
static const char *parse(const char *text, const char *group, Entry *entry)
{
    const char *equals = strchr(text, '=');
    if (!g_utf8_validate(text, -1, NULL))
        return "is not UTF-8 text";
    if (text[0] == '[') {
        if (!g_str_has_suffix(text, "]"))
            return "does not end in ]";
        entry->group = trimmed(text + 1, strlen(text) - 2);
        return NULL;
    }
    if (!equals)
        return "is not a [group], a key=value or a # comment";
    if (!group)
        return "is in no [group]";
    entry->group = g_strdup(group);
    entry->key = trimmed(text, (gsize)(equals - text));
    entry->value = trimmed(equals + 1, strlen(equals + 1));
    return NULL;
}

static void note_problem(VpIni *self, guint line, const char *fault)
{
    if (self->problem)
        return;
    const char *text = self->file.lines->pdata[line];
    g_autofree char *shown = vp_printable_line(text, (gssize)MIN(strlen(text), MAX_QUOTED));
    g_autofree char *name = g_filename_display_name(self->path);
    g_set_error(&self->problem, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                "%s, line %u: “%s%s” %s. Mend or remove that line", name, line + 1, shown,
                strlen(text) > MAX_QUOTED ? "…" : "", fault);
}

VpIni *vp_ini_load(const char *name, VpIniJudge judge, gpointer data)
{
    VpIni *self = g_new0(VpIni, 1);
    self->path = vp_path_of_setting(name);
    self->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(self->entries, entry_clear);
    vp_text_file_read(&self->file, self->path, &self->problem);

    const char *group = NULL;
    for (guint line = 0; line < self->file.lines->len; line++) {
        g_autofree char *text = g_strstrip(g_strdup(self->file.lines->pdata[line]));
        if (!*text || *text == '#' || *text == ';')
            continue;
        Entry entry = {line};
        const char *fault =
            parse(text, group, &entry) ?: judge(entry.group, entry.key, entry.value, data);
        if (!fault) {
            g_array_append_val(self->entries, entry);
            group = entry.group;
            continue;
        }
        note_problem(self, line, fault);
        entry_clear(&entry);
        /* What follows a mistyped group must not join the group before it. */
        if (*text == '[' || (!strchr(text, '=') && strchr(text, ']')))
            group = NULL;
    }
    return self;
}

void vp_ini_free(VpIni *self)
{
    g_free(self->path);
    vp_text_file_clear(&self->file);
    g_array_unref(self->entries);
    g_clear_error(&self->problem);
    g_free(self);
}

gboolean vp_ini_check(const VpIni *self, GError **error)
{
    if (self->problem)
        g_set_error(error, self->problem->domain, self->problem->code,
                    "%s. Until then, nothing is saved to the file", self->problem->message);
    return !self->problem;
}

GStrv vp_ini_list_groups(const VpIni *self)
{
    g_autoptr(GStrvBuilder) groups = g_strv_builder_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->entries->len; i++) {
        char *group = g_array_index(self->entries, Entry, i).group;
        if (g_hash_table_add(seen, group))
            g_strv_builder_add(groups, group);
    }
    return g_strv_builder_end(groups);
}

/* A NULL key matches all of the group. */
static gboolean matches(const Entry *entry, const char *group, const char *key)
{
    return g_str_equal(entry->group, group) && (!key || g_strcmp0(entry->key, key) == 0);
}

static const Entry *find_last(const VpIni *self, const char *group, const char *key)
{
    for (guint i = self->entries->len; i-- > 0;) {
        const Entry *entry = &g_array_index(self->entries, Entry, i);
        if (matches(entry, group, key))
            return entry;
    }
    return NULL;
}

const char *vp_ini_get(const VpIni *self, const char *group, const char *key)
{
    const Entry *entry = find_last(self, group, key);
    return entry ? entry->value : NULL;
}

gboolean vp_ini_write(VpIni *self, const char *group, const char *key, const char *value,
                      GError **error)
{
    if (!vp_ini_check(self, error))
        return FALSE;
    GPtrArray *lines = self->file.lines;
    char *text = g_strconcat(key, "=", value, NULL);
    const Entry *old = find_last(self, group, key), *last = find_last(self, group, NULL);
    if (old) {
        g_free(lines->pdata[old->line]);
        lines->pdata[old->line] = text;
    } else if (last) {
        g_ptr_array_insert(lines, (int)last->line + 1, text);
    } else {
        if (lines->len && *(const char *)lines->pdata[lines->len - 1])
            g_ptr_array_add(lines, g_strdup(""));
        g_ptr_array_add(lines, g_strconcat("[", group, "]", NULL));
        g_ptr_array_add(lines, text);
    }
    return vp_text_file_write(&self->file, self->path, error);
}

gboolean vp_ini_remove(VpIni *self, const char *group, const char *key, GError **error)
{
    if (!vp_ini_check(self, error))
        return FALSE;
    if (!find_last(self, group, key))
        return TRUE;
    for (guint i = self->entries->len; i-- > 0;) {
        const Entry *entry = &g_array_index(self->entries, Entry, i);
        if (matches(entry, group, key))
            g_ptr_array_remove_index(self->file.lines, entry->line);
    }
    return vp_text_file_write(&self->file, self->path, error);
}
