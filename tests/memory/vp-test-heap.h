/* Writes the stream that `record --heap` would, from named stacks.
 *
 *     g_autoptr(VpTestHeap) heap = vp_test_heap_new();
 *     guint64 block = vp_test_heap_allocate(heap, 10, "main;load", 64, .bytes = 4096);
 *     vp_test_heap_free(heap, block, 25, VP_FREE_WHOLE);
 *     vp_test_heap_run(heap, 0, 30, "main;draw");
 *     g_autoptr(VpProfile) profile = vp_test_heap_profile(heap, 1000);
 *
 * Times are milliseconds from the recording's start. A stack names its frames from the outermost
 * on. A first frame "?" makes it unfinished, and a frame "-" is code without a name. */
#pragma once

#include "vp-vprof-writer.h"

/* Its events, and the pid and tid of its first thread. */
enum {
    VP_TEST_HEAP_CPU,
    VP_TEST_HEAP_EVENT,
    VP_TEST_HEAP_PID = 100
};

typedef struct {
    VpVprofWriter writer; /* for other entries, such as notices, tracks and zones */

    /* Private. */
    GHashTable *functions, *nodes; /* numbers by their text */
    GBytes *file;
} VpTestHeap;

typedef struct {
    guint64 size;
    guint64 bytes;  /* that it stands for; by default its size */
    guint32 thread; /* by default the first, "main" of the process "program" */
    guint32 flags;  /* enum vp_block_flag */
    double age_ms;
} VpTestBlock;

static inline guint64 vp_test_heap_ns(double time_ms)
{
    return (guint64)((1e7 + time_ms) * 1e6 + 0.5);
}

VpTestHeap *vp_test_heap_new(void);
void vp_test_heap_destroy(VpTestHeap *heap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTestHeap, vp_test_heap_destroy)

/* Returns its number. */
guint32 vp_test_heap_thread(VpTestHeap *heap, gint32 pid, gint32 tid, const char *name);
/* A CPU sample of 10 ms. */
void vp_test_heap_run(VpTestHeap *heap, guint32 thread, double time_ms, const char *stack);
/* Returns its sample's number. */
guint64 vp_test_heap_add(VpTestHeap *heap, double time_ms, const char *stack, VpTestBlock block);
#define vp_test_heap_allocate(heap, time_ms, stack, ...)                                           \
    vp_test_heap_add(heap, time_ms, stack, (VpTestBlock){__VA_ARGS__})
void vp_test_heap_free(VpTestHeap *heap, guint64 block, double time_ms, enum vp_free_kind kind);
void vp_test_heap_unmap(VpTestHeap *heap, guint64 block, double time_ms, guint64 size);
void vp_test_heap_warn(VpTestHeap *heap, const char *code);

/* The first call of any of these ends the stream. The heap owns the bytes. */
GBytes *vp_test_heap_end(VpTestHeap *heap, double end_ms);
VpProfile *vp_test_heap_profile(VpTestHeap *heap, double end_ms);
/* In the test's folder. Returns the path. */
const char *vp_test_heap_save(VpTestHeap *heap, double end_ms, const char *name);

/* Any .vprof. NULL if it is refused. */
VpProfile *vp_test_heap_open(GBytes *file, GError **error);
