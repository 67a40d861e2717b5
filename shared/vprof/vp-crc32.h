/* The CRC-32 of zlib and .gnu_debuglink, here because the recorder links only libc. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Continues `crc`, which starts at 0. */
uint32_t vp_crc32(uint32_t crc, const void *bytes, size_t size);
