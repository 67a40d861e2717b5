/* The call graph under a row of the text report. */
#pragma once

#include "vp-report.h"

/* A stack's way onwards from the row, as ids of rows. */
typedef struct {
    const guint32 *next;
    guint32 length;
    gint32 step; /* 1 or -1 */
    guint64 period;
} VpReportTrail;

/* `names` has each row's. Uses the trails up. */
void vp_report_write_graph(VpWriter *writer, const VpReportOptions *options,
                           const char *const *names, guint32 row, VpReportTrail *trails,
                           guint count);
