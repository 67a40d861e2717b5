/* pprof, and simpleperf's traces. */
#include "vp-content.h"
#include "vp-exporters.h"
#include "vp-fuzz-profile.h"
#include "vp-test-bytes.h"

gboolean vp_fuzz_run(struct vp_reader input)
{
    g_autoptr(GBytes) content = vp_fuzz_copy(input);
    return vp_fuzz_profile(content);
}

/* A Record of vp-simpleperf.proto that has one field. */
static void put_record(struct vp_buffer *trace, guint field, const char *message)
{
    vp_buffer_uint(trace, 2 + strlen(message), 4);
    vp_test_put_varint(trace, field << 3 | 2);
    vp_test_put_blob(trace, message, strlen(message));
}

static void add_trace(GPtrArray *seeds)
{
    enum {
        SAMPLE = 1,
        LOST,
        BINARY,
        THREAD,
        META,
        SWITCH
    };
    struct vp_buffer trace = {0};
    vp_buffer_bytes(&trace, "SIMPLEPERF\1", 12);
    put_record(&trace, META, "\012\011cpu-clock\012\022sched:sched_switch\022\003app\060\001");
    put_record(&trace, SAMPLE, "\010\005\020\007\032\006\010\010\020\001\030\001\040\011");
    put_record(&trace, SAMPLE,
               "\010\012\020\007\032\004\010\011\020\001\032\004\010\012\020\002\050\001");
    put_record(&trace, SWITCH, "\010\001\020\024\030\007");
    put_record(&trace, SAMPLE, "\010\036\020\007\032\004\010\011\020\001");
    put_record(&trace, LOST, "\020\003");
    put_record(&trace, BINARY, "\010\001\022\002/a\032\001f\032\003g()\042\001f\042\005_Z1gv");
    put_record(&trace, THREAD, "\010\007\020\007\032\004main");
    vp_buffer_uint(&trace, 0, 4);
    vp_fuzz_add_buffer(seeds, &trace);
}

void vp_fuzz_seed(GPtrArray *seeds)
{
    add_trace(seeds);
    g_autoptr(GBytes) packed = vp_fuzz_export(vp_pprof_export);
    gboolean cut_short;
    g_ptr_array_add(seeds, vp_content_gunzip(packed, G_MAXSIZE, &cut_short, NULL, NULL));
}
