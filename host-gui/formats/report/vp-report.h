/* The report, as text in the layout of `simpleperf report`, and as JSON. */
#pragma once

#include "vp-selection.h"
#include "vp-writer.h"

typedef enum {
    VP_REPORT_COMM,
    VP_REPORT_PID,
    VP_REPORT_TID,
    VP_REPORT_DSO,
    VP_REPORT_SYMBOL,
    VP_REPORT_VADDR,
    VP_REPORT_KEY_COUNT
} VpReportKey;

typedef enum {
    VP_REPORT_NO_GRAPH,
    VP_REPORT_CALLER_GRAPH, /* under each row, what it calls */
    VP_REPORT_CALLEE_GRAPH, /* under each row, what calls it */
} VpReportGraph;

/* Zeroed, this gives the default report. */
typedef struct {
    VpReportKey keys[VP_REPORT_KEY_COUNT]; /* the columns; samples that agree in all are one row */
    guint key_count;
    VpReportGraph graph; /* implies `children` */
    gboolean children;   /* a row's callees count towards it */
    gboolean sample_counts;
    gboolean raw_names;
    double percent_limit; /* leaves out smaller rows and branches */
    guint max_stack;      /* the most levels of a graph; 0 for all that do not repeat */
} VpReportOptions;

/* Sets the keys from a list such as "dso,symbol". */
gboolean vp_report_parse_keys(VpReportOptions *options, const char *list, GError **error);
const char *vp_report_key_name(VpReportKey key);

/* The lines about the recording, which go before the events or the zones. */
void vp_report_write_heading(VpWriter *writer, const VpProfile *profile);
/* `selections` has at least one VpSelection, each of one event. */
void vp_report_write_events(VpWriter *writer, const GPtrArray *selections,
                            const VpReportOptions *options);
/* One object, with what the heading says too. */
void vp_report_write_json(VpWriter *writer, const GPtrArray *selections,
                          const VpReportOptions *options);
