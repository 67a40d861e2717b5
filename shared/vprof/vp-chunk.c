#include "vp-chunk.h"

#include "vp-crc32.h"

/* The first byte is no ASCII and starts no UTF-8 character, so text never looks like a chunk. */
static const uint8_t MAGIC[4] = {0x96, 'V', 'P', 'F'};

struct header {
    uint8_t magic[4];
    uint16_t type;
    uint16_t size_check; /* refuses a damaged size at once, without waiting for its payload */
    uint32_t size;
    uint32_t crc;
};
_Static_assert(sizeof(struct header) == VP_CHUNK_HEADER_SIZE, "the header is packed");

static uint16_t size_check(const struct header *header)
{
    return (uint16_t) ~(header->type ^ header->size ^ header->size >> 16);
}

void vp_chunk_write(struct vp_buffer *buffer, enum vp_chunk_type type, const void *payload,
                    size_t size)
{
    struct header header = {.type = type, .size = size, .crc = vp_crc32(0, payload, size)};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    header.size_check = size_check(&header);
    vp_buffer_bytes(buffer, &header, sizeof header);
    vp_buffer_bytes(buffer, payload, size);
}

enum candidate {
    INTACT,
    PARTIAL,
    DAMAGED, /* only its checksum is wrong */
    STRAY,
};

static enum candidate examine(struct vp_reader stream, struct vp_chunk *chunk)
{
    size_t left = vp_reader_left(&stream);
    if (memcmp(stream.at, MAGIC, left < sizeof MAGIC ? left : sizeof MAGIC) != 0)
        return STRAY;
    struct header header;
    const uint8_t *bytes = vp_reader_bytes(&stream, sizeof header);
    if (!bytes)
        return PARTIAL;
    memcpy(&header, bytes, sizeof header);
    if (header.size > VP_CHUNK_MAX_PAYLOAD || header.size_check != size_check(&header))
        return STRAY;
    *chunk = (struct vp_chunk){header.type, vp_reader_sub(&stream, header.size)};
    if (stream.failed)
        return PARTIAL;
    return vp_crc32(0, chunk->payload.at, header.size) == header.crc ? INTACT : DAMAGED;
}

bool vp_chunk_next(struct vp_reader *stream, struct vp_chunk *chunk, struct vp_buffer *stray)
{
    /* A chunk may start inside a damaged one. But a run of false headers, each claiming megabytes,
     * must not have those summed again and again. */
    enum {
        MAX_SEARCHED = 2
    };
    for (unsigned damaged = 0; vp_reader_left(stream);) {
        enum candidate candidate = examine(*stream, chunk);
        if (candidate == PARTIAL)
            return false;
        if (candidate == INTACT) {
            stream->at = chunk->payload.end;
            return true;
        }
        const uint8_t *next = memchr(stream->at + 1, MAGIC[0], vp_reader_left(stream) - 1);
        if (candidate == DAMAGED && ++damaged > MAX_SEARCHED)
            next = chunk->payload.end;
        else if (!next)
            next = stream->end;
        if (stray)
            vp_buffer_bytes(stray, stream->at, (size_t)(next - stream->at));
        stream->at = next;
    }
    return false;
}

bool vp_chunk_next_own(struct vp_reader *stream, struct vp_chunk *chunk)
{
    struct header header;
    if (vp_reader_left(stream) < sizeof header)
        return false;
    memcpy(&header, vp_reader_bytes(stream, sizeof header), sizeof header);
    *chunk = (struct vp_chunk){header.type, vp_reader_sub(stream, header.size)};
    return !stream->failed;
}

bool vp_chunk_has_magic(const uint8_t *bytes, size_t size)
{
    return size && memmem(bytes, size, MAGIC, sizeof MAGIC);
}
