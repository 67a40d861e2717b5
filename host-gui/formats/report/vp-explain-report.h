/* What `vicprof explain` prints. */
#pragma once

#include "vp-explain.h"
#include "vp-locks.h"

/* Without the warnings. */
void vp_explain_report_append(GString *out, const VpExplanation *explanation, const VpLocks *locks);
void vp_explain_report_append_json(GString *out, const VpExplanation *explanation,
                                   const VpLocks *locks);
