/* The INFO keys under which a profile remembers the heading of the pprof file that it came from. */
#pragma once

/* The names of the sample types in their order, one a line. Each is an event's, or else that of
 * the column that counts the samples of the next. */
#define VP_PPROF_TYPES "pprof_types"
#define VP_PPROF_PERIOD "pprof_period"
#define VP_PPROF_PERIOD_TYPE "pprof_period_type"
#define VP_PPROF_PERIOD_UNIT "pprof_period_unit"
#define VP_PPROF_DURATION "pprof_duration_ns"
