/* A growing byte buffer, the writing twin of vp_reader. Starts zeroed.
 *
 * When memory runs out, writes are dropped and `failed` stays set: write a whole record, then
 * check once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct vp_buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    bool failed;
};

void vp_buffer_clear(struct vp_buffer *buffer);

/* Makes room for `extra` more bytes, or sets `failed`. */
bool vp_buffer_grow(struct vp_buffer *buffer, size_t extra);

/* Appends `size` uninitialised bytes and returns them, or NULL. */
static inline uint8_t *vp_buffer_extend(struct vp_buffer *buffer, size_t size)
{
    if ((!buffer->bytes || size > buffer->capacity - buffer->size) && !vp_buffer_grow(buffer, size))
        return NULL;
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

void vp_buffer_bytes(struct vp_buffer *buffer, const void *bytes, size_t size);
/* The low `size` bytes of `value`, little-endian. */
void vp_buffer_uint(struct vp_buffer *buffer, uint64_t value, size_t size);
/* The text and its NUL. NULL is written as empty text. */
void vp_buffer_cstr(struct vp_buffer *buffer, const char *text);

#define VP_AUTO_BUFFER __attribute__((cleanup(vp_buffer_clear))) struct vp_buffer
