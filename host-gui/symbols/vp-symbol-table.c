#include "vp-symbol-table.h"

#include "vp-alias.h"
#include "vp-ranges.h"
#include "vp-reader.h"

/* How far the last symbol reaches if it has no size, so that it does not name all memory. */
enum {
    LAST_SYMBOL_REACH = 64 << 10
};

typedef struct {
    VpSymbol symbol;  /* with an empty name, it only ends the symbol before it */
    guint generation; /* a later one replaces an earlier one, whatever the names */
} Entry;

struct VpSymbolTable {
    VpRanges *ranges;
    GPtrArray *entries;
    GStringChunk *strings;
    guint generation;
};

static int compare_entries(gconstpointer left, gconstpointer right)
{
    const Entry *a = left;
    const Entry *b = right;
    if (a->generation != b->generation)
        return a->generation < b->generation ? -1 : 1;
    if (!*a->symbol.name || !*b->symbol.name)
        return !*b->symbol.name - !*a->symbol.name;
    return vp_alias_compare(a->symbol.name, b->symbol.name);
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

static Entry *add_entry(VpSymbolTable *table, guint64 start, guint64 size, const char *name)
{
    Entry *entry = g_new0(Entry, 1);
    entry->symbol = (VpSymbol){start, size, g_string_chunk_insert(table->strings, name), ""};
    g_ptr_array_add(table->entries, entry);
    vp_ranges_add(table->ranges, start, start + MIN(size, G_MAXUINT64 - start), entry);
    return entry;
}

void vp_symbol_table_add(VpSymbolTable *table, guint64 start, guint64 size, const char *name)
{
    add_entry(table, start, size, name);
}

const VpSymbol *vp_symbol_table_lookup(VpSymbolTable *table, guint64 address)
{
    const VpRange *range = vp_ranges_find(table->ranges, address);
    if (!range) {
        range = vp_ranges_floor(table->ranges, address);
        if (!range || range->end != range->start)
            return NULL;
        if (address - range->start >= LAST_SYMBOL_REACH && !vp_ranges_next(table->ranges, address))
            return NULL;
    }
    const Entry *entry = range->data;
    return *entry->symbol.name ? &entry->symbol : NULL;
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
        add_entry(table, start, 0, "");
        return FALSE;
    }
    Entry *entry = add_entry(table, start, 0, name);
    if (module) {
        module[strcspn(module, "]")] = '\0';
        entry->symbol.module = g_string_chunk_insert_const(table->strings, module + 1);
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
    add_entry(table, start, size, line)->generation = ++table->generation;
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
