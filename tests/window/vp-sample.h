/* A made-up recording of 10 s whose costs are known. In samples:
 *
 *   thread 100 "planner"            main > Plan::search > Plan::cost    400 at line 13, 100 at 14
 *                                   main > Plan::search                 100
 *                                   main > memcpy                       100
 *   thread 101 "<b>vision</b> & co" Vision::run > Vision::detect        200, or 900 if slow
 *                                   Vision::run > Late::<i>only</i>     100, all in the last 2 s
 *
 * A second event, page-faults, has 7 samples in main > memcpy. */
#pragma once

#include "vp-profile.h"

#define VP_SAMPLE_COMPILE_PATH "/another/machine/src/plan.cpp"
#define VP_SAMPLE_VISION_THREAD "<b>vision</b> & co"

VpProfile *vp_sample_new(gboolean slow);
void vp_sample_write(const char *path, gboolean slow);
/* A stand-in for its source file: "// line 1" and so on. */
void vp_sample_write_source(const char *path, guint lines);

/* The function whose name starts so. */
guint32 vp_sample_function(const VpProfile *profile, const char *prefix);
