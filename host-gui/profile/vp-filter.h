/* The one filter, which every view, report and exporter honours. */
#pragma once

#include "vp-profile.h"

/* For VpFilter.event, in exports that keep several events apart. Of the heap it has, as
 * `heap-allocated`, each block that any of the heap's events could have. */
#define VP_ALL_EVENTS (G_MAXUINT32 - 1)

typedef enum {
    VP_TICKS_ANY,
    VP_TICKS_LATE,     /* samples inside late ticks, and in the time by which they started late */
    VP_TICKS_PUNCTUAL, /* samples inside the other ticks that were seen whole */
} VpTicks;

/* Owns its lists; NULL means no limit. It holds names, not ids, so it carries over to another
 * profile, such as the next snapshot of a growing recording. Function names match demangled or
 * raw; binaries match by path or by name. The time range, zone and ticks clip intervals. */
typedef struct {
    guint32 event;   /* VP_NONE for `heap-live`, or else the profile's default */
    guint64 from_ns; /* from the profile's start; inclusive */
    guint64 to_ns;   /* exclusive; G_MAXUINT64 for the end */
    GStrv comms;
    GArray *pids;  /* of gint32 */
    GArray *tids;  /* of gint32 */
    GStrv dsos;    /* of the innermost frame */
    GStrv symbols; /* of the innermost frame */
    char *zone;    /* samples taken while their thread was inside this zone */
    VpTicks ticks;
    gboolean omits_heap; /* from VP_ALL_EVENTS */
    gboolean hides_idle; /* of `wall` and `blocked`: the blocked time between a loop's ticks */

    /* These reshape stacks; see vp_selection_stack() in vp-selection.h. */
    char *focus_function;   /* only stacks through it, starting at its outermost call */
    char *focus_binary;     /* likewise */
    GStrv hidden_functions; /* their frames are dropped, so their cost falls to the caller */
    GStrv hidden_binaries;
    gboolean no_inline;          /* drop inlined frames */
    gboolean collapse_recursion; /* a function that calls itself directly is one frame */
} VpFilter;

/* Lets everything of the default event pass. */
VpFilter *vp_filter_new(void);
VpFilter *vp_filter_copy(const VpFilter *filter);
void vp_filter_free(VpFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpFilter, vp_filter_free)

/* The event that it means in this profile, or VP_ALL_EVENTS. */
guint32 vp_filter_find_event(const VpFilter *filter, const VpProfile *profile);
gboolean vp_filter_admits_thread(const VpFilter *filter, const VpThread *thread);
