/* The rule of every search box, which docs/reading.md states. The exported pages have it again, as
 * compilePattern() in formats/picture/common.js. A search belongs to one thread. */
#pragma once

#include "vp-selection.h"

typedef struct VpSearch VpSearch;

/* NULL if the pattern is NULL or empty. */
VpSearch *vp_search_new(const char *pattern);
void vp_search_free(VpSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpSearch, vp_search_free)

/* A NULL search finds everything. */
gboolean vp_search_finds(VpSearch *search, const char *text);
/* By its whole name, or as it is shown. `short_name` saves making that, and may be NULL. */
gboolean vp_search_finds_function(VpSearch *search, const char *name, const char *short_name);

/* By stack: how many of its frames are of the functions that `found` marks. */
guint32 *vp_search_count_in_stacks(const VpSelection *selection, const guint8 *found);
