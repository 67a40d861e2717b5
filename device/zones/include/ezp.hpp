// The macros of easy-performance-analyzer, as zones that take the thread's CPU time.
// They are written without a semicolon. Link with -lezp.
#pragma once

#include <vicprof/zones.h>

#define EZP_START(name) vp_zone_begin(name, VP_ZONE_CPU_TIME | VP_ZONE_PRINT);
#define EZP_END(name) vp_zone_end(name);

#define EZP_START_SMOOTH(name) vp_zone_begin(name, VP_ZONE_CPU_TIME | VP_ZONE_SMOOTH);
#define EZP_END_SMOOTH(name) vp_zone_end(name);
#define EZP_END_SMOOTH_FACTOR(name, factor) vp_zone_end_smoothed(name, factor);

#define EZP_START_OFFLINE(name) vp_zone_begin(name, VP_ZONE_CPU_TIME | VP_ZONE_COLLECT);
#define EZP_END_OFFLINE(name) vp_zone_end(name);
#define EZP_PRINT_OFFLINE vp_zones_print(stdout);
#define EZP_CLEAR_OFFLINE vp_zones_clear();

#define EZP_ENABLE vp_zones_enable();
#define EZP_DISABLE vp_zones_disable();
// A process can be controlled from its start, so there is nothing to begin.
#define EZP_BEGIN_CONTROL (void)0;
