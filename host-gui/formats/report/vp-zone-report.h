/* The statistics of zones as text and as JSON. */
#pragma once

#include "vp-zone-stats.h"

/* What went wrong, the tables of each thread, then those of all. */
void vp_zone_report_append(GString *out, const VpZoneStats *stats);
void vp_zone_report_append_json(GString *out, const VpZoneStats *stats);

/* The zone's name, with its budget or its clock where it has one of its own. */
char *vp_zone_kind_describe(const VpZoneKind *kind);

/* Such as "3 of 98 late; 2 missed (2.0% of those due)". NULL if all is well. */
char *vp_zone_row_word_trouble(const VpZoneRow *row);
/* Of all rows: "3 of 1,098 ticks late, 2 missed". NULL without ticks. */
char *vp_zone_stats_word_lateness(const VpZoneStats *stats);
