/* How fast the cores were allowed to be, and how hot the robot was, by the readings. */
#pragma once

#include "vp-explain.h"

typedef struct VpClimate VpClimate;

VpClimate *vp_climate_new(const VpProfile *profile);
void vp_climate_free(VpClimate *climate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpClimate, vp_climate_free)

/* The lowest frequency or limit that was read in that time or next to it; 0 if none was. */
gint64 vp_climate_khz(const VpClimate *climate, guint32 cpu, VpInterval time);
/* " at 82.0 °C" if the robot was hot enough then for heat to be the reason; else NULL. */
char *vp_climate_describe_heat(const VpClimate *climate, guint64 time_ns);

/* For the cores that were slowed or taken away in the selection's time. */
void vp_climate_add_alarms(const VpClimate *climate, const VpSelection *selection,
                           VpAlarms *alarms);
