/* How much more memory this process may take. A cgroup or the kernel kills one that takes too much,
 * so work asks beforehand, and is refused with an error. Any thread may call these. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 bytes;     /* G_MAXUINT64 if nothing tells */
    const char *bound; /* what sets it, as in "the cgroup's limit" */
} VpMemoryRoom;

/* By the computer's free memory and swap, and by each cgroup above this process. `root` is "", or a
 * folder with its own proc and sys. */
VpMemoryRoom vp_memory_resident_room(const char *root);

/* Fails, as G_FILE_ERROR_NOMEM, unless that and the limits of ulimit leave room for so much more.
 * The message is a clause for after "Cannot read FILE: ". */
gboolean vp_memory_check(guint64 bytes, GError **error);

/* Checks a need that grows, but only now and then. Starts zeroed. */
typedef struct {
    guint64 granted;
} VpMemoryGauge;

gboolean vp_memory_gauge_renew(VpMemoryGauge *gauge, guint64 bytes, GError **error);

static inline gboolean vp_memory_gauge_check(VpMemoryGauge *gauge, guint64 bytes, GError **error)
{
    return bytes <= gauge->granted || vp_memory_gauge_renew(gauge, bytes, error);
}

/* Whether `ulimit -v` or `-d` is in force. */
gboolean vp_memory_has_address_limit(void);
