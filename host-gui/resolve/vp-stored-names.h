/* The names that a recording carries for one binary. */
#pragma once

#include "vp-place.h"

typedef struct VpStoredNames VpStoredNames;

VpStoredNames *vp_stored_names_new(void);
void vp_stored_names_free(VpStoredNames *names);

/* The place's strings must outlast the names. It replaces an earlier one, and sets the quality. */
void vp_stored_names_add(VpStoredNames *names, guint64 file_offset, guint32 variant,
                         const VpPlace *place, guint quality);
/* Does nothing if there is no such frame. */
void vp_stored_names_set_origin(VpStoredNames *names, guint64 file_offset, guint32 variant,
                                guint64 frame, const char *file, guint64 order);
/* Says which variant of the folded code at an offset a call meant. */
void vp_stored_names_add_callee(VpStoredNames *names, guint64 file_offset, VpCallSite site,
                                guint32 variant);

guint vp_stored_names_quality(const VpStoredNames *names);
/* The frames last until the next addition. */
gboolean vp_stored_names_find(const VpStoredNames *names, guint64 file_offset, guint32 variant,
                              VpPlace *place);
gboolean vp_stored_names_has_callees(const VpStoredNames *names, guint64 file_offset);
/* 0 if it was not said. */
guint32 vp_stored_names_callee(const VpStoredNames *names, guint64 file_offset, VpCallSite site);
