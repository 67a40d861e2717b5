/* A copy of /proc/kallsyms that the user named. The symbol table passes over a line that it cannot
 * read, which would give that function's cost to the one before. */
#pragma once

#include <glib.h>

/* Fails, naming the line, where one is no symbol. `has_addresses` is FALSE if none has an address.
 */
gboolean vp_kallsyms_check(GBytes *kallsyms, gboolean *has_addresses, GError **error);
