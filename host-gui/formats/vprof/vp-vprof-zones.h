/* The chunks of zones and ticks, read and written. */
#pragma once

#include "vp-selection.h"
#include "vp-vprof-private.h"
#include "vp-vprof-writer.h"

void vp_vprof_decode_zone_kind(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_zones(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_cut_zone(VpVprofReader *reader, struct vp_reader *payload);
void vp_vprof_decode_zone_watch(VpVprofReader *reader, struct vp_reader *payload);

/* The runs that meet the selection's time range, after their kinds and threads. */
void vp_vprof_write_zones(const VpSelection *selection, VpVprofWriter *writer);
