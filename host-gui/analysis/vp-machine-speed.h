/* What two recordings show of the speed of their machines. */
#pragma once

#include "vp-selection.h"

typedef enum {
    VP_MACHINE_UNKNOWN,
    VP_MACHINE_BY_FREQUENCY,   /* of the cores, where and when the samples were taken */
    VP_MACHINE_BY_CALIBRATION, /* the recorder's timing of a fixed piece of work */
} VpMachineSource;

typedef struct {
    VpMachineSource source;
    double slowness; /* 1.25 where the same code took a quarter longer on the newer side */
    double variance; /* of its logarithm */
} VpMachine;

VpMachine vp_machine_compare(const VpSelection *before, const VpSelection *after);

/* How far programs that were not recorded left no core free: from 0 to 1, which is a whole core's
 * work on a full machine. 0 if the recording does not say. */
double vp_machine_crowding(const VpProfile *profile);

/* The CPU time that one unit of the event stood for; 0 where it does not measure running. */
double vp_machine_ns_per_period(const VpProfile *profile, guint32 event);
