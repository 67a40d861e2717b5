/* What the timeline tells about the states of a thread, and about a core. */
#pragma once

#include "vp-timeline.h"

/* With its name, its id and its process. */
VpCard *vp_thread_card_new(const VpThread *thread, const char *subtitle);

/* Rows with the share of each state in the span. */
void vp_state_card_add_shares(VpCard *card, const VpThreadHistory *history, VpSpan span);
VpCard *vp_core_card_new(const VpCoreHistory *core, VpSpan span);

/* About the one spell or turn that the pointer means: a narrow stall within `near`, or else what
 * lies in its middle if that fills a good part of it. NULL where there is no such one. */
VpCard *vp_state_card_near(const VpTimeline *timeline, const VpLane *lane, VpSpan near);
