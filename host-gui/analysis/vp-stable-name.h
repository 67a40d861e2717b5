/* What stays of a function's name from one build to the next. */
#pragma once

#include <glib.h>

/* Without what a compiler appends to a copy or a part of a function, such as ".constprop.0",
 * " [clone .cold]" and Rust's hashes. NULL if there is none of that. */
char *vp_stable_name_strip(const char *name);

/* With "#" for each number that a compiler counts or takes from a line: "main::{lambda:#}".
 * NULL if there is none. */
char *vp_stable_name_blank(const char *name);

/* A binary's name without its version: "libfoo.so" for "libfoo-1.2.so.3". */
char *vp_stable_name_of_binary(const char *name);
