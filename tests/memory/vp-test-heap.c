#include "vp-test-heap.h"

#include "vp-test.h"
#include "vp-vprof-file.h"

#define PUT(...) VP_PUT(&heap->writer, __VA_ARGS__)

enum {
    SAMPLE_NS = 10 * 1000 * 1000,
    FUNCTION_SIZE = 0x100
};

static void put_time(VpTestHeap *heap, const char *key, double time_ms)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, vp_test_heap_ns(time_ms));
    vp_vprof_write_info(&heap->writer, key, text);
}

VpTestHeap *vp_test_heap_new(void)
{
    VpTestHeap *heap = g_new0(VpTestHeap, 1);
    heap->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    heap->nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    PUT(VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    put_time(heap, "start_ns", 0);
    PUT(VP_CHUNK_EVENTS, .event = {VP_TEST_HEAP_CPU, "cpu-clock", 1,
                                   VP_EVENT_USER | VP_EVENT_KERNEL | VP_EVENT_NANOSECONDS, 0, 100});
    PUT(VP_CHUNK_EVENTS, .event = {VP_TEST_HEAP_EVENT, "heap-allocated", 1, VP_EVENT_HEAP, 9});
    PUT(VP_CHUNK_BINARIES, .binary = {VP_BINARY_FILE, VP_ARCH_ARM, "/opt/program", ""});
    vp_test_heap_thread(heap, VP_TEST_HEAP_PID, VP_TEST_HEAP_PID, "main");
    return heap;
}

void vp_test_heap_destroy(VpTestHeap *heap)
{
    vp_chunk_writer_clear(&heap->writer);
    g_hash_table_unref(heap->functions);
    g_hash_table_unref(heap->nodes);
    g_clear_pointer(&heap->file, g_bytes_unref);
    g_free(heap);
}

guint32 vp_test_heap_thread(VpTestHeap *heap, gint32 pid, gint32 tid, const char *name)
{
    return PUT(VP_CHUNK_THREADS,
               .thread = {pid, tid, name, pid == VP_TEST_HEAP_PID ? "program" : name});
}

static guint64 find_function(VpTestHeap *heap, const char *name)
{
    guint64 number = GPOINTER_TO_UINT(g_hash_table_lookup(heap->functions, name));
    if (!number) {
        number = g_hash_table_size(heap->functions) + 1;
        g_hash_table_insert(heap->functions, g_strdup(name), GUINT_TO_POINTER(number));
        if (!g_str_equal(name, "-"))
            PUT(VP_CHUNK_SYMBOLS, .detail = {0, number * FUNCTION_SIZE, FUNCTION_SIZE / 2, name});
    }
    return number * FUNCTION_SIZE;
}

static guint32 find_node(VpTestHeap *heap, const char *stack)
{
    guint32 node = GPOINTER_TO_UINT(g_hash_table_lookup(heap->nodes, stack));
    if (node || g_str_equal(stack, "?"))
        return node;
    const char *last = strrchr(stack, ';');
    g_autofree char *callers = last ? g_strndup(stack, last - stack) : NULL;
    guint32 parent = callers ? find_node(heap, callers) : 0;
    struct vp_walk_frame frame = {find_function(heap, last ? last + 1 : stack) + 8, 0,
                                  VP_WALK_AFTER_CALL};
    node = vp_vprof_write_node(&heap->writer, parent, frame);
    g_hash_table_insert(heap->nodes, g_strdup(stack), GUINT_TO_POINTER(node));
    return node;
}

static guint64 put_sample(VpTestHeap *heap, guint32 event, guint32 thread, double time_ms,
                          const char *stack, guint64 period)
{
    guint32 node = find_node(heap, stack);
    return PUT(VP_CHUNK_SAMPLES,
               .sample = {vp_test_heap_ns(time_ms), period, 1, thread, node, event, VP_CPU_UNKNOWN,
                          *stack == '?' ? VP_WALK_NO_RULE : VP_WALK_WHOLE});
}

void vp_test_heap_run(VpTestHeap *heap, guint32 thread, double time_ms, const char *stack)
{
    put_sample(heap, VP_TEST_HEAP_CPU, thread, time_ms, stack, SAMPLE_NS);
}

guint64 vp_test_heap_add(VpTestHeap *heap, double time_ms, const char *stack, VpTestBlock block)
{
    guint64 sample = put_sample(heap, VP_TEST_HEAP_EVENT, block.thread, time_ms, stack,
                                block.bytes ?: block.size);
    PUT(VP_CHUNK_BLOCKS, .block = {sample, block.size, block.flags, (guint64)(block.age_ms * 1e6)});
    return sample;
}

void vp_test_heap_free(VpTestHeap *heap, guint64 block, double time_ms, enum vp_free_kind kind)
{
    PUT(VP_CHUNK_FREES, .free = {block, vp_test_heap_ns(time_ms), kind});
}

void vp_test_heap_unmap(VpTestHeap *heap, guint64 block, double time_ms, guint64 size)
{
    PUT(VP_CHUNK_FREES, .free = {block, vp_test_heap_ns(time_ms), VP_FREE_PART, size});
}

void vp_test_heap_warn(VpTestHeap *heap, const char *code)
{
    PUT(VP_CHUNK_NOTICE, .notice = {VP_NOTICE_WARNING, code, code});
}

GBytes *vp_test_heap_end(VpTestHeap *heap, double end_ms)
{
    if (!heap->file) {
        put_time(heap, "end_ns", end_ms);
        PUT(VP_CHUNK_END);
        heap->file = vp_vprof_writer_steal(&heap->writer);
    }
    return heap->file;
}

VpProfile *vp_test_heap_open(GBytes *file, GError **error)
{
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(finder, NULL);
    return vp_vprof_read(reader, file, NULL, NULL, error) ? vp_vprof_reader_finish(reader, error)
                                                          : NULL;
}

VpProfile *vp_test_heap_profile(VpTestHeap *heap, double end_ms)
{
    g_autoptr(GError) error = NULL;
    VpProfile *profile = vp_test_heap_open(vp_test_heap_end(heap, end_ms), &error);
    g_assert_no_error(error);
    g_assert_false(vp_profile_has_notice(profile, "damaged"));
    return profile;
}

const char *vp_test_heap_save(VpTestHeap *heap, double end_ms, const char *name)
{
    GBytes *file = vp_test_heap_end(heap, end_ms);
    return vp_test_write(vp_test_path(name), g_bytes_get_data(file, NULL),
                         (gssize)g_bytes_get_size(file), 0666);
}
