/* The writers of other tools' formats, behind vp-export.h. The caller finishes the writer. */
#pragma once

#include "vp-selection.h"
#include "vp-writer.h"

void vp_chrome_export(const VpSelection *selection, VpWriter *writer);
void vp_firefox_export(const VpSelection *selection, VpWriter *writer);
void vp_folded_export(const VpSelection *selection, VpWriter *writer);
void vp_perf_export(const VpSelection *selection, VpWriter *writer);
void vp_pprof_export(const VpSelection *selection, VpWriter *writer);
void vp_script_export(const VpSelection *selection, VpWriter *writer);
