/* The record job's first phase: runs the recorder until it ends, is stopped or is given up. */
#pragma once

#include "vp-intake.h"

/* Fails only where there is no sample to keep. A recorder that reached its end is left in `ended`,
 * for the files that it may hold. */
gboolean vp_sampling_run(VpIntake *intake, VpRecordSession **ended, GError **error);
