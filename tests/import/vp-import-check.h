/* Importing, and describing the result as text that a test can compare. */
#pragma once

#include "vp-import.h"
#include "vp-test.h"

/* Imports an exact copy on the heap, so that a sanitizer sees any read past its end. */
VpProfile *vp_check_try(const void *bytes, gsize size, GError **error);
/* These must succeed. */
VpProfile *vp_check_import(const void *bytes, gsize size);
VpProfile *vp_check_import_file(const char *path);
/* This must fail, with a message that holds `part`. */
void vp_check_refusal(const void *bytes, gsize size, const char *part);

GBytes *vp_check_gzip(const void *bytes, gsize size);

/* "outer;inner", with "_[i]" after inlined frames and "_[k]" after the kernel's. */
char *vp_check_stack(const VpProfile *profile, const VpSample *sample);
/* A line a sample: "name|pid/tid|cpu|time|period|event|stack". */
void vp_check_samples(const VpProfile *profile, const char *expected);

/* Cuts the file short and changes its bytes, `rounds` times each. Every result must be a sound
 * profile or an error that names a place. */
void vp_check_damage(const void *bytes, gsize size, guint rounds);
