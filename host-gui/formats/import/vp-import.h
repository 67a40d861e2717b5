/* Every format that can be read, known by its content, behind one call. It blocks, and may run on
 * any thread. */
#pragma once

#include "vp-content.h"
#include "vp-finder.h"
#include "vp-profile.h"
#include "vp-progress.h"

typedef struct {
    VpFinder *finder;
    GBytes *kallsyms; /* the text of /proc/kallsyms, or NULL */
    const VpProgress *progress;
} VpImportOptions;

/* Errors give the place and the cause; the caller adds the file's name. What was wrong with a file
 * that still opened is among the profile's notices. */
VpProfile *vp_import(GBytes *content, const VpImportOptions *options, GCancellable *cancellable,
                     GError **error);
