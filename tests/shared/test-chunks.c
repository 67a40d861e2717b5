#include "vp-chunk.h"
#include "vp-crc32.h"
#include "vp-test.h"

#include <zlib.h>

static guint64 random_number(GRand *rand)
{
    return ((guint64)g_rand_int(rand) << 32 | g_rand_int(rand)) >> g_rand_int_range(rand, 0, 64);
}

static GBytes *random_bytes(GRand *rand, gsize size)
{
    guint8 *bytes = g_malloc(size + 1);
    for (gsize i = 0; i < size; i++)
        bytes[i] = (guint8)g_rand_int(rand);
    return g_bytes_new_take(bytes, size);
}

static void test_numbers_round_trip(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 5000; round++) {
        guint64 number = round == 0 ? G_MAXUINT64 : random_number(rand);
        gint64 signed_number = round == 0 ? G_MININT64 : (gint64)(round % 2 ? ~number : number);
        VP_AUTO_BUFFER buffer = {0};
        vp_buffer_varint(&buffer, number);
        vp_buffer_zigzag(&buffer, signed_number);
        vp_buffer_uint(&buffer, number, 8);

        struct vp_reader reader = vp_reader_make(buffer.bytes, buffer.size);
        g_assert_cmpuint(vp_reader_varint(&reader), ==, number);
        g_assert_cmpint(vp_reader_zigzag(&reader), ==, signed_number);
        g_assert_cmpuint(vp_reader_u64(&reader), ==, number);
        g_assert_false(reader.failed);
        g_assert_cmpuint(vp_reader_left(&reader), ==, 0);
    }
}

static void test_reader_stops_at_the_end(void)
{
    const guint8 bytes[] = {0x85, 'a', 'b'};
    struct vp_reader whole = vp_reader_make(bytes, sizeof bytes), reader = whole;
    g_assert_cmpuint(vp_reader_u32(&reader), ==, 0);
    g_assert_true(reader.failed);
    g_assert_cmpuint(vp_reader_u8(&reader), ==, 0);

    reader = whole;
    g_assert_cmpstr(vp_reader_cstr(&reader), ==, "");
    g_assert_true(reader.failed);

    reader = whole;
    g_assert_true(vp_reader_blob(&reader).failed);
    g_assert_true(vp_reader_slice(whole, 2, 2).failed);
    g_assert_true(vp_reader_slice(whole, G_MAXUINT64, 2).failed);
    g_assert_false(vp_reader_slice(whole, 1, 2).failed);

    reader = vp_reader_make(bytes, 1);
    vp_reader_varint(&reader);
    g_assert_true(reader.failed);
}

static void test_crc_matches_zlib(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (gsize size = 0; size < 300; size++) {
        g_autoptr(GBytes) bytes = random_bytes(rand, size);
        const guint8 *data = size ? g_bytes_get_data(bytes, NULL) : (const guint8 *)"";
        gsize half = size / 2;
        g_assert_cmpuint(vp_crc32(vp_crc32(0, data, half), data + half, size - half), ==,
                         crc32(0, data, size));
    }
}

/* Chunks with a shell's chatter between them arrive in pieces of any size. */
static void test_chunks_survive_any_split(void)
{
    enum {
        CHUNKS = 200
    };
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(GPtrArray) payloads = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GString) chatter = g_string_new(NULL);
    VP_AUTO_BUFFER wire = {0};
    for (guint i = 0; i < CHUNKS; i++) {
        const char *text = i % 3 ? "" : "sh: warning \xe2\x80\x96V\r\n";
        g_string_append(chatter, text);
        vp_buffer_bytes(&wire, text, strlen(text));
        GBytes *payload = random_bytes(rand, g_rand_int_range(rand, 0, 400));
        g_ptr_array_add(payloads, payload);
        vp_chunk_write(&wire, i + 1, g_bytes_get_data(payload, NULL), g_bytes_get_size(payload));
    }

    VP_AUTO_BUFFER stray = {0};
    struct vp_reader stream = vp_reader_make(wire.bytes, 0);
    guint count = 0;
    while (stream.end < wire.bytes + wire.size) {
        gssize piece = g_rand_int_range(rand, 1, 60);
        stream.end += MIN(piece, wire.bytes + wire.size - stream.end);
        for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, &stray); count++) {
            g_assert_cmpuint(chunk.type, ==, count + 1);
            g_assert_cmpmem(chunk.payload.at, vp_reader_left(&chunk.payload),
                            g_bytes_get_data(payloads->pdata[count], NULL),
                            g_bytes_get_size(payloads->pdata[count]));
        }
    }
    g_assert_cmpuint(count, ==, CHUNKS);
    g_assert_cmpmem(stray.bytes, stray.size, chatter->str, chatter->len);
    g_assert_false(vp_chunk_has_magic(stray.bytes, stray.size));
}

static void test_any_flipped_bit_is_noticed(void)
{
    VP_AUTO_BUFFER wire = {0};
    vp_chunk_write(&wire, VP_CHUNK_INFO, "key\0value", 10);
    gsize first_size = wire.size;
    vp_chunk_write(&wire, VP_CHUNK_END, "", 1);
    for (gsize bit = 0; bit < 8 * first_size; bit++) {
        wire.bytes[bit / 8] ^= 1 << bit % 8;
        struct vp_reader stream = vp_reader_make(wire.bytes, wire.size);
        struct vp_chunk chunk;
        g_assert_true(vp_chunk_next(&stream, &chunk, NULL));
        g_assert_cmpuint(chunk.type, ==, VP_CHUNK_END);
        wire.bytes[bit / 8] ^= 1 << bit % 8;
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/reader/numbers-round-trip", test_numbers_round_trip);
    g_test_add_func("/reader/stops-at-the-end", test_reader_stops_at_the_end);
    g_test_add_func("/crc/matches-zlib", test_crc_matches_zlib);
    g_test_add_func("/chunks/survive-any-split", test_chunks_survive_any_split);
    g_test_add_func("/chunks/any-flipped-bit-is-noticed", test_any_flipped_bit_is_noticed);
    return g_test_run();
}
