#pragma once

#include "vp-document.h"
#include "vp-spool.h"

/* Of a .vprof that is in memory. `path` is where it is meant to go. */
VpDocument *vp_document_open_bytes(const char *path, GBytes *content, const VpOpenOptions *options,
                                   GError **error);

/* Takes the spool, even when it fails. `named` says that the profile's names are in it. */
VpDocument *vp_document_new_recorded(VpSpool *spool, const VpProfile *profile, gboolean named,
                                     const char *const *symbol_folders, GError **error);
