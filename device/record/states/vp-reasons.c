#include "vp-reasons.h"

#include "vp-alloc.h"
#include "vp-crc32.h"

enum {
    SLOT_BITS = 12,
    WAYS = 4,
    /* Definitions are never dropped, and a host takes a million. */
    MOST_DETAILED = 200000,
};

struct slot {
    const struct vp_system_call *call;
    unsigned long runtime_addr;
    int pid;
    uint32_t object_crc;
    uint32_t kind_plus_one;
    uint32_t number;
};

struct vp_reasons {
    struct vp_stream_writer *stream;
    uint32_t count, forgiven; /* those of a watch's earlier segments */
    struct slot slots[(1 << SLOT_BITS) + WAYS];
};

struct vp_reasons *vp_reasons_new(struct vp_stream_writer *stream)
{
    struct vp_reasons *reasons = VP_NEW(struct vp_reasons);
    reasons->stream = stream;
    return reasons;
}

void vp_reasons_keep(struct vp_reasons *reasons)
{
    reasons->forgiven = reasons->count;
    for (size_t i = 0; i < VP_COUNT_OF(reasons->slots); i++)
        if (reasons->slots[i].kind_plus_one)
            vp_history_keep(reasons->stream->history, VP_CHUNK_REASONS, reasons->slots[i].number);
}

uint32_t vp_reasons_number(struct vp_reasons *reasons, enum vp_reason_kind kind,
                           const struct vp_system_call *call, int pid, unsigned long runtime_addr,
                           const char *object)
{
    uint32_t crc = object ? vp_crc32(0, object, strlen(object)) : 0;
    uint32_t hash = vp_hash_word(vp_hash_word(kind + crc + (uint32_t)pid, (uintptr_t)call),
                                 (uint32_t)runtime_addr);
    struct slot *ways = &reasons->slots[hash >> (32 - SLOT_BITS)], *slot = ways;
    for (; slot < ways + WAYS && slot->kind_plus_one; slot++)
        if (slot->kind_plus_one == kind + 1 && slot->call == call && slot->pid == pid &&
            slot->runtime_addr == runtime_addr && slot->object_crc == crc)
            return slot->number;
    if (reasons->count - reasons->forgiven >= MOST_DETAILED && (runtime_addr || object))
        return vp_reasons_plain(reasons, kind, call);

    slot = slot < ways + WAYS ? slot : &ways[reasons->count % WAYS];
    *slot = (struct slot){call, runtime_addr, pid, crc, kind + 1, reasons->count++};
    VP_STREAM_PUT(reasons->stream, VP_CHUNK_REASONS,
                  .reason = {kind, pid, runtime_addr, call ? call->name : "", object});
    return slot->number;
}
