/* Sends the .vprof stream. Nothing here blocks. */
#pragma once

#include "vp-chunk-writer.h"
#include "vp-history.h"
#include "vp-send-queue.h"

struct vp_stream_writer {
    struct vp_chunk_writer chunks;
    struct vp_send_queue queue; /* of those */
    bool failed;                /* there has been a notice of an error */
    char first_error[256];
    /* In a watch the chunks go here, and the link gets only notices; none if it is mute. */
    struct vp_history *history;
    bool is_mute;

    /* Private. */
    bool echo;
    struct vp_chunk_writer told; /* for the link, in a watch */
    uint64_t last_chunk_time;
    struct vp_entry entry; /* for VP_STREAM_PUT_OFTEN() */
};

/* Borrows `fd` and writes START. With `echo`, notices also go to stderr as text. */
struct vp_stream_writer *vp_stream_writer_new(int fd, bool echo);
void vp_stream_writer_free(struct vp_stream_writer *writer);

/* Makes it a watch's, with a history of its own. */
void vp_stream_writer_keep_history(struct vp_stream_writer *writer);

/* As VP_PUT(). The entry leaves with the next flush. */
#define VP_STREAM_PUT(writer, ...) VP_PUT(&(writer)->chunks, __VA_ARGS__)
/* Likewise with the value of one member. Zeroing the rest would cost as much as writing that. */
#define VP_STREAM_PUT_OFTEN(writer, kind, member, ...)                                             \
    ((writer)->entry.member = (__VA_ARGS__), (writer)->entry.type = (kind),                        \
     vp_chunk_writer_put(&(writer)->chunks, &(writer)->entry))

void vp_stream_writer_info(struct vp_stream_writer *writer, const char *key, const char *value);
void vp_stream_writer_info_number(struct vp_stream_writer *writer, const char *key, uint64_t value);
/* An error also makes the stream end as failed. */
__attribute__((format(printf, 4, 5))) void vp_stream_writer_notice(struct vp_stream_writer *writer,
                                                                   enum vp_notice_level level,
                                                                   const char *code,
                                                                   const char *format, ...);

/* A notice for a watch's host alone, which no catch holds. */
void vp_stream_writer_tell(struct vp_stream_writer *writer, enum vp_notice_level level,
                           const char *code, const char *message);

/* Turns the entries into chunks and sends what the link takes. */
void vp_stream_writer_flush(struct vp_stream_writer *writer);
/* Sends something if nothing has gone for a while, so that the host can tell a live link. To be
 * called often, also from within slow work. */
void vp_stream_writer_keep_alive(struct vp_stream_writer *writer);
/* Writes END. The queue may still hold bytes afterwards. */
void vp_stream_writer_end(struct vp_stream_writer *writer);
