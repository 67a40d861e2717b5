#include "vp-fuzz.h"

#include "vp-chunk.h"

#include <glob.h>

void vp_fuzz_add_buffer(GPtrArray *seeds, struct vp_buffer *buffer)
{
    g_ptr_array_add(seeds, g_bytes_new(buffer->bytes, buffer->size));
    vp_buffer_clear(buffer);
}

void vp_fuzz_add_text(GPtrArray *seeds, const char *text)
{
    g_ptr_array_add(seeds, g_bytes_new(text, strlen(text)));
}

void vp_fuzz_add_built(GPtrArray *seeds, const char *pattern)
{
    g_autofree char *whole = g_build_filename(g_getenv("G_TEST_BUILDDIR"), pattern, NULL);
    glob_t found;
    g_assert_cmpint(glob(whole, 0, NULL, &found), ==, 0);
    for (gsize i = 0; i < found.gl_pathc; i++) {
        char *bytes = NULL;
        gsize size = 0;
        g_assert_true(g_file_get_contents(found.gl_pathv[i], &bytes, &size, NULL));
        g_ptr_array_add(seeds, g_bytes_new_take(bytes, size));
    }
    globfree(&found);
}

void vp_fuzz_put(struct vp_buffer *buffer, gsize size, const guint64 *numbers, gsize count)
{
    for (gsize i = 0; i < count; i++)
        vp_buffer_uint(buffer, numbers[i], size);
}

static struct vp_reader take_until_chunk(struct vp_reader *input)
{
    const guint8 *next = memmem(input->at, vp_reader_left(input), "\x96VPF", 4);
    return vp_reader_sub(input, (gsize)((next ? next : input->end) - input->at));
}

GBytes *vp_fuzz_seal_chunks(struct vp_reader input)
{
    VP_AUTO_BUFFER sealed = {0};
    struct vp_reader stray = take_until_chunk(&input);
    vp_buffer_bytes(&sealed, stray.at, vp_reader_left(&stray));
    while (vp_reader_left(&input)) {
        const guint8 *start = input.at;
        guint16 type = (guint16)(vp_reader_u64(&input) >> 32);
        guint32 crc = (guint32)(vp_reader_u64(&input) >> 32);
        struct vp_reader payload = take_until_chunk(&input);
        if (input.failed || crc == G_MAXUINT32)
            vp_buffer_bytes(&sealed, start, (gsize)(input.at - start));
        else
            vp_chunk_write(&sealed, type, payload.at, vp_reader_left(&payload));
    }
    return g_bytes_new(sealed.bytes, sealed.size);
}

GBytes *vp_fuzz_copy(struct vp_reader reader)
{
    return g_bytes_new(reader.at, vp_reader_left(&reader));
}

struct vp_reader vp_fuzz_reader(GBytes *bytes)
{
    return vp_reader_make(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

void vp_fuzz_touch(const char *text)
{
    volatile gsize length = strlen(text);
    (void)length;
}

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const guint8 *bytes, gsize size);

/* Writes the seeds into the folder that VP_FUZZ_SEEDS names. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *folder = g_getenv("VP_FUZZ_SEEDS");
    if (!folder)
        return 0;
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    vp_fuzz_seed(seeds);
    for (guint i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", folder, i);
        struct vp_reader seed = vp_fuzz_reader(seeds->pdata[i]);
        g_assert_true(
            g_file_set_contents(path, (const char *)seed.at, (gssize)vp_reader_left(&seed), NULL));
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const guint8 *bytes, gsize size)
{
    vp_fuzz_run(vp_reader_make(bytes, size));
    return 0;
}
