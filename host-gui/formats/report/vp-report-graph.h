/* The call graphs under the rows of a report, a branch at a time. */
#pragma once

#include "vp-report-rows.h"

typedef struct {
    const VpReportRow *row; /* NULL for the samples that end in the branch above */
    guint32 level;          /* 1 for what is next to the graph's own row */
    guint64 period;
    double share;      /* of the branch above */
    gboolean is_alone; /* nothing else lies in the branch above */
    gboolean is_last;
    gboolean repeats; /* what lies in it is left out, as it is deep and has been shown */
} VpReportBranch;

/* Remembers what the graphs have shown. Borrows the rows. */
typedef struct VpReportGraphs VpReportGraphs;
VpReportGraphs *vp_report_graphs_new(const VpReportRows *rows);
void vp_report_graphs_free(VpReportGraphs *graphs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpReportGraphs, vp_report_graphs_free)

/* FALSE if the row leads nowhere. */
gboolean vp_report_graphs_begin(VpReportGraphs *graphs, const VpReportRow *row);
/* Depth first, the dearest first. */
gboolean vp_report_graphs_next(VpReportGraphs *graphs, VpReportBranch *branch);
