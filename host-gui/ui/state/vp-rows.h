/* The rows of a table or tree of functions: searched, sorted, and for a tree only those that are
 * unfolded. A worker makes them, and from then on they belong to one thread. */
#pragma once

#include "vp-cost-text.h"
#include "vp-diff.h"

typedef enum {
    VP_ROWS_FUNCTIONS,
    VP_ROWS_TOP_DOWN,
    VP_ROWS_BOTTOM_UP,
    VP_ROWS_CALLERS,
    VP_ROWS_CALLEES,
    VP_ROWS_CHANGES,
} VpRowsKind;

typedef enum {
    VP_COLUMN_NONE,
    VP_COLUMN_SELF,
    VP_COLUMN_TOTAL,
    VP_COLUMN_BEFORE,
    VP_COLUMN_AFTER,
    VP_COLUMN_CHANGE,
    VP_COLUMN_NAME,
    VP_COLUMN_BINARY,
    VP_COLUMN_COUNT
} VpColumn;

typedef struct {
    const char *name;
    const char *binary;
    guint32 function; /* VP_NONE for one that only the baseline has */
    VpCost self;
    VpCost total;
    const VpDiffFunction *change; /* of VP_ROWS_CHANGES */
    gboolean needs_whole_name;    /* to be told from another row of a list */

    /* Of a tree. */
    guint32 node;
    guint32 depth;
    gboolean inlined;
    gboolean has_children;
    gboolean unfolded;
} VpRow;

typedef struct {
    VpRowsKind kind;
    const VpSelection *selection;
    const VpDiff *diff; /* for VP_ROWS_CHANGES; may be pending */
    guint32 function;   /* whose callers or callees; may be VP_NONE */
    const char *search; /* see vp-search.h; may be NULL */
    VpColumn sort;      /* VP_COLUMN_NONE keeps the most notable first */
    gboolean descending;
} VpRowsQuery;

typedef struct VpRows VpRows;

/* Copies the query, and which nodes are unfolded in `earlier`, unless that is NULL. A tree is
 * otherwise unfolded along its hottest path, or down to what the search found. */
VpRows *vp_rows_new(const VpRowsQuery *query, const VpRows *earlier);
/* Does the work. */
void vp_rows_fill(VpRows *rows);
void vp_rows_free(VpRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpRows, vp_rows_free)

const VpSelection *vp_rows_get_selection(const VpRows *rows);
guint vp_rows_count(const VpRows *rows);
const VpRow *vp_rows_at(const VpRows *rows, guint position);
/* The first position of a function, or VP_NONE. */
guint vp_rows_find(const VpRows *rows, guint32 function);

/* Unfolding goes on through only children. */
void vp_rows_set_unfolded(VpRows *rows, guint position, gboolean unfolded);

/* What the figures before and after a change are. */
const char *vp_rows_explain_sides(const VpRows *rows);
char *vp_rows_text(const VpRows *rows, guint position, VpColumn column, VpCostForm unit);
/* How long a bar to draw behind the text, from 0 to 1; negative for a change for the cheaper. */
double vp_rows_bar(const VpRows *rows, guint position, VpColumn column);
