/* Keeps one copy of each string, as valid UTF-8. */
#pragma once

#include <glib.h>

typedef struct VpStrings VpStrings;

VpStrings *vp_strings_new(void);
void vp_strings_free(VpStrings *strings);

/* The copy lasts as long as `strings`. NULL counts as empty, and bytes that are no UTF-8 become
 * U+FFFD. */
const char *vp_strings_intern(VpStrings *strings, const char *text);
