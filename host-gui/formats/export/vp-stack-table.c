#include "vp-stack-table.h"

VpStackTable vp_stack_table_make(const VpSelection *selection)
{
    return (VpStackTable){.selection = selection, .row_of_stack = g_hash_table_new(NULL, NULL)};
}

void vp_stack_table_clear(VpStackTable *table)
{
    g_free(table->rows.at);
    g_hash_table_unref(table->row_of_stack);
    vp_id_index_clear(&table->index);
}

/* The table holds a row plus one, so that an absent entry reads as VP_NONE. */
static guint32 look_up(const VpStackTable *table, guint32 stack)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table->row_of_stack, GUINT_TO_POINTER(stack))) - 1;
}

static gboolean same_row(gconstpointer rows, guint32 id, gconstpointer wanted)
{
    return memcmp((const VpStackRow *)rows + id, wanted, sizeof(VpStackRow)) == 0;
}

static guint32 add_call(VpStackTable *table, VpStackRow call)
{
    guint32 row = vp_id_index_intern(&table->index, vp_id_hash(call.parent, call.function),
                                     same_row, table->rows.at, &call, table->rows.len);
    return row < table->rows.len ? row : vp_table_add(table->rows, call);
}

guint32 vp_stack_table_add(VpStackTable *table, guint32 stack)
{
    guint32 row = look_up(table, stack);
    if (row != VP_NONE)
        return row;
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(guint32));
    while (stack != VP_NONE && row == VP_NONE) {
        g_array_append_val(missing, stack);
        stack = vp_selection_caller(table->selection, stack);
        row = look_up(table, stack);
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
