/* The perf.data of perf and of simpleperf. */
#include "vp-exporters.h"
#include "vp-fuzz-profile.h"
#include "vp-perfdata-format.h"

#include <linux/perf_event.h>

gboolean vp_fuzz_run(struct vp_reader input)
{
    g_autoptr(GBytes) content = vp_fuzz_copy(input);
    return vp_fuzz_profile(content);
}

#define WORDS(buffer, ...) VP_FUZZ_PUT(buffer, 8, __VA_ARGS__)
#define HALVES(buffer, ...) VP_FUZZ_PUT(buffer, 4, __VA_ARGS__)
#define TASK (7ULL << 32 | 7)
#define KERNEL 0xc0000000U

enum {
    CODE = 0x10000,
    ID = 5,
    ATTR_SIZE = PERF_ATTR_SIZE_VER3,
};

/* Takes the body. */
static void put_record(struct vp_buffer *out, guint32 type, guint16 misc, struct vp_buffer *body)
{
    VP_FUZZ_PUT(out, 2, type, 0, misc, 8 + body->size);
    vp_buffer_bytes(out, body->bytes, body->size);
    vp_buffer_clear(body);
}

static void put_kernels(struct vp_buffer *out, guint32 type, guint16 misc, struct vp_buffer *body)
{
    WORDS(body, TASK, out->size, ID);
    put_record(out, type, misc, body);
}

static void put_string(struct vp_buffer *out, const char *text)
{
    HALVES(out, strlen(text) + 1);
    vp_buffer_cstr(out, text);
}

static void put_attr(struct vp_buffer *out, guint32 type)
{
    struct perf_event_attr attr = {
        .type = type,
        .size = ATTR_SIZE,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ |
                       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK |
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_id_all = 1,
        .sample_regs_user = 7 << 13, /* ARM's sp, lr and pc */
    };
    vp_buffer_bytes(out, &attr, ATTR_SIZE);
}

static void put_sample(struct vp_buffer *out, guint64 id)
{
    struct vp_buffer body = {0};
    WORDS(&body, id, KERNEL + 4, TASK, out->size, 100, 0);
    WORDS(&body, 4, PERF_CONTEXT_KERNEL, KERNEL + 4, PERF_CONTEXT_USER, CODE + 0x300);
    WORDS(&body, 4, 0, PERF_SAMPLE_REGS_ABI_32, 0x8000, CODE + 0x311, CODE + 0x300, 8);
    HALVES(&body, CODE + 0x321, CODE + 0x331, 8, 0);
    put_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, &body);
}

static void put_records(struct vp_buffer *out)
{
    struct vp_buffer body = {0};
    WORDS(&body, G_MAXUINT32, KERNEL, 0x1000, KERNEL);
    vp_buffer_cstr(&body, "[kernel.kallsyms]_stext");
    put_kernels(out, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, &body);
    WORDS(&body, TASK);
    vp_buffer_cstr(&body, "app");
    put_kernels(out, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, &body);
    WORDS(&body, TASK, CODE, 0x1000, 0, 0, 0, 0, 5);
    vp_buffer_cstr(&body, VP_FUZZ_PROGRAM);
    put_kernels(out, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, &body);
    HALVES(&body, 8, 7, 8, 7, 0, 0);
    put_kernels(out, PERF_RECORD_FORK, 0, &body);
    put_sample(out, ID + 1);
    put_record(out, VP_RECORD_FINISHED_ROUND, 0, &body);
    put_kernels(out, PERF_RECORD_SWITCH, 0, &body);
    put_sample(out, ID);
    WORDS(&body, ID, 3);
    put_kernels(out, PERF_RECORD_LOST, 0, &body);
    WORDS(&body, KERNEL + 0x2000, 16, 'b');
    put_kernels(out, PERF_RECORD_KSYMBOL, 0, &body);
}

static void put_simpleperfs_records(struct vp_buffer *out)
{
    struct vp_buffer body = {0};
    put_string(&body, "c0000000 T _stext\nc0000010 t f\t[module]\n");
    put_record(out, VP_RECORD_KERNEL_SYMBOL, 0, &body);
    WORDS(&body, VP_SIMPLEPERF_KERNEL, 1, 0);
    vp_buffer_cstr(&body, "[kernel.kallsyms]");
    put_record(out, VP_RECORD_DSO, 0, &body);
    WORDS(&body, KERNEL, 16, 1, 'k');
    put_record(out, VP_RECORD_SYMBOL, 0, &body);
    WORDS(&body, 1, 1, ID + 2);
    put_record(out, VP_RECORD_EVENT_ID, 0, &body);
    put_sample(&body, ID + 2);
    put_record(out, VP_RECORD_SPLIT, 0, &body);
    put_record(out, VP_RECORD_SPLIT_END, 0, &body);
}

static void put_feature(struct vp_buffer *out, guint feature)
{
    static const char TRACEPOINT[] = "name: sched_switch\nID: 0\n";
    static const char META[] = "trace_offcpu\0true\0event_type_info\0cycles,0,0\0timestamp\0"
                               "9\0android_version\0P";
    static const char FILE2[] = "\012\002/a\020\002\042\007\010\001\020\002\032\001f\062\002\010";
    switch (feature) {
    case VP_FEATURE_TRACING_DATA:
        VP_FUZZ_PUT(out, 5, 0, 0, 0, 0, 0);
        HALVES(out, 0, 1);
        vp_buffer_cstr(out, "sched");
        HALVES(out, 1, sizeof TRACEPOINT, 0);
        vp_buffer_cstr(out, TRACEPOINT);
        break;
    case VP_FEATURE_BUILD_ID:
        VP_FUZZ_PUT(out, 2, 0, 0, PERF_RECORD_MISC_USER, 40, 7, 0);
        WORDS(out, 1, 2, 3);
        vp_buffer_cstr(out, "/ab");
        break;
    case VP_FEATURE_CMDLINE:
        HALVES(out, 1);
        put_string(out, "perf");
        break;
    case VP_FEATURE_EVENT_DESC:
        HALVES(out, 1, 0, 1);
        put_string(out, "cycles:u");
        WORDS(out, ID);
        break;
    case VP_FEATURE_CLOCK_DATA:
        WORDS(out, 1, 900, 5);
        break;
    case VP_FEATURE_FILE:
        HALVES(out, sizeof VP_FUZZ_PROGRAM + 38);
        vp_buffer_cstr(out, VP_FUZZ_PROGRAM);
        HALVES(out, VP_SIMPLEPERF_ELF, 0, 0, 1, 0x300, 0, 0x40);
        VP_FUZZ_PUT(out, 2, 'f', 0, 0, 0, 0);
        break;
    case VP_FEATURE_META_INFO:
        vp_buffer_bytes(out, META, sizeof META);
        break;
    case VP_FEATURE_FILE2:
        put_string(out, FILE2);
        break;
    default:
        put_string(out, "armv7l");
    }
}

static const guint FEATURES[] = {
    VP_FEATURE_TRACING_DATA, VP_FEATURE_BUILD_ID, VP_FEATURE_HOSTNAME,  VP_FEATURE_OSRELEASE,
    VP_FEATURE_ARCH,         VP_FEATURE_NRCPUS,   VP_FEATURE_CMDLINE,   VP_FEATURE_EVENT_DESC,
    VP_FEATURE_CLOCK_DATA,   VP_FEATURE_FILE,     VP_FEATURE_META_INFO, VP_FEATURE_FILE2,
};

static void add_pipe(GPtrArray *seeds, gboolean compressed)
{
    struct vp_buffer out = {0}, body = {0};
    vp_buffer_bytes(&out, "PERFILE2", 8);
    WORDS(&out, 16);
    for (guint event = 0; event < 2; event++) {
        put_attr(&body, event ? PERF_TYPE_TRACEPOINT : PERF_TYPE_HARDWARE);
        WORDS(&body, ID + event);
        put_record(&out, VP_RECORD_ATTR, 0, &body);
    }
    for (gsize i = 0; !compressed && FEATURES[i] < VP_FEATURE_FILE; i++) {
        WORDS(&body, FEATURES[i]);
        put_feature(&body, FEATURES[i]);
        put_record(&out, VP_RECORD_FEATURE, 0, &body);
    }
    VP_AUTO_BUFFER records = {0};
    put_records(compressed ? &records : &out);
    if (compressed) {
        /* A zstd frame of one raw block, so that a change to it is a change to a record. */
        VP_FUZZ_PUT(&body, 3, 0x2fb528, 0x0800fd, records.size << 3);
        vp_buffer_bytes(&body, records.bytes, records.size);
        put_record(&out, VP_RECORD_COMPRESSED, 0, &body);
    }
    vp_fuzz_add_buffer(seeds, &out);
}

static void add_simpleperfs_file(GPtrArray *seeds)
{
    enum {
        HEADER_SIZE = 104,
        ENTRY_SIZE = ATTR_SIZE + 16,
        IDS = HEADER_SIZE + 2 * ENTRY_SIZE,
    };
    VP_AUTO_BUFFER records = {0};
    put_records(&records);
    put_simpleperfs_records(&records);
    guint64 bits[VP_FEATURE_COUNT / 64] = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(FEATURES); i++)
        bits[FEATURES[i] / 64] |= 1ULL << FEATURES[i] % 64;

    struct vp_buffer out = {0};
    vp_buffer_bytes(&out, "PERFILE2", 8);
    WORDS(&out, HEADER_SIZE, ENTRY_SIZE, HEADER_SIZE, 2 * ENTRY_SIZE, IDS + 16, records.size, 0, 0);
    vp_buffer_bytes(&out, bits, sizeof bits);
    for (guint event = 0; event < 2; event++) {
        put_attr(&out, event ? PERF_TYPE_TRACEPOINT : PERF_TYPE_HARDWARE);
        WORDS(&out, IDS + 8 * event, 8);
    }
    WORDS(&out, ID, ID + 1);
    vp_buffer_bytes(&out, records.bytes, records.size);
    VP_AUTO_BUFFER features = {0};
    gsize features_start = out.size + 16 * G_N_ELEMENTS(FEATURES);
    for (gsize i = 0; i < G_N_ELEMENTS(FEATURES); i++) {
        gsize start = features.size;
        put_feature(&features, FEATURES[i]);
        WORDS(&out, features_start + start, features.size - start);
    }
    vp_buffer_bytes(&out, features.bytes, features.size);
    vp_fuzz_add_buffer(seeds, &out);
}

void vp_fuzz_seed(GPtrArray *seeds)
{
    add_pipe(seeds, FALSE);
    add_pipe(seeds, TRUE);
    add_simpleperfs_file(seeds);
    g_ptr_array_add(seeds, vp_fuzz_export(vp_perf_export));
}
