/* The .vprof stream that the recorder writes. Entries gather in one section for each type of chunk
 * and leave together, definitions first. Nothing here blocks. */
#pragma once

#include "vp-chunk.h"
#include "vp-kinds.h"
#include "vp-outbox.h"

struct vp_stream;

/* Borrows `fd` and writes START. With `echo`, notices also go to stderr as text. */
struct vp_stream *vp_stream_new(int fd, bool echo);
void vp_stream_free(struct vp_stream *stream);

struct vp_outbox *vp_stream_outbox(struct vp_stream *stream);

/* Where to append entries of a repeating chunk. An empty section is the start of a new chunk. */
struct vp_buffer *vp_stream_section(struct vp_stream *stream, enum vp_chunk_type type);
/* A chunk that holds a single entry. It follows all that the sections hold. */
void vp_stream_chunk(struct vp_stream *stream, enum vp_chunk_type type, const void *payload,
                     size_t size);

void vp_stream_info(struct vp_stream *stream, const char *key, const char *value);
void vp_stream_info_number(struct vp_stream *stream, const char *key, uint64_t value);
/* An error also makes the stream end as failed. */
__attribute__((format(printf, 4, 5))) void vp_stream_notice(struct vp_stream *stream,
                                                            enum vp_notice_level level,
                                                            const char *code, const char *format,
                                                            ...);
bool vp_stream_failed(const struct vp_stream *stream);

/* Turns the sections into chunks and sends what the link takes. */
void vp_stream_flush(struct vp_stream *stream);
/* Sends something if nothing has gone for a while, so that the host can tell a live link. To be
 * called often, also from within slow work, but between entries. */
void vp_stream_keep_alive(struct vp_stream *stream);
/* Writes END. The outbox may still hold bytes afterwards. */
void vp_stream_end(struct vp_stream *stream);
