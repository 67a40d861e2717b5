/* A listing, highlighted and with its costs; or why there is none, and what may help.
 *
 * Signals
 *   source-line-chosen (guint source_line)   the cursor has moved */
#pragma once

#include "vp-cost-text.h"
#include "vp-listing.h"

#include <adwaita.h>

#define VP_TYPE_CODE_VIEW (vp_code_view_get_type())
G_DECLARE_FINAL_TYPE(VpCodeView, vp_code_view, VP, CODE_VIEW, AdwBin)

/* Takes the listing, which may be NULL. The cursor stays where the text is the same. */
void vp_code_view_set_listing(VpCodeView *view, VpListing *listing, VpCostForm unit);
const VpListing *vp_code_view_get_listing(VpCodeView *view);

/* Puts the cursor on the hottest line, or a step on in the order of heat. */
void vp_code_view_go_to_hottest(VpCodeView *view);
void vp_code_view_step_hot_line(VpCodeView *view, int step);
/* Only if that source line is one of the function's that cost. */
void vp_code_view_go_to_line(VpCodeView *view, guint source_line);

/* The source line at the cursor, or 0. */
guint vp_code_view_get_source_line(VpCodeView *view);
/* Tints the lines that belong to a source line, and brings the hottest of them into view. */
void vp_code_view_mark_source_line(VpCodeView *view, guint source_line);
