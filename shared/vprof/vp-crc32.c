#include "vp-crc32.h"

#include <string.h>

#define POLYNOMIAL 0xedb88320U

/* table[n][b] is the CRC of byte b followed by n zero bytes, so a step can take eight bytes. */
static uint32_t table[8][256];

__attribute__((constructor)) static void fill_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int n = 0; n < 8; n++) {
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
            table[n][byte] = crc;
        }
    }
}

static inline uint32_t fold_word(uint32_t word, int bytes_after)
{
    return table[bytes_after + 3][word & 0xff] ^ table[bytes_after + 2][word >> 8 & 0xff] ^
           table[bytes_after + 1][word >> 16 & 0xff] ^ table[bytes_after][word >> 24];
}

uint32_t vp_crc32(uint32_t crc, const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    crc = ~crc;
    for (; size >= 8; size -= 8, at += 8) {
        uint32_t words[2];
        memcpy(words, at, sizeof words);
        crc = fold_word(words[0] ^ crc, 4) ^ fold_word(words[1], 0);
    }
    for (; size; size--)
        crc = crc >> 8 ^ table[0][(crc ^ *at++) & 0xff];
    return ~crc;
}
