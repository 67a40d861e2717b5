/* The chosen moment: its verdict, its split by state, and the stacks of its thread beside those of
 * the thread that held it up. Its buttons need the actions late.back and late.step. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_MOMENT_VIEW (vp_moment_view_get_type())
G_DECLARE_FINAL_TYPE(VpMomentView, vp_moment_view, VP, MOMENT_VIEW, VpPanel)

/* The one that is listed, or NULL. Borrows it until the next call. */
void vp_moment_view_set_explanation(VpMomentView *view, const VpExplanation *explanation);
/* Chooses a tick with the same verdict, so many places further from the worst. */
void vp_moment_view_step(VpMomentView *view, int distance);
