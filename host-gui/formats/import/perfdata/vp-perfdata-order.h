/* Puts the kernel's records, which come core by core, in time order. It holds two rounds of them,
 * and copies none. */
#pragma once

#include "vp-perfdata.h"

typedef struct VpOrder VpOrder;

/* Records go on to vp_perfdata_apply(), whose failure these functions return. */
VpOrder *vp_order_new(VpPerfData *data);
void vp_order_free(VpOrder *order);

gboolean vp_order_add(VpOrder *order, const VpRecord *record);
/* The recorder has been through every core's ring once more. */
gboolean vp_order_end_round(VpOrder *order);
gboolean vp_order_flush(VpOrder *order);
