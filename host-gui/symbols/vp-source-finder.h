/* Finds the source files of programs that were compiled elsewhere. Any thread may use a finder. */
#pragma once

#include <gio/gio.h>

/* An annotated copy starts with this in a comment, and is never taken for a source. */
#define VP_ANNOTATED_FILE_LABEL "[file] "
#define VP_ANNOTATED_FILE_START "/* " VP_ANNOTATED_FILE_LABEL

typedef struct VpSourceFinder VpSourceFinder;

/* `mappings` are as vp_source_finder_mappings() gave them. Either list may be NULL. */
VpSourceFinder *vp_source_finder_new(const char *const *folders, const char *const *mappings);
VpSourceFinder *vp_source_finder_ref(VpSourceFinder *finder);
void vp_source_finder_unref(VpSourceFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpSourceFinder, vp_source_finder_unref)

/* Where to look, in this order. */
typedef enum {
    VP_SOURCE_MAPPED,    /* where the latest mapping that has it leads */
    VP_SOURCE_IN_PLACE,  /* at the path itself */
    VP_SOURCE_CLOSEST,   /* under a folder: those of its name with the longest common suffix */
    VP_SOURCE_NAMESAKES, /* the others of its name there */
    VP_SOURCE_PLACE_COUNT
} VpSourcePlace;

/* The regular files in one place for a path that the compiler gave. The first search of the folders
 * scans them. */
GStrv vp_source_finder_find(VpSourceFinder *finder, const char *compile_path, VpSourcePlace place,
                            GCancellable *cancellable);

/* Remembers where the user located one file, so that it and its neighbours are found. */
void vp_source_finder_learn(VpSourceFinder *finder, const char *compile_path,
                            const char *local_path);
/* What has been learned, as UTF-8 strings to keep in settings. */
GStrv vp_source_finder_mappings(VpSourceFinder *finder);

typedef struct {
    GStrv lines; /* without their endings, as valid UTF-8 */
    char *md5;   /* of its bytes, in hex */
    guint64 modified_unix_ns;
} VpSourceFile;

gboolean vp_source_file_read(VpSourceFile *file, const char *local_path, GError **error);
void vp_source_file_clear(VpSourceFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpSourceFile, vp_source_file_clear)
