/* Choosing among several names for one function. */
#pragma once

#include <glib.h>

/* Positive if `a` is the better name to show: malloc is better than __libc_malloc. */
int vp_alias_compare(const char *a, const char *b);

/* The length of a name without what compilers append to a copy or a part of a function, such as
 * ".constprop.0" and ".cold". */
gsize vp_alias_origin_length(const char *name);
