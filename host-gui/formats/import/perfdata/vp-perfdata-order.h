/* Puts the kernel's records, which come core by core, in time order. It holds two rounds of them,
 * and copies none. */
#pragma once

#include "vp-perfdata.h"

/* Starts zeroed, but for `data`. */
typedef struct {
    VpPerfData *data;
    VP_TABLE(VpRecord) waiting;
    guint32 added_in_round;
    guint64 newest_ns;
    guint64 settled_ns; /* the newest at the last round's end; nothing older follows this round */
} VpOrder;

void vp_order_clear(VpOrder *order);

/* Records go on to vp_perfdata_apply(), whose failure these functions return. */
gboolean vp_order_add(VpOrder *order, const VpRecord *record);
/* The recorder has been through every core's ring once more. */
gboolean vp_order_end_round(VpOrder *order);
gboolean vp_order_flush(VpOrder *order);
