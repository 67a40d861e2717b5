/* The last few recordings that have no file of the user's, as when only a picture was asked for.
 * Good and poor ones are counted apart, so that a run of failures pushes no good one out. */
#pragma once

#include "vp-document.h"
#include "vp-worth.h"

enum {
    VP_KEPT_OF_A_KIND = 5
};

/* Saves the document among them, and deletes the oldest. It then stands for that file. */
gboolean vp_kept_add_document(VpDocument *document, GError **error);
/* Likewise moves a file there, and gives its new path. */
char *vp_kept_add_file(const char *path, VpWorth worth, GError **error);

/* Their paths, newest first. */
GStrv vp_kept_list(void);
