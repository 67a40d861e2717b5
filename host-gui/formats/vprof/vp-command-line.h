/* The command that made a recording, as the recording may tell it to others: without the path of
 * the SSH key, and without the values of NAME=VALUE arguments. */
#pragma once

#include <glib.h>

/* Quoted for a shell, after `program`. */
char *vp_command_line_quote(const char *program, const char *const *arguments);

/* The value to pass on for an INFO key of a file, which an earlier release may have written. */
char *vp_command_line_sift_fact(const char *key, const char *value);
