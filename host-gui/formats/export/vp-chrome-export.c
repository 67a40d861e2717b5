/* The Trace Event Format's object form, with the samples in "samples" and "stackFrames". */
#include "vp-exporters.h"
#include "vp-json.h"
#include "vp-sample-cursor.h"
#include "vp-stack-table.h"
#include "vp-writer.h"

#include <inttypes.h>

static void append_name_event(GString *out, guint64 index, const char *kind, const VpThread *thread,
                              const char *name)
{
    vp_json_append_separator(out, index);
    g_string_append_printf(out, "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":0,",
                           kind, thread->pid, thread->tid);
    g_string_append(out, "\"args\":{\"name\":");
    vp_json_append_string(out, name);
    g_string_append(out, "}}");
}

static void write_trace_events(VpWriter *writer, const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autofree gboolean *sampled = g_new0(gboolean, profile->threads.len);
    for (guint32 i = 0; i < selection->bucket_count; i++)
        sampled[selection->buckets[i].thread] = TRUE;

    guint64 count = 0;
    for (guint32 i = 0; i < profile->threads.len && vp_writer_spill(writer); i++) {
        if (!sampled[i])
            continue;
        VpThread thread = vp_sample_thread(profile, i);
        append_name_event(writer->text, count++, "process_name", &thread, thread.process_name);
        append_name_event(writer->text, count++, "thread_name", &thread, thread.name);
    }
}

static void write_samples(VpWriter *writer, const VpSelection *selection, VpStackTable *stacks)
{
    const VpProfile *profile = selection->profile;
    g_autoptr(GString) event = g_string_new(NULL);
    vp_json_append_string(event,
                          profile->events.len ? profile->events.at[selection->event].name : "");
    VpSampleCursor cursor = vp_sample_cursor_make(selection);
    while (vp_writer_spill(writer) && vp_sample_cursor_next(&cursor)) {
        GString *out = writer->text;
        VpThread thread = vp_sample_thread(profile, cursor.sample->thread);
        vp_json_append_separator(out, cursor.index);
        g_string_append_printf(out, "{\"name\":%s,\"pid\":%d,\"tid\":%d,", event->str, thread.pid,
                               thread.tid);
        if (cursor.sample->cpu != VP_CPU_UNKNOWN)
            g_string_append_printf(out, "\"cpu\":%u,", cursor.sample->cpu);
        g_string_append_printf(out, "\"sf\":%u,\"weight\":%" PRIu64 ",\"ts\":",
                               vp_stack_table_add(stacks, cursor.stack) + 1, cursor.period);
        vp_json_append_thousandths(out, cursor.time_ns - profile->start_ns);
        g_string_append_c(out, '}');
    }
}

/* Numbered from 1, since viewers take a parent of 0 for none. */
static void write_stack_frames(VpWriter *writer, const VpProfile *profile, const GArray *rows)
{
    for (guint i = 0; i < rows->len && vp_writer_spill(writer); i++) {
        GString *out = writer->text;
        const VpStackRow *row = &g_array_index(rows, VpStackRow, i);
        const VpFunction *function = &profile->functions.at[row->function];
        vp_json_append_separator(out, i);
        g_string_append_printf(out, "\"%u\":{\"name\":", i + 1);
        vp_json_append_string(out, function->name);
        g_string_append(out, ",\"category\":");
        vp_json_append_string(out, profile->binaries.at[function->binary].name);
        if (row->parent != VP_NONE)
            g_string_append_printf(out, ",\"parent\":%u", row->parent + 1);
        g_string_append_c(out, '}');
    }
}

gboolean vp_chrome_export(const VpSelection *selection, GOutputStream *stream,
                          GCancellable *cancellable, GError **error)
{
    if (!vp_sample_cursor_check(selection, error))
        return FALSE;
    g_auto(VpWriter) writer = vp_writer_make(stream, cancellable);
    g_autoptr(VpStackTable) stacks = vp_stack_table_new(selection);
    g_string_append(writer.text, "{\"displayTimeUnit\":\"ms\",\n\"traceEvents\":[\n");
    write_trace_events(&writer, selection);
    g_string_append(writer.text, "],\n\"samples\":[\n");
    write_samples(&writer, selection, stacks);
    g_string_append(writer.text, "],\n\"stackFrames\":{\n");
    write_stack_frames(&writer, selection->profile, stacks->rows);
    g_string_append(writer.text, "}}\n");
    return vp_writer_finish(&writer, error);
}
