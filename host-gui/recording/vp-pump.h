/* Moves a recorder's chunks to a spool on a thread of its own, so that slow naming on the host
 * never stalls the link. */
#pragma once

#include "vp-robot.h"
#include "vp-spool.h"

typedef struct VpPump VpPump;

/* Borrows its arguments until vp_pump_finish(). It fails rather than store more than `max_size`. */
VpPump *vp_pump_start(VpRecordSession *session, VpSpool *spool, guint64 max_size);

/* Waits up to `microseconds` for the stream to end, and says whether it has. */
gboolean vp_pump_wait(VpPump *pump, gint64 microseconds);

/* What has come between the chunks since the last call: the output of a launched command, or the
 * shell's complaint. It is here before any later chunk is in the spool, and is never stored. */
GBytes *vp_pump_take_text(VpPump *pump);

/* The entries of the SKELETONS chunks that have come since the last call. They are left to the
 * caller to store, and their samples are in the spool. */
GBytes *vp_pump_take_skeletons(VpPump *pump);
/* Appends whole chunks to the spool, between the pump's own and within its bound. */
gboolean vp_pump_store(VpPump *pump, const void *chunks, gsize size, GError **error);

/* Stops and frees the pump. Fails if the link or the spool did. */
gboolean vp_pump_finish(VpPump *pump, guint64 *link_bytes, GError **error);
