/* The commands of vicprof. Each runs once in a process, so its options are static variables.
 *
 * `args` starts with the command's name. An error in G_OPTION_ERROR's domain means wrong usage. */
#pragma once

#include "vp-profile.h"

gboolean vp_command_annotate(GStrv *args, GError **error);
gboolean vp_command_check(GStrv *args, GError **error);
gboolean vp_command_clean(GStrv *args, GError **error);
gboolean vp_command_diff(GStrv *args, GError **error);
gboolean vp_command_explain(GStrv *args, GError **error);
gboolean vp_command_export(GStrv *args, GError **error);
gboolean vp_command_fetch(GStrv *args, GError **error);
gboolean vp_command_info(GStrv *args, GError **error);
gboolean vp_command_ps(GStrv *args, GError **error);
gboolean vp_command_record(GStrv *args, GError **error);
gboolean vp_command_recover(GStrv *args, GError **error);
gboolean vp_command_report(GStrv *args, GError **error);
gboolean vp_command_robots(GStrv *args, GError **error);
gboolean vp_command_watch(GStrv *args, GError **error);
gboolean vp_command_zones(GStrv *args, GError **error);

/* What `report` prints without options, for `record --report`. */
gboolean vp_command_report_print(const VpProfile *profile, GError **error);
