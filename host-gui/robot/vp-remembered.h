/* The robots that the user added, kept in the configuration folder. vp-discovery.h declares how
 * they are remembered and forgotten. */
#pragma once

#include <glib.h>

/* Their addresses, oldest first. */
GStrv vp_remembered_list(void);

/* Or NULL. */
char *vp_remembered_get_key_file(const char *address);
