/* The margin of a listing: each line's self and total cost, on the colour of its heat. */
#pragma once

#include "vp-cost-text.h"
#include "vp-listing.h"

#include <gtksourceview/gtksource.h>

#define VP_TYPE_COST_GUTTER (vp_cost_gutter_get_type())
G_DECLARE_FINAL_TYPE(VpCostGutter, vp_cost_gutter, VP, COST_GUTTER, GtkSourceGutterRenderer)

/* In the gutter's font, this stands over its two columns. */
#define VP_COST_GUTTER_HEADING "     Self     Total "

/* Borrows the listing, which may be NULL. */
void vp_cost_gutter_set_listing(VpCostGutter *gutter, const VpListing *listing, VpCostForm unit);
