/* Sends the .vprof stream. Entries gather in one section for each type of chunk
 * and leave together, definitions first. Nothing here blocks. */
#pragma once

#include "vp-chunk.h"
#include "vp-kinds.h"
#include "vp-outbox.h"

struct vp_sender;

/* Borrows `fd` and writes START. With `echo`, notices also go to stderr as text. */
struct vp_sender *vp_sender_new(int fd, bool echo);
void vp_sender_free(struct vp_sender *sender);

struct vp_outbox *vp_sender_outbox(struct vp_sender *sender);

/* Where to append entries of a repeating chunk. An empty section is the start of a new chunk. */
struct vp_buffer *vp_sender_section(struct vp_sender *sender, enum vp_chunk_type type);
/* A chunk that holds a single entry. It follows all that the sections hold. */
void vp_sender_chunk(struct vp_sender *sender, enum vp_chunk_type type, const void *payload,
                     size_t size);

void vp_sender_info(struct vp_sender *sender, const char *key, const char *value);
void vp_sender_info_number(struct vp_sender *sender, const char *key, uint64_t value);
/* An error also makes the stream end as failed. */
__attribute__((format(printf, 4, 5))) void vp_sender_notice(struct vp_sender *sender,
                                                            enum vp_notice_level level,
                                                            const char *code, const char *format,
                                                            ...);
bool vp_sender_failed(const struct vp_sender *sender);

/* Turns the sections into chunks and sends what the link takes. */
void vp_sender_flush(struct vp_sender *sender);
/* Sends something if nothing has gone for a while, so that the host can tell a live link. To be
 * called often, also from within slow work, but between entries. */
void vp_sender_keep_alive(struct vp_sender *sender);
/* Writes END. The outbox may still hold bytes afterwards. */
void vp_sender_end(struct vp_sender *sender);
