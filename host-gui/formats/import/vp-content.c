#include "vp-content.h"

#include "vp-error.h"
#include "vp-limits.h"
#include "vp-memory.h"
#include "vp-reader.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define MAPPED_KEY "vp-mapped"

enum {
    STEP = 1024 * 1024
};

/* Unlike GByteArray, it survives a lack of memory. */
typedef struct {
    guint8 *bytes;
    gsize size;
    gsize capacity;
} Heap;

static void heap_clear(Heap *heap)
{
    g_free(heap->bytes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Heap, heap_clear)

/* Makes room for another STEP bytes. */
static gboolean heap_reserve(Heap *heap, const char *remedy, GError **error)
{
    if (heap->size > (guint64)VP_MAX_GIB_IN_MEMORY << 30)
        return vp_fail(error, G_IO_ERROR_INVALID_DATA, "it holds over %d GiB; %s",
                       VP_MAX_GIB_IN_MEMORY, remedy);
    if (heap->capacity - heap->size >= STEP)
        return TRUE;
    gsize capacity = heap->size + heap->size / 2 + STEP;
    guint8 *bytes =
        vp_memory_check(capacity - heap->size, NULL) ? g_try_realloc(heap->bytes, capacity) : NULL;
    if (!bytes)
        return vp_fail(error, G_IO_ERROR_NO_SPACE, "memory ran out after %zu bytes; %s", heap->size,
                       remedy);
    *heap = (Heap){bytes, heap->size, capacity};
    return TRUE;
}

static GBytes *heap_steal(Heap *heap)
{
    return g_bytes_new_take(g_realloc(g_steal_pointer(&heap->bytes), heap->size), heap->size);
}

static GBytes *read_pipe(GInputStream *input, GCancellable *cancellable, GError **error)
{
    g_auto(Heap) heap = {0};
    while (heap_reserve(&heap, "save it to a file and open that", error)) {
        gssize count = g_input_stream_read(input, heap.bytes + heap.size, STEP, cancellable, error);
        if (count <= 0)
            return count == 0 ? heap_steal(&heap) : NULL;
        heap.size += (gsize)count;
    }
    return NULL;
}

static void unmap(gpointer file)
{
    g_dataset_destroy(g_mapped_file_get_contents(file));
    g_mapped_file_unref(file);
}

static GBytes *map(int fd, GError **error)
{
    GMappedFile *file = g_mapped_file_new_from_fd(fd, FALSE, error);
    if (!file)
        return NULL;
    char *bytes = g_mapped_file_get_contents(file);
    g_dataset_set_data(bytes, MAPPED_KEY, file);
    return g_bytes_new_with_free_func(bytes, g_mapped_file_get_length(file), unmap, file);
}

GBytes *vp_import_load(const char *path, GCancellable *cancellable, GError **error)
{
    int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return vp_fail_null(error, g_io_error_from_errno(errno), "%s", g_strerror(errno));
    g_autoptr(GInputStream) input = g_unix_input_stream_new(fd, TRUE);
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0)
        return map(fd, error);
    return read_pipe(input, cancellable, error);
}

void vp_content_release_pages(GBytes *content)
{
    gsize size = 0;
    gconstpointer bytes = g_bytes_get_data(content, &size);
    /* On the heap this advice would wipe the bytes. */
    if (bytes && g_dataset_get_data(bytes, MAPPED_KEY))
        madvise((void *)bytes, size, MADV_DONTNEED);
}

static gboolean starts_member(struct vp_reader packed)
{
    return vp_reader_uint(&packed, 3) == 0x088b1f;
}

static struct vp_reader reader_of(GBytes *content)
{
    return vp_reader_make(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
}

gboolean vp_content_is_gzip(GBytes *content)
{
    return starts_member(reader_of(content));
}

GBytes *vp_content_gunzip(GBytes *content, gsize enough, gboolean *cut_short,
                          GCancellable *cancellable, GError **error)
{
    g_autoptr(GConverter) gzip =
        G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
    struct vp_reader packed = reader_of(content);
    g_auto(Heap) heap = {0};
    *cut_short = FALSE;
    while (heap.size < enough && !*cut_short) {
        if (g_cancellable_set_error_if_cancelled(cancellable, error) ||
            !heap_reserve(&heap, "unpack it with gunzip and open the result", error))
            return NULL;
        gsize read = 0, written = 0;
        g_autoptr(GError) failure = NULL;
        GConverterResult result = g_converter_convert(
            gzip, packed.at, MIN(vp_reader_left(&packed), STEP), heap.bytes + heap.size,
            MIN(enough, STEP), G_CONVERTER_NO_FLAGS, &read, &written, &failure);
        *cut_short = g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT);
        if (failure && !*cut_short)
            return vp_fail_null(error, G_IO_ERROR_INVALID_DATA,
                                "after byte %zu, the gzip data are damaged",
                                g_bytes_get_size(content) - vp_reader_left(&packed));
        vp_reader_bytes(&packed, read);
        heap.size += written;
        if (result == G_CONVERTER_FINISHED && !starts_member(packed))
            break;
        if (result == G_CONVERTER_FINISHED)
            g_converter_reset(gzip);
    }
    return heap_steal(&heap);
}
