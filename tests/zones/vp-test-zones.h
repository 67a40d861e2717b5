/* Profiles with zones, made up and recorded. */
#pragma once

#include "vp-test-job.h"
#include "vp-zone-stats.h"

/* The main thread ticks for 1 to 100 ms against a budget of 90, and plans for 1 ms in each. Another
 * has one punctual tick with three zones nested in it. Every run starts with a sample. */
VpProfile *vp_test_zone_profile_new(void);
void vp_test_save_zone_profile(const char *path);

/* The overall row with this name, or NULL. */
const VpZoneRow *vp_test_find_zone(const VpZoneStats *stats, const char *name);
guint vp_test_count_runs(const VpZoneStats *stats, const char *name);
guint64 vp_test_count_lost_zones(const VpProfile *profile);

/* Records `subject PART` on a robot, and opens the result. */
VpZoneStats *vp_test_record_subject(const char *robot, const char *subject, const char *part);

/* Holds a recording of `subject known` to what the program's own clocks saw. */
void vp_test_check_known_times(const VpZoneStats *stats);
