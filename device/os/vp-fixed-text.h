/* Text for people, in buffers of a fixed size. What does not fit is cut. */
#pragma once

#include <stdio.h>
#include <string.h>

/* The separator is left out before the first word. */
static inline void vp_text_append(char *text, size_t size, const char *separator, const char *word)
{
    size_t length = strlen(text);
    snprintf(text + length, size - length, "%s%s", length ? separator : "", word);
}
