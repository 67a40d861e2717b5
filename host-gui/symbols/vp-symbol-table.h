/* Names by address. One thread at a time; adding and looking up may alternate. */
#pragma once

#include <glib.h>

typedef struct VpSymbolTable VpSymbolTable;

typedef struct {
    guint64 start;
    guint64 size;       /* 0 reaches to the next symbol */
    const char *name;   /* raw */
    const char *module; /* the kernel module's name without brackets, or empty */
    guint number;       /* of a perf map's line, from 1 in the order of adding; else 0 */
} VpSymbol;

VpSymbolTable *vp_symbol_table_new(void);
void vp_symbol_table_free(VpSymbolTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpSymbolTable, vp_symbol_table_free)

/* Of several names for one address the most public one wins, such as malloc over __libc_malloc. */
VpSymbol *vp_symbol_table_add(VpSymbolTable *table, guint64 start, guint64 size, const char *name);

/* Adds the code symbols of /proc/kallsyms, and returns their number. Addresses that the kernel hid
 * are skipped, as are lines that make no sense. */
guint vp_symbol_table_add_kallsyms(VpSymbolTable *table, const char *text, gsize size);
/* Likewise for /tmp/perf-PID.map, where a later line replaces an earlier one for its address. */
guint vp_symbol_table_add_perf_map(VpSymbolTable *table, const char *text, gsize size);

/* The symbol that holds `address`, or NULL. It lasts until the next addition, its strings as long
 * as the table. */
const VpSymbol *vp_symbol_table_lookup(VpSymbolTable *table, guint64 address);
/* Of const VpSymbol *: all with a size that hold it, in no order. */
GPtrArray *vp_symbol_table_lookup_all(VpSymbolTable *table, guint64 address);
/* In a table of nothing but perf maps, the symbol with this number, or NULL. */
const VpSymbol *vp_symbol_table_nth(const VpSymbolTable *table, guint number);
