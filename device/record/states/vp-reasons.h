/* Defines the reasons of waits in the stream. */
#pragma once

#include "vp-calls.h"
#include "vp-stream-writer.h"

struct vp_reasons;

/* For free(). */
struct vp_reasons *vp_reasons_new(struct vp_stream_writer *stream);

/* The reason's number. `call` is NULL or lives for ever, and `object` may be NULL. After very many,
 * new ones lose their address and object. */
uint32_t vp_reasons_number(struct vp_reasons *reasons, enum vp_reason_kind kind,
                           const struct vp_system_call *call, int pid, unsigned long runtime_addr,
                           const char *object);

/* For a watch's new segment. */
void vp_reasons_keep(struct vp_reasons *reasons);

static inline uint32_t vp_reasons_plain(struct vp_reasons *reasons, enum vp_reason_kind kind,
                                        const struct vp_system_call *call)
{
    return vp_reasons_number(reasons, kind, call, 0, 0, NULL);
}

static inline uint32_t vp_hash_word(uint32_t hash, uint32_t word)
{
    return (hash ^ hash >> 15 ^ word) * 0x9e3779b1U;
}
