/* The file of an unsaved recording. It is locked while a program holds it, so one that is not
 * locked was left behind. One thread may append while another reads. */
#pragma once

#include <gio/gio.h>

typedef struct VpSpool VpSpool;

VpSpool *vp_spool_new(GError **error);
/* NULL unless `path` is an unsaved recording that nobody holds. */
VpSpool *vp_spool_adopt(const char *path);
/* Leaves the file. */
void vp_spool_free(VpSpool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpSpool, vp_spool_free)
/* Deletes the file and frees the spool. */
void vp_spool_discard(VpSpool *spool);

const char *vp_spool_path(const VpSpool *spool);

/* The free bytes of its disk, or G_MAXUINT64 if the file system does not say. */
guint64 vp_spool_free_space(const VpSpool *spool);

/* Appends all of the bytes or none. */
gboolean vp_spool_append(VpSpool *spool, const void *bytes, gsize size, GError **error);
/* Drops the bytes from `size` on. Only while nobody else appends. */
void vp_spool_truncate(VpSpool *spool, gsize size);
/* The bytes that have been appended, from `offset` on. */
GBytes *vp_spool_read(VpSpool *spool, gsize offset, GError **error);

/* Those that nobody holds, newest first. */
GStrv vp_spool_list_left_behind(void);

/* Of the folder with that name in the user's state folder: its path, once it exists; and the paths
 * of its recordings, whose names start with their times, newest first. */
char *vp_state_make_folder(const char *name, GError **error);
GStrv vp_state_list_recordings(const char *folder_name);
