/* Names and figures as people read them. The caller frees each result. */
#pragma once

#include <glib.h>

/* A demangled name without its return type, template arguments, parameters and qualifiers:
 * "std::vector<int>::push_back(int const&)" becomes "std::vector<…>::push_back". Other names stay
 * as they are, except that the result is always one line of printable characters. */
char *vp_text_short_name(const char *name);

/* The end of a short name from its next scope on, or NULL: "B::c" for "A::B::c". Not a copy. */
const char *vp_text_drop_scope(const char *short_name);

/* With a visible stand-in for each control character, such as ␊. Valid in XML. */
char *vp_text_printable(const char *text);

/* With a decimal point in every locale. */
char *vp_text_number(double value, int decimals, const char *unit);
/* "12.3%" for 0.123; "<0.01%" for the least. */
char *vp_text_share(double share);
/* ", 12.3% unsampled" for 0.123; empty for 0. */
char *vp_text_unsampled(double share);
/* "12,345" */
char *vp_text_count(guint64 count);
/* "1 sample", "12,345 samples" */
char *vp_text_counted(guint64 count, const char *noun);
/* Three figures and a unit: "4.20 ms". */
char *vp_text_duration(double ns);
