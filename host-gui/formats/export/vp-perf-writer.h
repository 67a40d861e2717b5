/* The two halves of the perf.data writer. */
#pragma once

#include "vp-perf-layout.h"
#include "vp-writer.h"

#include <linux/perf_event.h>

/* Each event has one id, which every record carries. */
static inline guint64 vp_perf_event_id(guint32 event)
{
    return event + 1;
}

#define VP_PERF_SAMPLE_TYPE                                                                        \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |                \
     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

static inline void vp_perf_put_u32(GString *out, guint32 value)
{
    g_string_append_len(out, (const char *)&value, sizeof value);
}

static inline void vp_perf_put_u64(GString *out, guint64 value)
{
    g_string_append_len(out, (const char *)&value, sizeof value);
}

/* The text, cut to a length that fits a record, then at least one NUL up to a multiple of
 * `alignment`. */
void vp_perf_put_text(GString *out, const char *text, gsize alignment);

/* Begins a record, and returns what vp_perf_end_record() needs to fill in its size. */
gsize vp_perf_begin_record(GString *out, guint32 type, guint16 misc);
void vp_perf_end_record(GString *out, gsize start);

/* The name under which perf knows a binary. */
const char *vp_perf_binary_path(const VpBinary *binary);

/* The data section. */
void vp_perf_write_records(VpWriter *writer, const VpSelection *selection,
                           const VpPerfLayout *layout);
