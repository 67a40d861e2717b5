#include "vp-symbol-table.h"

#include "vp-alias.h"
#include "vp-ranges.h"
#include "vp-reader.h"

/* How far the last symbol reaches if it has no size, so that it does not name all memory. */
enum {
    LAST_SYMBOL_REACH = 64 << 10
};

struct VpSymbolTable {
    VpRanges *ranges;
    GPtrArray *entries; /* of VpSymbol; one with an empty name only ends the one before it */
    GStringChunk *strings;
    guint line_count; /* of perf maps */
};

static int compare_entries(gconstpointer left, gconstpointer right)
{
    const VpSymbol *a = left;
    const VpSymbol *b = right;
    if (!*a->name || !*b->name)
        return !*b->name - !*a->name;
    return vp_alias_compare(a->name, b->name);
}

VpSymbolTable *vp_symbol_table_new(void)
{
    VpSymbolTable *table = g_new0(VpSymbolTable, 1);
    table->ranges = vp_ranges_new(compare_entries);
    table->entries = g_ptr_array_new_with_free_func(g_free);
    table->strings = g_string_chunk_new(4096);
    return table;
}

void vp_symbol_table_free(VpSymbolTable *table)
{
    vp_ranges_free(table->ranges);
    g_ptr_array_unref(table->entries);
    g_string_chunk_free(table->strings);
    g_free(table);
}

VpSymbol *vp_symbol_table_add(VpSymbolTable *table, guint64 start, guint64 size, const char *name)
{
    VpSymbol *entry = g_new0(VpSymbol, 1);
    *entry = (VpSymbol){start, size, g_string_chunk_insert(table->strings, name), ""};
    g_ptr_array_add(table->entries, entry);
    vp_ranges_add(table->ranges, start, start + MIN(size, G_MAXUINT64 - start), entry);
    return entry;
}

GPtrArray *vp_symbol_table_lookup_all(VpSymbolTable *table, guint64 address)
{
    return vp_ranges_find_all(table->ranges, address);
}

const VpSymbol *vp_symbol_table_nth(const VpSymbolTable *table, guint number)
{
    return number && number <= table->entries->len ? table->entries->pdata[number - 1] : NULL;
}

/* New code may be put anywhere in the place of old code. */
static const VpSymbol *latest_line(VpSymbolTable *table, guint64 address)
{
    g_autoptr(GPtrArray) found = vp_symbol_table_lookup_all(table, address);
    const VpSymbol *latest = NULL;
    for (guint i = 0; i < found->len; i++) {
        const VpSymbol *symbol = found->pdata[i];
        if (symbol->number > (latest ? latest->number : 0))
            latest = symbol;
    }
    return latest;
}

const VpSymbol *vp_symbol_table_lookup(VpSymbolTable *table, guint64 address)
{
    const VpSymbol *latest = table->line_count ? latest_line(table, address) : NULL;
    if (latest)
        return latest;
    const VpRange *range = vp_ranges_find(table->ranges, address);
    if (!range) {
        range = vp_ranges_floor(table->ranges, address);
        if (!range || range->end != range->start)
            return NULL;
        if (address - range->start >= LAST_SYMBOL_REACH && !vp_ranges_next(table->ranges, address))
            return NULL;
    }
    const VpSymbol *entry = range->data;
    return *entry->name ? entry : NULL;
}

/* Takes a hexadecimal number and the space after it. */
static gboolean take_hex(char **text, guint64 *value)
{
    char *end = NULL;
    *value = g_ascii_strtoull(*text, &end, 16);
    if (!g_ascii_isxdigit(**text) || *end != ' ')
        return FALSE;
    *text = end + 1;
    return TRUE;
}

/* "c0008000 T name", then for a module a tab and "[module]". */
static gboolean add_kallsyms_line(VpSymbolTable *table, char *line)
{
    guint64 start = 0;
    if (g_str_has_prefix(line, "\ufeff")) /* from an editor */
        line += strlen("\ufeff");
    if (!take_hex(&line, &start) || !start || !line[0] || line[1] != ' ')
        return FALSE;
    char type = g_ascii_tolower(line[0]);
    char *name = line + 2;
    char *module = strchr(name, '[');
    name[strcspn(name, " \t")] = '\0';
    if (type == 'a' || !*name || *name == '$')
        return FALSE;
    if ((type != 't' && type != 'w') || g_str_equal(name, "_etext") ||
        g_str_equal(name, "_einittext")) {
        vp_symbol_table_add(table, start, 0, "");
        return FALSE;
    }
    VpSymbol *entry = vp_symbol_table_add(table, start, 0, name);
    if (module) {
        module[strcspn(module, "]")] = '\0';
        entry->module = g_string_chunk_insert_const(table->strings, module + 1);
    }
    return TRUE;
}

/* "START SIZE name", where the name may hold spaces. */
static gboolean add_perf_map_line(VpSymbolTable *table, char *line)
{
    guint64 start = 0;
    guint64 size = 0;
    if (!take_hex(&line, &start) || !take_hex(&line, &size) || !size || !*line)
        return FALSE;
    vp_symbol_table_add(table, start, size, line)->number = ++table->line_count;
    return TRUE;
}

static guint add_lines(VpSymbolTable *table, const char *text, gsize size,
                       gboolean (*add_line)(VpSymbolTable *table, char *line))
{
    struct vp_reader reader = vp_reader_make(text, size);
    g_autoptr(GString) line = g_string_new(NULL);
    guint count = 0;
    for (gsize left = 0; (left = vp_reader_left(&reader));) {
        const guint8 *newline = memchr(reader.at, '\n', left);
        gsize length = newline ? (gsize)(newline - reader.at) + 1 : left;
        g_string_truncate(line, 0);
        g_string_append_len(line, (const char *)vp_reader_bytes(&reader, length), (gssize)length);
        count += add_line(table, g_strchomp(line->str));
    }
    return count;
}

guint vp_symbol_table_add_kallsyms(VpSymbolTable *table, const char *text, gsize size)
{
    return add_lines(table, text, size, add_kallsyms_line);
}

guint vp_symbol_table_add_perf_map(VpSymbolTable *table, const char *text, gsize size)
{
    return add_lines(table, text, size, add_perf_map_line);
}
