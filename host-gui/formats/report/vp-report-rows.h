/* The rows of a report, and the tree of calls between them. */
#pragma once

#include "vp-report.h"

/* Each key has either a text, which the profile has interned, or a number. */
typedef struct {
    const char *text;
    gint64 number;
} VpReportValue;

typedef struct {
    VpReportValue values[VP_REPORT_KEY_COUNT]; /* in the options' order, then zero */
    const char *name;                          /* stands for it in graphs */
    guint32 id;
    guint32 first_node; /* the rest follow by `next_in_row` */
    VpCost self;
    VpCost total;
} VpReportRow;

/* A stack of one thread. A parent's id is lower than its children's. */
typedef struct {
    guint32 row;
    guint32 parent, first_child, next_sibling, next_in_row;
    guint32 depth;  /* the frames around it */
    guint32 height; /* the most frames within it */
    guint8 is_hit;
    guint8 is_outermost; /* of its row */
    VpCost total;
    VpCost innermost; /* the part of the total in which its row does not recur */
} VpReportNode;

typedef struct {
    const VpSelection *selection;
    VpReportOptions options; /* with the defaults filled in */
    GPtrArray *by_id;
    GPtrArray *shown;             /* those at or over the percent limit, by falling total */
    VP_TABLE(VpReportNode) nodes; /* only with `children` */
} VpReportRows;

/* Borrows the selection. */
VpReportRows *vp_report_rows_new(const VpSelection *selection, const VpReportOptions *options);
void vp_report_rows_free(VpReportRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpReportRows, vp_report_rows_free)
