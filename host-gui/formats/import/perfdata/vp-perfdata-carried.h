/* The symbols that simpleperf puts in a perf.data, in each of their three generations. They may
 * come before or after the mappings that place them. */
#pragma once

#include "vp-perfdata.h"

typedef struct VpCarried VpCarried;

VpCarried *vp_carried_new(void);
void vp_carried_free(VpCarried *carried);

/* Each reads one entry or record, and fails the reader if that makes no sense. */
void vp_carried_read_dso_record(VpCarried *carried, struct vp_reader *body);
void vp_carried_read_symbol_record(VpCarried *carried, struct vp_reader *body);
void vp_carried_read_file(VpCarried *carried, struct vp_reader *feature);
void vp_carried_read_file2(VpCarried *carried, struct vp_reader *feature);

/* Gives them to the resolver, after the last mapping. */
void vp_carried_apply(const VpCarried *carried, VpPerfData *data);
