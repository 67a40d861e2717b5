/* Stacks merged by function and numbered densely, parents first, as JSON formats list them. */
#pragma once

#include "vp-id-index.h"
#include "vp-selection.h"

typedef struct {
    guint32 parent; /* a row, or VP_NONE */
    guint32 function;
} VpStackRow;

typedef struct {
    VP_TABLE(VpStackRow) rows;
    const VpSelection *selection;
    GHashTable *row_of_stack;
    VpIdIndex index;
} VpStackTable;

VpStackTable vp_stack_table_make(const VpSelection *selection);
void vp_stack_table_clear(VpStackTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpStackTable, vp_stack_table_clear)

/* The row of one of the selection's stacks, added with its callers if new. */
guint32 vp_stack_table_add(VpStackTable *table, guint32 stack);
