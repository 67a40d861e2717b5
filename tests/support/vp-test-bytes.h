/* Writes what vp_reader_varint() and vp_reader_blob() read, for inputs that tests make by hand. */
#pragma once

#include "vp-buffer.h"

static inline void vp_test_put_varint(struct vp_buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        vp_buffer_uint(buffer, value | 0x80, 1);
    vp_buffer_uint(buffer, value, 1);
}

static inline void vp_test_put_blob(struct vp_buffer *buffer, const void *bytes, size_t size)
{
    vp_test_put_varint(buffer, size);
    vp_buffer_bytes(buffer, bytes, size);
}
