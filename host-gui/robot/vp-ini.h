/* A file of [groups] and key=value lines in the configuration folder, which the user may edit too.
 *
 * It is read and changed line by line. So a bad line costs only itself, all that is not changed
 * stays as it was typed, and a file that is not understood whole is never written. GKeyFile refuses
 * a whole file for one line, without its number, and drops comments with the group before them. */
#pragma once

#include <gio/gio.h>

typedef struct VpIni VpIni;

/* What is wrong with a line, as words to follow it, such as "names no setting"; or NULL. For a
 * group's own line, `key` and `value` are NULL. */
typedef const char *(*VpIniJudge)(const char *group, const char *key, const char *value,
                                  gpointer data);

/* Never fails: it holds the lines that are good. */
VpIni *vp_ini_load(const char *name, VpIniJudge judge, gpointer data);
void vp_ini_free(VpIni *ini);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpIni, vp_ini_free)

/* Fails, naming the file and its first bad line, unless it was understood whole. */
gboolean vp_ini_check(const VpIni *ini, GError **error);

/* In the order of the file, each once. */
GStrv vp_ini_list_groups(const VpIni *ini);
/* Or NULL. The last of several counts. */
const char *vp_ini_get(const VpIni *ini, const char *group, const char *key);

/* These two write the file, unless vp_ini_check() fails. Load it again to see the change. */
gboolean vp_ini_write(VpIni *ini, const char *group, const char *key, const char *value,
                      GError **error);
/* A NULL key removes the group. Comments stay. */
gboolean vp_ini_remove(VpIni *ini, const char *group, const char *key, GError **error);
