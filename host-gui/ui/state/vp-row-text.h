/* Sentences as the rows of a list have them. The caller frees each result. */
#pragma once

#include <glib.h>

/* Printable, and without its middle if it is very long. */
char *vp_row_line(const char *text);
/* Each of the sentences likewise, one a line. */
char *vp_row_lines(const GPtrArray *sentences);
