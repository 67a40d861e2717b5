/* Finds the source files of programs that were compiled elsewhere. Any thread may use a finder. */
#pragma once

#include "vp-image.h"

#include <gio/gio.h>

typedef struct VpSourceFinder VpSourceFinder;

/* `mappings` are as vp_source_finder_mappings() gave them. Either list may be NULL. */
VpSourceFinder *vp_source_finder_new(const char *const *folders, const char *const *mappings);
VpSourceFinder *vp_source_finder_ref(VpSourceFinder *finder);
void vp_source_finder_unref(VpSourceFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpSourceFinder, vp_source_finder_unref)

/* The regular file for a path that the compiler gave, or NULL: by a mapping, at the path itself, or
 * under a folder by the longest common suffix. The first search of the folders scans them. */
char *vp_source_finder_find(VpSourceFinder *finder, const char *compile_path,
                            GCancellable *cancellable);

/* Remembers where the user located one file, so that it and its neighbours are found. */
void vp_source_finder_learn(VpSourceFinder *finder, const char *compile_path,
                            const char *local_path);
/* What has been learned, as UTF-8 strings to keep in settings. */
GStrv vp_source_finder_mappings(VpSourceFinder *finder);

typedef enum {
    VP_SOURCE_UNKNOWN,
    VP_SOURCE_SAME,    /* it has the checksum that the compiler noted */
    VP_SOURCE_NEWER,   /* no checksum, but it was changed after the binary was made */
    VP_SOURCE_DIFFERS, /* it has another checksum */
} VpSourceMatch;

/* Whether `local_path` is what was compiled as `compile_path`. `file_offset` is that of any code
 * from that file. */
VpSourceMatch vp_source_compare(VpImage *image, guint64 file_offset, const char *compile_path,
                                const char *local_path);

/* The lines of a file, without their endings, as valid UTF-8. */
GStrv vp_source_read_lines(const char *local_path, GError **error);
