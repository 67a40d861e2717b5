/* The robots that the user added, kept in the configuration folder. vp-discovery.h declares how
 * they are remembered and forgotten. */
#pragma once

#include <glib.h>

/* Fails if the file has a line that the other calls pass over. */
gboolean vp_remembered_check(GError **error);

/* Their addresses, oldest first. */
GStrv vp_remembered_list(void);

/* Or NULL. */
char *vp_remembered_get_key_file(const char *address);
