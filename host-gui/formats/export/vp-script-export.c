/* Samples as the text of `perf script -F +pid`. */
#include "vp-exporters.h"
#include "vp-sample-cursor.h"
#include "vp-text.h"
#include "vp-writer.h"

#include <inttypes.h>

static char *format_frame(const VpProfile *profile, const VpFrame *frame)
{
    const VpFunction *function = &profile->functions.at[frame->function];
    const char *path = profile->binaries.at[function->binary].path;
    if (frame->flags & VP_FRAME_INLINED)
        path = "inlined";
    else if (!*path)
        path = VP_UNKNOWN_NAME;
    g_autofree char *name = vp_text_printable(*function->name ? function->name : VP_UNKNOWN_NAME);
    g_autofree char *binary = vp_text_printable(path);

    /* Readers drop a last "+0x…", so without one they would shorten a name such as libc.so+0x40. */
    char offset[24] = "";
    gboolean start_is_known = function->file_offset && function->file_offset <= frame->file_offset;
    if (!g_str_equal(name, VP_UNKNOWN_NAME))
        g_snprintf(offset, sizeof offset, "+0x%" PRIx64,
                   start_is_known ? frame->file_offset - function->file_offset : 0);
    return g_strdup_printf("\t%16" PRIx64 " %s%s (%s)\n", frame->elf_vaddr, name, offset, binary);
}

static char *format_thread(const VpProfile *profile, guint32 id)
{
    VpThread thread = vp_sample_thread(profile, id);
    g_autofree char *name = vp_text_printable(thread.name);
    if (name[0] == '#' || name[0] == ' ') /* a comment, or a frame */
        name[0] = '_';
    /* speedscope misreads a name of one letter, unless two spaces follow. */
    return g_strdup_printf("%-2s %5d/%-5d ", name, thread.pid, thread.tid);
}

static char *format_event(const VpEvent *event)
{
    return g_strdelimit(vp_text_printable(*event->name ? event->name : "samples"), " ", '_');
}

static GPtrArray *texts_new(guint32 count)
{
    GPtrArray *texts = g_ptr_array_new_full(count, g_free);
    g_ptr_array_set_size(texts, (int)count);
    return texts;
}

static void append_heading(GString *out, const VpSampleCursor *cursor, const char *thread,
                           const char *event)
{
    g_string_append(out, thread);
    if (cursor->sample->cpu != VP_CPU_UNKNOWN)
        g_string_append_printf(out, "[%03u] ", cursor->sample->cpu);
    guint64 us = cursor->time_ns / 1000;
    g_string_append_printf(out, "%5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " %s:\n",
                           us / G_USEC_PER_SEC, us % G_USEC_PER_SEC, cursor->period, event);
}

gboolean vp_script_export(const VpSelection *selection, GOutputStream *stream,
                          const VpProgress *progress, GCancellable *cancellable, GError **error)
{
    if (!vp_sample_cursor_check(selection, error))
        return FALSE;
    const VpProfile *profile = selection->profile;
    g_autoptr(GPtrArray) events = texts_new(profile->events.len);
    g_autoptr(GPtrArray) threads = texts_new(profile->threads.len);
    g_autoptr(GPtrArray) frames = texts_new(profile->frames.len);
    for (guint32 i = 0; i < events->len; i++)
        events->pdata[i] = format_event(&profile->events.at[i]);
    for (guint32 i = 0; i < threads->len; i++)
        threads->pdata[i] = format_thread(profile, i);

    g_auto(VpWriter) writer = vp_writer_make(stream, progress, cancellable);
    VpSampleCursor cursor = vp_sample_cursor_make(selection);
    while (vp_writer_advance(&writer, cursor.steps, cursor.step_count) &&
           vp_sample_cursor_next(&cursor)) {
        append_heading(writer.text, &cursor, threads->pdata[cursor.sample->thread],
                       events->pdata[cursor.sample->event]);
        for (guint32 s = cursor.stack; s != VP_NONE; s = vp_selection_caller(selection, s)) {
            guint32 frame = profile->stacks.at[s].frame;
            if (!frames->pdata[frame])
                frames->pdata[frame] = format_frame(profile, &profile->frames.at[frame]);
            g_string_append(writer.text, frames->pdata[frame]);
        }
        g_string_append_c(writer.text, '\n');
    }
    return vp_writer_finish(&writer, error);
}
