/* A running recorder: its output, and the heartbeat that keeps it going. */
#pragma once

#include "vp-stream.h"

typedef struct VpRecordSession VpRecordSession;

/* Takes the stream of a recorder that was started with --heartbeat, and a reference to the owner
 * of the stream's link. Silence for `patience_s` means that the link has gone. */
VpRecordSession *vp_record_session_new(VpStream *recorder, double patience_s, gpointer owner,
                                       GDestroyNotify release_owner);

/* Ends the recorder and drops what has not been read. */
void vp_record_session_free(VpRecordSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpRecordSession, vp_record_session_free)

typedef enum {
    VP_SESSION_DATA,   /* `*length` bytes of the .vprof stream, cut anywhere */
    VP_SESSION_IDLE,   /* none by the deadline: call again */
    VP_SESSION_ENDED,  /* the recorder has gone; its END chunk says how */
    VP_SESSION_FAILED, /* the link dropped or fell silent, or the call was cancelled */
} VpSessionStatus;

/* For one thread at a time. */
VpSessionStatus vp_record_session_read(VpRecordSession *session, void *buffer, gsize size,
                                       gsize *length, gint64 deadline, GCancellable *cancellable,
                                       GError **error);

/* Asks the recorder to finish; keep reading to the end. From any thread, and does not block. */
void vp_record_session_stop(VpRecordSession *session);

/* Asks a recorder that sends a HELD chunk to stay after its END, until the session is freed. */
void vp_record_session_ask_to_linger(VpRecordSession *session);
