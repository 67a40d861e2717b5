/* Readable names from linkage names. Any thread. */
#pragma once

#include <glib.h>

/* Demangles C++ and both of Rust's manglings, and keeps a suffix such as "@plt". Any other name is
 * copied. */
char *vp_demangle(const char *raw_name);
