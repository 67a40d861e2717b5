/* Choosing among several names for one function. */
#pragma once

#include <glib.h>

/* Positive if `a` is the better name to show: malloc is better than __libc_malloc. */
int vp_alias_compare(const char *a, const char *b);

/* The length of a name without what compilers append to a copy or a part of a function, such as
 * ".constprop.0" and ".cold". */
gsize vp_alias_origin_length(const char *name);
/* A symbol's name without its version and without the suffixes of parts. Those that link-time
 * optimisation gives to namesakes, such as ".lto_priv.1", stay. */
char *vp_alias_stem(const char *name);

/* Whether it is a mangled name of C++ or Rust. */
gboolean vp_alias_is_mangled(const char *name);
/* Whether a name, mangled or not, shows that its function belongs to one source file. */
gboolean vp_alias_is_internal(const char *name);
