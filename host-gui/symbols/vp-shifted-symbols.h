/* perf reads a debug file's symbols at the addresses that the code file has, so it finds none for a
 * library that has been prelinked since. */
#pragma once

#include <glib.h>

/* A copy of the debug file whose symbols and sections have the code file's addresses. NULL if they
 * have those already, or if a file cannot be read. */
GBytes *vp_shifted_symbols_new(const char *code_path, const char *debug_path);
