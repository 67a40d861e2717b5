/* What `record --report` shares with `report`. */
#pragma once

#include "vp-report.h"

/* A block for each event that has samples, to a path or "-". */
gboolean vp_command_report_write(const VpProfile *profile, const VpReportOptions *options,
                                 const char *path, GError **error);
