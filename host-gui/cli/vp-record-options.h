/* The command line of `record`, with the spellings of Anki's scripts and of simpleperf. */
#pragma once

#include "vp-export.h"
#include "vp-record-job.h"

typedef struct {
    VpRecordJob job; /* without its callbacks */
    const char *output;
    const VpExportFormat *format;
    gboolean report;
} VpRecordOptions;

/* Once in a process. Also checks that the output can be written. */
const VpRecordOptions *vp_record_options_parse(GStrv args, GError **error);
