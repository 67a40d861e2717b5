#include "vp-chunk-writer.h"
#include "vp-crc32.h"
#include "vp-test-bytes.h"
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
        VP_AUTO_BUFFER buffer = {0};
        vp_test_put_varint(&buffer, number);
        vp_test_put_varint(&buffer, number);
        vp_buffer_uint(&buffer, number, 8);

        struct vp_reader reader = vp_reader_make(buffer.bytes, buffer.size);
        g_assert_cmpuint(vp_reader_varint(&reader), ==, number);
        g_assert_cmpint(vp_reader_zigzag(&reader), ==,
                        (gint64)(number % 2 ? ~(number / 2) : number / 2));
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

static struct vp_zone_kind_entry zone_kinds[1 << 16];

/* Reads a payload, writes its entries again and returns their count. `size` is of the good ones. */
static guint rewrite(struct vp_chunk chunk, struct vp_chunk_writer *writer, gsize *size)
{
    /* Every number stands for itself. */
    static struct vp_definitions definitions = {.zone_kinds = zone_kinds};
    for (guint type = 0; type < VP_CHUNK_TYPE_END; type++)
        definitions.of[type].count = G_N_ELEMENTS(zone_kinds);

    VP_AUTO_CODEC codec = {chunk, &definitions};
    VP_AUTO_CODEC first = {chunk, &definitions};
    struct vp_entry entry;
    guint count = 0;
    for (*size = 0; vp_codec_read(&codec, &entry); count++) {
        if (!entry.is_heading)
            vp_chunk_writer_put(writer, &entry);
        *size = (gsize)(codec.chunk.payload.at - chunk.payload.at);
    }
    g_assert_true(!codec.problem == !codec.chunk.payload.failed);
    if (vp_codec_read(&first, &entry) && entry.is_heading)
        vp_chunk_writer_put(writer, &entry);
    vp_chunk_writer_seal(writer);
    return count;
}

/* Numbers of 0 to 2 are good in every field, and make short texts and lists. One that is larger
 * must come back too, unless its field cannot hold it or reads it as the nearest known kind. */
static void test_entries_round_trip(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    zone_kinds[1].flags = VP_ZONE_IS_CPU_TIMED;
    for (guint type = VP_CHUNK_START; type < VP_CHUNK_TYPE_END; type++) {
        guint entries = 0, small = type == VP_CHUNK_STACKS ? 2 : 3; /* it has a truth value */
        for (int round = 0; round < 400; round++) {
            gboolean is_plain = round % 2 && type != VP_CHUNK_RESET;
            VP_AUTO_BUFFER payload = {0};
            for (int field = 0; field < 60; field++)
                vp_test_put_varint(&payload, !is_plain && g_rand_int(rand) % 8 == 0
                                                 ? random_number(rand)
                                                 : g_rand_int(rand) % small);
            struct vp_chunk_writer writers[2] = {0};
            struct vp_chunk chunk = {type, vp_reader_make(payload.bytes, payload.size)};
            gsize size, second_size;
            guint count = rewrite(chunk, &writers[0], &size);
            struct vp_reader stream =
                vp_reader_make(writers[0].chunks.bytes, writers[0].chunks.size);
            g_assert_cmpint(vp_chunk_next(&stream, &chunk, NULL), ==, count > 0);
            if (count && is_plain)
                g_assert_cmpmem(chunk.payload.at, vp_reader_left(&chunk.payload), payload.bytes,
                                size);
            if (size) {
                g_assert_cmpuint(rewrite(chunk, &writers[1], &second_size), ==, count);
                g_assert_cmpmem(writers[0].chunks.bytes, writers[0].chunks.size,
                                writers[1].chunks.bytes, writers[1].chunks.size);
            }
            entries += count;
            vp_chunk_writer_clear(&writers[0]);
            vp_chunk_writer_clear(&writers[1]);
        }
        g_assert_cmpuint(entries, >=, 200);
    }
}

/* The release wrote these by hand, so they are a witness of each layout. */
static void test_released_chunks_are_written_the_same(void)
{
    const char *folder = g_test_get_filename(G_TEST_DIST, "tests/resolve/released", NULL);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    guint entries = 0;
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL), *bytes = NULL;
        gsize size, kind_count = 0;
        g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
        struct vp_reader stream = vp_reader_make(bytes, size);
        for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);) {
            VP_AUTO_CODEC codec = {chunk};
            struct vp_entry entry;
            while (chunk.type == VP_CHUNK_ZONE_KINDS && vp_codec_read(&codec, &entry))
                zone_kinds[kind_count++] = entry.zone_kind;
            struct vp_chunk_writer writer = {0};
            entries += rewrite(chunk, &writer, &size);
            g_assert_cmpuint(size, ==, vp_reader_left(&chunk.payload));
            g_assert_cmpmem(writer.chunks.bytes, writer.chunks.size,
                            chunk.payload.at - VP_CHUNK_HEADER_SIZE,
                            size ? VP_CHUNK_HEADER_SIZE + size : 0);
            vp_chunk_writer_clear(&writer);
        }
    }
    g_assert_cmpuint(entries, >, 6000);
}

/* Enough to fill several chunks, each of which starts its differences afresh. */
static void test_samples_round_trip(void)
{
    enum {
        COUNT = 40000
    };
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autofree struct vp_sample_entry *samples = g_new0(struct vp_sample_entry, COUNT);
    struct vp_chunk_writer writer = {0};
    for (guint i = 0; i < COUNT; i++) {
        samples[i] =
            (struct vp_sample_entry){random_number(rand), random_number(rand),
                                     random_number(rand), random_number(rand),
                                     random_number(rand), random_number(rand),
                                     random_number(rand), g_rand_int(rand) % VP_WALK_END_COUNT};
        if (i && g_rand_boolean(rand))
            samples[i] = samples[i - 1];
        g_assert_cmpuint(VP_PUT(&writer, VP_CHUNK_SAMPLES, .sample = samples[i]), ==, i);
    }
    VP_PUT(&writer, VP_CHUNK_THREADS, .thread = {1, 1});
    vp_chunk_writer_seal(&writer);

    struct vp_reader stream = vp_reader_make(writer.chunks.bytes, writer.chunks.size);
    g_autoptr(GString) types = g_string_new(NULL);
    guint count = 0;
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);) {
        g_string_append_c(types, chunk.type == VP_CHUNK_SAMPLES ? 's' : 't');
        VP_AUTO_CODEC codec = {chunk};
        gsize size = offsetof(struct vp_sample_entry, end) + 1;
        for (struct vp_entry entry; chunk.type == VP_CHUNK_SAMPLES && vp_codec_read(&codec, &entry);
             count++)
            g_assert_cmpmem(&entry.sample, size, &samples[count], size);
    }
    g_assert_cmpuint(count, ==, COUNT);
    g_assert_true(g_regex_match_simple("^ss+ts$", types->str, 0, 0));
    vp_chunk_writer_clear(&writer);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/reader/numbers-round-trip", test_numbers_round_trip);
    g_test_add_func("/reader/stops-at-the-end", test_reader_stops_at_the_end);
    g_test_add_func("/crc/matches-zlib", test_crc_matches_zlib);
    g_test_add_func("/chunks/survive-any-split", test_chunks_survive_any_split);
    g_test_add_func("/chunks/any-flipped-bit-is-noticed", test_any_flipped_bit_is_noticed);
    g_test_add_func("/codec/entries-round-trip", test_entries_round_trip);
    g_test_add_func("/codec/released-chunks", test_released_chunks_are_written_the_same);
    g_test_add_func("/codec/samples-round-trip", test_samples_round_trip);
    return g_test_run();
}
