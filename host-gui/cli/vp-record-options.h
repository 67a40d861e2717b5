/* The command line of `record`, with the spellings of Anki's scripts and of simpleperf. */
#pragma once

#include "vp-export.h"
#include "vp-record-job.h"

typedef struct {
    VpRecordJob job; /* without its callbacks; borrows from the fields below */
    const char *output;
    const VpExportFormat *format;
    gboolean report;

    GStrv lists[VP_OPTION_COUNT], command, symbol_folders;
    char *cmdline;
} VpRecordOptions;

/* Also checks that the output can be written. */
gboolean vp_record_options_parse(VpRecordOptions *options, GStrv args, GError **error);
void vp_record_options_clear(VpRecordOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpRecordOptions, vp_record_options_clear)
