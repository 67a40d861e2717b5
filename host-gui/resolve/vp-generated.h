/* The names of generated code over time: the lines of all processes' perf maps, each with the time
 * at which it was written. */
#pragma once

#include "vp-spaces.h"
#include "vp-symbol-table.h"

typedef struct VpGenerated VpGenerated;

VpGenerated *vp_generated_new(void);
void vp_generated_free(VpGenerated *generated);

/* Whole lines, in the order of their writing. Returns how many there are now. */
guint vp_generated_add(VpGenerated *generated, gint32 pid, guint64 time_ns, const char *text,
                       gsize size);
gboolean vp_generated_is_empty(const VpGenerated *generated);

/* What an address meant to a process, from one time to before another. */
typedef struct {
    gint32 pid;
    guint64 from_ns;
    guint64 to_ns;
    guint32 line; /* its number, or 0 if nothing names it */
} VpMeaning;

VpMeaning vp_generated_find(VpGenerated *generated, VpSpaces *spaces, gint32 pid, guint64 time_ns,
                            guint64 runtime_addr);
/* NULL if there is no such line. */
const VpSymbol *vp_generated_line(const VpGenerated *generated, guint32 line);
