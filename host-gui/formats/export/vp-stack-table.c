#include "vp-stack-table.h"

static guint hash_row(gconstpointer key)
{
    const VpStackRow *row = key;
    return row->parent * 0x9e3779b1u + row->function;
}

static gboolean rows_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(VpStackRow)) == 0;
}

VpStackTable *vp_stack_table_new(const VpSelection *selection)
{
    VpStackTable *table = g_new(VpStackTable, 1);
    table->rows = g_array_new(FALSE, FALSE, sizeof(VpStackRow));
    table->selection = selection;
    table->row_of_stack = g_hash_table_new(NULL, NULL);
    table->row_of_call = g_hash_table_new_full(hash_row, rows_equal, g_free, NULL);
    return table;
}

void vp_stack_table_free(VpStackTable *table)
{
    g_array_unref(table->rows);
    g_hash_table_unref(table->row_of_stack);
    g_hash_table_unref(table->row_of_call);
    g_free(table);
}

/* The tables hold a row plus one, so that an absent entry reads as VP_NONE. */
static guint32 look_up(GHashTable *rows, gconstpointer key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(rows, key)) - 1;
}

static guint32 add_call(VpStackTable *table, VpStackRow call)
{
    guint32 row = look_up(table->row_of_call, &call);
    if (row != VP_NONE)
        return row;
    g_array_append_val(table->rows, call);
    g_hash_table_insert(table->row_of_call, g_memdup2(&call, sizeof call),
                        GUINT_TO_POINTER(table->rows->len));
    return table->rows->len - 1;
}

guint32 vp_stack_table_add(VpStackTable *table, guint32 stack)
{
    guint32 row = look_up(table->row_of_stack, GUINT_TO_POINTER(stack));
    if (row != VP_NONE)
        return row;
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(guint32));
    while (stack != VP_NONE && row == VP_NONE) {
        g_array_append_val(missing, stack);
        stack = vp_selection_caller(table->selection, stack);
        row = look_up(table->row_of_stack, GUINT_TO_POINTER(stack));
    }
    for (guint i = missing->len; i-- > 0;) {
        stack = g_array_index(missing, guint32, i);
        guint32 function = table->selection->profile->calls[stack].function;
        row = add_call(table, (VpStackRow){row, function});
        g_hash_table_insert(table->row_of_stack, GUINT_TO_POINTER(stack),
                            GUINT_TO_POINTER(row + 1));
    }
    return row;
}
