/* A running recorder as its host sees it. Tests wait for conditions, never for a time; each of
 * these fails the test when its condition does not come. */
#pragma once

#include "machine.h"
#include "query.h"

typedef struct Recording Recording;

/* Runs a shell command that writes a stream; it gets the heartbeat on stdin. */
Recording *recording_run_text(const char *script);
#define recording_run(...) recording_run_text(vp_test_format(__VA_ARGS__))
/* Runs `$RECORDER record --heartbeat` with these options, until sampling has started. */
Recording *recording_start_text(const char *options);
#define recording_start(...) recording_start_text(vp_test_format(__VA_ARGS__))
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* Each returns all that has arrived, which lasts until the next call. */
const VpProfile *recording_await_start(Recording *recording);
/* For a condition of the caller's own. */
const VpProfile *recording_await_more(Recording *recording);
const VpProfile *recording_await_query(Recording *recording, guint64 count, Query query);
#define recording_await_samples(recording, count, ...)                                             \
    recording_await_query(recording, count, (Query){__VA_ARGS__})
const VpProfile *recording_await_notice(Recording *recording, const char *code);
const VpProfile *recording_await_reading(Recording *recording, enum vp_track_kind kind,
                                         guint32 index, gint64 value);
/* Until the command exits by itself, with this status. */
const VpProfile *recording_finish(Recording *recording, int status);
const VpProfile *recording_stop(Recording *recording);

/* The host's ways to vanish. */
void recording_fall_silent(Recording *recording);
void recording_hang_up(Recording *recording);

/* The period of the last sample as it was sent, without a weight. */
guint64 recording_last_period(Recording *recording);
gboolean recording_has_end(const Recording *recording);
/* Once finished: what came on stderr, and between the chunks. */
const char *recording_errors(const Recording *recording);
GBytes *recording_stray_bytes(const Recording *recording);
