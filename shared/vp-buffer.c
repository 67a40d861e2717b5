#include "vp-buffer.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 256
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

void vp_buffer_cstr(struct vp_buffer *buffer, const char *text)
{
    vp_buffer_bytes(buffer, text ? text : "", (text ? strlen(text) : 0) + 1);
}
