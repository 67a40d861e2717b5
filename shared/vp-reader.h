/* The bounds-checked reader that all outside bytes go through. Little-endian.
 *
 * A read past the end gives zero and sets `failed`, which stays set: read a whole record, then
 * check once. The reader borrows its bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are copied, not swapped");

struct vp_reader {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static inline struct vp_reader vp_reader_make(const void *bytes, size_t size)
{
    const uint8_t *start = bytes ? bytes : (const uint8_t *)"";
    return (struct vp_reader){start, start + (bytes ? size : 0), false};
}

static inline size_t vp_reader_left(const struct vp_reader *reader)
{
    return (size_t)(reader->end - reader->at);
}

static inline void vp_reader_fail(struct vp_reader *reader)
{
    reader->at = reader->end;
    reader->failed = true;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *vp_reader_bytes(struct vp_reader *reader, uint64_t size)
{
    if (size > vp_reader_left(reader)) {
        vp_reader_fail(reader);
        return NULL;
    }
    reader->at += size;
    return reader->at - size;
}

/* Consumes the next `size` bytes and returns a reader of them alone. */
static inline struct vp_reader vp_reader_sub(struct vp_reader *reader, uint64_t size)
{
    struct vp_reader sub = vp_reader_make(vp_reader_bytes(reader, size), (size_t)size);
    sub.failed = reader->failed;
    return sub;
}

/* A reader of `size` bytes that start `offset` bytes ahead. Consumes nothing. */
static inline struct vp_reader vp_reader_slice(struct vp_reader reader, uint64_t offset,
                                               uint64_t size)
{
    vp_reader_bytes(&reader, offset);
    return vp_reader_sub(&reader, size);
}

/* Inlined, so that the size is a constant and the copy one load. */
__attribute__((always_inline)) static inline uint64_t vp_reader_uint(struct vp_reader *reader,
                                                                     size_t size)
{
    uint64_t value = 0;
    if (size > vp_reader_left(reader)) {
        vp_reader_fail(reader);
        return 0;
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): NULL has no bytes left */
    memcpy(&value, reader->at, size);
    reader->at += size;
    return value;
}

static inline uint8_t vp_reader_u8(struct vp_reader *reader)
{
    return (uint8_t)vp_reader_uint(reader, 1);
}

static inline uint16_t vp_reader_u16(struct vp_reader *reader)
{
    return (uint16_t)vp_reader_uint(reader, 2);
}

static inline uint32_t vp_reader_u32(struct vp_reader *reader)
{
    return (uint32_t)vp_reader_uint(reader, 4);
}

static inline uint64_t vp_reader_u64(struct vp_reader *reader)
{
    return vp_reader_uint(reader, 8);
}

/* Unsigned LEB128. */
static inline uint64_t vp_reader_varint(struct vp_reader *reader)
{
    uint64_t value = 0;
    const uint8_t *at = reader->at;
    for (unsigned shift = 0; shift < 64 && at < reader->end; shift += 7) {
        uint8_t byte = *at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            reader->at = at;
            return value;
        }
    }
    vp_reader_fail(reader);
    return 0;
}

/* A varint whose lowest bit is the sign, as in protobuf's sint64. */
static inline int64_t vp_reader_zigzag(struct vp_reader *reader)
{
    uint64_t value = vp_reader_varint(reader);
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

/* A varint length, then that many bytes. */
static inline struct vp_reader vp_reader_blob(struct vp_reader *reader)
{
    return vp_reader_sub(reader, vp_reader_varint(reader));
}

/* NUL-terminated text, in place. Gives "" and fails if the NUL is missing. */
static inline const char *vp_reader_cstr(struct vp_reader *reader)
{
    const char *text = (const char *)reader->at;
    return vp_reader_bytes(reader, strnlen(text, vp_reader_left(reader)) + 1) ? text : "";
}
