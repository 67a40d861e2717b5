/* Stacks merged by function and numbered densely, parents first, as JSON formats list them. */
#pragma once

#include "vp-selection.h"

typedef struct {
    guint32 parent; /* a row, or VP_NONE */
    guint32 function;
} VpStackRow;

typedef struct {
    GArray *rows; /* of VpStackRow */
    const VpSelection *selection;
    GHashTable *row_of_stack;
    GHashTable *row_of_call;
} VpStackTable;

VpStackTable *vp_stack_table_new(const VpSelection *selection);
void vp_stack_table_free(VpStackTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpStackTable, vp_stack_table_free)

/* The row of one of the selection's stacks, added with its callers if new. */
guint32 vp_stack_table_add(VpStackTable *table, guint32 stack);
