/* Reading the profile that a command works on. */
#pragma once

#include "vp-document.h"
#include "vp-filter-options.h"
#include "vp-zone-stats.h"

/* --symfs alone, for making a recording. */
extern const GOptionEntry vp_symfs_options[];
/* Those folders, then `binary_cache` unless it is NULL. Warns of a --symfs that is not there. */
GStrv vp_load_symbol_folders(const char *binary_cache);

extern const GOptionEntry vp_kallsyms_options[], vp_budget_options[];
#define VP_LOAD_OPTIONS vp_symfs_options, vp_kallsyms_options, vp_budget_options, vp_filter_options

/* These warn of what was wrong with the file, and keep outputs from replacing it. */
VpDocument *vp_load_document(const char *path, GError **error);
VpProfile *vp_load_profile(const char *path, GError **error);

/* Applies the filters to the event that was named, else to `event`, which may be VP_NONE or
 * VP_ALL_EVENTS. Fails if there were samples and none is left. */
VpSelection *vp_load_select(const VpProfile *profile, guint32 event, GError **error);

/* Selects for a command that has nothing to say without samples. */
VpSelection *vp_load_require_samples(const VpProfile *profile, const char *path, guint32 event,
                                     GError **error);
/* Opens, and does that. */
VpSelection *vp_load_samples(const char *path, GError **error);

/* Applies the filters to the zones. Fails if no run is left. */
VpZoneStats *vp_load_zones(const VpProfile *profile, GError **error);
