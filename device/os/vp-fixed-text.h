/* Text for people, in buffers of a fixed size. What does not fit is cut. */
#pragma once

#include <stdio.h>
#include <string.h>

/* The separator is left out before the first word. */
static inline void vp_text_append(char *text, size_t size, const char *separator, const char *word)
{
    strncat(text, *text ? separator : "", size - strlen(text) - 1);
    size_t length = strlen(text);
    *(char *)mempcpy(text + length, word, strnlen(word, size - length - 1)) = '\0';
}
