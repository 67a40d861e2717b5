/* What the targets of profile formats share. */
#pragma once

#include "vp-exporters.h"
#include "vp-fuzz.h"

/* A recording that maps this path, without an identity, gets one of VP_FUZZ_PROGRAMS. */
#define VP_FUZZ_PROGRAM "/thumb-gcc.elf"

/* Imports the bytes, and uses the profile as the views, reports and exporters do. Returns whether
 * it has samples. */
gboolean vp_fuzz_profile(GBytes *content);

typedef void (*VpFuzzExporter)(const VpSelection *selection, VpWriter *writer);
void vp_fuzz_save(const VpSelection *selection, VpWriter *writer);
/* A small profile with every kind of frame, in some format. */
GBytes *vp_fuzz_export(VpFuzzExporter exporter);
