#include "vp-buffer.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 256,
    VARINT_MAX_SIZE = 10,
};

void vp_buffer_clear(struct vp_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct vp_buffer){0};
}

static bool grow(struct vp_buffer *buffer, size_t extra)
{
    if (extra > SIZE_MAX / 4 || buffer->size > SIZE_MAX / 4)
        return false;
    size_t capacity = buffer->capacity ? buffer->capacity : FIRST_CAPACITY;
    while (capacity < buffer->size + extra)
        capacity *= 2;
    uint8_t *bytes = realloc(buffer->bytes, capacity);
    if (!bytes)
        return false;
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

bool vp_buffer_grow(struct vp_buffer *buffer, size_t extra)
{
    bool grown = grow(buffer, extra);
    buffer->failed |= !grown;
    return grown;
}

void vp_buffer_bytes(struct vp_buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *to = size ? vp_buffer_extend(buffer, size) : NULL;
    if (to)
        memcpy(to, bytes, size);
}

void vp_buffer_uint(struct vp_buffer *buffer, uint64_t value, size_t size)
{
    vp_buffer_bytes(buffer, &value, size);
}

void vp_buffer_varint(struct vp_buffer *buffer, uint64_t value)
{
    uint8_t *to = vp_buffer_extend(buffer, VARINT_MAX_SIZE);
    if (!to)
        return;
    for (; value > UINT32_MAX; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    uint32_t rest = (uint32_t)value; /* which the robot shifts in one instruction */
    for (; rest >= 0x80; rest >>= 7)
        *to++ = (uint8_t)(rest | 0x80);
    *to++ = (uint8_t)rest;
    buffer->size = (size_t)(to - buffer->bytes);
}

void vp_buffer_zigzag(struct vp_buffer *buffer, int64_t value)
{
    vp_buffer_varint(buffer, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

void vp_buffer_blob(struct vp_buffer *buffer, const void *bytes, size_t size)
{
    vp_buffer_varint(buffer, size);
    vp_buffer_bytes(buffer, bytes, size);
}

void vp_buffer_cstr(struct vp_buffer *buffer, const char *text)
{
    vp_buffer_bytes(buffer, text ? text : "", (text ? strlen(text) : 0) + 1);
}
