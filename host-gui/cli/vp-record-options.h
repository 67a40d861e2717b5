/* The command line of `record` and `watch`, with the spellings of Anki's scripts and of simpleperf.
 */
#pragma once

#include "vp-export.h"
#include "vp-record-job.h"

typedef struct {
    VpRecordJob job;    /* without its callbacks */
    const char *output; /* for a watch a folder, or NULL */
    const VpExportFormat *format;
    gboolean report;
    const struct vp_option *first_given; /* of the table's, or NULL */
} VpRecordOptions;

/* Once in a process. Also checks that the output can be written. */
const VpRecordOptions *vp_record_options_parse(GStrv args, GError **error);
/* Likewise, with `more` options. Here the output is not checked. */
const VpRecordOptions *vp_watch_options_parse(GStrv args, const GOptionEntry *more, GError **error);
